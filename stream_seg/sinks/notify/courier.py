"""Brings one receiver its notices, in order, until each is taken, and reminds it of unacknowledged alarms."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from stream_seg.backoff import Backoff
from stream_seg.clocks import steady
from stream_seg.events import Alarm
from stream_seg.sinks.base import OutputStatus
from stream_seg.sinks.notify.notice import Failure, Notice, Receiver
from stream_seg.sinks.notify.store import Store

log = logging.getLogger(__name__)

QUEUE_NOTICES = 10_000
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1.0, 30.0


@dataclass(slots=True, eq=False)
class _Reminder:
    alarm: Alarm
    raised: float  # on the steady clock, as is `due`
    due: float
    number: int = 1


class Courier:
    def __init__(self, receiver: Receiver, store: Store, is_acknowledged: Callable[[Alarm], bool]) -> None:
        self.receiver, self._store, self._is_acknowledged = receiver, store, is_acknowledged
        self.status = OutputStatus(receiver.name, detail=receiver.description)
        self.waiting: deque[tuple[int, Notice]] = deque()  # each with its number in the store
        self._interval_seconds = 60 * receiver.reminder_minutes or math.inf
        self._reminders: dict[tuple[str, str], _Reminder] = {}
        self._filled, self._progress = asyncio.Event(), asyncio.Event()

    def take(self, notice: Notice) -> None:
        alarm, now = notice.alarm, steady()
        self._reminders.pop((alarm.source, alarm.alarm), None)
        if alarm.active:
            self._reminders[alarm.source, alarm.alarm] = _Reminder(alarm, now, now + self._interval_seconds)
        if len(self.waiting) >= QUEUE_NOTICES:
            self._remove(1)  # the first is being sent; of the rest, the oldest says least about the present
            self.status.dropped += 1
        number = self.waiting[-1][0] + 1 if self.waiting else 0
        self.waiting.append((number, notice))
        self._keep(number, notice)
        self._filled.set()

    async def run(self) -> None:
        while True:
            self._filled.clear()
            reminder = None if self.waiting else min(self._unanswered(), key=lambda one: one.due, default=None)
            if self.waiting:
                await self._deliver(lambda: self.waiting[0][1])
                self._remove(0)
                self._progress.set()
            elif reminder and reminder.due <= steady():
                await self._remind(reminder)
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(reminder.due - steady(), 3_600) if reminder else 3_600):
                        await self._filled.wait()

    async def catch_up(self) -> None:
        while self.waiting and self.status.healthy:
            self._progress.clear()
            await self._progress.wait()

    def _remove(self, index: int) -> None:
        self._keep(self.waiting[index][0], None)
        del self.waiting[index]

    def _keep(self, number: int, notice: Notice | None) -> None:
        self._store.put(self.receiver.name, f"{number:020}", notice)

    def _unanswered(self) -> list[_Reminder]:
        return [reminder for reminder in self._reminders.values() if not self._is_acknowledged(reminder.alarm)]

    async def _remind(self, reminder: _Reminder) -> None:
        def compose() -> Notice | None:
            if reminder not in self._unanswered():
                return None
            seconds = round(reminder.alarm.duration + steady() - reminder.raised, 3)
            return Notice(replace(reminder.alarm, duration=seconds), "reminder", reminder.number)

        await self._deliver(compose)
        reminder.number, reminder.due = reminder.number + 1, steady() + self._interval_seconds

    async def _deliver(self, compose: Callable[[], Notice | None]) -> None:
        """`compose` is asked before each try, and gives None once there is nothing left to say."""
        backoff, refusals = Backoff(_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS), 0
        while notice := compose():
            failure = await self.receiver.send(notice)
            self._report(failure)
            if failure is None:
                self.status.sent += 1
                return
            if failure.tries and (refusals := refusals + 1) >= failure.tries:
                log.warning("%s: %s; gave up on the notice %r", self.receiver.name, failure.cause, notice.headline)
                self.status.dropped += 1
                return
            await asyncio.sleep(backoff.next_seconds())

    def _report(self, failure: Failure | None) -> None:
        status, where = self.status, self.receiver.description
        if failure and status.healthy and failure.tries != 1:
            log.warning("%s (%s): %s; trying again", status.name, where, failure.cause)
        elif not failure and not status.healthy:
            log.info("%s (%s) works again", status.name, where)
        status.healthy, status.detail = not failure, f"{where}: {failure.cause}" if failure else where
        self._progress.set()
