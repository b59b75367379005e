"""Blocking HTTP for one source. It speaks nothing but HTTP(S), and shows a password to one host only."""

import base64
import re
import socket
import ssl
import threading
import time
import urllib.error
import urllib.request
import zlib
from datetime import UTC
from email.utils import parsedate_to_datetime
from http.client import HTTPException, IncompleteRead, responses
from http.cookiejar import CookieJar
from typing import Self
from urllib.parse import quote, unquote, urljoin, urlsplit, urlunsplit

from stream_seg import system
from stream_seg.clocks import steady
from stream_seg.config.urls import host_of, is_web_address, route_to
from stream_seg.errors import SettingsError
from stream_seg.sources.network.connection import Handler, Request, Response, tls_context

MAX_REDIRECTS = 8
READ_BYTES = 65_536
GZIP_MAGIC = b"\x1f\x8b\x08"

_REDIRECTS = (301, 302, 303, 307, 308)
_URL_PUNCTUATION = "%/:=&?~+!$,;'@()*[]|"
_ADVICE = {
    401: "give the right login in the URL, or in input.username and input.password_file",
    403: "the server refuses this listener",
    404: "check the URL, and that it is on air",
    407: "give the proxy's login in http_proxy and https_proxy",
}


class NetworkError(Exception):
    """One attempt failed. The message names at most a host, since the rest of a URL may be secret."""

    def __init__(self, message: str, *, mistake: bool = False, status: int | None = None) -> None:
        super().__init__(message)
        self.mistake = mistake  # whether the settings are likelier at fault than the server
        self.status = status


def _explained(error: BaseException | str, host: str, timeout_seconds: float) -> NetworkError:
    match error:
        case urllib.error.URLError():
            return _explained(error.reason, host, timeout_seconds)
        case ssl.SSLCertVerificationError():
            cause = f"the certificate of {host} is not trusted ({error.verify_message}); see input.ca_file"
            return NetworkError(cause, mistake=True)
        case TimeoutError():
            return NetworkError(f"{host} sent nothing for {timeout_seconds:g} s, or too little to use")
        case ssl.SSLError():
            return NetworkError(f"TLS with {host} failed ({error.reason}); check whether the URL should be http://")
        case socket.gaierror():
            return NetworkError(f"cannot find {host}; check the URL and the network")
        case ConnectionRefusedError():
            return NetworkError(f"{host} refuses the connection; check the URL, and that the server runs")
        case ConnectionError() | IncompleteRead():
            return NetworkError(f"{host} broke off the connection")
        case OSError() if refusal := re.match(r"Tunnel connection failed: (\d+)", str(error)):
            return NetworkError(f"cannot reach {host}: the proxy answers {refusal[1]}")
        case OSError():
            return NetworkError(f"cannot reach {host}: {error.strerror or 'the connection failed'}")
    return NetworkError(f"the answer from {host} is not HTTP; check the URL and its port")


class Reply:
    """A successful answer, whose body is still to be read."""

    def __init__(self, response: Response, url: str, timeout_seconds: float) -> None:
        self.url, self.host = url, host_of(url)
        self.status, self.headers, self.length = response.status, response.headers, response.length
        self.chunked = bool(response.chunked)
        self._response, self._timeout_seconds = response, timeout_seconds
        self._buffer, self._offset = b"", 0
        self.leisure_seconds = 0.0  # once all is read, let this much gather: a waking costs more than a packet's frames
        self.rest_until = 0.0  # or longer, up to this steady time
        self.waits = 0  # how often all that had arrived was read

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def unix_time(self, header: str) -> float | None:
        """That of a header such as `Date`, if it holds one."""
        try:
            date = parsedate_to_datetime(self.headers.get(header, ""))
            return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
        except (ValueError, TypeError, OverflowError):
            return None

    def close(self) -> None:
        self._response.close()

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or fewer at the end, without taking them."""
        deadline = time.monotonic() + 3 * self._timeout_seconds
        while len(self._buffer) - self._offset < size and (more := self._receive()):
            self._buffer += more
            if time.monotonic() > deadline:
                raise NetworkError(f"the answer from {self.host} arrives too slowly")
        return self._buffer[self._offset : self._offset + size]

    def read(self, size: int) -> bytes:
        """What has arrived, up to `size` bytes; nothing at the end."""
        if self._offset == len(self._buffer):
            self._buffer, self._offset = self._receive(), 0
        part = self._buffer[self._offset : self._offset + size]
        self._offset += len(part)
        return part

    def read_all(self, what: str, limit_bytes: int) -> bytes:
        body, deadline = bytearray(), time.monotonic() + 6 * self._timeout_seconds
        while part := self.read(READ_BYTES):
            body += part
            if len(body) > limit_bytes:
                raise NetworkError(f"the {what} from {self.host} is over the limit of {limit_bytes >> 20} MB")
            if time.monotonic() > deadline:
                raise NetworkError(f"the {what} from {self.host} arrives too slowly")
        if "gzip" in self.headers.get("Content-Encoding", "").lower():
            return inflated(bytes(body), f"the {what} from {self.host}", limit_bytes)
        return bytes(body)

    def _receive(self) -> bytes:
        if self._response.isclosed():
            self.waits += 1
        elif not system.has_input(self._response.fileno()):
            self.waits += 1
            if self.leisure_seconds:
                time.sleep(max(self.leisure_seconds, self.rest_until - steady()))
        self._response.renew_deadline()
        try:
            data = self._response.read1(READ_BYTES)
            if not data and self._response.length:
                raise IncompleteRead(b"")
        except (OSError, HTTPException, ValueError) as error:
            raise _explained(error, self.host, self._timeout_seconds) from None
        return data


def inflated(data: bytes, what: str, limit_bytes: int) -> bytes:
    """Unpacked, if it is gzipped."""
    if not data.startswith(GZIP_MAGIC):
        return data
    unpacker = zlib.decompressobj(wbits=31)
    try:
        data = unpacker.decompress(data, limit_bytes + 1)
    except zlib.error:
        data = b""
    if len(data) > limit_bytes:
        raise NetworkError(f"{what} is over the limit of {limit_bytes >> 20} MB")
    if not unpacker.eof:
        raise NetworkError(f"{what} is damaged")
    return data


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


def resolve(base: str, link: str) -> str | None:
    """Where a link leads, unless that is anything but the web."""
    try:
        url = urljoin(base, link.strip())
    except ValueError:
        return None
    return url if is_web_address(url) else None


class Client:
    def __init__(
        self, url: str, username: str | None, password: str | None, ca_file: str | None, timeout_seconds: float
    ) -> None:
        """The login, and else the one in `url`, is for the host of `url` alone."""
        if ca_file:
            try:
                tls_context(ca_file)
            except OSError as error:
                raise SettingsError(f"input.ca_file: cannot read certificates from {ca_file}") from error
        self.timeout_seconds = timeout_seconds
        self.stopped = threading.Event()
        self.cookies = CookieJar()  # some CDNs hand out their access tokens as cookies
        self._home = _origin(url)
        own = urlsplit(url)
        self._login = _login(username or unquote(own.username or ""), password or unquote(own.password or ""))
        self._opener = urllib.request.OpenerDirector()
        cookies = urllib.request.HTTPCookieProcessor(self.cookies)
        for handler in (urllib.request.ProxyHandler(), Handler(ca_file), cookies):
            self._opener.add_handler(handler)

    def get(self, url: str, headers: dict[str, str] | None = None) -> Reply:
        for _ in range(MAX_REDIRECTS + 1):
            response = self._request(url, headers or {})
            if (status := response.status) in (200, 206):
                return Reply(response, url, self.timeout_seconds)
            response.close()
            host = route_to(url)
            if status not in _REDIRECTS:
                advice = f"; {_ADVICE[status]}" if status in _ADVICE else ""
                cause = f"{host} answers {status} {responses.get(status, '')}".strip() + advice
                raise NetworkError(cause, mistake=status in (400, 401, 410), status=status)
            # http.client reads headers as Latin-1, and a server may have sent raw UTF-8.
            location = quote(response.headers.get("Location", ""), _URL_PUNCTUATION + "#", "latin-1")
            if not (target := resolve(url, location)):
                raise NetworkError(f"{host} redirects to something that is not an http(s) URL", mistake=True)
            url = target
        raise NetworkError(f"{host} redirects more than {MAX_REDIRECTS} times", mistake=True)

    def _request(self, url: str, headers: dict[str, str]) -> Response:
        if self.stopped.is_set():
            raise NetworkError("stopped")
        parts, (scheme, name, port) = urlsplit(url), _origin(url)
        headers = {"User-Agent": "stream-seg", "Accept": "*/*", **headers}
        upgraded = (scheme, port) == ("https", 443) and self._home == ("http", name, 80)
        login = self._login if upgraded or self._home == (scheme, name, port) else None
        if login := login or _login(unquote(parts.username or ""), unquote(parts.password or "")):
            headers["Authorization"] = login
        try:
            path, query = quote(parts.path, _URL_PUNCTUATION), quote(parts.query, _URL_PUNCTUATION)
            bare = urlunsplit((scheme, parts.netloc.rpartition("@")[2].encode("idna").decode(), path, query, ""))
            request = Request(bare, headers=headers)
            request.stopped = self.stopped
            response: Response | None = self._opener.open(request, timeout=self.timeout_seconds)
        except (OSError, HTTPException, ValueError) as error:
            raise _explained(error, route_to(url), self.timeout_seconds) from None
        if response is None:
            raise NetworkError("the proxy named in the environment is not an HTTP proxy", mistake=True)
        return response


def _login(username: str, password: str) -> str | None:
    pair = f"{username}:{password}".encode(errors="replace")
    return f"Basic {base64.b64encode(pair).decode()}" if username or password else None
