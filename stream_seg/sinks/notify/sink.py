"""Routes each alarm to the receivers that want it, and settles the alarms that a restart left open."""

import asyncio
import logging
import secrets
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from stream_seg.clocks import steady, wall
from stream_seg.events import Alarm, AnyEvent
from stream_seg.journal.format import from_timestamp, to_timestamp
from stream_seg.journal.state import state_file
from stream_seg.sinks.base import GRACE_SECONDS, Hub, Sink, SourceStatus
from stream_seg.sinks.notify.courier import Courier
from stream_seg.sinks.notify.notice import Notice
from stream_seg.sinks.notify.receivers import create_receivers
from stream_seg.sinks.notify.store import Store

log = logging.getLogger(__name__)

_OPEN = "open alarms"  # the store's shelf; the others are named after receivers
_REVIEW_SECONDS = 1.0
_LAST_WORDS_SECONDS = 3.0  # at a stop, which leaves time to save the rest


class _Open(msgspec.Struct, frozen=True):
    first: Alarm  # as it was first raised
    earlier_seconds: float = 0.0  # how long it had lasted before this run found it


class Notifier(Sink):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        settings = hub.settings
        self._store = Store(None if hub.fast else state_file(settings, "notices.sqlite"))
        self._couriers = {
            receiver.name: Courier(receiver, self._store, hub.is_acknowledged)
            for receiver in create_receivers(settings)
        }
        self.outputs = [courier.status for courier in self._couriers.values()]
        self._open: dict[str, _Open] = {}
        self._inherited: dict[str, float] = {}  # open since a restart at this steady time, and not yet found again

    async def start(self) -> None:
        store, orphans = self._store, 0
        for shelf, name, value in await asyncio.to_thread(store.open):
            if shelf == _OPEN:
                if kept := store.decode(shelf, name, value, _Open):
                    self._open[name] = kept
            elif shelf not in self._couriers:
                orphans += 1
                store.put(shelf, name, None)
            elif notice := store.decode(shelf, name, value, Notice):
                self._couriers[shelf].waiting.append((int(name), notice))
        if orphans:
            log.warning("notices dropped, since the settings no longer have their receiver: %d", orphans)
        self._inherited = dict.fromkeys(self._open, steady())

    def on_event(self, event: AnyEvent) -> None:
        if not isinstance(event, Alarm):
            return
        key = f"{event.source}/{event.alarm}"
        known, confirmed = self._open.pop(key, _Open(event)), key in self._inherited
        if confirmed:
            del self._inherited[key]
            known = _Open(known.first, _seconds_since(known.first, from_timestamp(event.timestamp)))
        if event.active:
            self._open[key], event = known, replace(event, timestamp=known.first.timestamp)
        self._store.put(_OPEN, key, self._open.get(key))
        alarm = replace(event, duration=round(event.duration + known.earlier_seconds, 3))
        notice = Notice(alarm, "ended" if not event.active else "confirmed" if confirmed else "began")
        for courier in self._couriers.values():
            if courier.receiver.wants(event.source, event.alarm):
                courier.take(notice)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for courier in self._couriers.values():
                tasks.create_task(courier.run())
            while True:
                self._close_inherited()
                await self._store.save()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_REVIEW_SECONDS):
                        await self._store.changed.wait()

    async def catch_up(self) -> None:
        for courier in self._couriers.values():
            await courier.catch_up()

    async def stop(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(None if self.hub.fast else _LAST_WORDS_SECONDS):
                await self.catch_up()
        fate = "wait for the next start" if await self._store.close() else "were never delivered"
        for name, courier in self._couriers.items():
            if courier.waiting:
                log.warning("notices for %s that %s: %d", name, fate, len(courier.waiting))

    def _close_inherited(self) -> None:
        for key, since in list(self._inherited.items()):
            alarm, waited = self._open[key].first, steady() - since
            source = self.hub.sources.get(alarm.source)
            if source.had_time_to_raise(alarm.alarm) if source else waited > GRACE_SECONDS:
                # It ended at some moment while nobody listened, so by the restart at the latest.
                ended = {"active": False, "duration": 0.0, "timestamp": to_timestamp(wall.now() - waited)}
                detail = "the fault was gone after a restart"
                if not source and alarm.source != "journal":
                    detail = "the source is no longer watched, so the fault may still be there"
                elif source and alarm.alarm == "low_level" and self._learns_anew(source):
                    detail = "the usual loudness is learnt anew after a restart, so the level may still be low"
                self.on_event(replace(alarm, id=secrets.token_hex(6), detail=detail, **ended))

    def _learns_anew(self, source: SourceStatus) -> bool:
        programme = self.hub.programme_of(source.name)
        return source.settings.alarms.usual_loudness_lufs is None and not (programme and programme.low_level.recalled)


def _seconds_since(alarm: Alarm, unix_time: float) -> float:
    return max(unix_time - from_timestamp(alarm.timestamp), 0.0)
