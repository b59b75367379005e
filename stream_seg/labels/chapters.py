"""ffmpeg's chapters, which are only written."""

import re

from stream_seg.labels.model import Labels
from stream_seg.text import one_line

_MICROSECONDS = 1_000_000


def format_chapters(labels: Labels) -> str:
    """An FFMETADATA file with a chapter per section."""
    lines = [";FFMETADATA1"]
    for number, (start, end, name) in enumerate(labels.sections(), 1):
        # ffmpeg joins the next line to one that ends in a backslash, even an escaped one.
        title = re.sub(r"([=;#\\])", r"\\\1", re.sub(r"\\$", r"\\ ", one_line(name))) or f"Chapter {number}"
        lines += ["", "[CHAPTER]", f"TIMEBASE=1/{_MICROSECONDS}"]
        lines += [f"START={round(start * _MICROSECONDS)}", f"END={round(end * _MICROSECONDS)}", f"title={title}"]
    return "\n".join(lines) + "\n"
