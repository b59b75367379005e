"""A collection as rekordbox exports and imports it."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import PurePath
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement

from stream_seg.labels.collection import COLOURS, Track
from stream_seg.text import one_line

_TEXTS = {
    "Artist": "artist",
    "Composer": "composer",
    "Album": "album",
    "Grouping": "grouping",
    "Genre": "genre",
    "Comments": "comment",
    "Remixer": "remixer",
    "Tonality": "key",
    "Label": "publisher",
}
_KINDS = {"AIF": "AIFF", "AIFC": "AIFF"}


def rekordbox_tree(tracks: Sequence[Track], playlist_name: str) -> Element:
    root = Element("DJ_PLAYLISTS", Version="1.0.0")
    SubElement(root, "PRODUCT", Name="stream-seg", Version=version("stream-seg"), Company="")
    collection = SubElement(root, "COLLECTION", Entries=str(len(tracks)))
    folder = SubElement(SubElement(root, "PLAYLISTS"), "NODE", Type="0", Name="ROOT", Count="1")
    playlist = SubElement(folder, "NODE", Name=playlist_name, Type="1", KeyType="0", Entries=str(len(tracks)))
    for number, track in enumerate(tracks, 1):
        collection.append(_entry(number, track))
        SubElement(playlist, "TRACK", Key=str(number))
    return root


def location(path: PurePath) -> str:
    """Of an absolute path. A share's keeps its two slashes after the host, which is always localhost."""
    text = path.as_posix()
    return "file://localhost" + quote(text if text.startswith("/") else f"/{text}", "/:", errors="surrogateescape")


def _entry(number: int, track: Track) -> Element:
    suffix = one_line(track.path.suffix[1:].upper())
    attributes = {
        "TrackID": str(number),
        "Name": track.title,
        **{attribute: track.tag(name) for attribute, name in _TEXTS.items()},
        "Kind": suffix and f"{_KINDS.get(suffix, suffix)} File",
        "TotalTime": str(round(track.duration_seconds)),
        "DiscNumber": track.number("disc"),
        "TrackNumber": track.number("track"),
        "Year": track.year,
        "AverageBpm": f"{track.bpm:.2f}" if track.grid else "",
        "Location": location(track.absolute_path),
    }
    entry = Element("TRACK", {name: value for name, value in attributes.items() if value})
    delay = track.delays.rekordbox
    for time, bpm, beat, count in track.grid:
        SubElement(
            entry, "TEMPO", Inizio=f"{time + delay:.3f}", Bpm=f"{bpm:.2f}", Metro=f"{count}/4", Battito=str(beat)
        )
    for cue in track.cues:
        mark = {"Name": one_line(cue.name), "Type": "0", "Start": f"{cue.time + delay:.3f}"}
        # A hot cue is a memory cue too, since players count the bars down to those alone.
        SubElement(entry, "POSITION_MARK", mark, Num="-1")
        if cue.slot is not None:
            red, green, blue = map(str, COLOURS[cue.kind])
            SubElement(entry, "POSITION_MARK", mark, Num=str(cue.slot), Red=red, Green=green, Blue=blue)
    return entry
