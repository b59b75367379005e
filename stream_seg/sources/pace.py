"""Plays decoded audio at its own speed."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from stream_seg.audio import BLOCK_SECONDS, Chunk
from stream_seg.sources.base import Delivery, Loss


async def in_real_time(deliveries: AsyncGenerator[Delivery, None]) -> AsyncGenerator[Delivery, None]:
    """Yield a block at a time, each when its last sample is due, as a sound card would."""
    loop = asyncio.get_running_loop()
    due: float | None = None
    async with aclosing(deliveries):
        async for delivery in deliveries:
            due = loop.time() if due is None else due
            if not isinstance(delivery, Chunk):
                due += delivery.seconds or 0.0 if isinstance(delivery, Loss) else 0.0
                yield delivery
                continue
            step = round(BLOCK_SECONDS * delivery.rate)
            for start in range(0, len(delivery.samples), step):
                piece = Chunk(delivery.samples[start : start + step], delivery.rate)
                due += piece.seconds
                await asyncio.sleep(due - loop.time())
                yield piece
