"""Set-up's routes: what the page is shown, who may change what, and the order in which a change is tried and made."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import aclosing, nullcontext
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from string import ascii_uppercase
from typing import Any, get_args

import msgspec
from aiohttp import web

from stream_seg.audio import Chunk
from stream_seg.config.names import DEVICE_PREFIX
from stream_seg.config.settings import Settings
from stream_seg.config.source import SourceSettings
from stream_seg.config.store import SettingsStore
from stream_seg.config.urls import URL_FORM, host_of, is_url, is_web_address
from stream_seg.errors import InputError, OutputError, SettingsError, StreamSegError
from stream_seg.events import LookName
from stream_seg.files import is_hidden, new_file
from stream_seg.sinks.base import Hub, SourceStatus
from stream_seg.sources.base import Trouble
from stream_seg.sources.registry import create_source
from stream_seg.web.guard import is_from_this_machine
from stream_seg.web.live.history import History
from stream_seg.web.live.setup import changes
from stream_seg.web.live.setup.meters import Input, InputMeters
from stream_seg.web.live.setup.recipes import RECIPES, Recipe

_TRIAL_SECONDS = 15.0
_MOST_FOLDERS = 200
_ONLY_HERE = "can be done only in a browser on the machine that runs stream-seg"


class _Unheard(InputError):
    """A station that does not play now may be meant all the same."""


class Setup:
    def __init__(self, hub: Hub, store: SettingsStore, histories: Mapping[str, History]) -> None:
        self._hub, self._store, self._histories = hub, store, histories
        self._meters = InputMeters()
        self._software_shown: tuple[object, list[dict[str, Any]]] = None, []  # with the settings that it is of
        self._changing = asyncio.Lock()
        self._keeps_audio = hub.settings.journal.log_audio  # as saved; the journal takes it over at the next start

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            web.post("/setup", self._change),
            web.post("/setup/inputs", self._list_inputs_anew),
            web.post("/setup/folders", self._list_folders),
            web.get("/setup/qlcplus.qxw", self._workspace),
        ]

    async def close(self) -> None:
        await self._meters.close()

    def view(self, *, is_local: bool) -> dict[str, Any]:
        store, sources, cards = self._store, self._hub.sources.values(), self._cards()
        # Listing the inputs opens each for a moment, which could take one away from a source that is opening it.
        if not store.sources and not any(source.state == "opening" for source in cards.values()):
            self._meters.watch(list(cards))
        library = next((source.settings.library for source in sources if source.settings.library), "")
        return {
            "is_local": is_local,
            "is_saved": store.path is not None,
            "file": str(store.path.absolute()) if store.path and is_local else None,
            "own_sources": bool(store.sources),
            "inputs": self._inputs(),
            "inputs_trouble": self._meters.report.trouble,
            "sources": [_source(source) for source in sources],
            "software": self._all_software(),
            "library": library if is_local else bool(library),
            "indexing": next((source.library.indexing for source in sources if source.library), None),
            "keeps_audio": self._keeps_audio,
        }

    def _cards(self) -> dict[str, SourceStatus]:
        """The sources that hold a sound card, by the name that they know it by."""
        return {
            source.settings.url.removeprefix(DEVICE_PREFIX): source
            for source in self._hub.sources.values()
            if source.settings.url.startswith(DEVICE_PREFIX) and source.state != "ended"
        }

    def _inputs(self) -> list[dict[str, Any]] | None:
        cards, listed = self._cards(), self._meters.report.inputs

        def shown(found: Input) -> dict[str, Any]:
            row: dict[str, Any] = msgspec.structs.asdict(found) | {"chosen": None}
            if found.used_as is not None and (source := cards.get(found.used_as)):
                peaks = self._histories[source.name].peaks
                channels = max(len(peaks), found.channels)
                row |= {"peaks": peaks, "channels": channels, "chosen": source.settings.input.channels}
            return row

        return None if listed is None else [shown(found) for found in listed]

    def _all_software(self) -> list[dict[str, Any]]:
        if self._software_shown[0] is not (show := self._hub.settings.show):
            self._software_shown = show, [self._software(recipe) for recipe in RECIPES.values()]
        return self._software_shown[1]

    def _software(self, recipe: Recipe) -> dict[str, Any]:
        show = self._hub.settings.show
        is_used = recipe.made(show.output_tables.get(recipe.output_name))
        table = msgspec.structs.asdict(show.outputs[recipe.output_name]) if is_used else recipe.output
        looks, names = table.get("looks", {}), get_args(LookName) if recipe.noun else ()
        return {
            **{key: getattr(recipe, key) for key in ("name", "title", "noun", "steps", "output_name", "asks_for")},
            "is_used": is_used,
            "address": recipe.address_in(table),
            "looks": {look: recipe.value_of(looks[look]) if look in looks else "" for look in names},
        }

    async def _change(self, request: web.Request) -> web.StreamResponse:
        is_local = is_from_this_machine(request)
        try:
            change: changes.Change = msgspec.json.decode(await request.read(), type=changes.Change)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            return web.json_response({"error": "that is too long, or holds a control character"}, status=400)
        try:
            async with self._changing:
                # A browser that goes away must not leave it half done.
                await asyncio.shield(self._make(change, is_local=is_local))
        except StreamSegError as error:
            cause = str(error)
            if not is_local and self._store.path:
                cause = cause.replace(str(self._store.path), "the settings file")
            return web.json_response({"error": cause, "unheard": isinstance(error, _Unheard)}, status=422)
        return web.json_response({"saved": self._store.path is not None})

    async def _make(self, change: changes.Change, *, is_local: bool) -> None:
        change = self._checked(change, is_local=is_local)
        text, settings = await asyncio.to_thread(self._draft, change)
        if isinstance(change, changes.AddStation):
            station = settings.sources[-1]
            if not is_local and (station.input.password_file or station.input.ca_file):
                raise SettingsError(f"a new station would get the login in the settings file, so this {_ONLY_HERE}")
            if not change.unheard:
                await _try_station(station)
        # A source that has failed is opened anew by any reload.
        changes_cards = isinstance(change, changes.ChooseInput | changes.AddStation | changes.RemoveSource) or any(
            source.url.startswith(DEVICE_PREFIX) and source.url.removeprefix(DEVICE_PREFIX) not in self._cards()
            for source in settings.sources
        )
        async with self._meters.paused() if changes_cards else nullcontext():
            await self._hub.reload(settings, lambda: asyncio.to_thread(self._save, text))
        self._keeps_audio = settings.journal.log_audio

    def _checked(self, change: changes.Change, *, is_local: bool) -> changes.Change:
        """The change in its clean form. Whatever touches files is refused to other machines before any is looked at."""
        flags = self._store.flags
        if self._store.sources and isinstance(change, changes.ChooseInput | changes.AddStation | changes.RemoveSource):
            raise SettingsError("the command line names the source; start a plain `stream-seg run` to choose here")
        match change:
            case changes.ChooseLibrary() | changes.KeepAudio() if not is_local:
                raise SettingsError(f"that {_ONLY_HERE}")
            case changes.ChooseLibrary():
                _refuse_flag("--library", flags.get("library"))
                return changes.ChooseLibrary(_absolute(change.folder))
            case changes.KeepAudio() if not self._store.path or self._hub.settings.journal.path == "none":
                raise SettingsError("keeping audio needs a settings file and a journal, and this run lacks one of them")
            case changes.ChooseInput():
                _refuse_flag("--channels", flags.get("input", {}).get("channels"))
                self._check_input(change)
            case changes.AddStation():
                if not is_web_address(url := change.url.strip()):
                    raise SettingsError(f"a station's address has the form {URL_FORM}")
                return changes.AddStation(change.name.strip(), url, change.unheard)
            case changes.UseSoftware() if recipe := RECIPES.get(change.recipe):
                _refuse_flag("--osc", recipe.output_name == "osc" and flags.get("show", {}).get("osc"))
                table = self._hub.settings.show.output_tables.get(recipe.output_name)
                if not is_local and b'"headers":' in msgspec.json.encode(table):
                    raise SettingsError(f"{recipe.title} is sent headers that may be secret, so this {_ONLY_HERE}")
        return change

    def _check_input(self, change: changes.ChooseInput) -> None:
        found = next((row for row in self._inputs() or () if row["name"] == change.name), None)
        if not found:
            raise SettingsError("that input is not in the list; look for inputs again")
        if found["obstacle"]:
            raise SettingsError(f"{change.name!r} is {found['obstacle']}")
        if (highest := max(change.channels, default=0)) > found["channels"]:
            raise SettingsError(f"there is no channel {highest}: {change.name!r} has {found['channels']}")

    def _draft(self, change: changes.Change) -> tuple[str, Settings]:
        """The file is read anew, so that what was edited by hand stays. This is slow, and runs on a thread."""
        from tomlkit.exceptions import TOMLKitError

        from stream_seg.web.live.setup.document import changed

        store, text = self._store, self._store.text()
        before = store.load(text)
        if isinstance(change, changes.ChooseLibrary) and change.folder and not os.path.isdir(change.folder):  # noqa: PTH112
            raise SettingsError(f"there is no folder {change.folder}")
        try:
            text = changed(text, before, change, own_sources=bool(store.sources))
        except SettingsError:
            raise
        except (TOMLKitError, ValueError):
            raise SettingsError("this part of the settings file has a form that the page cannot change") from None
        return text, store.load(text)

    def _save(self, text: str) -> None:
        if (path := self._store.path) is None:
            self._store.unsaved_text = text
            return
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise OutputError(f"cannot write {path}: it is read-only")
        with new_file(path, overwrite=True) as temporary, temporary.open("wb") as file:
            self._store.protect(temporary)
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())

    async def _list_inputs_anew(self, request: web.Request) -> web.StreamResponse:
        async with self._changing, self._meters.paused():
            self._meters.report.inputs, self._meters.report.trouble = None, ""
        return web.json_response({})

    async def _list_folders(self, request: web.Request) -> web.StreamResponse:
        if not is_from_this_machine(request):
            return web.json_response({"error": f"that {_ONLY_HERE}"}, status=403)
        try:
            asked = msgspec.json.decode(await request.read(), type=changes.ChooseLibrary)
            return web.json_response(await asyncio.to_thread(_folders_in, Path(_absolute(asked.folder or "~"))))
        except (OSError, ValueError, RecursionError):
            return web.json_response({"error": "there is no such folder, or it may not be read"}, status=422)

    async def _workspace(self, request: web.Request) -> web.StreamResponse:
        body = await asyncio.to_thread(files("stream_seg.configs").joinpath("qlcplus.qxw").read_bytes)
        return web.Response(body=body, content_type="application/octet-stream")


def _source(source: SourceStatus) -> dict[str, Any]:
    url = source.settings.url
    where = host_of(url) if is_url(url) else "sound card" if url.startswith(DEVICE_PREFIX) else "file"
    return {"name": source.name, "where": where, "state": source.state, "cause": source.cause}


def _refuse_flag(flag: str, value: object) -> None:
    if value:
        raise SettingsError(f"{flag} on the command line overrules this; start without it")


def _absolute(typed: str) -> str:
    """File managers put quotes around a path that they copy."""
    typed = typed.strip().strip("\"'")
    return typed and os.path.abspath(os.path.expanduser(typed))  # noqa: PTH100, PTH111 - pathlib raises on an unknown user


def _folders_in(folder: Path) -> dict[str, Any]:
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if not is_hidden(entry.name) and entry.is_dir()]
    inner = [[name, str(folder / name)] for name in sorted(names, key=str.casefold)[:_MOST_FOLDERS]]
    if folder.drive and folder == folder.parent:  # Windows has no folder above its drives
        drives = (f"{letter}:\\" for letter in ascii_uppercase)
        inner = [[drive, drive] for drive in drives if Path(drive) != folder and os.path.isdir(drive)] + inner  # noqa: PTH112
    return {"folder": str(folder), "parent": str(folder.parent), "inner": inner}


async def _try_station(station: SourceSettings) -> None:
    """Return once it has played something."""
    await asyncio.to_thread(import_module, "stream_seg.sources.network")
    try:
        async with asyncio.timeout(_TRIAL_SECONDS), aclosing(create_source(station, fast=False).read()) as deliveries:
            async for delivery in deliveries:
                if isinstance(delivery, Chunk):
                    return
                if isinstance(delivery, Trouble):
                    raise InputError(delivery.cause)
    except InputError as error:
        raise _Unheard(f"it does not play: {error}") from None
    except TimeoutError:
        pass
    raise _Unheard(f"it does not play: no audio came from {host_of(station.url)}")
