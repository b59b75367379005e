"""The labelling page's routes."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from aiohttp import web

from stream_seg.errors import OutputError, SettingsError, StreamSegError
from stream_seg.evaluation.study import INSTRUCTIONS, ListenerNumber, Seconds, Skill
from stream_seg.text import one_line, printable
from stream_seg.web.guard import CONTENT_POLICY
from stream_seg.web.label.editor import Editor
from stream_seg.web.label.notebooks import SAME_MARK_SECONDS, Marks, Notebook, PlainNotebook, StudyNotebook
from stream_seg.web.label.playable import Playables
from stream_seg.web.label.routes import About, Name, Refusal, file_route, json_handler

MAX_MARKS = 2_000  # by one listener in one song
_FILES = (
    "label.css", "label.js", "editing.js", "history.js", "keys.js", "marks.js", "outbox.js", "playback.js",
    "sign-in.js", "songs.js", "state.js",
)  # fmt: skip
_INDEX = Path(__file__).with_name("index.html").read_text(encoding="utf-8")


class _SignIn(msgspec.Struct):
    number: ListenerNumber = 0
    name: Name = ""
    skill: Skill = 1
    confirmed: bool = False  # that this is a new listener, though another has the same name


class _Mark(msgspec.Struct):
    time: Seconds
    name: str


_MarkList = Annotated[tuple[_Mark, ...], msgspec.Meta(max_length=MAX_MARKS)]


class _Change(About, kw_only=True):
    """Making a change twice does no harm, so the page can repeat one that may not have arrived."""

    action: Literal["add", "delete", "name", "move", "replace", "heard"]
    time: Seconds = 0
    name: Name = ""
    to: Seconds = 0
    old: _MarkList = ()
    new: _MarkList = ()


class LabelPage:
    """`songs` gives each song's recording by its name. Serve `routes()` with a `Server`, and `close` at the end."""

    def __init__(self, songs: Mapping[str, Path], notebook: Notebook) -> None:
        self._songs, self._notebook = songs, notebook
        self._study = notebook.study if isinstance(notebook, StudyNotebook) else None
        self._editor = Editor(notebook, self._checked_recording) if isinstance(notebook, PlainNotebook) else None
        self._playables = Playables()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", _index),
            *map(file_route, _FILES),
            *(self._editor.routes() if self._editor else ()),
            web.get("/api/mode", self._mode),
            web.get("/audio", self._audio),
            web.post("/api/sign-in", json_handler(_SignIn, self._sign_in)),
            web.post("/api/sign-out", json_handler(About, self._sign_out)),
            web.post("/api/open", json_handler(About, self._open)),
            web.post("/api/length", json_handler(About, self._length)),
            web.post("/api/marks", json_handler(About, self._marks)),
            web.post("/api/change", json_handler(_Change, self._change)),
        ]

    async def close(self) -> None:
        await self._playables.close()
        if self._editor:
            await self._editor.close()

    def _recording(self, song: str) -> Path:
        if song not in self._songs:
            raise SettingsError(f"stream-seg label was started without the song {song!r}")
        return self._songs[song]

    async def _mode(self, request: web.Request) -> web.StreamResponse:
        return web.json_response({"study": self._study is not None, "notebook": self._notebook.options})

    async def _audio(self, request: web.Request) -> web.StreamResponse:
        try:
            playable = self._playables.get(self._recording(request.query.get("song", "")))
            asked = request.query.get("seconds")
            seconds = msgspec.json.decode(asked, type=Seconds) if asked else await playable.seconds()
        except (StreamSegError, msgspec.DecodeError) as error:
            raise web.HTTPNotFound(text=printable(str(error))) from None
        return await playable.send(request, seconds)

    async def _sign_in(self, who: _SignIn) -> object:
        answer: dict[str, object] = {}
        if self._study:
            is_new = not self._study.has_number(who.number)
            if is_new and not who.confirmed and self._study.has_name(who.name):
                return {"namesake": True}
            listener = self._study.sign_in(who.number, who.name, who.skill)
            answer = {"name": listener.name, "place": listener.place, "isNew": is_new}
        begun = self._notebook.begun(who.number)
        playlist = [
            {"song": song, "instruction": task, "advice": INSTRUCTIONS.get(task or ""), "begun": song in begun}
            for song, task in self._notebook.playlist(who.number).items()
        ]
        return answer | {"playlist": playlist}

    def _check(self, about: About) -> None:
        if about.notebook not in (None, self._notebook.options):
            raise SettingsError(f"stream-seg label must be started again with {about.notebook}")
        if self._study:
            self._study.listener(about.number, about.listener)

    def _checked_recording(self, about: About) -> Path:
        self._check(about)
        return self._recording(about.song)

    async def _sign_out(self, about: About) -> object:
        self._check(about)
        if self._study:
            self._study.sign_out(about.number)
        return {}

    async def _open(self, about: About) -> object:
        recording = self._checked_recording(about)
        if self._study:
            with suppress(OutputError):  # a full disk is reported at the first mark
                self._study.save_place(about.number, about.song)
        return {"duration": await self._playables.get(recording).likely_seconds(), **await self._marks(about)}

    async def _length(self, about: About) -> object:
        return await self._playables.get(self._checked_recording(about)).seconds()

    async def _marks(self, about: About) -> dict[str, object]:
        self._checked_recording(about)
        leaf = self._notebook.read(about.number, about.song)
        marks = [{"time": time, "name": name} for time, name in sorted(leaf.marks.items())]
        return {"marks": marks, "end": leaf.end_seconds, "note": leaf.note}

    async def _change(self, change: _Change) -> object:
        duration = await self._playables.get(self._checked_recording(change)).seconds()
        # Nothing is awaited from reading to writing, so that two tabs cannot undo each other's marks.
        leaf = self._notebook.read(change.number, change.song)
        _apply(change, leaf.marks, max(duration, leaf.end_seconds or 0))
        self._notebook.write(change.number, change.song, leaf, duration)
        return {}


def _apply(change: _Change, marks: Marks, duration_seconds: float) -> None:
    def near(time: float) -> float | None:
        return min((t for t in marks if abs(t - time) < SAME_MARK_SECONDS), key=lambda t: abs(t - time), default=None)

    def put(time: float, name: str) -> None:
        if time >= duration_seconds:
            raise Refusal("that mark lies past the end of the song")
        if near(time) is not None:
            raise Refusal("there is a mark at that time already")
        if len(marks) >= MAX_MARKS:
            raise Refusal(f"the limit is {MAX_MARKS:,} marks a song")
        marks[time] = name

    match change.action, near(change.time):
        case "replace", _:
            # Only the marks that the page knew go, so that another tab's stay.
            for mark in [*change.old, *change.new]:
                if (taken := near(mark.time)) is not None:
                    del marks[taken]
            for mark in change.new:
                put(mark.time, one_line(mark.name))
        case "add", None:
            put(change.time, one_line(change.name))
        case "delete", float(time):
            del marks[time]
        case "name", float(time):
            marks[time] = one_line(change.name)
        case "move", float(time):
            put(change.to, marks.pop(time))
        case "move", None if near(change.to) is not None:
            pass  # it has been made
        case "name" | "move", None:
            raise Refusal("that mark was deleted or moved elsewhere")


async def _index(request: web.Request) -> web.StreamResponse:
    # The waveform library writes a style element of its own, which the nonce admits.
    nonce = secrets.token_hex(16)
    return web.Response(
        text=_INDEX.replace("{nonce}", nonce),
        content_type="text/html",
        headers={"Content-Security-Policy": f"{CONTENT_POLICY}; style-src 'self' 'nonce-{nonce}'"},
    )
