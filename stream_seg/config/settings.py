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
