"""Where messages go: the terminal, files, the dashboard and other protocols."""
