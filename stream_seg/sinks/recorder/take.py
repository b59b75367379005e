"""One source's recording: its parts, each with FLAC audio, a CUE sheet and Audacity labels on one timeline."""

import logging
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from stream_seg.audio import Chunk, Samples
from stream_seg.errors import OutputError
from stream_seg.events import Boundary, Known, Title
from stream_seg.files import FileInUseError, write_text
from stream_seg.labels import Labels, render_labels
from stream_seg.labels.tracklist import SHORTEST_ITEM_SECONDS, SHORTEST_TRACK_SECONDS, Play, plays_of, tracklist
from stream_seg.sinks.recorder.depth import FittedFlac, in_16_bits
from stream_seg.sinks.recorder.flac import MAX_CHANNELS
from stream_seg.sinks.recorder.pieces import PieceStart

log = logging.getLogger(__name__)

MARK_SUFFIXES = (".cue", ".txt")
MIN_GAP_SECONDS = 0.001  # less than this is rounding
MAX_GAP_SECONDS = 600.0  # a longer one starts a new part, rather than hours of silence
MAX_PART_SECONDS = 86_400.0  # FLAC's count of samples would overflow after 25 hours at the highest rate
MAX_PART_BYTES = 4_200_000_000  # FAT32, which most USB sticks have, takes no file of 4 GiB
SYNC_SECONDS = 5.0  # what a power cut may lose, against wear on an SD card
MARK_DELAY_SECONDS = 900.0  # how far into the next part a late boundary can still reach its own
MAX_MARKS = 20_000  # a day's worth, at one in five seconds
SILENT_LEVEL = 10 ** (-50 / 20)  # above an idle mixer's hiss

_Named = tuple[float, str]


def names_in_use(audio: Path) -> Iterator[Path]:
    """The files that a recording of this name would replace."""
    return (path for suffix in (audio.suffix, *MARK_SUFFIXES) if (path := audio.with_suffix(suffix)).exists())


class _Part:
    """A stretch in one format, from stream time `origin` on. Past eight channels it has several FLAC files."""

    def __init__(self, origin: float, rate: int, channels: int) -> None:
        self.origin, self.rate, self.channels = origin, rate, channels
        self.frames = 0
        self.finished = self.closed = False
        self.path: Path | None = None
        self.mark_texts: dict[Path, str] = {}
        self.marks_in_use: set[Path] = set()  # in another program, so that they lag behind
        self._groups = [range(at, min(at + MAX_CHANNELS, channels)) for at in range(0, channels, MAX_CHANNELS)]
        self._flacs = [FittedFlac(rate, len(group)) for group in self._groups]

    @property
    def end(self) -> float:
        return self.origin + self.frames / self.rate

    @property
    def encoded_seconds(self) -> float:
        return self._flacs[0].encoded_frames / self.rate

    @property
    def widened_frames(self) -> int:
        return sum(flac.widened_frames for flac in self._flacs)

    def takes(self, chunk: Chunk) -> bool:
        return (
            not self.finished
            and (chunk.rate, chunk.channels) == (self.rate, self.channels)
            and chunk.start - self.end <= MAX_GAP_SECONDS
            and chunk.start - self.origin < MAX_PART_SECONDS
            and all(flac.saved_bytes < MAX_PART_BYTES for flac in self._flacs)
        )

    def add(self, samples: Samples) -> None:
        for flac, group in zip(self._flacs, self._groups, strict=True):
            flac.add(samples[:, group.start : group.stop])
        self.frames += len(samples)

    def add_silence_until(self, start: float) -> None:
        while (frames := min(round((start - self.end) * self.rate), 2**16)) > 0:
            self.add(np.zeros((frames, self.channels), np.float32))

    def finish(self) -> None:
        if not self.finished:
            self.finished = True
            for flac in self._flacs:
                flac.finish()

    def audio_paths(self, first: Path) -> list[Path]:
        return [first, *(first.with_stem(f"{first.stem}.ch{g.start + 1}-{g.stop}") for g in self._groups[1:])]

    def has_left(self) -> bool:
        paths = self.audio_paths(self.path) if self.path and not self.finished else []
        return any(flac.has_left(path) for flac, path in zip(self._flacs, paths, strict=False))

    def save_audio(self, first: Path, *, sync: bool) -> None:
        if not self.closed:
            for flac, path in zip(self._flacs, self.audio_paths(first), strict=True):
                flac.save(path, sync=sync or self.finished)
            if self.finished:
                self.close()

    def close(self) -> None:
        self.closed = True
        for flac in self._flacs:
            flac.close()


class Take:
    """`add`, `mark` and `finish` work in memory. The other methods touch the disk, and can be tried again."""

    def __init__(self, wanted: Path, *, detect: str = "sections") -> None:
        """`detect` says what its boundaries lie between, as in `[analysis]`."""
        self._wanted, self._detect = wanted, detect
        self._numbers = count(1)
        self._parts: list[_Part] = []
        self._letters: deque[_Named] = deque([(-np.inf, "A")], MAX_MARKS)
        self._pieces: deque[float] = deque([-np.inf], MAX_MARKS)
        self._titles: deque[_Named] = deque([(-np.inf, "")], MAX_MARKS)
        self._known: deque[Known] = deque(maxlen=MAX_MARKS)
        self._first_sound: float | None = None  # its stream time
        self._next_sync = 0.0
        self._marks_due = self._clipped = self._is_lossy = self.finished = False

    @property
    def widened_frames(self) -> int:
        """Another thread may read it."""
        return sum(part.widened_frames for part in self._parts[:])

    def look_for_lost_files(self) -> None:
        """A deleted file takes audio without complaint, and so does one in the wastebasket."""
        if self._parts and (part := self._parts[-1]).has_left():
            log.warning("%s was deleted or moved; the recording goes on in a new file", part.path)
            self._finish_part()

    def add(self, chunk: Chunk) -> None:
        """Append audio. Silence stands in for what is missing before it."""
        start = chunk.start
        if not self._parts or not self._parts[-1].takes(chunk):
            self._finish_part()
            self._parts.append(_Part(start, chunk.rate, chunk.channels))
        part = self._parts[-1]
        if start - part.end >= MIN_GAP_SECONDS:
            part.add_silence_until(start)
        if chunk.packets:
            self._is_lossy = chunk.packets[0].codec.name != "flac"
        # What a lossy decoder puts below 16 bits is the codec's own noise.
        part.add(in_16_bits(chunk.samples) if self._is_lossy else chunk.samples)
        if self._first_sound is None:
            self._first_sound = _first_sound(chunk)
        if not self._clipped and (np.abs(chunk.samples) > 1).any():
            self._clipped = True
            log.warning("%s: peaks beyond full scale are clipped in the recording", self._wanted.name)

    def mark(self, event: Boundary | Known | PieceStart | Title) -> None:
        if isinstance(event, Known):
            self._known.append(event)
        elif isinstance(event, PieceStart):
            self._mark_piece(event.time)
        elif isinstance(event, Boundary):
            self._letters.append((event.time, event.label))
        else:
            self._titles.append((event.time, event.title))
        self._marks_due = True

    def _mark_piece(self, at: float) -> None:
        """What lies briefly before the first piece is its lead-in, and a false start is no piece."""
        if at - max(self._pieces[-1], self._first_sound or 0.0) >= SHORTEST_TRACK_SECONDS:
            self._pieces.append(at)

    def finish(self) -> None:
        self._finish_part()
        self.finished = True

    def _finish_part(self) -> None:
        if self._parts:
            self._parts[-1].finish()
        self._next_sync = 0.0

    def save_audio(self) -> None:
        sync = time.monotonic() >= self._next_sync
        for part in self._parts:
            if part.encoded_seconds:
                if part.path is None:
                    part.path = self._free_name(part)
                    self._marks_due = True
                    log.info("recording to %s", part.path)
                part.save_audio(part.path, sync=sync)
        if sync:
            self._next_sync = time.monotonic() + SYNC_SECONDS
            self._marks_due = True

    def _free_name(self, part: _Part) -> Path:
        while True:
            number = next(self._numbers)
            path = self._wanted.with_stem(f"{self._wanted.stem}-{number}") if number > 1 else self._wanted
            if not any(any(names_in_use(each)) for each in part.audio_paths(path)):
                return path

    def save_marks(self) -> None:
        """Call after `save_audio` has succeeded, so that no mark lies beyond the audio on the disk."""
        if not self._marks_due:
            return
        for part in self._parts:
            if (audio := part.path) and audio.exists():
                labels = self._labels(part)
                for suffix in reversed(MARK_SUFFIXES):
                    # A sheet is written after the one in which it goes on.
                    for path, text in reversed(render_labels(audio.with_suffix(suffix), labels, audio=audio).items()):
                        if part.mark_texts.get(path) != text:
                            _save_mark_file(part, path, text, is_last=self.finished or self._is_past(part))
        self._marks_due = False
        self._parts = [part for part in self._parts if not self._is_past(part)]

    def _is_past(self, part: _Part) -> bool:
        """Whether no more marks can come for it."""
        following = self._parts[self._parts.index(part) + 1 :]
        return bool(following) and self._parts[-1].end - following[0].origin > MARK_DELAY_SECONDS

    def _labels(self, part: _Part) -> Labels:
        """A known recording has its name. Others have the title shown in their middle, or a number or letter."""
        # A set is marked by its songs or tracks, and a single piece by its sections.
        letters, titles, has_pieces = sorted(self._letters), sorted(self._titles), len(self._pieces) > 1
        starts = self._pieces if has_pieces else (at for at, _ in letters)
        lead = (self._first_sound or 0.0) - part.origin  # silence, which is the first track's lead-in
        lead = lead if 0 < lead < part.encoded_seconds else 0.0
        earliest = lead and lead + SHORTEST_ITEM_SECONDS  # the silence's own end is no change of track
        inner = (at - part.origin for at in starts if earliest < at - part.origin < part.encoded_seconds)
        edges = [0.0, *inner, part.encoded_seconds]
        middles = [part.origin + (max(start, lead) + end) / 2 for start, end in pairwise(edges)]
        is_set = has_pieces or self._detect == "tracks"
        names = [
            _name_at(titles, at) or (f"Track {place}" if is_set else _name_at(letters, at))
            for place, at in enumerate(middles, 1)
        ]
        plays = [Play(start - part.origin, end - part.origin, name) for start, end, name in plays_of(self._known)]
        return tracklist(Labels.from_edges(edges, names), plays, of_items=self._detect == "items", lead_seconds=lead)

    def close(self) -> None:
        for part in self._parts:
            part.close()


def _first_sound(chunk: Chunk) -> float | None:
    """To a tenth of a second."""
    step = chunk.rate // 10
    blocks = range(0, len(chunk.samples), step)
    loud = (at for at in blocks if chunk.samples[at : at + step].std(axis=0).max() > SILENT_LEVEL)
    return next((chunk.start + at / chunk.rate for at in loud), None)


def _save_mark_file(part: _Part, path: Path, text: str, *, is_last: bool) -> None:
    """One that a player holds open is no fault: it catches up later, or at the end gets a second name."""
    try:
        if path in part.mark_texts:
            _set_aside_edits(path, part.mark_texts[path])
        write_text(path, text, overwrite=path in part.mark_texts)
    except FileInUseError:
        if not is_last:
            if path not in part.marks_in_use:
                log.warning("%s is open in another program, and gets no new marks until it is closed there", path)
            part.marks_in_use.add(path)
            return
        write_text(spare := _numbered(path, "final"), text)
        log.warning("%s is open in another program, so the complete marks are in %s", path, spare.name)
    part.mark_texts[path] = text


def _numbered(path: Path, word: str) -> Path:
    names = (path.with_stem(f"{path.stem}.{word}-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def _set_aside_edits(path: Path, written: str) -> None:
    """Marks that the user has changed during the set are theirs, so they get a name that is not rewritten."""
    try:
        if path.is_file() and path.read_bytes() != written.encode(errors="replace"):
            kept = path.rename(_numbered(path, "edited"))
            log.warning("%s is rewritten as the set goes on, so your changes are now in %s", path, kept.name)
    except OSError as error:
        kind = FileInUseError if isinstance(error, PermissionError) else OutputError
        raise kind(f"cannot write {path}: {error.strerror}") from None


def _name_at(names: list[_Named], at: float) -> str:
    return names[max(bisect_right(names, at, key=lambda named: named[0]) - 1, 0)][1]
