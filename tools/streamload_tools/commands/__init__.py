"""What `streamload train` and `streamload evaluate` do, from data on disk to files on disk."""
