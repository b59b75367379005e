"""The `[mqtt]` table."""

from typing import Annotated
from urllib.parse import SplitResult, urlsplit

from msgspec import Meta

from stream_seg.config.table import Table


class MqttSettings(Table, frozen=True):
    broker: str = "mqtt://localhost:1883"
    username: str | None = None
    password_file: str | None = None
    ca_file: str | None = None
    embedded_port: Annotated[int, Meta(ge=0, le=65535)] = 1883
    keepalive_seconds: Annotated[int, Meta(ge=1, le=3600)] = 5
    queue_events: Annotated[int, Meta(ge=1, le=1_000_000)] = 10_000

    def __post_init__(self) -> None:
        if self.broker not in ("none", "embedded"):
            parse_broker(self.broker)


def parse_broker(url: str) -> SplitResult:
    """Split a broker's URL. The message never quotes it, since it may hold a password."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("mqtt", "mqtts") and parts.hostname and parts.port != 0 and parts.path in ("", "/"):
            parts.hostname.encode("idna")
            return parts
    except ValueError:
        pass
    raise ValueError("broker must be mqtt://HOST:PORT, mqtts://HOST:PORT, embedded or none")
