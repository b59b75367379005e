"""The tables for monitoring: `[alarms]`, `[journal]` and `[monitor]`."""

from stream_seg.config.table import Table


class AlarmSettings(Table, frozen=True):
    offline_seconds: float = 10.0


class JournalSettings(Table, frozen=True):
    pass


class MonitorSettings(Table, frozen=True):
    pass
