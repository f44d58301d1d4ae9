from streamload.cli import main

main()
