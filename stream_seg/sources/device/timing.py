"""When a sound card's next blocks are due, and how much it has lost."""

# Each wake-up that finds audio waiting tries earlier, by a step that doubles, until one comes too soon.
_FIRST_STEP_SECONDS = 0.00001
# What a wake-up that came too soon can add to the latency, against the number of wake-ups.
_RETRY_SECONDS = 0.0007
_REMEMBERED_WAITS = 16
# No sound card's clock is further off than this share.
GREATEST_DRIFT = 0.0005
# Audio that stays this far behind the clock for this long is not coming.
_STALL_SECONDS, _STALL_PATIENCE_SECONDS = 0.1, 1.0


class Schedule:
    """Learns the phase of the card's callback, to wake once for the blocks that are wanted, and just after them."""

    def __init__(self, block_seconds: float, now: float) -> None:
        self._block_seconds = block_seconds
        self._arrived = now  # the audio that was read last
        self._step_seconds = _FIRST_STEP_SECONDS
        self._waited_seconds = self._usual_wait_seconds = 0.0

    def enter_audio(self, seconds: float, now: float) -> None:
        wait_seconds = min(self._waited_seconds, 2 * self._block_seconds)
        self._usual_wait_seconds += (wait_seconds - self._usual_wait_seconds) / _REMEMBERED_WAITS
        if self._waited_seconds:
            self._arrived, self._step_seconds, self._waited_seconds = now, _FIRST_STEP_SECONDS, 0.0
        else:
            self._step_seconds = min(2 * self._step_seconds, self._block_seconds / 2)
            self._arrived = min(self._arrived + seconds, now)
        self._arrived -= self._step_seconds

    def until(self, blocks: int, now: float) -> float:
        """How long to sleep for so many more blocks."""
        return max(self._arrived + blocks * self._block_seconds - now, 0.0)

    def after_too_little(self) -> float:
        """How long to sleep after waking too soon: the more uneven the device, the less a millisecond matters."""
        unevenness = max(self._usual_wait_seconds, self._waited_seconds / 2)
        pause = max(_RETRY_SECONDS, min(unevenness, self._block_seconds / 2))
        self._waited_seconds += pause
        return pause


class Ledger:
    """Compares the audio delivered with the clock. PortAudio counts overflows but not their length."""

    def __init__(self) -> None:
        self._expected: float | None = None  # when the audio so far should have ended
        self._behind_since: float | None = None
        self._first_behind = self._least_behind = 0.0

    def lost_before(self, seconds: float, now: float, *, overflowed: bool) -> float:
        """Enter audio that has just been read; returns the seconds missing before it."""
        expected = now if self._expected is None else min(self._expected + seconds * (1 + GREATEST_DRIFT), now)
        behind, lost = now - expected, 0.0
        if overflowed:
            lost, self._behind_since = behind, None
        elif behind < _STALL_SECONDS:
            self._behind_since = None
        elif self._behind_since is None or behind < self._first_behind - _STALL_SECONDS:
            self._behind_since = now  # a backlog may still be draining
            self._first_behind = self._least_behind = behind
        else:
            self._least_behind = min(self._least_behind, behind)
            if now - self._behind_since > _STALL_PATIENCE_SECONDS:
                lost, self._behind_since = self._least_behind, None
        self._expected = expected + lost
        return lost

    def enter_backlog(self, seconds: float) -> None:
        """Enter audio that was recorded some time ago, and so says nothing about the clock."""
        if self._expected is not None:
            self._expected += seconds
