"""Describes the kernels to cffi.

The same portable C is compiled once per instruction set, each into its own extension module, and
`stream_seg.analysis.kernels` picks one at run time. Every header in `api/` is visible from Python.
"""

import re
from pathlib import Path

from cffi import FFI

ROOT = Path("cext")
# Compilers differ in which products they fuse with sums, and results must not: see dsp/maths.h.
FLAGS = ["-std=c11", "-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fvisibility=hidden"]


def headers_in_order() -> list[Path]:
    """The public headers, each after those that it includes, since cffi follows no #include."""
    ordered: list[Path] = []

    def visit(header: Path) -> None:
        if header not in ordered:
            for included in re.findall(r'#include "(api/[^"]+)"', header.read_text("utf-8")):
                visit(ROOT / included)
            ordered.append(header)

    for header in sorted(ROOT.glob("api/*.h")):
        visit(header)
    return ordered


def builder(name: str, flags: list[str]) -> FFI:
    headers = headers_in_order()
    ffi = FFI()
    for header in headers:
        ffi.cdef(re.sub(r"(?m)^#(?!define \w+ \d).*$", "", header.read_text("utf-8")))
    ffi.set_source(
        f"stream_seg._kernels_{name}",
        "".join(f'#include "api/{header.name}"\n' for header in headers),
        sources=sorted(str(path) for path in ROOT.rglob("*.c") if "tests" not in path.parts),
        depends=sorted(str(path) for path in ROOT.rglob("*.h")),
        include_dirs=[str(ROOT)],
        extra_compile_args=FLAGS + flags,
        libraries=["m"],
    )
    return ffi


baseline = builder("baseline", [])
avx2 = builder("avx2", ["-mavx2", "-mfma"])
