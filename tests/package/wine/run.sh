#!/usr/bin/env bash
# Does under Wine what a user does on Windows: builds the wheel with no compiler at hand, installs it, and runs the
# demo. Then runs the tests on what it installed. Usage: run.sh PYTHON [pytest's arguments], where PYTHON is a Linux
# Python with stream-seg[dev], whose events Windows must match.
set -euo pipefail
linux_python=$(realpath --no-symlinks "$1")
shift
cd "$(dirname "$0")/../../.."
root=$PWD work=$PWD/build/windows

lacking=()
command -v wine >/dev/null && command -v wineserver >/dev/null || lacking+=("Wine (apt-get install wine wine64)")
command -v micromamba >/dev/null || lacking+=("micromamba, which fetches Python for Windows from conda-forge")
if ((${#lacking[@]})); then
    printf 'make test-windows needs %s\n' "${lacking[@]}" >&2
    exit 1
fi

rm -rf "$work"
mkdir -p "$work/checkout"
sound=$(mktemp -d)
export WINEPREFIX=$work/prefix WINEDEBUG=-all LC_ALL=C.UTF-8 PULSE_SERVER=unix:$sound/socket
# No Mono and no Gecko, which Wine would offer to download. NumPy needs Microsoft's C library, which conda brings.
export WINEDLLOVERRIDES="mscoree=;mshtml=;winemenubuilder.exe=;ucrtbase=n,b"
export STREAM_SEG_LINUX_PYTHON=$linux_python PIP_DISABLE_PIP_VERSION_CHECK=1
export ZIG_GLOBAL_CACHE_DIR=$root/build/zig  # kept, since it takes a minute to fill
unset DISPLAY WAYLAND_DISPLAY PYTHONPATH PYTHONDONTWRITEBYTECODE STREAM_SEG_NO_SKIPS
trap 'wineserver --kill || true; rm -rf "$sound"' EXIT

step() { echo "[$((SECONDS / 60)):$(printf %02d $((SECONDS % 60)))] $*"; }
# Python under Wine cannot start with a regular file as a standard stream, so it gets pipes.
windows() { : | wine "$@" 2>&1 | cat; }

step "Setting up Wine and Python for Windows"
micromamba create --yes --quiet --platform win-64 --channel conda-forge --prefix "$work/python" python=3.11
rm -rf "$work/python/lib"  # left by Linux's micromamba, and to Windows the same as Lib
mkdir "$WINEPREFIX"
wineserver --persistent
wine winecfg -v win10 </dev/null &>"$work/wineboot.log"
"$linux_python" -m ziglang cc -target x86_64-windows-gnu -shared -s -O3 -nostdlib -ladvapi32 \
    tests/package/wine/bcryptprimitives.c -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
for name in PIP_CERT SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE; do
    [[ ${!name:-} != /* ]] || export "$name=Z:${!name}"
done
"$linux_python" -m build --quiet --sdist --no-isolation --outdir "$work" "$root" >"$work/sdist.log" 2>&1 ||
    { cat "$work/sdist.log"; exit 1; }
cd "$work"
# This keeps Wine's desktop running. Otherwise a test's child would start it, and it would hold that child's pipes open.
wine python/python.exe -c "import ctypes, time; ctypes.WinDLL('user32').GetDesktopWindow(); time.sleep(1e6)" \
    </dev/null &>/dev/null &
windows python/python.exe -m venv venv
python=$work/venv/Scripts/python.exe

step "Building the wheel"
windows "$python" -m pip install --quiet --no-compile --upgrade pip setuptools cffi
PYTHONPATH="Z:$root/tests/package/wine;Z:$root/tests/support" \
    windows "$python" -m pip wheel --quiet --no-deps --no-build-isolation ./*.tar.gz

step "Installing it"
windows "$python" -m pip install --quiet --no-compile --only-binary :all: "$(echo ./*.whl)[all,link,test]"

step "Running the demo"
windows venv/Scripts/stream-seg.exe demo --fast >demo.log || { cat demo.log; exit 1; }
tail -n 5 demo.log

step "Running the tests"
# Without the package's source, so that they import what was installed.
tar --extract --file ./*.tar.gz --directory checkout --strip-components 1 --exclude '*/stream_seg'
cd checkout
# Two at a time, as most of their time is spent waiting. Wine's one server makes its timing rough, so what failed
# beside other tests gets one more chance alone.
status=0
windows "$python" -m pytest -q --numprocesses 2 --dist loadfile --durations 10 "$@" || status=$?
if ((status == 1)); then
    step "Running again what failed"
    windows "$python" -m pytest -q --last-failed "$@"
elif ((status)); then
    exit $status
fi
step "Passed"
