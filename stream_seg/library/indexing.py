"""Indexing one recording."""

from collections.abc import Iterator
from multiprocessing import parent_process
from pathlib import Path

import msgspec

from stream_seg import system
from stream_seg.analysis.known import Fingerprint, Fingerprinter
from stream_seg.audio import SAMPLE_RATE, Samples
from stream_seg.errors import InputError
from stream_seg.offline import Request
from stream_seg.sources.decode import read_mono

MIN_SECONDS = 3.0
MAX_HOURS = 3


class Indexed(msgspec.Struct, frozen=True):
    """All that is kept of a recording's sound. `sections` are those of `analyze`, where they were needed."""

    prints: bytes
    landmarks: bytes
    levels: bytes
    sections: list[tuple[float, str]] | None

    def fingerprint(self) -> Fingerprint:
        return Fingerprint.from_bytes(self.prints, self.landmarks, self.levels)


def index_file(path: Path, *, analyze: bool) -> Indexed:
    if parent_process():
        system.lower_priority()  # listening comes first
    fingerprinter = Fingerprinter()

    def pieces() -> Iterator[Samples]:
        count = 0
        for piece in read_mono(path):
            if (count := count + len(piece)) > MAX_HOURS * 3600 * SAMPLE_RATE:
                raise InputError(f"{path} is longer than the {MAX_HOURS} hours that a known recording may be")
            fingerprinter.push(piece)
            yield piece

    request = Request()
    heard = request.listen(pieces()) if analyze else None
    if heard is None:
        for _ in pieces():
            pass
    sound = fingerprinter.finish()
    if sound.seconds < MIN_SECONDS:
        raise InputError(f"{path} has less than the {MIN_SECONDS:g} s of sound that it takes to recognise a recording")
    labels = request.segment(heard).to_labels() if heard else None
    sections = list(zip(labels.starts, labels.names, strict=True)) if labels else None
    return Indexed(sound.prints.tobytes(), sound.landmarks.tobytes(), sound.levels.tobytes(), sections)
