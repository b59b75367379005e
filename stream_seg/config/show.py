"""The `[show]` table: outputs, and the rules that join events to them."""

from stream_seg.config.table import Table


class ShowSettings(Table, frozen=True):
    osc: str | None = None
