"""ZeroMQ: endpoints, keys, the frames' wire format, and subscribers."""
