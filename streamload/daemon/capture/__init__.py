"""The capture process: sources to frames, pushed to one inference worker."""
