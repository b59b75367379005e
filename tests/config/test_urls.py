"""No part of a URL but its host and port is shown, and a default name depends on its source alone."""

import json
import re

import pytest

from stream_seg.config.load import load_settings
from stream_seg.config.urls import hide_urls, host_of
from stream_seg.errors import SettingsError
from tests.support.programs import refusal, stream_seg

MISTYPED = [
    "htp://me:sesame@radio.example/live",
    "http:/me:sesame@radio.example/live",
    "http//me:sesame@radio.example/live",
    "http:me:sesame@radio.example",
    "http:\\\\radio.example\\sesame",
    "://me:sesame@radio.example",
    "//me:sesame@radio.example",
    "<http://radio.example/sesame>",
    "me:sesame@radio.example/live",
    "sesame@radio.example/live",
    "radio.example/sesame/live.mp3",
    "localhost:8000/sesame",
    "radio?key=sesame",
    "http://me:sesame/1@radio.example/live",
    "http://me:sesame#1@radio.example/live",
    "http://me:sesame.radio.example/live",
    "http://me:sesame@[radio.example/live",
    "http:///sesame",
]


def listed(tmp_path, *entries):
    text = "".join(
        "[[sources]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry.items()) for entry in entries
    )
    (tmp_path / "s.toml").write_text(text)
    return [source.name for source in load_settings(tmp_path / "s.toml").sources]


def names(*urls):
    return [source.name for source in load_settings(None, urls).sources]


@pytest.mark.parametrize("url", MISTYPED)
def test_a_mistyped_url_is_refused_without_being_quoted(tmp_path, url):
    for load in (lambda: names("-", url), lambda: listed(tmp_path, {"url": "-"}, {"url": url})):
        with pytest.raises(SettingsError, match=r"source 2 .*http://HOST:PORT/PATH") as error:
            load()
        assert "sesame" not in str(error.value)


def test_a_url_in_place_of_a_name_is_not_quoted(tmp_path):
    with pytest.raises(SettingsError, match="looks like a URL") as error:
        listed(tmp_path, {"url": "main", "name": "http://radio.example/sesame"})
    assert "sesame" not in str(error.value)


@pytest.mark.posix("a colon in a name")
def test_a_file_may_look_like_a_url(tmp_path):
    (folder := tmp_path / "sets.2026").mkdir()
    (folder / "Live: Jo @ Club.flac").touch()
    assert listed(folder, {"url": "Live: Jo @ Club.flac"}, {"url": "gone.flac"}) == ["live-jo-club", "gone"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["analyze", "http://me:sesame@radio.example/a.mp3"],
        ["features", "https://radio.example/sesame/a.mp3"],
        ["run", "--config=https://radio.example/sesame"],
        ["http://radio.example/live?key=sesame"],
    ],
)
def test_a_url_in_the_wrong_place_is_not_quoted(arguments):
    assert "sesame" not in refusal(*arguments)


def test_a_batch_does_not_quote_urls():
    done = stream_seg("analyze", "http://me:sesame@radio.example/a.mp3", "http://radio.example/sesame/b.mp3")
    assert done.stderr.count("radio.example") == 2
    assert "sesame" not in done.stderr


@pytest.mark.parametrize("path", [r"C:\sets\Jo @ Club.flac", "C:/sets/Jo @ Club.flac"])
def test_a_drive_is_no_scheme(path):
    assert names(path)[0].endswith("jo-club")
    assert hide_urls(f"{path}: no such file", [path]) == f"{path}: no such file"


def test_advice_and_paths_are_left_alone():
    message = "cannot write out.d/a.csv; use http://HOST:PORT/PATH"
    assert hide_urls(message, ["out.d/a.csv", "http://HOST"]) == message


@pytest.mark.parametrize("url", ["http://me:4711/x@radio.example/", "http://me:x@4711/x@radio.example/"])
def test_part_of_a_password_does_not_pass_for_a_host(url):
    assert "4711" not in host_of(url) + names(url)[0]


def test_each_url_has_a_name_of_its_own_whatever_else_is_listed():
    urls = ["http://a.example/x", "https://a.example/x", "http://a.example:81/x", "http://a-example/x"]
    urls += [f"http://a.example/{rest}" for rest in ("X", "x/", "x?id=1", "x?id=2", "x" * 99 + "1", "x" * 99 + "2")]
    urls += ["http://me@a.example/x", "http://you@a.example/x"]
    assert names(*urls) == [names(url)[0] for url in urls] == names(*urls[::-1])[::-1]
    assert len(set(names(*urls))) == len(urls)


def test_a_name_shows_the_host_and_port_and_outlasts_a_new_password():
    (name,) = names("http://sesame:sesame@radio.example:8000/sesame/live.mp3?key=sesame")
    assert re.fullmatch("radio-example-8000-[0-9a-f]{8}", name)
    assert names("http://sesame:new@radio.example:8000/sesame/live.mp3?key=sesame") == [name]
    assert names("http://a.example/x") == ["a-example-3e79a540"], "a change of the code would cut every history"
    with pytest.raises(SettingsError, match="sources 1 and 2 would both be named"):
        names("http://me:one@a.example/", "http://me:two@a.example/")


def test_namesakes_never_take_each_others_name(tmp_path):
    left, right = ({"url": "device:desk", "input.channels": [channel]} for channel in (1, 2))
    both = listed(tmp_path, left, right)
    assert listed(tmp_path, right, left) == both[::-1]
    assert listed(tmp_path, right) == ["desk"]
    assert "desk" not in both
