"""Puts Linux's servers and tools on the PATH of tests that run under Wine, as real peers and oracles."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import relay
from tests.support.systems import WINE

PROGRAMS = [
    *("mosquitto", "mosquitto_passwd", "mosquitto_pub", "mosquitto_sub", "icecast2", "openssl"),
    *("pulseaudio", "pactl", "pacat", "paplay", "parec"),
    *("ffmpeg", "ffprobe", "flac", "metaflac", "shnsplit", "cueprint", "cuebreakpoints", "espeak-ng"),
    *("env", "id", "kill"),
]


def pytest_configure(config):
    if not WINE:
        return
    from distlib.scripts import ScriptMaker

    folder = tempfile.TemporaryDirectory(prefix="linux-", ignore_cleanup_errors=True)
    config.add_cleanup(folder.cleanup)
    maker = ScriptMaker(None, folder.name)
    maker.variants, maker.executable = {""}, str(Path(sys.base_prefix, "python.exe"))
    for program in PROGRAMS:
        if Path("Z:/usr/bin", program).exists() or Path("Z:/usr/sbin", program).exists():
            maker.script_template = f"import runpy; runpy.run_path(r'{relay.__file__}')['main']('{program}')"
            maker.make(f"{program} = relay:main", {"interpreter_args": ["-IS"]})
    os.environ["PATH"] = folder.name + os.pathsep + os.environ["PATH"]


def send_signal(process, name):
    """Signal the Linux program that `process` stands in for."""
    if process.poll() is None:
        subprocess.run(["kill", "-s", name, relay.pid_file(process.pid).read_text()])
