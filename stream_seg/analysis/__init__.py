"""Samples in, events out: synchronous, with no clock, socket or file."""
