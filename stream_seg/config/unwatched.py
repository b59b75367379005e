"""Finds the sources that seem to be monitored, yet raise no alarm about their programme.

A station's stream raises them unasked. A sound card or a pipe may as well carry a gig, where they would be false.
"""

from stream_seg.config.names import is_path
from stream_seg.config.settings import Settings
from stream_seg.config.source import SourceSettings
from stream_seg.config.station import PROGRAMME_ALARMS, AlarmSettings, MonitorSettings

_KEYS = [
    key for key in AlarmSettings.__struct_fields__ if key.startswith((*PROGRAMME_ALARMS, "stutter", "usual_loudness"))
]
_MOST_NAMES = 5


def unwatched_programmes(settings: Settings) -> str | None:
    """What to tell the user, if there are any."""
    names = [source.name for source in settings.sources if _is_overlooked(source, settings.monitor)]
    if not names:
        return None
    more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    return (
        f"a loop, a tone, static, dropouts or a low level raise no alarm on {', '.join(names[:_MOST_NAMES])}{more}: "
        'for a radio programme, give the source preset = "broadcast", '
        "or else set watch_programme to true or false under [alarms]"
    )


def _is_overlooked(source: SourceSettings, monitor: MonitorSettings) -> bool:
    if source.alarms.watch_programme is not None or is_path(source.url):
        return False
    usual = AlarmSettings()
    return (
        any(getattr(source.alarms, key) != getattr(usual, key) for key in _KEYS)
        or bool(monitor.webhook or monitor.home_assistant)
        or any(receiver.wants(source.name, fault) for receiver in monitor.notify.values() for fault in PROGRAMME_ALARMS)
    )
