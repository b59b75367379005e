"""`stream-seg label`: a local page on which to mark changes by ear."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_seg import system
from stream_seg.errors import InputError
from stream_seg.files import AUDIO_SUFFIXES, files_in

if TYPE_CHECKING:
    from stream_seg.web.label.notebooks import Notebook

DEFAULT_PORTS = range(8790, 8800)


@click.command("label")
@click.argument("audio", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--plain", is_flag=True, help="Open the editor, with a waveform and named sections, and no study.")
@click.option(
    "--out",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the marks [default: study; with --plain, beside each recording].",
)
@click.option("--port", type=click.IntRange(0, 65535), help=f"[default: the first free one from {DEFAULT_PORTS[0]}]")
def command(audio: tuple[Path, ...], plain: bool, out: Path | None, port: int | None) -> None:
    """Edit the sections of recordings, or run a listening study, in a browser.

    AUDIO is any number of files and folders. Each mark is saved as it is made.
    """
    import asyncio

    from stream_seg.event_loop import new_loop
    from stream_seg.web.label import PlainNotebook, StudyNotebook

    songs = _songs(audio)
    folder = out or Path("study")
    notebook = PlainNotebook(out, songs) if plain else StudyNotebook(folder, list(songs))
    where = "beside each recording" if plain and not out else f"in {folder}"
    with suppress(KeyboardInterrupt), asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(_serve(songs, notebook, DEFAULT_PORTS if port is None else [port], where))


def _songs(given: Iterable[Path]) -> dict[str, Path]:
    """Each recording by its name: its path within the folder given, without the suffix."""
    songs: dict[str, Path] = {}
    for place in given:
        paths = files_in(place, AUDIO_SUFFIXES) if place.is_dir() else [place]
        if not paths:
            raise InputError(f"{place} holds no audio files")
        for path in paths:
            name = path.relative_to(place if place.is_dir() else place.parent).with_suffix("").as_posix()
            if not songs.setdefault(name.encode(errors="replace").decode(), path).samefile(path):
                raise InputError(f"two recordings would share the marks of {name!r}; rename or leave out {path}")
    return songs


async def _serve(songs: dict[str, Path], notebook: "Notebook", ports: Iterable[int], where: str) -> None:
    import asyncio

    from stream_seg.web.label import LabelPage
    from stream_seg.web.server import Server

    server, ended = Server(), asyncio.Event()
    system.handle_signals(asyncio.get_running_loop(), ended.set, None)
    page = LabelPage(songs, notebook)  # only now, since it makes a temporary folder
    try:
        await server.start(page.routes(), ports)
        click.echo(f"Open {server.url} in a browser. Marks are saved {where} as they are made; Ctrl-C ends this.")
        await ended.wait()
    finally:
        await server.stop()
        await page.close()
