"""Load: checks of the prosody measures, and the model that learns from marked pauses."""
