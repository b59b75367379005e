"""What the commands that work through many recordings share: flags, the progress bar, and reports of bad files."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import click

from stream_seg import system
from stream_seg.config.urls import hide_urls
from stream_seg.errors import InputError

jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 1024), metavar="N", help="Files at a time [default: one per core]."
)
cluster_option = click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
out_option = click.option(
    "--out",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A label file (.lab .txt .csv .jams .cue .ffmeta), a folder for them, or a DJ's collection "
    "(.xml for rekordbox, .nml for Traktor). May be repeated.",
)
format_option = click.option(
    "--format",
    "formats",
    multiple=True,
    metavar="NAME",
    help="Write lab, audacity, csv, jams, cue, rekordbox, traktor or chapters, beside each recording or in --out.",
)
config_option = click.option(
    "--config", type=click.Path(path_type=Path), help="Settings; [analysis] and the channels of [input] count."
)


def shown(text: str | Path) -> str:
    """Text that holds a file's name, made safe for a terminal."""
    from stream_seg.text import one_line

    return one_line(click.format_filename(text))


class Batch:
    """Shows a bar on standard error while it is entered, if that is a terminal."""

    def __init__(self, files: int) -> None:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        self._files = files
        self._failures: list[str] = []
        self._visible = console.is_terminal and system.can_redraw_stderr()
        self._bar = Progress(console=console, transient=True, redirect_stdout=False)
        self._task = self._bar.add_task("", total=files)
        self.show(0)

    def __enter__(self) -> Self:
        if self._visible:
            self._bar.start()
        # Made after the bar, which then keeps clear of its lines. Dask would add a traceback to each lost connection.
        handler = logging.StreamHandler()
        handler.addFilter(logging.Filter("stream_seg"))
        logging.basicConfig(format="stream-seg: %(message)s", handlers=[handler])
        return self

    def __exit__(self, *error: object) -> None:
        if self._visible:
            self._bar.stop()

    def show(self, files_done: float, files: int | None = None, verb: str = "done") -> None:
        files = self._files if files is None else files
        self._bar.update(
            self._task, completed=files_done, total=files, description=f"{int(files_done)} of {files} {verb}"
        )

    @contextmanager
    def printing(self) -> Iterator[None]:
        if self._visible:
            self._bar.stop()
        yield
        if self._visible:
            self._bar.start()

    def fail(self, message: str) -> None:
        self._failures.append(shown(hide_urls(message, sys.argv[1:])))
        if self._files > 1:
            with self.printing():
                click.echo(f"stream-seg: {self._failures[-1]}", err=True)

    def raise_failures(self) -> None:
        """The failure of the only file is the only line."""
        if self._failures:
            count = len(self._failures)
            raise InputError(self._failures[0] if self._files == 1 else f"{count} of {self._files} files failed")
