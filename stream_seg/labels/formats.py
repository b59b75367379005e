"""Reading and writing a label file in the format that its name implies."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from xml.etree.ElementTree import indent, tostring

from stream_seg.errors import InputError, OutputError, SettingsError, suggestion
from stream_seg.files import files_in, patiently, refuse_existing, write_text
from stream_seg.labels.chapters import format_chapters
from stream_seg.labels.collection import Track
from stream_seg.labels.columns import format_audacity, format_csv, format_lab, parse_columns
from stream_seg.labels.cue import format_cue, later_sheets, read_cue
from stream_seg.labels.jams import format_jams, parse_jams
from stream_seg.labels.model import Labels
from stream_seg.labels.rekordbox import rekordbox_tree
from stream_seg.labels.text import reading
from stream_seg.labels.traktor import traktor_tree
from stream_seg.text import one_line

FORMATS = {
    "audacity": ".txt",
    "lab": ".lab",
    "csv": ".csv",
    "jams": ".jams",
    "cue": ".cue",
    "rekordbox": ".xml",
    "traktor": ".nml",
    "chapters": ".ffmeta",
}
"""The formats that can be written, with their suffixes."""

COLLECTIONS = {"rekordbox": rekordbox_tree, "traktor": traktor_tree}
"""Those of them that hold any number of recordings."""

READABLE_SUFFIXES = (".jams", ".lab", ".txt", ".csv", ".tsv", ".cue")


def read_labels(path: str | PathLike[str], layer: str | None = None) -> Labels:
    """Read Audacity labels, .lab, CSV, JAMS, SALAMI text, Sonic Visualiser CSV or CUE; raises `InputError`.

    `layer` chooses where a file holds several: "upper" or "lower" in SALAMI's text, a namespace or number in JAMS.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix == ".cue":
        return read_cue(path)
    with reading(path) as text:
        if suffix in (FORMATS[name] for name in (*COLLECTIONS, "chapters")):
            raise InputError(f"this format is only written; those that are read are {', '.join(READABLE_SUFFIXES)}")
        return (parse_jams if suffix in (".jams", ".json") else parse_columns)(text, layer)


def label_files(folder: Path, prefer: Sequence[str] = ()) -> dict[str, list[Path]]:
    """The label files in and below a folder, by song: the path within the folder, without its suffix.

    Of a song's several files, only that of the first suffix in `prefer` which it has is kept.
    """
    suffixes = ["." + suffix.lower().lstrip(".") for suffix in prefer]
    if wrong := next((suffix for suffix in suffixes if suffix not in READABLE_SUFFIXES), None):
        raise SettingsError(f"{wrong} is no suffix of a label file; {suggestion(wrong, READABLE_SUFFIXES)}")
    songs: dict[str, list[Path]] = {}
    found = files_in(folder, READABLE_SUFFIXES)
    later = {sheet for path in found for sheet in later_sheets(path)}
    for path in found:
        if path not in later:
            songs.setdefault(path.relative_to(folder).with_suffix("").as_posix(), []).append(path)
    for song, paths in songs.items():
        preferred = ([path for path in paths if path.suffix.lower() == suffix] for suffix in suffixes)
        songs[song] = next(filter(None, preferred), paths)
    return dict(sorted(songs.items()))


def read_song(paths: Sequence[Path], layer: str | None = None) -> Labels:
    """Read a song's label file. If it has several, they must hold the same sections."""
    if len(paths) == 1:
        return read_labels(paths[0], layer)
    with suppress(InputError):
        if len(readings := {read_labels(path, layer) for path in paths}) == 1:
            return readings.pop()
    choices = " or ".join(f"--prefer {path.suffix[1:].lower()}" for path in paths)
    raise InputError(f"{' and '.join(map(str, paths))} differ; which counts? Keep one, or give {choices}")


def render_labels(path: Path, labels: Labels, format: str | None = None, audio: Path | None = None) -> dict[Path, str]:
    """The text of each file that `write_labels` would write."""
    by_suffix = {suffix: name for name, suffix in FORMATS.items()}
    match format or by_suffix.get(path.suffix.lower()), audio:
        case "audacity", _:
            return {path: format_audacity(labels)}
        case "lab", _:
            return {path: format_lab(labels)}
        case "csv", _:
            return {path: format_csv(labels)}
        case "jams", _:
            return {path: format_jams(labels, (audio or path).stem)}
        case "chapters", _:
            return {path: format_chapters(labels)}
        case "cue", Path() as recording:
            return format_cue(path, labels, recording)
        case "rekordbox" | "traktor" as program, Path() as recording:
            refuse_foreign_collection(path)
            return {path: _format_collection(program, [Track.of_sections(recording, labels)], "stream-seg")}
        case "cue" | "rekordbox" | "traktor", _:
            raise SettingsError(f"{path}: this format names its recording, so it needs the audio file's path")
    if format:
        raise SettingsError(f"unknown label format {format!r}; {suggestion(format, FORMATS)}")
    raise SettingsError(f"{path}: the suffix names no label format; choose from {', '.join(by_suffix)}")


def write_labels(
    path: str | PathLike[str],
    labels: Labels,
    format: str | None = None,
    *,
    audio: str | PathLike[str] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write in one of `FORMATS`, by default that of the suffix, and return the paths: a long CUE sheet takes several.

    CUE and the collections name the recording, and so need `audio`.
    """
    texts = render_labels(Path(path), labels, format, None if audio is None else Path(audio))
    refuse_existing(texts, overwrite=overwrite)
    stale = [sheet for sheet in later_sheets(Path(path)) if sheet not in texts]
    for each, text in texts.items():
        write_text(each, text, overwrite=overwrite)
    for sheet in stale:
        patiently(partial(sheet.unlink, missing_ok=True))
    return list(texts)


def write_rekordbox(path: Path, tracks: Sequence[tuple[Path, Labels]], *, overwrite: bool = False) -> None:
    """Write one rekordbox collection for any number of recordings, each given with its sections."""
    entries = [Track.of_sections(audio, labels) for audio, labels in tracks]
    write_collection(path, entries, "rekordbox", playlist_name="stream-seg", overwrite=overwrite)


def write_collection(
    path: Path, tracks: Sequence[Track], format: str, *, playlist_name: str | None = None, overwrite: bool = False
) -> None:
    """Write one of `COLLECTIONS`, with a playlist of all its tracks that is by default named as the file is."""
    refuse_foreign_collection(path)
    write_text(path, _format_collection(format, tracks, playlist_name or path.stem), overwrite=overwrite)


def refuse_foreign_collection(path: Path) -> None:
    """Years of a DJ's cues are in a program's own collection, so not even `overwrite` replaces one."""
    head = b""
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:
            head = file.read(1024).partition(b"<COLLECTION")[0]
    if (b"<DJ_PLAYLISTS" in head or b"<NML" in head) and b"stream-seg" not in head:
        raise OutputError(f"{path} is a collection that another program wrote; choose another name, and import that")


def _format_collection(format: str, tracks: Sequence[Track], playlist_name: str) -> str:
    root = COLLECTIONS[format](tracks, one_line(playlist_name))
    indent(root)
    # Traktor never writes an element as <A/>.
    text = tostring(root, encoding="unicode", short_empty_elements=format != "traktor")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
