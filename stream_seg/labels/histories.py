"""Traktor's history, which it saves as NML or as a web page, and never as text."""

import html
import re
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, ParseError, fromstring

from stream_seg.errors import InputError
from stream_seg.labels.text import Row

# With no DOCTYPE before the root, a file defines no entities.
_NML = re.compile(r"\s*(<\?xml[^<>]*>\s*)?<NML\b")
_TAG = re.compile(r"<[^<>]*>")


def markup_rows(text: str) -> list[Row]:
    """The table that the text holds, with its headings. Rows are counted, since a line says little in markup."""
    table = _played(text) if _NML.match(text) else _web_table(text)
    return [Row(number, cells) for number, cells in enumerate(table, 1)]


def _web_table(text: str) -> list[list[str]]:
    # html.parser takes quadratic time on unclosed tags.
    rows = (re.split(r"(?i)</tr|</table", row)[0] for row in re.split(r"(?i)<tr\b[^<>]*>", text)[1:])
    cells = (re.split(r"(?i)<t[dh]\b[^<>]*>", row)[1:] for row in rows)
    return [[" ".join(html.unescape(_TAG.sub("", cell)).split()) for cell in row] for row in cells]


def _played(text: str) -> list[list[str]]:
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise InputError(f"this NML file is damaged: {error}") from None
    playlists = root.findall(".//PLAYLIST[ENTRY]")
    if len(playlists) != 1:
        raise InputError(f"it holds {len(playlists)} playlists; take a file from Traktor's History folder")
    tracks = {_key(track): track.attrib for track in root.iterfind("COLLECTION/ENTRY")}
    entries = playlists[0].findall("ENTRY")
    heard = [entry for entry in entries if entry.find("EXTENDEDDATA[@PLAYEDPUBLIC='0']") is None]
    table = [["Title", "Artist"]]
    for key in (key.get("KEY", "") for entry in heard or entries for key in entry.iterfind("PRIMARYKEY")):
        track = tracks.get(key, {})
        table.append([track.get("TITLE") or PurePosixPath(key.rpartition("/:")[2]).stem, track.get("ARTIST", "")])
    return table


def _key(track: Element) -> str:
    return "".join(place.get(part, "") for place in track.iterfind("LOCATION") for part in ("VOLUME", "DIR", "FILE"))
