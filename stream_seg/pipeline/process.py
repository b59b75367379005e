"""Runs a pipeline as the whole of a process: its signals, its messages, and a prompt exit."""

import asyncio
import gc
from collections.abc import Awaitable, Callable

from stream_seg import system
from stream_seg.errors import StreamSegError
from stream_seg.event_loop import new_loop
from stream_seg.pipeline import systemd
from stream_seg.pipeline.control import Control
from stream_seg.pipeline.hangup import TerminalWatch
from stream_seg.pipeline.hub import Pipeline
from stream_seg.sinks.terminal.messages import Messages

_SETTLING_SECONDS = 2.0


def run_process(
    pipeline: Pipeline,
    *,
    script: Callable[[], Awaitable[None]] | None = None,
    control: Control | None = None,
) -> None:
    """Run until the end, Ctrl-C or SIGTERM, or until the terminal closes.

    With `control`, SIGHUP reloads the sources and the show; without, it stops.
    """
    if not pipeline.fast:
        system.stay_awake()
    messages = Messages()
    messages.install()
    # Not asyncio.run: at the end that waits for threads, and one may be stuck connecting to a dead peer.
    loop = new_loop()
    asyncio.set_event_loop(loop)
    try:
        loop.run_until_complete(_supervise(pipeline, script, control, messages))
        messages.release_held()
    except StreamSegError:
        if pipeline.under_way.is_set():
            messages.release_held()
        raise
    finally:
        messages.finish()


async def _supervise(
    pipeline: Pipeline,
    script: Callable[[], Awaitable[None]] | None,
    control: Control | None,
    messages: Messages,
) -> None:
    loop = asyncio.get_running_loop()
    helpers = {
        loop.create_task(_settle(pipeline, messages)),
        loop.create_task(systemd.keep_informed(pipeline.under_way)),
    }
    terminal = TerminalWatch(pipeline.stop)

    def reload() -> None:
        assert control
        terminal.note_signal()
        control.reload(pipeline)

    if system.handle_signals(loop, pipeline.stop, reload if control else None):
        helpers.add(loop.create_task(terminal.run()))
    if control:
        helpers.add(loop.create_task(control.obey(pipeline)))
    try:
        await pipeline.run(script)
    finally:
        for helper in helpers:
            helper.cancel()
        if control:
            await control.close()


async def _settle(pipeline: Pipeline, messages: Messages) -> None:
    await pipeline.under_way.wait()
    messages.release_held()
    # A full collection over all that start-up made takes 30 ms, which would now and then hold up a cue.
    await asyncio.sleep(_SETTLING_SECONDS)
    gc.freeze()
