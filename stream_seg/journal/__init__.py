"""The record of what was on air: its format, writing and reading it, and the as-run log."""
