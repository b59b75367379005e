"""Seeded audio for tests."""

import av
import numpy as np
import soundfile

from stream_seg.audio import SAMPLE_RATE
from stream_seg.demo.synth import D_MINOR, E_MINOR, F_MAJOR, Section, render, section_starts

GROOVE = Section("groove", 8, "kick snare hats bass stabs")
BREAK = Section("break", 4, "pad", (D_MINOR, F_MAJOR, D_MINOR, E_MINOR))
DROP = Section("drop", 8, "kick snare hats bass stabs lead")


def song(*sections, bpm=128, seed=0):
    """Mono samples, and the times of the boundaries within them."""
    sections = sections or (GROOVE, BREAK, DROP)
    return render(sections, bpm, seed), section_starts(sections, bpm)[1:-1]


def tone(seconds, hertz=440.0, amplitude=0.3, rate=SAMPLE_RATE):
    return (amplitude * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def noise(seconds, amplitude=0.1, seed=0, rate=SAMPLE_RATE):
    return amplitude * np.random.default_rng(seed).standard_normal(round(seconds * rate), np.float32)


def silence(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def write(path, samples, rate=SAMPLE_RATE, **options):
    """WAV, FLAC or AIFF by the path's ending; `samples` is shaped (frames,) or (frames, channels)."""
    soundfile.write(path, samples, rate, **options)
    return path


def encode(path, samples, codec, rate=SAMPLE_RATE, layout=None, bit_rate=None):
    """Any format that FFmpeg writes, such as `mp3`, `aac`, `libopus`, or `flac` in an .ogg file."""
    frames = np.ascontiguousarray(samples, np.float32).reshape(len(samples), -1)
    layout = layout or {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[frames.shape[1]]
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        if bit_rate:
            stream.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(frames.reshape(1, -1), format="flt", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path
