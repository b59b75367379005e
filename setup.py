"""Builds the kernels; the package's metadata is in pyproject.toml."""

import platform
import sysconfig

from setuptools import find_packages, setup

builders = ["baseline"]
if platform.machine() == "x86_64" and not sysconfig.get_platform().endswith(("arm64", "universal2")):
    builders.append("avx2")

setup(
    packages=[*find_packages(include=["stream_seg*"]), "stream_seg.configs"],
    package_dir={"stream_seg.configs": "configs"},
    cffi_modules=[f"cext/build.py:{name}" for name in builders],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
