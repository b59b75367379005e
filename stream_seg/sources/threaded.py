"""Lets a blocking producer feed the event loop."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


class _End:
    def __init__(self, error: Exception | None) -> None:
        self.error = error


async def in_thread(produce: Callable[[threading.Event], Iterator[T]], backlog: int = 8) -> AsyncGenerator[T, None]:
    """Yield what `produce(stopped)` yields on a thread of its own, which runs at most `backlog` items ahead.

    Closing sets `stopped` and does not wait: a read that hangs must never hold up a shutdown.
    """
    loop = asyncio.get_running_loop()
    items: asyncio.Queue[T | _End] = asyncio.Queue()
    room = threading.Semaphore(backlog)
    stopped = threading.Event()

    def work() -> None:
        end = _End(None)
        try:
            for item in produce(stopped):
                room.acquire()
                if stopped.is_set():
                    return
                loop.call_soon_threadsafe(items.put_nowait, item)
        except Exception as error:
            end = _End(error)
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(items.put_nowait, end)

    threading.Thread(target=work, name="source", daemon=True).start()
    try:
        while not isinstance(item := await items.get(), _End):
            room.release()
            yield item
            if not items.empty():
                await asyncio.sleep(0)  # a source with a backlog must not starve the others
        if item.error:
            raise item.error
    finally:
        stopped.set()
        room.release()
