"""The options with which `analyze` and `export` name and split a recorded set."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_seg.errors import SettingsError

if TYPE_CHECKING:
    from stream_seg.labels.setlist import ListedTrack

tracklist_option = click.option(
    "--tracklist",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Name a set's tracks from a typed list, a CUE sheet, an M3U, or a DJ program's history.",
)
split_format_option = click.option(
    "--split-format",
    type=click.Choice(["flac", "wav"], case_sensitive=False),
    help="The format of the pieces [default: the recording's own].",
)


def listed_tracks(tracklist: Path | None, recordings: int) -> tuple["ListedTrack", ...]:
    from stream_seg.labels.setlist import read_tracklist

    if tracklist and recordings > 1:
        raise SettingsError(f"--tracklist names the tracks of one set, and there are {recordings} recordings")
    return tuple(read_tracklist(tracklist)) if tracklist else ()


def tracks_by_name(listed: Sequence["ListedTrack"], library: Path | None) -> dict[str, "ListedTrack"]:
    """What is known of the tracks that sections may be named after."""
    from stream_seg.labels.setlist import ListedTrack
    from stream_seg.library.listing import list_folder

    known = {each.name: ListedTrack("", "", file=each.audio.path) for each in list_folder(library)} if library else {}
    return {track.name: track for track in listed} | known
