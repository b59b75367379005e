"""Records what the computer plays, with time running on while nothing does."""

import threading
import time

from stream_seg.errors import InputError
from stream_seg.sources.device import outputs
from stream_seg.sources.device.lookup import Device
from stream_seg.sources.device.recording import BUFFER_SECONDS, SAMPLE_BYTES, Recording
from stream_seg.sources.device.timing import GREATEST_DRIFT

# Longer takes a slow driver for a pause less often, and reports the end of the music later.
PAUSE_SECONDS = 0.1
# Silence is made up only to this long ago, since the first audio after a pause reaches back about that far.
_HELD_BACK_SECONDS = 0.03
_LOOK_SECONDS = 0.5


class PlaybackRecording(Recording):
    """WASAPI's loopback delivers nothing while nothing plays, so the clock then says how much silence there was.

    The default output is followed, but only away from a silent one: a DJ's program may stay on the former default.
    """

    def __init__(self, device: Device, rate: int, channels: int) -> None:
        super().__init__(rate, channels)
        self._device, self._frame_bytes = device, SAMPLE_BYTES * channels
        self._lock, self._buffer = threading.Lock(), bytearray()
        self._is_paused = self._overflowed = self._is_full = False
        self._arrived = self._heard_until = self._look_after = time.perf_counter()
        self._tap = outputs.Tap(device.output, rate, channels, self._hear)
        self._heard_until = time.perf_counter()

    @property
    def is_full(self) -> bool:
        return self._is_full

    @property
    def ready_frames(self) -> int:
        return len(self._buffer) // self._frame_bytes

    def tend(self, idle_seconds: float) -> bool:
        self.check()
        if not self._tap.is_running:
            return False
        with self._lock:
            is_overdue = idle_seconds > PAUSE_SECONDS and time.perf_counter() - self._arrived > PAUSE_SECONDS
            if self._tap.pauses_when_idle and (self._is_paused or is_overdue):
                self._is_paused = True
                self._add_silence(time.perf_counter() - _HELD_BACK_SECONDS)
        return True

    def take_overflow(self) -> bool:
        overflowed, self._overflowed = self._overflowed, False
        return overflowed

    def check(self) -> None:
        # Listing takes milliseconds, which only silence can spare.
        if (now := time.perf_counter()) < self._look_after:
            return
        self._look_after = now + _LOOK_SECONDS
        listed = outputs.list_outputs()
        if self._device.follows_default:
            if not (default := next((output.key for output in listed if output.is_default), None)):
                raise InputError("the computer has no sound output now")
            if default != self._tap.key:
                self._tap.close()
                self._is_paused = True  # the time that the change takes was silent too
                self._tap = outputs.Tap(default, self.rate, self.channels, self._hear)
        elif self._tap.key not in (output.key for output in listed):
            raise InputError(f"the device {self._device.name!r} is gone")

    def read(self, frames: int) -> bytearray:
        with self._lock:
            data = self._buffer[: frames * self._frame_bytes]
            if self._is_full:
                self._is_full, self._overflowed = False, True
            del self._buffer[: len(data)]
        return data

    def _hear(self, data: bytes) -> None:
        """On the driver's thread."""
        now, seconds = time.perf_counter(), len(data) / self._frame_bytes / self.rate
        if data.count(0) < len(data):
            self._look_after = now + _LOOK_SECONDS
        with self._lock:
            if self._is_paused:
                self._is_paused = False
                self._add_silence(now - seconds)
            self._arrived, self._heard_until = now, min(self._heard_until + seconds * (1 + GREATEST_DRIFT), now)
            if self._has_room(seconds):
                self._buffer += data

    def _add_silence(self, until: float) -> None:
        frames = max(int((until - self._heard_until) * self.rate), 0)
        self._heard_until += frames / self.rate
        if self._has_room(frames / self.rate):
            self._buffer += bytes(frames * self._frame_bytes)

    def _has_room(self, seconds: float) -> bool:
        if self.ready_frames / self.rate + seconds <= BUFFER_SECONDS and not self._is_full:
            return True
        if self._buffer:
            self._is_full = True
        else:
            self._overflowed = True
        self._heard_until = time.perf_counter()
        return False
