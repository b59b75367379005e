"""What `run` shows in a terminal or prints to a pipe."""
