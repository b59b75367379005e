"""Texts with `{field}` in them. A field is looked up by its name and nothing more, so a template cannot run code."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from stream_seg.errors import suggestion

Value = str | int | float | bool | None
Fields = Mapping[str, Value]

MAX_JSON_DEPTH = 16
MAX_FIELD_CHARACTERS = 500  # longer than a real title, and short enough for a datagram, topic or header

_FIELD = re.compile(r"\{(\w+)\}")
_PART = re.compile(r"\{\{|\}\}|\{(\w+)\}|[{}]")


def fill_text(template: str, fields: Fields, escape: Callable[[str], str] = str) -> str:
    """Fill in the fields, each through `escape`. `{{` and `}}` stand for braces."""

    def replace(part: re.Match[str]) -> str:
        if part[1]:
            return escape(as_text(_look_up(part[1], fields)))
        if len(part[0]) == 1:
            raise ValueError(f"a brace in {template!r} is no field; write {{name}}, or double the brace")
        return part[0][0]

    return _PART.sub(replace, template)


def fill_value(template: Value, fields: Fields) -> Value:
    """As `fill_text`, but a field that stands alone keeps its type."""
    if not isinstance(template, str):
        return template
    if alone := _FIELD.fullmatch(template):
        return _look_up(alone[1], fields)
    return fill_text(template, fields)


def fill_json(template: Any, fields: Fields, depth: int = 0) -> Any:
    """Fill the texts inside tables and lists. The encoder quotes them, so no field can change the structure."""
    if depth > MAX_JSON_DEPTH:
        raise ValueError(f"json is nested more than {MAX_JSON_DEPTH} deep")
    if isinstance(template, dict):
        return {key: fill_json(value, fields, depth + 1) for key, value in template.items()}
    if isinstance(template, list | tuple):
        return [fill_json(value, fields, depth + 1) for value in template]
    return fill_value(template, fields)


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:.3f}".rstrip("0").rstrip(".")
    return "" if value is None else str(value)


def _look_up(name: str, fields: Fields) -> Value:
    if name == "scene" and name not in fields:
        raise ValueError("{scene} needs a list of scenes in the rule")
    if name not in fields:
        raise ValueError(f"{{{name}}} is not a field of every event that the rule is on; {suggestion(name, fields)}")
    value = fields[name]
    return value[:MAX_FIELD_CHARACTERS] if isinstance(value, str) else value
