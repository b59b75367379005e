"""Tells the receiver of an alarm how to hear it."""

from stream_seg.config.station import JournalSettings
from stream_seg.events import Alarm
from stream_seg.journal.format import folder_of, from_timestamp, name_part, to_timestamp
from stream_seg.system import command_line

_BEFORE_SECONDS, _AFTER_SECONDS = 15.0, 30.0


def clip_command(settings: JournalSettings, alarm: Alarm) -> str:
    """The command that cuts the fault's beginning out of the audio log. Empty if there is no log."""
    if not settings.log_audio or settings.path == "none" or alarm.alarm in ("disk_full", "write_failed"):
        return ""
    began = from_timestamp(alarm.timestamp) - (0.0 if alarm.active else alarm.duration)
    start, end = (to_timestamp(round(began + seconds))[:19] + "Z" for seconds in (-_BEFORE_SECONDS, _AFTER_SECONDS))
    out = name_part(f"{alarm.source}-{alarm.alarm}-{to_timestamp(began)[:19].replace(':', '')}.mp3")
    options = [f"--source={alarm.source}", f"--from={start}", f"--to={end}", f"--out={out}"]
    return command_line(["stream-seg", "clip", str(folder_of(settings).absolute()), *options])
