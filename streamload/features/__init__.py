"""Measures computed from frames."""
