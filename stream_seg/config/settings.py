"""The settings of one process, after all layers are applied."""

from typing import Annotated, Literal

from msgspec import Meta

from stream_seg.config.mqtt import MqttSettings
from stream_seg.config.show import ShowSettings
from stream_seg.config.source import SourceSettings
from stream_seg.config.station import JournalSettings, MonitorSettings
from stream_seg.config.table import Table

MAX_SOURCES = 1_000


class WebSettings(Table, frozen=True):
    port: Annotated[int, Meta(ge=0, le=65535)] | Literal["none"] | None = None  # None: the first free one from 8642
    host: str = "127.0.0.1"
    token_file: str | None = None


class Settings(Table, frozen=True):
    node: str
    sources: Annotated[tuple[SourceSettings, ...], Meta(max_length=MAX_SOURCES)] = ()
    mqtt: MqttSettings = MqttSettings()
    web: WebSettings = WebSettings()
    show: ShowSettings = ShowSettings()
    journal: JournalSettings = JournalSettings()
    monitor: MonitorSettings = MonitorSettings()

    def waiting_note(self, taken: "Settings") -> str | None:
        """Names the tables that a reload, which left the process with `taken`, has not taken over."""
        waiting = [key for key in self.__struct_fields__ if getattr(self, key) != getattr(taken, key)]
        return f"changes to these take effect only at the next start: {', '.join(waiting)}" if waiting else None
