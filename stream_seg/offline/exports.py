"""Where `analyze`, `export` and the editor put label files, plots and pieces."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stream_seg.config.analysis import AnalysisSettings
from stream_seg.errors import InputError, SettingsError, suggestion
from stream_seg.files import new_file, refuse_existing
from stream_seg.labels import FORMATS, Labels, write_labels
from stream_seg.labels.beside import EDITED_SUFFIX, edited_file, keep_copy
from stream_seg.labels.collection import Track
from stream_seg.labels.formats import COLLECTIONS, refuse_foreign_collection, render_labels, write_collection
from stream_seg.labels.setlist import ListedTrack
from stream_seg.labels.traktor import location
from stream_seg.offline.batch import Picture
from stream_seg.offline.crate.track import Preparation, collection_entry, prepare_labelled
from stream_seg.offline.split import split_recording
from stream_seg.sources.decode import duration_seconds
from stream_seg.sources.tags import tags_or_name

log = logging.getLogger(__name__)

_BY_SUFFIX = {suffix: name for name, suffix in FORMATS.items()}


class Exports:
    """The constructor checks every name that is known before the work, and writes nothing.

    With `named_by_tags`, a section that is one of a library's `tracks` becomes its "Artist - Title".
    """

    def __init__(
        self,
        recordings: Mapping[str, Path],
        *,
        out: Sequence[Path] = (),
        formats: Sequence[str] = (),
        plot: Path | None = None,
        matrix: bool = False,
        split: Path | None = None,
        split_format: str | None = None,
        tracks: Mapping[str, ListedTrack] | None = None,
        named_by_tags: bool = False,
        tracklist: Path | None = None,
        overwrite: bool = False,
        settings: AnalysisSettings | None = None,
    ) -> None:
        self._settings = settings or AnalysisSettings()
        self._split_format, self._tracks = split_format, dict(tracks or {})
        self._named_by_tags, self._tracklist = named_by_tags, tracklist
        self._recordings, self._split, self._overwrite = recordings, split, overwrite
        self._label_files: dict[str, dict[Path, str]] = {name: {} for name in recordings}
        self._collections: dict[Path, str] = {}
        self._collected: dict[str, list[Track]] = {format: [] for format in COLLECTIONS}
        self._plan_labels(out, [name.lower() for name in formats])
        self._plots, self.picture = self._plan_plots(plot, matrix)
        if split and split.exists() and not split.is_dir():
            raise SettingsError(f"--split takes a folder, and {split} is a file")
        if split_format and not split:
            raise SettingsError("--split-format is that of the pieces; also give --split FOLDER")
        label_files = [path for files in self._label_files.values() for path in files]
        planned = [*label_files, *self._collections, *self._plots.values()]
        self._inputs = {path.resolve() for path in recordings.values()}
        if clash := {path.resolve() for path in planned} & self._inputs:
            raise SettingsError(f"{min(clash)} is one of the recordings; write the results elsewhere")
        for path in planned:
            refuse_foreign_collection(path)
        refuse_existing(planned, overwrite=overwrite)

    @property
    def for_dj(self) -> bool:
        """Whether any of the files holds beat grids and cues."""
        formats = [format for files in (self._collections, *self._label_files.values()) for format in files.values()]
        return any(format in COLLECTIONS for format in formats)

    def _plan_labels(self, out: Sequence[Path], formats: list[str]) -> None:
        for name in formats:
            if name not in FORMATS:
                raise SettingsError(f"unknown label format {name!r}; {suggestion(name, FORMATS)}")
        files = [path for path in dict.fromkeys(out) if path.suffix and not path.is_dir()]
        folders = [path for path in out if path not in files]
        for path in files:
            format = formats[0] if len(formats) == len(out) == 1 else _BY_SUFFIX.get(path.suffix.lower())
            if format is None:
                raise SettingsError(f"--out {path}: name a folder, or a file that ends in {', '.join(_BY_SUFFIX)}")
            if format in COLLECTIONS:
                self._collections[path] = format
            else:
                self._label_files[self._only_name("--out", path)][path] = format
        if not folders and len(formats) == len(out) == 1:
            return
        for name, audio in self._recordings.items():
            stems = [folder / name for folder in folders] or [audio.with_name(Path(name).name)]
            for format in formats or ["lab"] * bool(folders):
                self._label_files[name] |= {Path(f"{stem}{FORMATS[format]}"): format for stem in stems}

    def _plan_plots(self, plot: Path | None, matrix: bool) -> tuple[dict[str, Path], Picture | None]:
        if plot is None:
            if matrix:
                raise SettingsError("--matrix adds to the plot; also give --plot FILE")
            return {}, None
        from stream_seg.offline.plot import picture_format

        if plot.is_dir() or not plot.suffix:
            return {name: plot / f"{name}.png" for name in self._recordings}, Picture("png", matrix)
        return {self._only_name("--plot", plot): plot}, Picture(picture_format(plot), matrix)

    def _only_name(self, flag: str, path: Path) -> str:
        if len(self._recordings) > 1:
            raise SettingsError(
                f"{flag} {path} is one file, and there are {len(self._recordings)} recordings; name a folder"
            )
        return next(iter(self._recordings))

    def write(
        self, name: str, labels: Labels, picture: bytes | None = None, preparation: Preparation | None = None
    ) -> list[Path]:
        """Write all that belongs to one recording, and return the paths. By default `labels` give a DJ's cues."""
        audio, written = self._recordings[name], []
        if labels.starts:
            # A label file may leave out the opening or the end, and a sheet or a split may not.
            labels = labels.until(labels.end or duration_seconds(audio) or labels.starts[-1] + 1)
        labels = replace(labels, names=self.written_names(labels.names))
        files = self._label_files[name]
        if self._collections or COLLECTIONS.keys() & files.values():
            if not labels.starts:
                raise InputError(f"{audio} holds no audio, and is left out of the collection")
            preparation = preparation or prepare_labelled(audio, labels, self._settings)
            written += self._collect(collection_entry(audio, labels.end or 0, preparation), files)
        for path, format in files.items():
            if format not in COLLECTIONS:
                self._keep_users_work(path, labels, format, audio)
                written += write_labels(path, labels, format, audio=audio, overwrite=self._overwrite)
        if picture:
            with new_file(self._plots[name], overwrite=self._overwrite) as temporary:
                temporary.write_bytes(picture)
            written.append(self._plots[name])
        if self._split:
            written += split_recording(
                audio,
                labels,
                self._split / name,
                format=self._split_format,
                tracks=self._tracks,
                own_folder=len(self._recordings) > 1,
                overwrite=self._overwrite,
                inputs=self._inputs,
            )
        return written

    def written_names(self, names: Sequence[str]) -> tuple[str, ...]:
        """What the files call sections of these names."""
        return tuple(map(self._tagged_name, names) if self._named_by_tags else names)

    def _tagged_name(self, name: str) -> str:
        track = self._tracks.get(name)
        if not track or track.title or not track.file or not (tags := tags_or_name(track.file)).get("artist"):
            return name
        tagged = track._replace(artist=tags["artist"], title=tags["title"])
        self._tracks.setdefault(tagged.name, tagged)
        return tagged.name

    def _keep_users_work(self, path: Path, labels: Labels, format: str, audio: Path) -> None:
        """An evening's corrections may be in the editor's file, and no analysis brings those or a tracklist back."""
        if not self._overwrite or not path.is_file():
            return
        with suppress(OSError):
            if path.read_bytes() == render_labels(path, labels, format, audio)[path].encode(errors="replace"):
                return
        stem = audio.with_suffix("")
        users = [Path(f"{stem}{EDITED_SUFFIX}"), edited_file(stem)[0], self._tracklist]
        if any(each and each.exists() and path.samefile(each) for each in users):
            log.warning("the former %s is kept as %s", path, keep_copy(path))

    def _collect(self, track: Track, files: Mapping[Path, str]) -> list[Path]:
        """Keep it for the collections of all recordings, and write those of its own."""
        self._collected["rekordbox"].append(track)
        if "traktor" in self._collections.values():
            location(track.absolute_path)  # a name that cannot be written fails this recording alone
            self._collected["traktor"].append(track)
        own = {path: format for path, format in files.items() if format in COLLECTIONS}
        for path, format in own.items():
            write_collection(path, [track], format, overwrite=self._overwrite)
        return list(own)

    def finish(self) -> list[Path]:
        """Write what gathers all recordings."""
        filled = {path: format for path, format in self._collections.items() if self._collected[format]}
        for path, format in filled.items():
            write_collection(path, self._collected[format], format, overwrite=self._overwrite)
        return list(filled)
