"""Fits all of the models: python -m training --help. docs/research/models.md explains it."""
