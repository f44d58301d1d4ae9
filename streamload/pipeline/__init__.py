"""Frames to messages. Pure: no socket, clock or terminal."""
