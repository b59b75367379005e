"""The demo piece: an intro, a groove, a break and a drop."""

from pathlib import Path

import soundfile

from stream_seg.audio import SAMPLE_RATE
from stream_seg.demo.synth import D_MINOR, E_MINOR, F_MAJOR, Section, render, section_starts

BPM = 128.0
SECTIONS = (
    Section("intro", 8, "kick hats pad"),
    Section("groove", 8, "kick snare hats bass stabs"),
    Section("break", 4, "pad", (D_MINOR, F_MAJOR, D_MINOR, E_MINOR)),
    Section("drop", 6, "kick snare hats bass stabs lead"),
)
STARTS = dict(zip((section.name for section in SECTIONS), section_starts(SECTIONS, BPM), strict=False))


def write(path: Path) -> Path:
    soundfile.write(path, render(SECTIONS, BPM), SAMPLE_RATE)
    return path
