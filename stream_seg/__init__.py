"""Says, as it happens, where one section of live audio ends and the next begins."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream_seg.analysis.extractor import Extractor
    from stream_seg.analysis.segmenter import Segmenter

__all__ = ["Extractor", "Segmenter"]


def __getattr__(name: str) -> Any:
    # Late imports keep NumPy and the kernels out of `stream-seg --help`.
    if name in __all__:
        return getattr(import_module(f"stream_seg.analysis.{name.lower()}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
