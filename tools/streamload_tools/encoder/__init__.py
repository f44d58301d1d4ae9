"""The speech encoder: Whisper's first blocks, their fine-tuning and their export."""
