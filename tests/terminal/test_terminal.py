"""What a user sees, in tmux."""

import json
import re
import shlex
import socket
import subprocess
import tempfile
from types import SimpleNamespace

import pytest

from stream_seg.config.load import load_settings
from stream_seg.demo import piece
from stream_seg.events import Title
from stream_seg.sinks.base import SourceStatus
from stream_seg.sinks.terminal.keys import Keys
from stream_seg.sinks.terminal.text import describe
from stream_seg.timecode import clock
from tests.support import music
from tests.support.programs import COMMAND, free_port, require, stream_seg, wait_until


class Terminal:
    def __init__(self, path):
        self._call = [require("tmux", "tmux"), "-u", "-S", path, "-f", "/dev/null"]

    def tmux(self, *arguments):
        return subprocess.run([*self._call, *arguments], capture_output=True, encoding="utf-8").stdout

    def start(self, *arguments, before=""):
        line = f"{before} {shlex.join([*COMMAND, *map(str, arguments)])}; echo exit $?; stty -a; sleep 60"
        self.tmux("new-session", "-d", "-x", "100", "-y", "50", line)

    def shows(self, text):
        return wait_until(lambda: text in (screen := self.tmux("capture-pane", "-p")) and screen, repr(text))


@pytest.fixture
def terminal():
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(f"{folder}/socket")
        yield terminal
        terminal.tmux("kill-server")


@pytest.fixture
def song(tmp_path):
    return music.write(tmp_path / "song.wav", music.song()[0])


def test_the_live_view_shows_level_strip_boundaries_di_and_broker(terminal, song, mosquitto):
    before = f"(cat {shlex.quote(str(song))}; sleep 60) |"
    terminal.start("run", "-", "--broker", mosquitto.url, "--web", "none", before=before)
    terminal.shows("● mqtt")
    screen = terminal.shows("boundary  drop")
    for part in (" dB", "di +0.", "█▌", "boundary  break", mosquitto.url):
        assert part in screen


def test_outputs_take_more_lines_than_one_and_a_failing_one_comes_first(terminal, song, tmp_path):
    names = [f"the-projector-behind-the-bar-{number}" for number in range(3)]
    with socket.socket(type=socket.SOCK_DGRAM) as desk:
        desk.bind(("127.0.0.1", 0))
        outputs = [f'{name} = {{ type = "osc", to = "127.0.0.1:{desk.getsockname()[1]}" }}' for name in names]
        outputs.append(f'gone = {{ type = "os2l", to = "127.0.0.1:{free_port()}" }}')
        (config := tmp_path / "show.toml").write_text("\n".join(["[show.outputs]", *outputs]))
        terminal.start("run", song, "--config", config, "--broker", "none", "--web", "none")
        screen = terminal.shows("\n✕ gone")
    assert screen.index("✕ gone") < min(screen.index(f"● {name}") for name in names)


def test_keys_mute_and_quit_and_the_terminal_is_restored(terminal, song):
    terminal.start("run", song, "--broker", "none", "--web", "none")
    terminal.shows("q quit")
    terminal.tmux("send-keys", "m", "+")
    assert "MUTED" in terminal.shows("sensitivity 0.6")
    terminal.tmux("send-keys", "q")
    terminal.shows("exit 0")
    assert " icanon" in terminal.shows("icanon")


def test_an_output_shows_the_look_that_it_sent_last(terminal, song, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as desk:
        desk.bind(("127.0.0.1", 0))
        output = f'type = "osc"\nto = "127.0.0.1:{desk.getsockname()[1]}"\nlooks.calm = {{ pulse = "/calm" }}'
        (config := tmp_path / "show.toml").write_text(f"[show.outputs.desk]\n{output}")
        terminal.start("run", song, "--config", config, "--broker", "none", "--web", "none")
        assert "m mute  t tap" in terminal.shows(", look calm")


def test_a_station_has_the_time_of_day_and_no_keys_for_lights(terminal):
    flags = ["--preset", "broadcast", "--raw", "s16le", "--broker", "none", "--web", "none"]
    terminal.start("run", "-", *flags, before="(head -c 200000 /dev/zero; sleep 60) |")
    assert re.search(r"stdin \d\d:\d\d:\d\d ", terminal.shows(" dB"))
    station = SourceStatus(load_settings(None, ["-"], {"preset": "broadcast"}).sources[0])
    hub = SimpleNamespace(sources={"main": station}, settings=load_settings())
    assert Keys(hub, None).help() == "+ - sensitivity  a acknowledge  q quit"


def test_r_reloads_the_settings(terminal, song):
    (config := song.with_name("show.toml")).write_text("sources = [{name = 'desk', url = 'song.wav'}]")
    terminal.start("run", "--config", config, "--broker", "none", "--web", "none")
    terminal.shows("r reload")
    config.write_text("sources = [{name = 'booth', url = 'song.wav'}]")
    terminal.tmux("send-keys", "r")
    assert "desk" not in terminal.shows("booth")


def test_fast_shows_a_progress_bar_under_the_events(terminal, song):
    terminal.start("run", "-", "--fast", "--broker", "none", before=f"(cat {shlex.quote(str(song))}; sleep 60) |")
    terminal.shows("boundary  break")
    assert "stdin" in terminal.shows("━━")


def test_a_title_cannot_steer_the_terminal():
    assert describe(Title(title="\x1b[2J[red]a\nb", time=0, decided=0)).endswith(" [2J[red]a b")


@pytest.mark.parametrize(("seconds", "text"), [(0, "0:00.0"), (59.96, "1:00.0"), (90061.5, "25:01:01.5")])
def test_clock(seconds, text):
    assert clock(seconds) == text


def test_the_demo_shows_its_break_and_drop_as_a_subscriber_receives_them():
    done = stream_seg("demo", "--fast", "--json")
    events = [event for event in map(json.loads, done.stdout.splitlines()) if event["event_type"] == "boundary"]
    assert [event["time"] for event in events] == pytest.approx(list(piece.STARTS.values())[1:], abs=0.1)
    assert [event["kind"] for event in events[1:]] == ["break", "drop"]
    assert done.returncode == 0


def test_the_demo_plays_the_users_own_music(song):
    done = stream_seg("demo", song, "--fast")
    assert 'stream-seg/demo/song/boundary {"event_type":"boundary"' in done.stdout
    assert done.stdout.splitlines()[-1] == "stream-seg/demo/status  offline"
