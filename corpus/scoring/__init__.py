"""Compares events, as dictionaries, with the truth. docs/research/results.md defines the figures."""
