"""Reads HLS playlists (RFC 8216). Every URL in the result is http(s).

The m3u8 library does not serve here: its time grows with the square of the number of keys, and it refuses a whole
playlist for a flaw in a tag that we do not need.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime

from stream_seg.config.urls import host_of
from stream_seg.sources.network.client import NetworkError, resolve

MAX_SEGMENT_SECONDS = 600.0
START_SEGMENTS = 3  # from the end: where a player joins a live playlist

_ATTRIBUTE = re.compile(r'(?:^|,)\s*([A-Z0-9-]+)=(?:"([^"]*)"|([^,]*))')
_VIDEO_CODECS = re.compile(r"avc|hvc|hev|av01|vp0|dvh")


@dataclass(frozen=True, slots=True)
class Resource:
    url: str
    byte_range: tuple[int, int] | None = None  # offset and length
    key_url: str | None = None  # AES-128
    iv: int = 0


@dataclass(frozen=True, slots=True)
class Segment:
    number: int
    seconds: float
    media: Resource
    header: Resource | None  # what fragmented MP4 needs before it
    discontinuous: bool
    text: str = ""  # what follows its length, which may be a title


@dataclass(slots=True)
class MediaPlaylist:
    segments: list[Segment] = field(default_factory=list)
    target_seconds: float = 1.0
    ended: bool = False
    ends_at: float | None = None  # Unix time by the encoder's clock, if it dates its segments
    age_seconds: float = 0.0  # since it last grew, as far as that is known


def is_hls(lines: list[str]) -> bool:
    return any(line.startswith(("#EXT-X-TARGETDURATION", "#EXT-X-STREAM-INF", "#EXT-X-MEDIA")) for line in lines)


def _attributes(text: str) -> dict[str, str]:
    return {name: quoted or plain for name, quoted, plain in _ATTRIBUTE.findall(text)}


def variants(lines: list[str], base: str) -> list[str]:
    """The media playlists of a master playlist: audio tracks, then the best audio-only, then the smallest video."""
    ranked: list[tuple[int, int, str]] = []
    stream: dict[str, str] | None = None
    for line in lines:
        tag, _, value = line.partition(":")
        if tag == "#EXT-X-MEDIA":
            if (media := _attributes(value)).get("TYPE") == "AUDIO" and "URI" in media:
                ranked.append((0, media.get("DEFAULT") != "YES", media["URI"]))
        elif tag == "#EXT-X-STREAM-INF":
            stream = _attributes(value)
        elif stream is not None and not line.startswith("#"):
            bandwidth = int(digits[0]) if (digits := re.match(r"[0-9]{1,12}", stream.get("BANDWIDTH", ""))) else 0
            video = "RESOLUTION" in stream or _VIDEO_CODECS.search(stream.get("CODECS", ""))
            ranked.append((2, bandwidth, line) if video else (1, -bandwidth, line))
            stream = None
    return [url for *_, link in sorted(ranked, key=lambda entry: entry[:2]) if (url := resolve(base, link))]


def media_playlist(lines: list[str], base: str, first_wanted: int = 0) -> MediaPlaylist:
    """Some playlists reach back for hours, so segments before `first_wanted` are left out, but for the last few."""
    try:
        return _parse(lines, base, first_wanted)
    except (ValueError, KeyError):
        raise NetworkError(f"the HLS playlist from {host_of(base)} is damaged") from None


def _parse(lines: list[str], base: str, first_wanted: int) -> MediaPlaylist:
    playlist = MediaPlaylist()
    number, seconds, discontinuous, next_offset, text = 0, 0.0, False, 0, ""
    byte_range: tuple[int, int] | None = None
    header: Resource | None = None
    key: dict[str, str] = {}
    left = sum(not line.startswith("#") for line in lines)

    def url_of(link: str) -> str:
        if url := resolve(base, link):
            return url
        raise NetworkError(f"the HLS playlist from {host_of(base)} points to something not on the web", mistake=True)

    def resource(link: str, part: tuple[int, int] | None, default_iv: int) -> Resource:
        if key.get("METHOD", "NONE") == "NONE":
            return Resource(url_of(link), part)
        if key["METHOD"] != "AES-128":
            raise NetworkError(f"the stream from {host_of(base)} is copy-protected", mistake=True)
        return Resource(url_of(link), part, url_of(key["URI"]), int(key["IV"], 16) if "IV" in key else default_iv)

    for line in lines:
        tag, _, value = line.partition(":")
        if not line.startswith("#"):
            if number >= first_wanted or left <= START_SEGMENTS:
                media = resource(line, byte_range, number)
                playlist.segments.append(Segment(number, seconds, media, header, discontinuous, text))
            left -= 1
            if playlist.ends_at is not None:
                playlist.ends_at += seconds
            next_offset = sum(byte_range) if byte_range else 0
            number, discontinuous, byte_range, text = number + 1, False, None, ""
        elif tag in ("#EXTINF", "#EXT-X-TARGETDURATION"):
            length, _, text = value.partition(",")
            seconds = float(length)
            if not 0 <= seconds <= MAX_SEGMENT_SECONDS:
                raise ValueError
            playlist.target_seconds = max(playlist.target_seconds, seconds)
        elif tag == "#EXT-X-MEDIA-SEQUENCE" and not playlist.segments:
            number = _whole(value)
        elif tag == "#EXT-X-BYTERANGE":
            byte_range = _byte_range(value, next_offset)
        elif tag == "#EXT-X-MAP":
            fields = _attributes(value)
            header = resource(fields["URI"], _byte_range(fields["BYTERANGE"], 0) if "BYTERANGE" in fields else None, 0)
        elif tag == "#EXT-X-KEY":
            key = _attributes(value)
        elif tag == "#EXT-X-DISCONTINUITY":
            discontinuous = True
        elif tag == "#EXT-X-PROGRAM-DATE-TIME":
            playlist.ends_at = _unix_time(value)
        elif tag == "#EXT-X-ENDLIST":
            playlist.ended = True
    return playlist


def _unix_time(text: str) -> float | None:
    """Without its zone, a time could be hours off."""
    try:
        date = datetime.fromisoformat(text.strip())
    except ValueError:
        return None
    return date.timestamp() if date.tzinfo else None


def _whole(text: str) -> int:
    if not 0 <= (number := int(text)) < 2**64:
        raise ValueError
    return number


def _byte_range(text: str, default_offset: int) -> tuple[int, int]:
    length, _, offset = text.partition("@")
    return _whole(offset) if offset else default_offset, _whole(length)
