"""A track as a DJ's program wants it: tags, beat grid and cues. docs/crate.md describes the result."""
