"""How long to wait between attempts to reach a peer."""

import random


class Backoff:
    """Delays that double up to a ceiling, scattered so that many clients do not return at the same instant."""

    def __init__(self, first_seconds: float, longest_seconds: float) -> None:
        self._first = self._next = first_seconds
        self._longest = longest_seconds

    def next_seconds(self) -> float:
        delay, self._next = self._next, min(2 * self._next, self._longest)
        return delay * random.uniform(0.75, 1.0)

    def reset(self) -> None:
        self._next = self._first
