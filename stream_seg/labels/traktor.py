"""A playlist with its tracks, as Traktor exports and imports it: NML."""

import math
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple
from xml.etree.ElementTree import Comment, Element, SubElement

from stream_seg.errors import OutputError
from stream_seg.labels.collection import COLOURS, GridMarker, Track
from stream_seg.text import one_line, printable

MAC_VOLUMES = Path("/Volumes")
# Each type has a colour, but the others also act: a fade marker starts the other deck, and a loop loops.
_CUE, _GRID = "0", "4"
_TEXTS = {"GENRE": "genre", "LABEL": "publisher", "COMMENT": "comment", "REMIXER": "remixer", "KEY": "key"}


class Location(NamedTuple):
    """Joined, they are the key by which a playlist names the track."""

    volume: str
    folder: str
    file: str


def traktor_tree(tracks: Sequence[Track], playlist_name: str) -> Element:
    root = Element("NML", VERSION="19")
    root.append(Comment(" Written by stream-seg "))
    SubElement(root, "HEAD", COMPANY="www.native-instruments.com", PROGRAM="Traktor")
    SubElement(root, "MUSICFOLDERS")
    collection = SubElement(root, "COLLECTION", ENTRIES=str(len(tracks)))
    SubElement(root, "SETS", ENTRIES="0")
    folder = SubElement(SubElement(root, "PLAYLISTS"), "NODE", TYPE="FOLDER", NAME="$ROOT")
    node = SubElement(SubElement(folder, "SUBNODES", COUNT="1"), "NODE", TYPE="PLAYLIST", NAME=playlist_name)
    playlist = SubElement(node, "PLAYLIST", ENTRIES=str(len(tracks)), TYPE="LIST", UUID=uuid.uuid4().hex)
    start_volume, now = mac_start_volume(), datetime.now(UTC)
    for track in tracks:
        place = location(track.absolute_path, start_volume)
        collection.append(_entry(track, place, now))
        SubElement(SubElement(playlist, "ENTRY"), "PRIMARYKEY", TYPE="TRACK", KEY="".join(place))
    return root


def mac_start_volume() -> str:
    """Its name, which users may change; empty on other systems."""
    return next((volume.name for volume in MAC_VOLUMES.glob("*") if volume.resolve() == Path("/")), "")


def location(path: PurePath, start_volume: str = "") -> Location:
    """Of an absolute path. Raises `OutputError` for one that XML cannot hold."""
    if printable(str(path)) != str(path):
        raise OutputError(f"Traktor's collection cannot name {str(path)!r}; rename it without the odd characters")
    volume, folders = start_volume, list(path.parts[1:-1])
    if isinstance(path, PureWindowsPath) and path.drive.startswith("\\\\"):
        volume, _, share = path.drive.rpartition("\\")
        folders.insert(0, share)
    elif path.drive:
        volume = path.drive.upper()
    elif len(folders) > 1 and folders[0] == MAC_VOLUMES.name:
        _, volume, *folders = folders
    return Location(volume, "".join(f"/:{name}" for name in folders) + "/:", path.name)


def _filled(**attributes: str) -> dict[str, str]:
    return {name: value for name, value in attributes.items() if value}


def _entry(track: Track, place: Location, now: datetime) -> Element:
    attributes = _filled(
        MODIFIED_DATE=f"{now.year}/{now.month}/{now.day}",
        MODIFIED_TIME=str(3600 * now.hour + 60 * now.minute + now.second),
        LOCK="1" if track.grid else "",  # or Traktor's own analysis would replace the grid
        TITLE=track.title,
        ARTIST=track.tag("artist"),
    )
    entry = Element("ENTRY", attributes)
    SubElement(entry, "LOCATION", DIR=place.folder, FILE=place.file, VOLUME=place.volume, VOLUMEID=place.volume)
    if album := _filled(TRACK=track.number("track"), TITLE=track.tag("album")):
        SubElement(entry, "ALBUM", album)
    SubElement(entry, "MODIFICATION_INFO", AUTHOR_TYPE="user")
    info = _filled(
        **{attribute: track.tag(name) for attribute, name in _TEXTS.items()},
        PLAYTIME=str(math.ceil(track.duration_seconds)),
        PLAYTIME_FLOAT=f"{track.duration_seconds:.6f}",
        RELEASE_DATE=track.year and f"{track.year}/1/1",
    )
    SubElement(entry, "INFO", info)
    if track.grid:
        SubElement(entry, "TEMPO", BPM=f"{track.bpm:.6f}", BPM_QUALITY="100.000000")

    def add_cue(name: str, type: str, time: float, slot: int | None = None) -> Element:
        start, button = f"{1000 * (time + track.delays.traktor):.6f}", str(-1 if slot is None else slot)
        usual = {"DISPL_ORDER": "0", "TYPE": type, "START": start, "LEN": "0.000000", "REPEATS": "-1"}
        return SubElement(entry, "CUE_V2", {"NAME": name, **usual, "HOTCUE": button})

    for time, bpm in _anchors(track.grid):
        SubElement(add_cue("Beat Marker", _GRID, time), "GRID", BPM=f"{bpm:.6f}")
    for cue in track.cues:
        element = add_cue(one_line(cue.name) or "n.n.", _CUE, cue.time, cue.slot)
        if cue.slot is not None:
            element.set("COLOR", f"#{bytes(COLOURS[cue.kind]).hex().upper()}")
    return entry


def _anchors(grid: Sequence[GridMarker]) -> Iterator[tuple[float, float]]:
    """Times and tempi. Traktor counts bars from each marker, so one within a bar needs another on the next downbeat."""
    for index, (time, bpm, beat, count) in enumerate(grid):
        downbeat = time + (1 - beat) % count * 60 / bpm
        reaches = index == len(grid) - 1 or downbeat < grid[index + 1].time - 30 / bpm
        if beat != 1 and (index or not reaches):
            yield time, bpm
        if beat == 1 or reaches:
            yield downbeat, bpm
