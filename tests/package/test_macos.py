"""setup.py compiles and links the kernels for both of Apple's processors. Nothing here runs them."""

import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import lief
import pytest

ROOT = Path(__file__).parents[2]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["cibuildwheel"]
OLDEST = SETTINGS["macos"]["environment"]["MACOSX_DEPLOYMENT_TARGET"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="cross-compiles from Linux")


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("processor", "zig_name", "builds"),
    [("arm64", "aarch64", ["baseline"]), ("x86_64", "x86_64", ["avx2", "baseline"])],
)
def test_the_kernels_link_for_macos(tmp_path, processor, zig_name, builds):
    compiler = shlex.join([sys.executable, "-m", "ziglang", "cc", "-target", f"{zig_name}-macos.{OLDEST}"])
    variables = {
        "_PYTHON_HOST_PLATFORM": f"macosx-{OLDEST}-{processor}",
        "CC": compiler,
        "CFLAGS": "-Wall -Werror",
        "LDSHARED": f"{compiler} -shared -undefined dynamic_lookup",
    }
    call = [sys.executable, "setup.py", "--quiet", "build_ext", "--build-lib", tmp_path, "--build-temp", tmp_path]
    subprocess.run(call, cwd=ROOT, env=os.environ | variables, check=True)

    paths = sorted(tmp_path.glob("stream_seg/*.so"))
    assert [path.name for path in paths] == [f"_kernels_{build}.abi3.so" for build in builds]
    for build, path in zip(builds, paths, strict=True):
        module = lief.MachO.parse(path).at(0)
        assert module.header.cpu_type.name == processor.upper()
        assert module.build_version.minos == [*map(int, OLDEST.split(".")), 0]
        libraries = [library.name for library in module.libraries if library.command.name != "ID_DYLIB"]
        assert libraries == ["/usr/lib/libSystem.B.dylib"]
        assert f"_PyInit__kernels_{build}" in [symbol.name for symbol in module.exported_symbols]
        # The linker leaves whatever it cannot find to be looked up when Python loads the module.
        unresolved = [binding.symbol.name for binding in module.bindings if not binding.has_library]
        assert unresolved
        assert [name for name in unresolved if not name.lstrip("_").startswith("Py")] == []
