"""Reloads a run's settings on a key or a signal, and obeys `stream-seg reload` and `stream-seg stop`."""

import asyncio
import gc
import logging
from collections.abc import Callable
from pathlib import Path

from stream_seg.config.settings import Settings
from stream_seg.config.unwatched import unwatched_programmes
from stream_seg.errors import OutputError, StreamSegError
from stream_seg.mailbox import LOOK_SECONDS, Answer, Mailbox, Request
from stream_seg.sinks.base import Hub
from stream_seg.text import printable

log = logging.getLogger(__name__)


class Control:
    def __init__(self, settings_file: Path, reread: Callable[[], Settings]) -> None:
        self._mailbox, self._reread = Mailbox(settings_file), reread
        self._seen = self._mailbox.latest_request()  # that one was for an earlier run
        self._stop_request: Request | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def reload(self, hub: Hub, request: Request | None = None) -> None:
        self._tasks.add(task := asyncio.create_task(self._reload(hub, request)))
        task.add_done_callback(self._tasks.discard)

    async def obey(self, hub: Hub) -> None:
        await hub.under_way.wait()
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            request = await asyncio.to_thread(self._mailbox.latest_request)
            if request is None or request == self._seen:
                continue
            self._seen = request
            await self._answer(Answer(request.id, "heard"))
            if request.action == "reload":
                self.reload(hub, request)
            else:
                self._stop_request = request
                hub.stop()

    async def close(self) -> None:
        """Call it once the run has closed its files."""
        for task in self._tasks:
            task.cancel()
        if self._stop_request:
            await self._answer(Answer(self._stop_request.id, "done", "Stopped."))

    async def _reload(self, hub: Hub, request: Request | None) -> None:
        gc.unfreeze()  # or the sources that it replaces would never be freed
        try:
            await hub.reload(settings := await asyncio.to_thread(self._reread))
        except StreamSegError as error:
            log.error("%s", text := f"not reloaded, and all goes on as before: {error}")
            if request:
                await self._answer(Answer(request.id, "failed", printable(text)))
            return
        if request:
            text = f"Reloaded. Sources: {', '.join(source.name for source in settings.sources)}"
            for note in filter(None, [settings.waiting_note(hub.settings), unwatched_programmes(hub.settings)]):
                text += f"\n{note[0].upper()}{note[1:]}"
            await self._answer(Answer(request.id, "done", text))

    async def _answer(self, answer: Answer) -> None:
        try:
            await asyncio.to_thread(self._mailbox.answer, answer)
        except OutputError as error:
            log.warning("cannot answer the command: %s", error)
