"""What a cutter hands over for each file."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from stream_seg.offline.pieces.tagging import PieceTags


class Run(NamedTuple):
    """Audio of one piece, counted from 0, in one format. It must be written before the next run is taken."""

    piece: int
    suffix: str
    write: Callable[[Path, PieceTags], None]
