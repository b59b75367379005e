"""Link files (.m3u and .pls), which list where a station can be heard."""

import re

from stream_seg.sources.network.client import Reply, resolve

MAX_PLAYLIST_BYTES = 8 * 2**20
MAX_LINKS = 1_000

_TYPES = re.compile(r"mpegurl|scpls|pls\+xml")
_OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXT|\[playlist\]|https?://)", re.IGNORECASE)
_PLS_ENTRY = re.compile(r"File(\d{1,9}) *=(.*)", re.IGNORECASE)


def is_playlist(reply: Reply) -> bool:
    """By its first bytes, or else its type or name. Servers get both of those wrong, so it must at least be text."""
    head = reply.peek(64)
    if _OPENING.match(head):
        return True
    named = _TYPES.search(reply.headers.get_content_type()) or re.search(r"\.(m3u8?|pls)(\?|$)", reply.url.lower())
    return bool(named) and not re.search(rb"^\s*<|[\x00-\x08\xff]", head)


def as_lines(playlist: bytes) -> list[str]:
    return [text for line in playlist.decode("utf-8-sig", "replace").splitlines() if (text := line.strip())]


def links(lines: list[str], base: str) -> list[str]:
    """The http(s) URLs in a link file, in order. Every other entry, such as a local file, is left out."""
    numbered = [(int(entry[1]), entry[2]) for line in lines if (entry := _PLS_ENTRY.fullmatch(line))]
    if numbered or any(line.lower() == "[playlist]" for line in lines):
        entries = [link for _, link in sorted(numbered)]
    else:
        entries = [line for line in lines if not line.startswith("#")]
    return [url for entry in entries[:MAX_LINKS] if entry.strip() and (url := resolve(base, entry.strip(' "')))]
