"""Show control: rules turn events into messages, and each output sends its own from a queue of its own."""

from importlib import import_module

from stream_seg.sinks.base import Hub, Sink
from stream_seg.sinks.show.checks import check_show
from stream_seg.sinks.show.output import Output
from stream_seg.sinks.show.router import Router

# Each class is in the module named after its type, imported only when the show has such an output.
_CLASSES = {
    "osc": "OscOutput",
    "os2l": "Os2lOutput",
    "midi": "MidiOutput",
    "mqtt": "MqttOutput",
    "http": "HttpOutput",
    "link": "LinkOutput",
}


def create(hub: Hub) -> list[Sink]:
    check_show(hub.settings)
    outputs: list[Output] = []
    for name, settings in hub.settings.show.outputs.items():
        module = import_module(f"{__name__}.{settings.type_name}")
        outputs.append(getattr(module, _CLASSES[settings.type_name])(hub, name, settings))
    return [Router(hub, outputs), *outputs] if outputs else []
