"""What every table of settings shares: strict keys, layering, and one-line errors."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from stream_seg.errors import SettingsError, suggestion


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the settings file. A `ValueError` from `__post_init__` reaches the user with the table's name."""


T = TypeVar("T", bound=Table)

_type_of = cache(msgspec.inspect.type_info)


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Lay each mapping over those before it, table by table."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = result.get(key)
            result[key] = layered(below, value) if isinstance(value, Mapping) and isinstance(below, dict) else value
    return result


def convert(values: Mapping[str, Any], table: type[T], prefix: str = "", homes: Mapping[str, str] = {}) -> T:
    """Check `values` against `table`.

    For messages, `prefix` is where they stand in the file, and `homes` says where keys of other tables belong.
    """
    try:
        return msgspec.convert(values, table)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at `$")
        if cause.startswith("Invalid enum") and values != (known := _in_known_case(values, [_type_of(table)])):
            return convert(known, table, prefix, homes)
        path = where.rstrip("`")
        raise SettingsError(_explain(cause, path, table, (prefix + path).strip("."), homes)) from None


def _in_known_case(value: Any, kinds: list[Any]) -> Any:
    """The same values, with each that names a fixed choice in lower case."""

    def below(*steps: str) -> list[Any]:
        return [inner for kind in kinds for inner in _types_at(kind, list(steps))]

    if isinstance(value, Mapping):
        return {key: _in_known_case(inner, below(key)) for key, inner in value.items()}
    if isinstance(value, list):
        return [_in_known_case(inner, below("[]")) for inner in value]
    is_choice = isinstance(value, str) and any(value.lower() in getattr(kind, "values", ()) for kind in below())
    return value.lower() if is_choice else value


def _explain(cause: str, path: str, table: type[Table], place: str, homes: Mapping[str, str]) -> str:
    types = list(_types_at(_type_of(table), re.findall(r"\w+|\[[^]]*\]", path)))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        keys = [field.encode_name for kind in types for field in getattr(kind, "fields", ())]
        key = f"{place}.{unknown[1]}".lstrip(".")
        return f"unknown setting {key!r}; {homes.get(unknown[1]) or suggestion(unknown[1], dict.fromkeys(keys))}"
    if wrong := re.fullmatch(r"Invalid enum value '?(.*?)'?", cause, re.DOTALL):
        values = [str(value) for kind in types for value in getattr(kind, "values", ())]
        cause = f"{wrong[1]!r} is not known; {suggestion(wrong[1], values)}"
    cause = cause.replace("`", "").replace(" | null", "").replace("Object missing", "missing")
    cause = cause.replace("Expected", "expected").replace("object", "a table")
    return f"{place}: {cause}" if place else cause


def _types_at(kind: Any, steps: list[str]) -> Iterator[Any]:
    """The types that may stand at the end of a path of keys and indices."""
    if isinstance(kind, msgspec.inspect.UnionType):
        for member in kind.types:
            yield from _types_at(member, steps)
    elif not steps:
        yield kind
    elif inner := getattr(kind, "item_type", None) or getattr(kind, "value_type", None):
        yield from _types_at(inner, steps[1:])
    else:
        for field in getattr(kind, "fields", ()):
            if field.encode_name == steps[0]:
                yield from _types_at(field.type, steps[1:])
