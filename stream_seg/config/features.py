"""The `[analysis.features]` table: how the named features are computed."""

from stream_seg.config.table import Table


class FeatureSettings(Table, frozen=True):
    pass
