"""JAMS, the JSON format of music annotation."""

import json
from typing import Any

import msgspec

from stream_seg.errors import InputError
from stream_seg.labels.model import Entry, Labels, assemble
from stream_seg.text import one_line

JAMS_VERSION = "0.3.4"


class _Observation(msgspec.Struct):
    time: float
    duration: float | None = None
    value: Any = None


class _Annotation(msgspec.Struct):
    namespace: str
    data: msgspec.Raw  # only the chosen annotation is decoded, so that the others may hold anything


class _Jams(msgspec.Struct):
    annotations: list[_Annotation]


def parse_jams(text: str, layer: str | None = None) -> Labels:
    """Read the first annotation of sections, or the one that `layer` gives by namespace or by number from 1."""
    try:
        annotations = msgspec.json.decode(text, type=_Jams).annotations
        chosen = _choose([each for each in annotations if "segment" in each.namespace], layer)
        observations = msgspec.json.decode(chosen.data, type=list[_Observation], strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"it is not JAMS: {error}") from None
    # A multi_segment annotation is a hierarchy whose values are {label, level}; its top level counts.
    levels = [each.value.get("level") if isinstance(each.value, dict) else None for each in observations]
    top = min((level for level in levels if isinstance(level, int)), default=None)
    return assemble(
        Entry(each.time, round(each.time + (each.duration or 0), 9), _name(each.value), f"observation {number}")
        for number, (each, level) in enumerate(zip(observations, levels, strict=True), 1)
        if level == top
    )


def _choose(annotations: list[_Annotation], layer: str | None) -> _Annotation:
    if not annotations:
        raise InputError("it has no annotation of sections, such as segment_open")
    for number, annotation in enumerate(annotations, 1):
        if layer in (None, str(number), annotation.namespace, annotation.namespace.removeprefix("segment_salami_")):
            return annotation
    choices = ", ".join(f"{number} ({one_line(each.namespace)})" for number, each in enumerate(annotations[:20], 1))
    raise InputError(f"it has no layer {layer!r}; choose from {choices}")


def _name(value: Any) -> str:
    value = value.get("label") if isinstance(value, dict) else value
    return str(value) if isinstance(value, str | int | float) else ""


def format_jams(labels: Labels, title: str) -> str:
    duration = max(labels.edges, default=0.0)
    data = [
        {"time": start, "duration": end - start, "value": one_line(name), "confidence": None}
        for start, end, name in labels.sections()
    ]
    annotation = {
        "namespace": "segment_open",
        "annotation_metadata": {"annotation_tools": "stream-seg"},
        "time": 0.0,
        "duration": duration,
        "data": data,
        "sandbox": {},
    }
    metadata = {"title": one_line(title), "duration": duration, "jams_version": JAMS_VERSION}
    document = {"file_metadata": metadata, "annotations": [annotation], "sandbox": {}}
    # As ASCII, since the jams package reads a file in the system's code page.
    return json.dumps(document, indent=2) + "\n"
