"""`python tools/train.py ...` is `streamload train ...`."""

import sys

from streamload.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
