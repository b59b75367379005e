"""The HTTP server behind the pages. It can take its port before aiohttp, which is slow to import, is loaded."""

import errno
import socket
from collections.abc import Iterable
from typing import TYPE_CHECKING

from stream_seg import system
from stream_seg.errors import OutputError, SettingsError
from stream_seg.web.loopback import is_loopback

if TYPE_CHECKING:
    from aiohttp import web

TOKEN_VARIABLE = "STREAM_SEG_WEB_TOKEN"
MIN_TOKEN_CHARACTERS = 12


class Server:
    """Serves routes on one address. Without a token it serves loopback only."""

    def __init__(self, host: str = "127.0.0.1", token: str | None = None) -> None:
        if token is None and not is_loopback(host):
            raise SettingsError(f"serving on {host} needs a token: set {TOKEN_VARIABLE} or web.token_file")
        if token is not None and len(token) < MIN_TOKEN_CHARACTERS:
            raise SettingsError(f"the page's token is too easy to guess: use {MIN_TOKEN_CHARACTERS} characters or more")
        self._host, self._token = host, token
        self._runner: web.AppRunner | None = None
        self._listener: socket.socket
        self.port = 0

    @property
    def url(self) -> str:
        """The address to show. It never holds the token."""
        host = socket.gethostname() if self._host in ("0.0.0.0", "::") else self._host
        return f"http://[{host}]:{self.port}/" if ":" in host else f"http://{host}:{self.port}/"

    async def start(self, routes: "Iterable[web.AbstractRouteDef]", ports: Iterable[int]) -> None:
        self.listen(ports)
        await self.serve(routes)

    def listen(self, ports: Iterable[int]) -> None:
        """Take the first of `ports` that is free; 0 stands for any. Browsers wait until `serve`."""
        for port in ports:
            try:
                self._listener = system.listen(self._host, port)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise OutputError(f"cannot serve on {self._host} port {port}: {error.strerror}") from None
            else:
                self.port = self._listener.getsockname()[1]
                return
        raise OutputError(f"port {port} on {self._host} is in use; choose another for the page")

    async def serve(self, routes: "Iterable[web.AbstractRouteDef]") -> None:
        from aiohttp import web

        from stream_seg.web.guard import guarded_application

        application = guarded_application(routes, self._token, self.port)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()

    async def stop(self) -> None:
        if self._runner:
            await self._runner.cleanup()
