"""Telling voices apart: frames in, who speaks when out. Imported only when it is asked for."""

MOST_VOICES = 16
MOST_HELD_FRAMES = 100  # how long live speech may wait for its speaker to be decided
