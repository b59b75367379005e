"""The process on a Windows console: its keys, Ctrl-C, Ctrl-Break and a window that closes."""

import sys

import psutil
import pytest
import soundfile

from tests.support import music
from tests.support.console import CLOSE, CTRL_BREAK, Console, deliver
from tests.support.programs import COMMAND, wait_until

pytestmark = pytest.mark.windows


@pytest.fixture
def config(tmp_path):
    music.write(tmp_path / "a.wav", music.noise(240, rate=8000), 8000)
    path = tmp_path / "settings.toml"
    path.write_text("sources = [{name = 'Москва', url = 'a.wav'}]", encoding="utf-8")
    return path


def run(config, *arguments):
    call = [*COMMAND, "run", "--config", config, "--broker", "none", "--web", "none", *arguments]
    return Console(call, cwd=config.parent)


@pytest.mark.parametrize("event", ["ctrl-c", CTRL_BREAK, CLOSE])
def test_a_recording_ends_whole(config, event):
    recording = config.with_name("set.flac")
    with run(config, "--record", recording) as console:
        wait_until(lambda: recording.exists() and recording.stat().st_size > 20_000)
        console.press_ctrl_c() if event == "ctrl-c" else deliver(console.process, event)
        assert console.process.wait(30) == 0
    samples, rate = soundfile.read(recording)
    assert rate / 2 < len(samples) == soundfile.info(recording).frames


def test_the_view_shows_any_letters_and_keys_mute_reload_and_quit(config):
    with run(config) as console:
        assert "Москва" in console.shows("r reload")
        console.type("àm+")
        assert "MUTED" in console.shows("sensitivity 0.6")
        config.write_text("sources = [{name = 'booth', url = 'a.wav'}]")
        console.type("r")
        console.shows("booth")
        console.type("q")
        assert console.process.wait(30) == 0


def test_json_on_the_console_shows_any_letters(config):
    with run(config, "--json") as console:
        console.shows("Москва")


def test_ctrl_c_spares_a_child_and_a_second_one_ends_the_process_at_once(tmp_path):
    (tmp_path / "echo.py").write_text("""
from stream_seg.children.parent import Parent
parent = Parent()
parent.send(b"up")
while data := parent.receive(60):
    parent.send(data)
""")
    script = """
import asyncio, time
from stream_seg import system
from stream_seg.children.child import Child
from stream_seg.event_loop import new_loop

async def main():
    system.handle_signals(asyncio.get_running_loop(), (stopping := asyncio.Event()).set, None)
    child = await Child.start("echo.py", None)
    print(await child.output.readexactly(2))
    await stopping.wait()
    child.send(b"still here")
    print(await child.output.readexactly(10))
    time.sleep(100)

new_loop().run_until_complete(main())
"""
    with Console([sys.executable, "-c", script], cwd=tmp_path) as console:
        console.shows("up")
        console.press_ctrl_c()
        console.shows("still here")
        console.press_ctrl_c()
        assert console.process.wait(30) == 130


def test_ctrl_c_ends_parallel_jobs_and_their_workers_in_silence(tmp_path):
    (tmp_path / "slow.py").write_text("""
import os, sys, time
from pathlib import Path
from stream_seg.offline.jobs import run_jobs

def job(path):
    path.with_name(f"{os.getpid()}.pid").touch()
    time.sleep(100)

if __name__ == "__main__":
    try:
        list(run_jobs([(job, Path("a")), (job, Path("b"))], jobs=2))
    except KeyboardInterrupt:
        sys.exit(130)
else:
    sys.stderr = open(f"{os.getpid()}.errors", "w", buffering=1)
""")
    with Console([sys.executable, "slow.py"], cwd=tmp_path) as console:
        wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        console.press_ctrl_c()
        assert console.process.wait(30) == 130
    wait_until(lambda: not any(psutil.pid_exists(int(path.stem)) for path in tmp_path.glob("*.pid")))
    assert [path.read_text() for path in tmp_path.glob("*.errors")] == ["", ""]
