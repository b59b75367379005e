"""Posts a notice to a URL, as JSON."""

import aiohttp
from yarl import URL

from stream_seg.config.secrets import read_secret
from stream_seg.config.settings import Settings
from stream_seg.config.urls import proxy_for, route_to
from stream_seg.errors import SettingsError
from stream_seg.journal.log.hint import clip_command
from stream_seg.sinks.notify.notice import Failure, Notice, http_failure, without_markup
from stream_seg.system import error_words

_TIMEOUT_SECONDS = 10.0


class Webhook:
    def __init__(self, settings: Settings, url: str) -> None:
        try:
            self._url = URL(url)
        except ValueError:
            raise SettingsError("monitor.webhook has a character that no URL may have") from None
        token = read_secret(settings.monitor.webhook_token_file)
        if token and (self._url.user or self._url.password or not token.isprintable()):
            raise SettingsError("give the webhook either a login in its URL, or a token of printable characters")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._settings, self._proxy = settings, proxy_for(url)
        self.name, self.description = "webhook", route_to(url)
        self.reminder_minutes = settings.monitor.reminder_minutes

    def wants(self, source: str | None, alarm: str | None) -> bool:
        return True

    async def send(self, notice: Notice) -> Failure | None:
        """Exceptions' texts may quote the URL, so none is passed on."""
        try:
            # A kept connection would be stale by the next alarm. A session's own headers would also go to the proxy.
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)) as session,
                session.post(
                    self._url, json=self._body(notice), headers=self._headers, proxy=self._proxy, allow_redirects=False
                ) as response,
            ):
                return None if response.status < 300 else http_failure(response.status)
        except aiohttp.ClientHttpProxyError as error:
            return Failure(f"the proxy answers with status {error.status}")
        except aiohttp.ClientSSLError:
            return Failure("TLS failed; is its certificate trusted?")
        except TimeoutError:
            return Failure("no answer in time")
        except (aiohttp.ClientError, ValueError) as error:
            number = getattr(error, "errno", None) or 0
            return Failure(error_words(number) if number > 0 else "cannot be reached")

    def _body(self, notice: Notice) -> dict[str, object]:
        alarm = notice.alarm
        text = without_markup(notice.headline + f" ({alarm.detail})" * bool(alarm.detail))
        body = alarm.to_dict() | {"node": self._settings.node, "reminder": notice.reminder, "text": text}
        if notice.news != "test" and (listen := clip_command(self._settings.journal, alarm)):
            body["listen"] = listen
        return body
