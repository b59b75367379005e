"""Checks URLs and shows them. Any part of one but its host and port may be a password or a key."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePath
from urllib.parse import urlsplit

URL_FORM = "http://HOST:PORT/PATH or https://HOST:PORT/PATH; in a password, write / ? # @ as %2F %3F %23 %40"

# A scheme, however it is mistyped; a login; a query.
_URL_MARKS = re.compile(r"\w\w:[/\\]|://|^\W*h?t+ps?[:;/]|^[^:]*:.*@|^[^?]*\?.*=", re.IGNORECASE | re.DOTALL)


def is_url(text: str) -> bool:
    """Whether it begins with a scheme, of any kind. One letter is a drive."""
    return re.match(r"\s*[A-Za-z][A-Za-z0-9+.-]+://", text) is not None


def is_web_address(url: str, schemes: tuple[str, ...] = ("http", "https")) -> bool:
    """Whether this is a URL with one of these schemes, and a usable host and port."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        return parts.scheme in schemes and parts.port != 0 and bool(re.fullmatch(rb"[\w.:%-]+", host))
    except ValueError:
        return False


def resembles_url(text: str) -> bool:
    """Whether it may be a mistyped URL, even one that begins with its host. Some files' names are like that too."""
    text = _without_drive(text)
    first, slash, _ = text.strip().removeprefix("//").partition("/")
    return bool(_URL_MARKS.search(text) or (slash and re.search(r"@|:\d|\w\.\w|^localhost$", first)))


def _without_drive(text: str) -> str:
    """With it, `C:\\Jo @ Club.flac` has the form of a login."""
    return re.sub(r"^[A-Za-z]:(?=\\|/(?!/))", "", text)


def host_of(url: str) -> str:
    """The host and port, which are all of a URL that is ever shown."""
    if not is_web_address(url, ("http", "https", "mqtt", "mqtts")):
        return "the server"
    parts = urlsplit(url)
    # In `http://me:12/34@host`, what stands in the place of host and port is a user and part of a password.
    if ":" in parts.netloc and "@" in parts.path + parts.query + parts.fragment:
        return "the server"
    return parts.netloc.rpartition("@")[2]


def hide_urls(message: str, arguments: Iterable[str]) -> str:
    """For a message that may quote what was typed, as those of click and the operating system do."""
    for argument in arguments:
        typed = argument.partition("=")[2] if argument.startswith("--") else argument
        is_like_url = _URL_MARKS.search(_without_drive(typed)) and re.search(r"[@?]|[\w\]]/+\w", typed)
        if is_like_url and not os.path.exists(typed):  # noqa: PTH110
            for quoted in (typed, repr(typed)[1:-1], str(PurePath(typed))):
                message = message.replace(quoted, f"a URL of {host_of(typed)}" if is_web_address(typed) else "a URL")
    return re.sub(r"\b\w{2,16}:/[^\s@]{0,2048}@\S+", "a URL", message)


def proxy_for(url: str) -> str | None:
    """The proxy that `http_proxy`, `https_proxy` and `no_proxy` choose for a web address."""
    from urllib.request import getproxies, proxy_bypass  # slow to import, and most commands need none of it

    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if is_url(proxy) else f"http://{proxy}"


def route_to(url: str) -> str:
    """For a message about a failure, which may as well be the proxy's."""
    proxy = proxy_for(url)
    return f"{host_of(url)} (by the proxy {host_of(proxy)})" if proxy else host_of(url)
