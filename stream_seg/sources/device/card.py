"""Records an input through PortAudio: rtmixer's C callback fills a ring buffer."""

import rtmixer
import sounddevice

from stream_seg import system
from stream_seg.errors import InputError
from stream_seg.sources.device.lookup import Device
from stream_seg.sources.device.recording import BLOCK_FRAMES, BUFFER_SECONDS, SAMPLE_BYTES, Recording
from stream_seg.sources.device.sound_server import InputGuard

# There PortAudio's "latency" only sizes the driver's buffer, and blocks come as promptly. At "low", a busy
# computer loses audio without a sign.
_WASAPI_BUFFER_SECONDS = 0.2


class CardRecording(Recording):
    def __init__(self, device: Device, rate: int, channels: int, guard: InputGuard | None) -> None:
        super().__init__(rate, channels)
        self._guard = guard
        latency = _WASAPI_BUFFER_SECONDS if device.host == "WASAPI" else "low"
        try:
            self._recorder = rtmixer.Recorder(
                device=device.number, channels=channels, samplerate=rate, blocksize=BLOCK_FRAMES, latency=latency
            )
            self._recorder.start()
        except sounddevice.PortAudioError as error:
            mend = f"its own rate is {device.rate} Hz" if rate != device.rate else system.REFUSED_INPUT_ADVICE
            raise InputError(f"cannot open {device.name!r} at {rate} Hz ({error.args[0]}); {mend}") from error
        self._ring = rtmixer.RingBuffer(SAMPLE_BYTES * channels, 1 << int(BUFFER_SECONDS * rate).bit_length())
        self._action = self._recorder.record_ringbuffer(self._ring)
        self._overflows, self._ring_was_full = 0, False

    @property
    def ready_frames(self) -> int:
        return int(self._ring.read_available)

    @property
    def is_full(self) -> bool:
        return bool(self._ring.write_available < BLOCK_FRAMES)

    def tend(self, idle_seconds: float) -> bool:
        if not self._recorder.active:
            return False
        if idle_seconds > 0.02 and self._action not in self._recorder.actions:  # a full ring ends it, silently
            self._action = self._recorder.record_ringbuffer(self._ring)
            self._overflows, self._ring_was_full = 0, True
        return True

    def take_overflow(self) -> bool:
        overflows = self._action.stats.input_overflows
        overflowed = self._ring_was_full or overflows != self._overflows
        self._overflows, self._ring_was_full = overflows, False
        return bool(overflowed)

    def check(self) -> None:
        if self._guard:
            self._guard.check()
            self.server_input = self._guard.name

    def read(self, frames: int) -> bytearray:
        data: bytearray = self._ring.read(frames)
        return data
