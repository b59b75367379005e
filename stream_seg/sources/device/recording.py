"""What the capturing process asks of an open device."""

from abc import ABC, abstractmethod

BLOCK_FRAMES = 512
# How long the parent may be busy before audio is lost.
BUFFER_SECONDS = 4.0
SAMPLE_BYTES = 4


class Recording(ABC):
    """The driver's thread fills a buffer with interleaved float32 frames, and one other thread empties it."""

    server_input: str | None = None
    """The sound server's name for the input behind one of ALSA's gateways, once that is known."""

    def __init__(self, rate: int, channels: int) -> None:
        self.rate, self.channels = rate, channels

    @property
    @abstractmethod
    def ready_frames(self) -> int: ...

    @property
    @abstractmethod
    def is_full(self) -> bool:
        """Whether the buffer has stopped taking audio, so that what it holds is old."""

    @abstractmethod
    def tend(self, idle_seconds: float) -> bool:
        """Call while audio is overdue, with how long that has been so. False once no more can come."""

    @abstractmethod
    def take_overflow(self) -> bool:
        """Whether audio has been dropped since this was last asked."""

    @abstractmethod
    def check(self) -> None:
        """Raises `InputError` if the device is known to be gone. Call it before passing audio on."""

    @abstractmethod
    def read(self, frames: int) -> bytearray: ...
