"""Tells systemd that the process is up and that its event loop still turns, so that a hung one is restarted."""

import asyncio
import os
from contextlib import suppress

from stream_seg import system

_PINGS_PER_DEADLINE = 3


async def keep_informed(under_way: asyncio.Event) -> None:
    """Does nothing unless a unit asks for it; sd_notify(3) has the protocol."""
    if not (address := os.environ.get("NOTIFY_SOCKET")) or not (manager := system.notify_socket()):
        return
    with manager:
        manager.setblocking(False)

        def notify(message: bytes) -> None:
            with suppress(OSError):  # systemd acts on the silence
                manager.sendto(message, "\0" + address[1:] if address.startswith("@") else address)

        await under_way.wait()
        notify(b"READY=1")
        while deadline_seconds := int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6:
            notify(b"WATCHDOG=1")
            await asyncio.sleep(deadline_seconds / _PINGS_PER_DEADLINE)
