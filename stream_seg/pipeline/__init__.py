"""Joins sources, analysis and sinks on one event loop, and supervises them."""

from stream_seg.pipeline.hub import Pipeline

__all__ = ["Pipeline"]
