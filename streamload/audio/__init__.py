"""Sound in: files, microphones and raw PCM, as mono samples."""

MAX_CHANNELS = 64
