"""The routes that only `--plain` has. A study is never given them, which keeps it blind."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from aiohttp import web

from stream_seg.audio import BLOCK_SECONDS
from stream_seg.errors import InputError
from stream_seg.labels import FORMATS
from stream_seg.offline.exports import Exports
from stream_seg.text import printable
from stream_seg.web.label.notebooks import PlainNotebook
from stream_seg.web.label.routes import About, file_route, json_handler
from stream_seg.web.label.survey import Surveys

_FILES = ("editor.js", "waveform.js", "wavesurfer/wavesurfer.esm.js")


class _Survey(About, kw_only=True):
    preset: Literal["live", "cues", "mix", "broadcast"]
    known_levels: Annotated[int, msgspec.Meta(ge=0)] = 0


class _Export(About, kw_only=True):
    format: Literal["cue", "chapters", "rekordbox", "traktor", "pieces"]
    replace: bool = False


class Editor:
    """`recording` gives the file that a request is about, or raises."""

    def __init__(self, notebook: PlainNotebook, recording: Callable[[About], Path]) -> None:
        self._notebook, self._recording = notebook, recording
        self._surveys = Surveys()
        self._exporting = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        return [
            *map(file_route, _FILES),
            web.post("/api/survey", json_handler(_Survey, self._survey)),
            web.post("/api/export", json_handler(_Export, self._export)),
        ]

    async def close(self) -> None:
        await self._surveys.close()

    async def _survey(self, asked: _Survey) -> object:
        survey = self._surveys.get(self._recording(asked), asked.preset, renew=not asked.known_levels)
        found = survey.findings
        sections = found.sections.get(asked.preset)  # first, since the worker writes it last
        return {
            "levels": found.levels[asked.known_levels :],
            "levelSeconds": BLOCK_SECONDS,
            "analysedSeconds": survey.analysed_seconds if found.has_levels else None,
            "beats": found.beats,
            "bars": found.bars,
            "sections": None if sections is None else [{"time": time, "name": name} for time, name in sections],
            "failure": survey.failure and printable(survey.failure.message),
        }

    async def _export(self, asked: _Export) -> object:
        recording, stem = self._recording(asked), self._notebook.path(asked.song).with_suffix("")
        labels = self._notebook.labels(asked.song)
        if not labels.starts:
            raise InputError("there are no sections yet; mark some first")
        is_split = asked.format == "pieces"
        target = Path(f"{stem}{'-pieces' if is_split else FORMATS[asked.format]}")

        def write() -> object:
            if target.exists() and not asked.replace:
                return {"exists": printable(str(target))}
            out, split = ([], target) if is_split else ([target], None)
            exports = Exports({stem.name: recording}, out=out, split=split, overwrite=asked.replace)
            written = exports.write(stem.name, labels) + exports.finish()
            return {"target": printable(str(target)), "count": len(written)}

        async with self._exporting:
            return await asyncio.to_thread(write)
