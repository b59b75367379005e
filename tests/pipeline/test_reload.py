import subprocess

import soundfile

from stream_seg.audio import SAMPLE_RATE
from tests.support import music
from tests.support.console import ask_to_reload
from tests.support.programs import refusal, running_stream_seg, stream_seg, wait_until
from tests.support.servers import mosquitto_sub


def test_a_reload_changes_the_list_and_leaves_unchanged_sources_alone(tmp_path, mosquitto):
    music.write(tmp_path / "a.wav", music.noise(90))
    config = tmp_path / "stations.toml"

    def listing(**segments):
        entries = (f"{{name = '{name}', url = 'a.wav', analysis.segments = {n}}}" for name, n in segments.items())
        config.write_text(f"sources = [{', '.join(entries)}]")

    def times(source):
        return [event["time"] for event in program.events("segments", source=source)]

    listing(kept=4, changed=4, removed=4)
    with running_stream_seg("run", "--config", config, "--json", "--broker", mosquitto.url, "--web", "none") as program:
        wait_until(lambda: len(times("kept")) >= 2)
        config.write_text("sources = [{url = 'a.wav', colour = 'red'}]")
        ask_to_reload(program.process, config)
        assert "colour" in program.said("not reloaded")
        listing(kept=4, changed=3, added=4)
        ask_to_reload(program.process, config)
        program.said("1 source kept, 2 stopped, 2 started")
        wait_until(lambda: len(times("added")) >= 2)
        with mosquitto_sub(mosquitto.port) as subscriber:
            retained = {message["topic"].split("/")[2] for message in subscriber.messages("/segments")}
    assert retained == {"kept", "changed", "added"}
    assert times("kept") == sorted(times("kept"))
    assert len(program.events("segments", source="changed")[-1]["edges"]) == 4
    assert not program.events("gap")


def test_a_reload_gives_and_takes_a_library_without_a_break_in_the_audio(tmp_path):
    (tmp_path / "crate").mkdir()
    music.write(tmp_path / "crate" / "tune.wav", song := music.song()[0])
    config, listed = tmp_path / "show.toml", 'sources = [{url = "-", input.raw = "f32le"}]\n'
    config.write_text(listed)
    flags = ["--config", config, "--json", "--broker", "none", "--web", "none"]
    with running_stream_seg("run", *flags, stdin=subprocess.PIPE) as program:
        program.process.stdin.buffer.write(song[: 2 * SAMPLE_RATE].tobytes())
        wait_until(lambda: program.events("segments"))
        config.write_text(f'library = "crate"\n{listed}')
        ask_to_reload(program.process, config)
        program.said("has 1 recording")
        program.process.stdin.buffer.write(song[2 * SAMPLE_RATE : 25 * SAMPLE_RATE].tobytes())
        wait_until(lambda: program.events("known", name="tune", active=True))
        config.write_text(listed)
        ask_to_reload(program.process, config)
        wait_until(lambda: program.events("known", name="tune", active=False))
        wait_until(lambda: sum("1 source kept" in line for line in program.stderr) == 2)


def test_the_commands_reload_and_stop_only_the_run_with_that_file(tmp_path):
    music.write(tmp_path / "a.wav", music.noise(120, rate=8000), 8000)
    (config := tmp_path / "show.toml").write_text("sources = [{name = 'desk', url = 'a.wav'}]")
    recording = tmp_path / "set.flac"
    flags = ["--config", config, "--json", "--broker", "none", "--web", "none"]
    with running_stream_seg("run", *flags, "--record", recording) as program:
        wait_until(lambda: program.events("segments"))
        assert "no run with the settings in other.toml" in refusal("stop", "--config", "other.toml", cwd=tmp_path)
        config.write_text("sources = [{url = 'a.wav', colour = 'red'}]")
        assert "colour" in refusal("reload", "--config", config)
        config.write_text("sources = [{name = 'desk', url = 'a.wav'}]\nmqtt.keepalive_seconds = 9")
        done, later = stream_seg("reload", "--config", "show.toml", cwd=tmp_path).stdout.splitlines()
        assert (done, later.endswith("at the next start: mqtt")) == ("Reloaded. Sources: desk", True)
        assert program.said("at the next start").rstrip().endswith(": mqtt")
        assert stream_seg("stop", "--config", config).stdout == "Stopped.\n"
        assert len(soundfile.read(recording)[0]) == soundfile.info(recording).frames > 0
        assert program.wait() == 0
    with running_stream_seg("run", *flags) as program:
        wait_until(lambda: program.events("segments") and program.events("segments")[-1]["time"] > 2.5)
        assert program.process.poll() is None, "a request to an earlier run is not for this one"
