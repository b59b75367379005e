"""Watches a source's own channels for faults, and measures the loudness of its items."""

from collections.abc import Container, Sequence
from typing import Any

from stream_seg.analysis.kernels import ffi, lib
from stream_seg.analysis.latch import RECOVERY_LAPSE_SHARE, SPEECH_PAUSE_SECONDS, Latch, Proof
from stream_seg.analysis.loudness import ItemLoudness, channel_weights
from stream_seg.analysis.programme_watch import EMPTY_SHARE, PLANNED_SILENCE, FindProgramme, ProgrammeWatch
from stream_seg.audio import Chunk
from stream_seg.config.source import SourceSettings
from stream_seg.config.station import SoundFault
from stream_seg.errors import InputError
from stream_seg.events import AnyEvent, Boundary, Content, Item

_STEPS_PER_SECOND: int = lib.SS_METER_STEPS_PER_SECOND
STEP_SECONDS = 1 / _STEPS_PER_SECOND
ITEM_GAP_SECONDS = 5.0  # after a longer gap nothing says that the same item is still on air

# The share of a fault's first seconds that may seem healthy. More rides out clicks; less spares sparse music.
_ONSET_LAPSE_SHARE: dict[SoundFault, float] = {
    "dead_air": 0.025,
    "dead_channel": 0.1,
    "inverted_phase": 0.25,
    "clipping": 0.5,
}
_SCRAPS_SHARE = 0.25  # of a station's dead air that may be sound
_LOW_LEVEL_ROOM = 0.01  # while a station is known to be too quiet, its soft passages are no second fault


class Watch:
    def __init__(self, settings: SourceSettings, find: FindProgramme = lambda name: None) -> None:
        """`find` gives another source's `programme` by its name."""
        self._rules = rules = settings.alarms
        self._faults = {
            fault: (
                Proof(rules.delay_seconds(fault), share),
                Latch(
                    fault,
                    Proof(rules.recovery_seconds, 1.0, SPEECH_PAUSE_SECONDS)
                    if fault == "dead_air"
                    else Proof(rules.recovery_seconds, RECOVERY_LAPSE_SHARE),
                ),
            )
            for fault, share in _ONSET_LAPSE_SHARE.items()
            if fault not in rules.ignore
        }
        self.programme = ProgrammeWatch(rules, find) if rules.watch_programme else None
        self._scraps = Proof(rules.dead_air_seconds, _SCRAPS_SHARE, rules.recovery_seconds, lapses_count=False)
        self._weighted_sum = self._loudest_sum = 0.0  # of this second's steps
        self._dead_air_power = self._silent_power = 10 ** (rules.dead_air_dbfs / 10)
        self._dead_channel_ratio = 10 ** (-rules.dead_channel_db / 10)
        self._inverted_below = rules.inverted_phase_correlation
        self.loudness = ItemLoudness()
        self._meters: Any = None
        self._format: tuple[int, int, tuple[str, ...]] = (0, 0, ())
        self._steps = ffi.new("ss_meter_step[]", 2)
        self._origin, self._step_count = 0.0, 0  # where these meters began, and the steps since
        self._end = self._item_start = self._epoch = 0.0

    def resume(self, alarms: Container[str]) -> None:
        """Those of these that concern the channels are open already, and end once the sound is healthy."""
        for fault, (_, latch) in self._faults.items():
            latch.active = fault in alarms

    def push(self, chunk: Chunk, time: float, epoch: float, events: Sequence[AnyEvent]) -> list[AnyEvent]:
        """Take a chunk of the chosen channels that begins at stream time `time`, and the events it caused.

        `epoch` is the Unix time of stream time 0. A jump in `time` is a gap.
        """
        found: list[AnyEvent] = []
        self._epoch = epoch
        if self._meters is None or time - self._end > ITEM_GAP_SECONDS:
            found += self._close_item(self._end, time)
            self._item_start = time
            self._forget()
        if self._format != (chunk.rate, chunk.channels, chunk.layout) or abs(time - self._end) > STEP_SECONDS / 2:
            self._restart_meters(chunk, time)
        self._end = time + chunk.seconds

        room = int(chunk.seconds / STEP_SECONDS) + 3
        if room > len(self._steps):
            self._steps = ffi.new("ss_meter_step[]", room)
        samples = ffi.from_buffer("float[]", chunk.samples)
        if self.programme:
            self.programme.measure(samples, chunk)
        waiting = [event for event in events if isinstance(event, Boundary | Content)]
        for index in range(lib.ss_meters_push(self._meters, samples, len(chunk.samples), self._steps)):
            start = self._origin + self._step_count * STEP_SECONDS
            self._step_count += 1
            # Each event takes effect where it was decided, so that the size of the chunks changes nothing.
            while waiting and waiting[0].decided <= start + 1e-6:
                found += self._follow(waiting.pop(0))
            self._judge(self._steps[index], start, found)
        for event in waiting:
            found += self._follow(event)
        return found

    def finish(self, events: Sequence[AnyEvent]) -> list[AnyEvent]:
        """The stream has ended with these last events."""
        found = [new for event in events if isinstance(event, Boundary) for new in self._follow(event)]
        return found + self._close_item(self._end, self._end)

    def _restart_meters(self, chunk: Chunk, time: float) -> None:
        meters = lib.ss_meters_new(chunk.rate, chunk.channels, 10 ** (self._rules.clipping_dbfs / 20))
        if meters == ffi.NULL:
            raise InputError(f"cannot meter {chunk.channels} channels at {chunk.rate} Hz")
        self._meters = ffi.gc(meters, lib.ss_meters_free)
        for channel, weight in enumerate(channel_weights(chunk.channels, chunk.layout)):
            lib.ss_meters_weigh(meters, channel, weight)
        self._format = (chunk.rate, chunk.channels, chunk.layout)
        self._origin, self._step_count = time, 0
        if self.programme:
            self._weighted_sum = self._loudest_sum = 0.0
            self.programme.restart(chunk)

    def _forget(self) -> None:
        """Drop what was heard of each change that is not yet proven."""
        self._scraps.forget()
        for onset, latch in self._faults.values():
            onset.forget()
            latch.recovery.forget()
        if self.programme:
            self.programme.forget()

    def _follow(self, event: Boundary | Content) -> list[AnyEvent]:
        if isinstance(event, Boundary):
            return self._close_item(event.time, event.decided, at_boundary=True)
        if self.programme:
            self.programme.applause = event.content == "applause"
        return []

    def _close_item(self, time: float, decided: float, *, at_boundary: bool = False) -> list[AnyEvent]:
        start = self._item_start
        if time - start < STEP_SECONDS:
            return []
        self._item_start = time
        loudness = self.loudness.close(time, at_boundary=at_boundary)
        return [Item(time=start, decided=decided, duration=round(time - start, 3), loudness_lufs=loudness)]

    def _is_planned(self, time: float) -> bool:
        return self._rules.silence_is_planned(self._epoch + time)

    def _judge(self, step: Any, start: float, found: list[AnyEvent]) -> None:
        self.loudness.add(start, step.weighted)
        silent = step.loudest < self._silent_power
        planned = silent and self._is_planned(start)
        verdicts: dict[SoundFault, bool] = {"dead_air": silent and not planned}
        # Silence tells nothing about the channels, so their alarms stay as they are.
        if not silent:
            weaker, stronger = sorted((step.left, step.right))
            if stronger >= self._silent_power:
                dead = verdicts["dead_channel"] = weaker < stronger * self._dead_channel_ratio
                verdicts["inverted_phase"] = not dead and step.correlation < self._inverted_below
            verdicts["clipping"] = step.clipped * 100 >= self._rules.clipping_percent
        decided = start + STEP_SECONDS
        for fault, faulty in verdicts.items():
            if fault not in self._faults:
                continue
            onset, latch = self._faults[fault]
            if latch.active:
                if (since := latch.recovery.observe(not faulty, start, STEP_SECONDS)) is not None:
                    found.append(latch.end(since, decided, PLANNED_SILENCE if planned else ""))
                    if fault == "inverted_phase":
                        self._inverted_below = self._rules.inverted_phase_correlation
            elif (since := onset.observe(faulty, start, STEP_SECONDS)) is not None:
                onset.forget()
                found.append(latch.begin(since, decided, self._detail(fault, step)))
                if fault == "inverted_phase":  # wide stereo hovers near the threshold, so it must get well clear
                    self._inverted_below = self._rules.inverted_phase_correlation / 4
        if self.programme:
            self._judge_programme(self.programme, step, start, planned, found)

    def _judge_programme(
        self, programme: ProgrammeWatch, step: Any, start: float, planned: bool, found: list[AnyEvent]
    ) -> None:
        onset, dead_air = self._faults.get("dead_air", (None, None))
        if onset and dead_air:
            empty = step.loudest < EMPTY_SHARE * self._silent_power and not planned
            since = self._scraps.observe(empty, start, STEP_SECONDS)
            if dead_air.active:
                self._scraps.forget()
            elif since is not None and not programme.is_active("dropouts"):
                onset.forget()
                found.append(dead_air.begin(since, start + STEP_SECONDS, "silence, broken by scraps of sound"))

        self._weighted_sum += step.weighted
        self._loudest_sum += step.loudest
        if self._step_count % _STEPS_PER_SECOND:
            return
        began = start + STEP_SECONDS - 1
        power, loudest = self._weighted_sum * STEP_SECONDS, self._loudest_sum * STEP_SECONDS
        self._weighted_sum = self._loudest_sum = 0.0
        if self._is_planned(began):
            alarms = programme.excuse(began)
        else:
            is_dead = dead_air is not None and dead_air.active
            alarms = programme.judge(began, power, loudest / self._silent_power, dead_air=is_dead)
        if alarms:
            found += alarms
            self._silent_power = self._dead_air_power * (_LOW_LEVEL_ROOM if programme.is_active("low_level") else 1)

    def _detail(self, fault: SoundFault, step: Any) -> str:
        return {
            "dead_air": f"below {self._rules.dead_air_dbfs:g} dBFS",
            "dead_channel": f"the {'left' if step.left < step.right else 'right'} channel is silent",
            "inverted_phase": "left and right cancel in mono",
            "clipping": f"{step.clipped:.0%} of samples reach {self._rules.clipping_dbfs:g} dBFS",
        }[fault]
