"""The libraries of a run: each is shared by all sources that name its folder, and kept current by a thread."""

import asyncio
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from stream_seg.errors import InputError, SettingsError, StreamSegError

log = logging.getLogger(__name__)

_LOOKING_SECONDS = 5.0
# The share of the time that may go to looking through a large or slow folder.
_LOOKING_SHARE = 0.01


class _Unused(Exception):
    """No source needs the library any more."""


class SharedLibrary:
    """Listening goes on while it is indexed. `indexing` then holds how many files are done, and of how many."""

    def __init__(self, folder: Path, *, fast: bool) -> None:
        from stream_seg.library import Library  # most runs have none, and start sooner without it

        self.library = Library(folder)
        self.indexing: tuple[int, int] | None = None
        self._fast = fast
        self._indexed = asyncio.Event()
        self._failure: StreamSegError | None = None
        self._users = 0
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with self._lock:
            self._users += 1
            if self._thread is None:
                loop = asyncio.get_running_loop()
                self._thread = threading.Thread(target=self._keep_current, args=[loop], name="library", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1

    async def indexed(self) -> None:
        """Wait until all that the folder held at the start is in the index."""
        await self._indexed.wait()
        if self._failure:
            raise self._failure

    def _keep_current(self, loop: asyncio.AbstractEventLoop) -> None:
        while True:
            began = time.thread_time()
            self._update()
            self.indexing = None
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._indexed.set)
            if self._fast:
                return
            time.sleep(min(max(_LOOKING_SECONDS, (time.thread_time() - began) / _LOOKING_SHARE), 60))
            with self._lock:
                if not self._users:
                    self._thread = None
                    return

    def _update(self) -> None:
        library, before = self.library, self.library.index
        try:
            # Decoding in this process would hold up cues.
            library.update(self._note_progress, jobs=None if self._fast else 1, apart=not self._fast)
        except _Unused:
            return
        except Exception as error:  # sources may be waiting for this thread
            failure = (
                error if isinstance(error, StreamSegError) else InputError(f"the library {library.folder}: {error}")
            )
            if not self._fast and str(failure) != str(self._failure):
                log.warning("%s; the %d recordings known so far stay", failure, len(library.entries))
            self._failure = failure
            return
        self._failure = None
        if not library.entries and (library.index is not before or not self._indexed.is_set()):
            log.warning("the library %s has no recordings", library.folder)
        elif library.index is not before and not self._fast:
            count = len(library.entries)
            log.info("the library %s has %d recording%s", library.folder, count, "s" * (count != 1))

    def _note_progress(self, done: int, total: int) -> None:
        if not self._users:
            raise _Unused
        self.indexing = (done, total) if done < total else None


class Libraries:
    """Each folder's library, for as long as a source holds it."""

    def __init__(self, *, fast: bool) -> None:
        self._fast = fast
        self._by_folder: WeakValueDictionary[Path, SharedLibrary] = WeakValueDictionary()

    def of(self, folder: str) -> SharedLibrary:
        path = Path(folder)
        if not path.is_dir():
            raise SettingsError(f"the library {folder} is not a folder")
        if (library := self._by_folder.get(path.resolve())) is None:
            library = self._by_folder[path.resolve()] = SharedLibrary(path, fast=self._fast)
        return library
