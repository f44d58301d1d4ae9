"""The Python interface, and the work on recordings that it shares with `streamload predict`."""
