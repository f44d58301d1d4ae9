"""Three kinds of process, each in its own package, and beside them what they share."""
