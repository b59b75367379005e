"""The piece that `stream-seg demo` plays, and the subscriber that watches it."""
