"""Any MQTT topic, through the process's own connection to the broker."""

from stream_seg.config.actions import Publication
from stream_seg.config.outputs import MqttTopicSettings
from stream_seg.errors import SettingsError
from stream_seg.sinks.base import Hub
from stream_seg.sinks.show.output import Output


class MqttOutput(Output):
    def __init__(self, hub: Hub, name: str, settings: MqttTopicSettings) -> None:
        if hub.settings.mqtt.broker == "none":
            raise SettingsError(f"the output {name!r} needs a broker; give --broker mqtt://HOST:PORT")
        super().__init__(hub, name, settings, "MQTT")

    def check(self) -> None:
        """Messages wait here while the broker is away, since this queue knows when each goes stale."""
        if any(
            status.name == "mqtt" and not status.healthy for status in self.hub.outputs if status is not self.status
        ):
            raise OSError("the broker is not connected")
        self.report(None)

    async def send(self, content: Publication) -> None:
        self.hub.publish(content.topic, content.payload, retain=content.retain)
