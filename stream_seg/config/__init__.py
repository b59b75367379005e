"""Typed settings: defaults < preset < TOML file < flags. One module per table of the file."""
