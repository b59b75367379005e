"""What the pipeline asks of a source."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from stream_seg.audio import Chunk
from stream_seg.config.source import SourceSettings


@dataclass(frozen=True, slots=True)
class Loss:
    """Audio is missing before the next chunk. Without `seconds`, the wall clock says how much."""

    cause: str
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Trouble:
    """The source cannot deliver and keeps trying. `cause` is shown to the user, so it holds no password."""

    cause: str


@dataclass(frozen=True, slots=True)
class StreamTitle:
    """The stream's own title, from the next chunk on."""

    text: str


Delivery = Chunk | Loss | Trouble | StreamTitle


class Source(ABC):
    """An input. Its constructor checks the settings and opens nothing, so that `run --check` can call it."""

    live = True
    """Whether audio arrives by the clock: only then does a pause raise `offline`."""

    urgent = False
    """Whether milliseconds count, as they do for a sound card at a gig."""

    measures_outages = False
    """Whether it finds out by itself how much audio a suspend of the machine has cost."""

    duration_seconds: float | None = None

    wanted_seconds = 0.0
    """Set after each chunk: how much audio the analysis needs next. Gathering that much delays nothing."""

    def __init__(self, settings: SourceSettings) -> None:
        self.settings = settings

    @property
    def offline_seconds(self) -> float:
        """How long without a chunk counts as offline."""
        return self.settings.alarms.offline_seconds

    def doubt(self) -> None:  # noqa: B027
        """Before `read`: the source was offline until now, so what it offers first may not be on air."""

    @abstractmethod
    def read(self) -> AsyncGenerator[Delivery, None]:
        """Yield audio as it arrives, never blocking the event loop, and close promptly when cancelled.

        A live source reconnects by itself. An `InputError` ends the source for good.
        """
