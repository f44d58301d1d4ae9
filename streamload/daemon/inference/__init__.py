"""The inference process: frames from capture to messages for the supervisor to publish."""
