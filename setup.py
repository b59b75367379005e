"""Builds the kernels; the package's metadata is in pyproject.toml."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# Python's own platform, which may not be the processor's: Windows on Arm and Rosetta run x86-64 programs.
PLATFORM = sysconfig.get_platform()


class BuildWithZig(build_ext):
    """Compiles with the Clang in Zig, which pip fetches, so that Windows needs no compiler of its own.

    Visual C++ lacks the kernels' vector types, and MinGW's GCC misaligns the stack for AVX.
    """

    def build_extension(self, ext: Extension) -> None:
        built = Path(self.build_temp, f"{ext.name}.dll")  # Zig leaves other files beside it
        call = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-shared", "-s", "-DNDEBUG"]
        call += [word for folder in [*ext.include_dirs, *self.include_dirs] for word in ("-I", folder)]
        call += [f"-D{name}" if value is None else f"-D{name}={value}" for name, value in ext.define_macros]
        call += [*ext.extra_compile_args, *ext.sources, Path(sys.base_prefix, "libs", "python3.lib"), "-o", built]
        cache = str(Path(self.build_temp, "zig").resolve())
        subprocess.run(call, check=True, env={"ZIG_GLOBAL_CACHE_DIR": cache, **os.environ})
        module = Path(self.get_ext_fullpath(ext.name))
        module.parent.mkdir(parents=True, exist_ok=True)
        self.copy_file(str(built), str(module))


if sys.platform == "win32" and PLATFORM != "win-amd64":
    sys.exit("On Windows, stream-seg needs the 64-bit Python for x86-64 (AMD64), on Arm processors too.")

builders = ["baseline", "avx2"] if PLATFORM.endswith(("x86_64", "amd64")) else ["baseline"]

setup(
    packages=[*find_packages(include=["stream_seg*"]), "stream_seg.configs"],
    package_dir={"stream_seg.configs": "configs"},
    cffi_modules=[f"cext/build.py:{name}" for name in builders],
    cmdclass={"build_ext": BuildWithZig} if sys.platform == "win32" else {},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
