"""The labelling page: the listening study, or one person's own labels. See docs/evaluation.md."""

from stream_seg.web.label.notebooks import PlainNotebook, StudyNotebook
from stream_seg.web.label.page import LabelPage

__all__ = ["LabelPage", "PlainNotebook", "StudyNotebook"]
