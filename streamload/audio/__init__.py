"""Sound in: files, microphones and raw PCM, as mono samples."""
