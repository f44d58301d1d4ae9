"""Live vocal emotion, cognitive load and physical load from speech."""
