"""Standard input, as a container or as raw PCM."""

import os
import stat
import threading
from collections.abc import AsyncGenerator, Iterator
from functools import partial

from stream_seg import system
from stream_seg.config.source import SourceSettings
from stream_seg.errors import InputError
from stream_seg.sources.base import Delivery, Source
from stream_seg.sources.decode import Decoder, blaming
from stream_seg.sources.pace import in_real_time
from stream_seg.sources.raw import decode_raw
from stream_seg.sources.threaded import in_thread

# FFmpeg's WAV reader would otherwise wait for a tenth of a second of audio at a time.
_LIVE_OPTIONS = {"max_size": "2048"}


class StdinSource(Source):
    def __init__(self, settings: SourceSettings, *, fast: bool) -> None:
        super().__init__(settings)
        if system.is_terminal(0):
            raise InputError("standard input is a terminal; pipe audio into it, as in: cat song.mp3 | stream-seg run -")
        self._fast, descriptor = fast, system.take_stdin()
        # Straight from the descriptor: a thread blocked inside sys.stdin's buffer would hold its lock at exit.
        self._read = partial(os.read, descriptor)
        self.live = not fast and not stat.S_ISREG(os.fstat(descriptor).st_mode)

    def read(self) -> AsyncGenerator[Delivery, None]:
        deliveries = in_thread(self._decode)
        return deliveries if self._fast or self.live else in_real_time(deliveries, self)

    def _decode(self, stopped: threading.Event) -> Iterator[Delivery]:
        if raw := self.settings.input.raw:
            yield from decode_raw(self._read, raw, self.settings.input)
            return
        name = "standard input"
        decoder = Decoder(name, 0.0, live=True, options=_LIVE_OPTIONS) if self.live else Decoder(name, 1.0)
        with blaming(f"{name} (for raw PCM, give --raw FORMAT)"):
            yield from decoder.stream(self._read)
