"""Show control: rules turn events into messages, and each output sends its own from a queue of its own."""

from importlib import import_module

from stream_seg.config.settings import Settings
from stream_seg.errors import SettingsError, suggestion
from stream_seg.sinks.base import Hub, Sink
from stream_seg.sinks.show.output import Output
from stream_seg.sinks.show.router import Router

# Each class is in the module named after its type, imported only when the show has such an output.
_CLASSES = {"osc": "OscOutput", "os2l": "Os2lOutput", "midi": "MidiOutput", "mqtt": "MqttOutput", "http": "HttpOutput"}


def create(hub: Hub) -> list[Sink]:
    _check_sources(hub.settings)
    outputs: list[Output] = []
    for name, settings in hub.settings.show.outputs.items():
        module = import_module(f"{__name__}.{settings.type_name}")
        outputs.append(getattr(module, _CLASSES[settings.type_name])(hub, name, settings))
    return [Router(hub, outputs), *outputs] if outputs else []


def _check_sources(settings: Settings) -> None:
    """A misspelt source would leave the lights dark without a word."""
    known = [source.name for source in settings.sources]
    for name, output in settings.show.outputs.items():
        if output.source is None and output.keeps_time and len(known) > 1:
            raise SettingsError(f"the output {name!r} can follow one source's beat; set its source to one of {known}")
    for name in settings.show.named_sources:
        if known and name not in known:
            raise SettingsError(f"show: unknown source {name!r}; {suggestion(name, known)}")
