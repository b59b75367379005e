"""Lays the settings over each other: defaults < preset < the file < a source's own entry < flags."""

import os
import socket
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from stream_seg.config.analysis import AnalysisSettings
from stream_seg.config.file import read_file
from stream_seg.config.names import DEVICE_PREFIX, check_name, is_path, is_stream, slug, source_names
from stream_seg.config.presets import read_preset
from stream_seg.config.settings import MAX_SOURCES, Settings
from stream_seg.config.source import SourceSettings
from stream_seg.config.station import AlarmSettings, JournalSettings, MonitorSettings
from stream_seg.config.table import convert, layered
from stream_seg.config.urls import URL_FORM, is_url, is_web_address, resembles_url
from stream_seg.errors import SettingsError, suggestion
from stream_seg.file_names import WINDOWS_ROOT

# These stand at the top of the file for all sources, and in a [[sources]] entry for one.
_SOURCE_KEYS = ("preset", "library", "input", "analysis", "alarms")
# A sound card has no network to excuse a pause.
_DEVICE_DEFAULTS = {"alarms": {"offline_seconds": 2.0}}
# A line that is added at the end of a file falls under its last heading. Short keys, such as `path`, have many homes.
_HOMES = dict.fromkeys(("node", "preset", "library"), "it belongs at the top of the file, above all headings") | {
    key: f"it belongs under [{name}]" + f", or for one source write alarms.{key}" * (name == "alarms")
    for name, table in {"alarms": AlarmSettings, "journal": JournalSettings, "monitor": MonitorSettings}.items()
    for key in table.__struct_fields__
    if "_" in key or key == "webhook"
}

_preset = cache(read_preset)


def load_settings(
    config: Path | None = None,
    sources: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
    *,
    default_input: bool = True,
    text: str | None = None,
) -> Settings:
    """`flags` is shaped like the file, and None in it means not given. `sources` replaces the file's list."""
    file, given = read_file(config, text) if config else {}, _without_none(flags or {})
    known = (*Settings.__struct_fields__, *_SOURCE_KEYS)
    for key in file:
        if key not in known:
            raise SettingsError(f"unknown setting {key!r} in {config}; {_HOMES.get(key) or suggestion(key, known)}")
    shared, overrides = _take_source_keys(file), _take_source_keys(given)
    entries = file.pop("sources", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise SettingsError("sources: give each source a [[sources]] heading, with a url under it")
    entries = [{"url": source} for source in sources] or [{"station": True} | entry for entry in entries]
    if not entries and not default_input:
        raise SettingsError(f"{config} lists no sources")
    entries = entries or [{"url": DEVICE_PREFIX}]
    if len(entries) > MAX_SOURCES:
        raise SettingsError(f"there are {len(entries)} sources, and one process takes at most {MAX_SOURCES}")

    settings = convert(layered({"node": slug(socket.gethostname()) or "node"}, file, given), Settings, "", _HOMES)
    check_name(settings.node, "the node name")
    # A mistake in what all sources share should not be blamed on the first of them.
    _source(shared, {"url": ""}, overrides, place="")
    listed = [_source(shared, entry, overrides, f"sources[{index + 1}]") for index, entry in enumerate(entries)]
    for number, source in enumerate(listed, 1):
        _check_url(source.url, f"source {number}", f"{config.parent}{os.sep}" if config and not sources else "")
    if sum(source.url == "-" for source in listed) > 1:
        raise SettingsError("only one source can read standard input")
    named = zip(listed, source_names(listed), strict=True)
    settings = msgspec.structs.replace(
        settings, sources=tuple(msgspec.structs.replace(source, name=name) for source, name in named)
    )
    if not sources:  # a file's names refer to its own list, which the command line may have replaced
        _check_named_sources(settings)
    return settings


def load_analysis(config: Path | None = None, flags: Mapping[str, Any] | None = None) -> AnalysisSettings:
    """The `[analysis]` table that a source without settings of its own would get."""
    return load_settings(config, ["-"], flags).sources[0].analysis


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _without_none(value) if isinstance(value, Mapping) else value
        for key, value in values.items()
        if value is not None
    }


def _take_source_keys(values: dict[str, Any]) -> dict[str, Any]:
    return {key: values.pop(key) for key in _SOURCE_KEYS if key in values}


def _source(shared: dict[str, Any], entry: dict[str, Any], overrides: dict[str, Any], place: str) -> SourceSettings:
    chosen = layered(shared, entry, overrides)
    # A mix of features is one value: a later one replaces an earlier one, and does not add to it.
    for layer in (shared, entry, overrides):
        if isinstance(analysis := layer.get("analysis"), dict) and "feature" in analysis:
            chosen = layered(chosen, {"analysis": {"feature": None}}, {"analysis": {"feature": analysis["feature"]}})
    defaults = _DEVICE_DEFAULTS if str(chosen.get("url")).startswith(DEVICE_PREFIX) else {}
    chosen["preset"] = str(chosen.get("preset", "live")).lower()
    if chosen.get("library") == "none":
        chosen["library"] = None
    preset = _preset(chosen["preset"])
    implied = {"name": "", "station": chosen["preset"] == "broadcast"}
    values = layered(implied, preset, defaults, chosen)
    source = convert(values, SourceSettings, place, _HOMES)
    is_on_air = source.analysis.detect == "items" or (source.station and is_stream(source.url))
    return convert(layered({"alarms": {"watch_programme": is_on_air or None}}, values), SourceSettings, place)


def _check_named_sources(settings: Settings) -> None:
    """A mistyped name would mean that an alarm is never raised, or never sent."""
    watched = {source.name: source.alarms.watch_programme for source in settings.sources}

    def check(name: str, place: str, choices: list[str]) -> None:
        if name not in choices:
            what = "a URL is no source's name" if resembles_url(name) else f"there is no source {name!r}"
            raise SettingsError(f"{place}: {what}; {suggestion(name, choices)}")

    for source in settings.sources:
        if (other := source.alarms.same_programme_as) is not None:
            check(other, f"same_programme_as of {source.name}", [name for name in watched if name != source.name])
            if unwatched := " and for ".join(name for name in (source.name, other) if not watched[name]):
                raise SettingsError(
                    f'same_programme_as needs preset = "broadcast", or alarms.watch_programme = true, for {unwatched}'
                )
    for name, receiver in settings.monitor.notify.items():
        for wanted in receiver.sources or ():
            check(wanted, f"monitor.notify.{name}.sources", [*watched, "journal"])


def _check_url(url: str, what: str, folder: str) -> None:
    """A mistyped URL must not pass for a missing file, whose path is shown. A relative path has had `folder` added."""
    if is_url(url) and not is_web_address(url.strip()):
        raise SettingsError(f"the URL of {what} is not of the form {URL_FORM}")
    typed = url.removeprefix(folder)
    if folder and not WINDOWS_ROOT.match(typed):
        typed = typed.replace(os.sep, "/")  # adding the folder has turned its slashes round
    if is_path(url) and resembles_url(typed) and not os.path.lexists(url):
        raise SettingsError(f"{what} is no file that exists, and no URL of the form {URL_FORM}")
