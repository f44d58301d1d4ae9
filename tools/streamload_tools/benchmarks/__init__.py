"""Measurements of speed, each a command: `python -m streamload_tools.benchmarks.NAME`."""
