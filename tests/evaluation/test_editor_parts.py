"""The editor's work on the server, without a browser."""

import asyncio
import io
import mimetypes
import threading

import numpy as np
import pytest
import soundfile
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from stream_seg.audio import Chunk
from stream_seg.labels import Labels, read_labels, write_labels
from stream_seg.web.label import LabelPage, PlainNotebook, playable
from stream_seg.web.label.routes import file_route
from stream_seg.web.label.survey import Surveys
from tests.support import music


async def test_a_set_opens_and_plays_before_it_is_decoded(tmp_path, monkeypatch):
    songs = {"set": music.write(tmp_path / "set.aiff", music.silence(4))}
    samples, may_end = music.noise(6).reshape(-1, 2), threading.Event()

    def slowly(path):
        yield Chunk(samples[:88_200], 44_100)
        may_end.wait(60)
        yield Chunk(samples[88_200:], 44_100)

    monkeypatch.setattr(playable, "read_chunks", slowly)
    monkeypatch.setattr(playable, "PATIENCE_SECONDS", 0)
    page, application, about = (
        LabelPage(songs, PlainNotebook(None, songs)),
        web.Application(),
        {"number": 0, "song": "set"},
    )
    application.add_routes(page.routes())
    async with TestClient(TestServer(application)) as client:

        async def fetch(span):
            response = await client.get("/audio?song=set&seconds=4", headers={"Range": f"bytes={span}"})
            assert response.status == 206
            return await response.read()

        assert (await (await client.post("/api/open", json=about)).json())["duration"] == 4
        head = await fetch("0-1000")
        rest = asyncio.create_task(fetch("1001-"))
        may_end.set()
        heard, _ = soundfile.read(io.BytesIO(head + await rest))
        assert np.allclose(heard, np.pad(samples, [(0, 44_100), (0, 0)]), atol=1e-4)
        assert await (await client.post("/api/length", json=about)).json() == 3
        assert (await client.get("/audio?song=set", headers={"Range": "bytes=9999999-"})).status == 416
    await page.close()


async def test_scripts_keep_their_type_where_the_system_calls_them_plain_text(monkeypatch):
    monkeypatch.setattr("aiohttp.web_fileresponse.CONTENT_TYPES", guesses := mimetypes.MimeTypes())
    guesses.add_type("text/plain", ".js")
    (application := web.Application()).add_routes([file_route("label.js")])
    async with TestClient(TestServer(application)) as client:
        assert (await client.get("/label.js")).content_type == "text/javascript"


def test_a_flac_file_of_any_name_is_sent_as_it_is(tmp_path):
    assert playable.Original.of(music.write(tmp_path / "Jóga 日本語.flac", music.tone(1)))


async def test_a_survey_is_cached_until_the_recording_changes(tmp_path):
    path = music.write(tmp_path / "a.wav", np.append(music.silence(1), music.tone(1, amplitude=0.5)))
    first, second = Surveys(), Surveys()
    await (survey := first.get(path, "live")).work
    assert (survey.findings.levels[40], survey.findings.levels[130]) == (0, pytest.approx(255 * 0.125**0.25, abs=2))
    cached = second.get(path, "live")
    assert (cached.work, cached.findings) == (None, survey.findings)
    music.write(path, music.tone(1))
    await (survey := second.get(path, "live")).work
    assert len(survey.findings.levels) == 86
    await asyncio.gather(first.close(), second.close())


def test_a_song_starts_from_the_labels_folder_and_is_saved_beside_its_recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = Labels.from_edges([0, 2, 5], "AB")
    write_labels("labels/a.txt", labels)
    notebook = PlainNotebook(None, {"a": tmp_path / "music/a.flac"})
    notebook.write(0, "a", notebook.read(0, "a"), 5)
    assert read_labels("music/a.txt") == labels
