"""The tables for monitoring: `[alarms]`, `[journal]` and `[monitor]`."""

import re
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from msgspec import Meta, field

from stream_seg.config.schedule import PlannedSilence
from stream_seg.config.table import Table
from stream_seg.config.urls import is_web_address
from stream_seg.events import EVENT_TYPES

SoundFault = Literal["dead_air", "noise", "dead_channel", "inverted_phase", "clipping"]
ProgrammeFault = Literal["tone", "loop", "dropouts", "low_level", "wrong_programme"]
AlarmName = Literal[SoundFault, ProgrammeFault, "offline", "disk_full", "write_failed", "recording_failed"]
PROGRAMME_ALARMS = ("noise", *get_args(ProgrammeFault))  # raised only with `watch_programme`
if TYPE_CHECKING:
    EventType = str
else:
    EventType = Literal[*EVENT_TYPES]
Seconds = Annotated[float, Meta(ge=0.1, le=86_400)]
Minutes = Annotated[float, Meta(ge=0, le=10_080)]

# What must be heard first: a loop's period, the delay between two sources, enough holes, and a pause between scraps.
_LEARNING_SECONDS = {"loop": 64.0, "wrong_programme": 65.0, "dropouts": 40.0, "dead_air": 10.0}


class AlarmSettings(Table, frozen=True):
    offline_seconds: Seconds = 10.0
    dead_air_dbfs: Annotated[float, Meta(ge=-120, le=0)] = -40.0
    dead_air_seconds: Seconds = 20.0
    noise_seconds: Seconds = 20.0
    dead_channel_db: Annotated[float, Meta(ge=6, le=120)] = 30.0
    dead_channel_seconds: Seconds = 20.0
    inverted_phase_correlation: Annotated[float, Meta(ge=-1, le=0)] = -0.25
    inverted_phase_seconds: Seconds = 20.0
    clipping_dbfs: Annotated[float, Meta(ge=-60, le=0)] = -0.5
    clipping_percent: Annotated[float, Meta(gt=0, le=100)] = 5.0
    clipping_seconds: Seconds = 20.0
    watch_programme: bool | None = None  # None: off; loading turns it on for a station, and under `broadcast`
    tone_seconds: Seconds = 20.0
    stutter_seconds: Seconds = 20.0
    loop_seconds: Seconds = 90.0
    dropouts_seconds: Seconds = 20.0
    low_level_db: Annotated[float, Meta(ge=3, le=60)] = 10.0
    low_level_seconds: Seconds = 90.0
    usual_loudness_lufs: Annotated[float, Meta(ge=-60, lt=0)] | None = None  # None: it is learnt
    same_programme_as: str | None = None  # another source's name
    wrong_programme_seconds: Seconds = 25.0
    recovery_seconds: Seconds = 5.0
    ignore: tuple[Literal[SoundFault, ProgrammeFault], ...] = ()
    planned_silence: Annotated[tuple[PlannedSilence, ...], Meta(max_length=100)] = ()

    def delay_seconds(self, fault: SoundFault) -> float:
        """How long this fault lasts before it raises its alarm."""
        return float(getattr(self, f"{fault}_seconds"))

    @property
    def names(self) -> list[str]:
        """The alarms that a source with these rules can raise."""
        faults = [*get_args(SoundFault), *(get_args(ProgrammeFault) if self.watch_programme else ())]
        unwatched = (*self.ignore, *(() if self.same_programme_as else ("wrong_programme",)))
        return ["offline", *(fault for fault in faults if fault not in unwatched)]

    def can_raise(self, alarm: str) -> bool:
        if alarm in PROGRAMME_ALARMS:
            return bool(self.watch_programme) and alarm in self.names
        return alarm not in self.ignore

    def longest_delay_seconds(self, alarm: str) -> float:
        """How long a fault that is there from the start can take to raise its alarm."""
        seconds: float = getattr(self, f"{alarm}_seconds", 0.0)
        return seconds + _LEARNING_SECONDS.get(alarm, 0.0)

    def silence_is_planned(self, unix_time: float) -> bool:
        return any(silence.covers(unix_time) for silence in self.planned_silence)


class JournalSettings(Table, frozen=True):
    path: Annotated[str, Meta(min_length=1)] | None = None  # a folder, or "none"; None: the user's data folder
    keep_days: Annotated[float, Meta(gt=0, le=36_500)] = 90
    max_megabytes: Annotated[float, Meta(ge=1, le=1e9)] = 4_000
    events: tuple[EventType, ...] | None = None  # None: what suits each source
    alarm_audio: bool | None = None  # None: of stations and files, but not of sound cards and pipes
    log_audio: bool = False
    log_format: Literal["opus", "flac"] = "opus"  # of what does not come coded, such as a sound card
    log_keep_days: Annotated[float, Meta(gt=0, le=36_500)] | None = None  # None: as `keep_days`
    log_max_megabytes: Annotated[float, Meta(ge=1, le=1e9)] = 1e9  # so by default, only age ends a legal record


class ReceiverSettings(Table, frozen=True):
    """A `[monitor.notify.NAME]` table."""

    url: str | None = None  # as Apprise writes it; it holds secrets, so no message quotes it
    url_file: str | None = None
    sources: tuple[str, ...] | None = None  # None: all
    alarms: tuple[AlarmName, ...] | None = None
    reminder_minutes: Minutes | None = None  # None: as in `[monitor]`

    def __post_init__(self) -> None:
        if (self.url is None) == (self.url_file is None):
            raise ValueError("give either url or url_file")
        if () in (self.sources, self.alarms):
            raise ValueError("an empty list would get no notice; leave out sources or alarms to get all")

    def wants(self, source: str | None, alarm: str | None) -> bool:
        """None stands for any."""
        chosen = ((source, self.sources), (alarm, self.alarms))
        return all(name is None or names is None or name in names for name, names in chosen)


class MonitorSettings(Table, frozen=True):
    webhook: str | None = None  # often holds a secret, so no message quotes it
    webhook_token_file: str | None = None
    notify: Annotated[dict[str, ReceiverSettings], Meta(max_length=100)] = field(default_factory=dict)
    reminder_minutes: Minutes = 15.0  # 0: no reminders
    home_assistant: bool = False
    home_assistant_prefix: str = "homeassistant"

    def __post_init__(self) -> None:
        if self.webhook is not None and not is_web_address(self.webhook):
            raise ValueError("webhook must be an http:// or https:// URL")
        if not all(re.fullmatch(r"[\w-]{1,64}", name) for name in self.notify):
            raise ValueError("a receiver's name has up to 64 letters, digits, - or _: [monitor.notify.engineer]")
        if not re.fullmatch(r"[\w-]+(/[\w-]+)*", self.home_assistant_prefix):
            raise ValueError("home_assistant_prefix must be an MQTT topic such as homeassistant")
