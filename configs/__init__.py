"""The presets and example settings, shipped as `stream_seg.configs`."""
