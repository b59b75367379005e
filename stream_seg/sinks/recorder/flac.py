"""A FLAC file that is valid at every moment of its writing.

Encoders state the length only when they close, and many readers refuse a file without it. So FFmpeg makes the
frames, and this writes them and then corrects the header.
"""

import errno
import hashlib
import os
from collections.abc import Iterator
from io import FileIO
from pathlib import Path

import av
import numpy as np
import soundfile
from numpy.typing import NDArray

# FLAC's own order for each number of channels, so that none is moved.
_LAYOUTS = ("mono", "stereo", "3.0", "quad", "5.0(side)", "5.1(side)", "6.1", "7.1")
MAX_CHANNELS = len(_LAYOUTS)
_MAGIC_AND_BLOCK_HEADER = b"fLaC\x80\x00\x00\x22"  # the only metadata is STREAMINFO, of 34 bytes


class GrowingFlac:
    """`add` and `finish` work in memory. Only `save` touches the disk, and can be repeated after an `OSError`."""

    def __init__(self, rate: int, channels: int, bits: int) -> None:
        self.bits = bits  # 16 or 24
        self._encoder = av.AudioCodecContext.create("flac", "w")
        assert isinstance(self._encoder, av.AudioCodecContext)
        self._rate, self._layout = rate, _LAYOUTS[channels - 1]
        self._encoder.sample_rate, self._encoder.layout = rate, self._layout
        self._encoder.format = "s16" if bits == 16 else "s32"
        self._encoder.open()
        self._stream_info = bytes(self._encoder.extradata or b"")
        self._md5 = hashlib.md5(usedforsecurity=False)
        self._unsaved = bytearray()
        self.added_frames = self.encoded_frames = 0
        self.saved_bytes = 0
        self.finished = self._has_identity = False
        self._file: FileIO | None = None

    def add(self, samples: NDArray[np.int32]) -> None:
        """Append samples of its own depth, shaped (frames, channels)."""
        whole = np.ascontiguousarray(samples, "<i4").reshape(1, -1)
        self._md5.update(whole.view(np.uint8).reshape(-1, 4)[:, : self.bits // 8].tobytes())
        if self.bits == 16:
            frame = av.AudioFrame.from_ndarray(whole.astype(np.int16), format="s16", layout=self._layout)
        else:
            frame = av.AudioFrame.from_ndarray(whole << 8, format="s32", layout=self._layout)
        frame.sample_rate, frame.pts = self._rate, self.added_frames
        self.added_frames += len(samples)
        self._encode(frame)

    def finish(self) -> None:
        self._encode(None)
        self.finished = True

    def _encode(self, frame: av.AudioFrame | None) -> None:
        assert isinstance(self._encoder, av.AudioCodecContext)
        for packet in self._encoder.encode(frame):
            if packet.size:
                self._unsaved += bytes(packet)
                self.encoded_frames = min(self.encoded_frames + self._encoder.frame_size, self.added_frames)

    def save(self, path: Path, *, sync: bool) -> None:
        """Write what is encoded, to a file that must not exist at first. With `sync`, wait until the disk has it."""
        if self._file is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._open(path, "x+")
        assert self._file
        if self._unsaved or self.finished:
            data = self._unsaved if self.saved_bytes else self._header() + self._unsaved
            try:
                self._write_at(self.saved_bytes, bytes(data))
            except OSError:
                self._file.truncate(self.saved_bytes)  # half a frame would read as damage
                raise
            self.saved_bytes += len(data)
            self._unsaved.clear()
            self._write_at(0, self._header())
        if sync:
            os.fsync(self._file.fileno())

    def _open(self, path: Path, mode: str) -> None:
        self._file = FileIO(path, mode)
        # On some shares and virtual drives, an open file and its name never have the same identity.
        self._has_identity = os.path.samestat(os.fstat(self._file.fileno()), path.stat())

    def reopen(self, path: Path) -> None:
        """Go on after `close`, wherever the file now is."""
        self._open(path, "r+")

    def read(self, start: int, stop: int) -> Iterator[NDArray[np.int32]]:
        """These of the frames that are saved."""
        assert self._file
        self._file.seek(0)
        try:
            with soundfile.SoundFile(self._file, "r") as sound:
                sound.seek(start)
                for block in sound.blocks(2**16, frames=stop - start, dtype="int32", always_2d=True):
                    yield block >> 32 - self.bits
        except soundfile.LibsndfileError as error:
            raise OSError(error.error_string) from error

    def has_left(self, path: Path) -> bool:
        """Whether the file that is being written is no longer at this path."""
        if self._file is None:
            return False
        try:
            named = path.stat()
            return self._has_identity and not os.path.samestat(os.fstat(self._file.fileno()), named)
        except OSError as error:
            return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ESTALE)  # `save` reports any other fault

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write_at(self, offset: int, data: bytes) -> None:
        assert self._file
        self._file.seek(offset)
        while data:
            data = data[self._file.write(data) :]

    def _header(self) -> bytes:
        block_sizes, format_and_length = self._stream_info[:4], int.from_bytes(self._stream_info[10:18])
        return b"".join(
            (
                _MAGIC_AND_BLOCK_HEADER,
                block_sizes,
                bytes(6),  # the smallest and largest frame: unknown
                (format_and_length >> 36 << 36 | self.encoded_frames).to_bytes(8),
                self._md5.digest() if self.finished else bytes(16),
            )
        )
