"""Sends a notice to a mail server, a chat or any other service that Apprise knows."""

import asyncio
import logging
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import apprise

from stream_seg.config.secrets import read_secret
from stream_seg.config.settings import Settings
from stream_seg.errors import SettingsError
from stream_seg.journal.log.hint import clip_command
from stream_seg.sinks.notify.notice import Failure, Notice, http_failure, refusal, without_markup
from stream_seg.system import error_words
from stream_seg.text import one_line

_TYPES = {"ended": apprise.NotifyType.SUCCESS, "test": apprise.NotifyType.INFO}
_ADDRESS_HELP = "docs/notifications.md has examples; in a password, write / ? # @ as %2F %3F %23 %40"


class _Transcript(logging.Handler):
    """Takes all that Apprise and its HTTP client log, which quotes addresses and tokens, so that none of it shows.

    It is also the only place where Apprise tells why it failed.
    """

    def __init__(self) -> None:
        super().__init__()
        self._thread = threading.local()
        for name, level in (("apprise", logging.DEBUG), ("urllib3", logging.ERROR)):
            logger = logging.getLogger(name)
            logger.setLevel(level)
            logger.handlers, logger.propagate = [self], False

    def begin(self) -> list[logging.LogRecord]:
        """The list that this thread's records go to from now on."""
        records: list[logging.LogRecord] = []
        self._thread.records = records
        return records

    def emit(self, record: logging.LogRecord) -> None:
        getattr(self._thread, "records", []).append(record)


_transcript = _Transcript()


class Service:
    def __init__(self, settings: Settings, name: str) -> None:
        own = settings.monitor.notify[name]
        url = (own.url or read_secret(own.url_file) or "").strip()
        asset = apprise.AppriseAsset(app_id="stream-seg", app_desc="stream-seg", image_url_mask="", image_url_logo="")
        try:
            service = apprise.Apprise.instantiate(url, asset=asset)
        except Exception:  # its parsers raise many kinds, whose texts may quote the address
            service = None
        if service is None:
            raise SettingsError(f"monitor.notify.{name}: Apprise cannot use this address; {_ADDRESS_HELP}")
        self._service, self._settings = service, settings
        self._is_mail = service.service_name == "E-Mail"
        # A thread of its own, so that a server that hangs holds up no other work.
        self._thread = ThreadPoolExecutor(1, f"notify {name}")
        self.name, self.description, self.wants = f"notify.{name}", str(service.service_name), own.wants
        minutes = own.reminder_minutes
        self.reminder_minutes = settings.monitor.reminder_minutes if minutes is None else minutes

    async def send(self, notice: Notice) -> Failure | None:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._send, notice)

    def _send(self, notice: Notice) -> Failure | None:
        title, *lines = map(one_line if self._is_mail else without_markup, self._lines(notice))
        kind, records = _TYPES.get(notice.news, apprise.NotifyType.FAILURE), _transcript.begin()
        try:
            body = "\n".join(filter(None, lines))
            sent = self._service.notify(title=title, body=body, notify_type=kind, body_format=apprise.NotifyFormat.TEXT)
        except Exception as error:
            return refusal(f"Apprise failed with {type(error).__name__}")
        return None if sent else _failure(records)

    def _lines(self, notice: Notice) -> list[str]:
        alarm = notice.alarm
        when = datetime.fromisoformat(alarm.timestamp).astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")
        listen = "" if notice.news == "test" else clip_command(self._settings.journal, alarm)
        return [
            notice.headline,
            f"{'Since' if alarm.active else 'Over at'} {when}{f': {alarm.detail}' * bool(alarm.detail)}.",
            f"Watched by {self._settings.node}.",
            listen and f"To hear it: {listen}",
        ]


def _failure(records: list[logging.LogRecord]) -> Failure:
    """Only numbers are taken from the records, since any of their words may be a secret."""
    if any(record.levelno == logging.INFO and record.getMessage().startswith("Sent ") for record in records):
        return Failure("only some of its recipients took it", 1)  # the others would get it again with each try
    text = "\n".join(record.getMessage() for record in records)
    if status := re.search(r"\berror=([3-5]\d\d)\b", text):
        return http_failure(int(status[1]))
    if code := re.search(r"\(([45]\d\d), b?['\"]", text):
        cause = f"the mail server answers with code {code[1]}"
        return refusal(cause) if code[1].startswith("5") else Failure(cause)
    if number := re.search(r"\[(?:Errno|WinError) (\d{1,5})\]", text):
        return Failure(error_words(int(number[1])))
    if "[SSL" in text:
        return Failure("TLS failed; are its port and mode right, and is its certificate trusted?")
    return Failure("no answer in time" if "timed out" in text else "it cannot be reached, or did not take the notice")
