"""Loads the fastest build of the C kernels that this processor runs."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from stream_seg.errors import SettingsError, suggestion

_baseline = import_module("stream_seg._kernels_baseline")

INSTRUCTION_SETS = ["baseline"]
if _baseline.lib.ss_cpu_has_avx2() and find_spec("stream_seg._kernels_avx2"):
    INSTRUCTION_SETS.append("avx2")

INSTRUCTION_SET = os.environ.get("STREAM_SEG_SIMD", INSTRUCTION_SETS[-1])
if INSTRUCTION_SET not in INSTRUCTION_SETS:
    raise SettingsError(
        f"STREAM_SEG_SIMD={INSTRUCTION_SET} does not run here; {suggestion(INSTRUCTION_SET, INSTRUCTION_SETS)}"
    )

_module = import_module(f"stream_seg._kernels_{INSTRUCTION_SET}")
ffi: Any = _module.ffi
lib: Any = _module.lib
