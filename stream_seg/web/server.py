"""The HTTP server behind the pages, and the guards that keep other web sites and other machines out."""

import errno
import hmac
import ipaddress
import socket
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from urllib.parse import quote

from aiohttp import web

from stream_seg.errors import OutputError, SettingsError

TOKEN_VARIABLE = "STREAM_SEG_WEB_TOKEN"
MIN_TOKEN_CHARACTERS = 12
MAX_REQUEST_BYTES = 2**20

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_COOKIE_SECONDS = 365 * 86_400

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class Server:
    """Serves routes on one address. Without a token it serves loopback only."""

    def __init__(self, host: str = "127.0.0.1", token: str | None = None) -> None:
        if token is None and not is_loopback(host):
            raise SettingsError(f"serving on {host} needs a token: set {TOKEN_VARIABLE} or web.token_file")
        if token is not None and len(token) < MIN_TOKEN_CHARACTERS:
            raise SettingsError(f"the page's token is too easy to guess: use {MIN_TOKEN_CHARACTERS} characters or more")
        self._host, self._token = host, token
        self._runner: web.AppRunner | None = None
        self.port = 0

    @property
    def url(self) -> str:
        """The address to show. It never holds the token."""
        host = socket.gethostname() if self._host in ("0.0.0.0", "::") else self._host
        return f"http://[{host}]:{self.port}/" if ":" in host else f"http://{host}:{self.port}/"

    async def start(self, routes: Iterable[web.AbstractRouteDef], ports: Iterable[int]) -> None:
        """Listen on the first of `ports` that is free; 0 stands for any."""
        listener = self._listen(ports)
        self.port = listener.getsockname()[1]
        app = web.Application(middlewares=[self._guard], client_max_size=MAX_REQUEST_BYTES)
        app.add_routes(routes)
        app.on_response_prepare.append(_add_headers)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def stop(self) -> None:
        if self._runner:
            await self._runner.cleanup()

    def _listen(self, ports: Iterable[int]) -> socket.socket:
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        for port in ports:
            try:
                return socket.create_server((self._host, port), family=family)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise OutputError(f"cannot serve on {self._host} port {port}: {error.strerror}") from None
        raise OutputError(f"port {port} on {self._host} is in use; choose another for the page")

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # Browsers name the calling site on each request that could change something, WebSockets included.
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2] != request.host:
            raise web.HTTPForbidden(text="Other web sites may not use this page.")
        if self._token is not None:
            self._check_token(request, self._token)
        elif not is_loopback(_host_name(request.host)):
            # A hostile site can point a name of its own at this machine, and is then its own origin.
            raise web.HTTPForbidden(text=f"Open this page as {self.url}")
        return await handler(request)

    def _check_token(self, request: web.Request, token: str) -> None:
        cookie, expected = f"stream-seg-{self.port}", _escaped(token)
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if hmac.compare_digest(_escaped(request.query.get("token", "")), expected):
            # Trading it for a cookie takes the token out of the address bar.
            redirect = web.HTTPSeeOther("/" + request.rel_url.raw_path.lstrip("/"))
            redirect.set_cookie(cookie, _digest(token), max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax")
            raise redirect
        if not (
            hmac.compare_digest(_escaped(bearer), expected)
            or hmac.compare_digest(_escaped(request.cookies.get(cookie, "")), _digest(token))
        ):
            raise web.HTTPUnauthorized(text="Add ?token=YOUR-TOKEN to the address.")


def _escaped(text: str) -> str:
    return quote(text, errors="replace")


def _digest(token: str) -> str:
    return hmac.digest(_escaped(token).encode(), b"cookie", "sha256").hex()


def _host_name(host_header: str) -> str:
    return host_header[1:].partition("]")[0] if host_header.startswith("[") else host_header.partition(":")[0]


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
