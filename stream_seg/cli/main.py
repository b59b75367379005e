"""The `stream-seg` command: finds a subcommand, and turns a user's mistake into one line."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from stream_seg import system
from stream_seg.config.urls import hide_urls
from stream_seg.errors import StreamSegError, suggestion

# Each is `command` in the module of its name, imported only when it is needed.
COMMANDS = (
    "run", "demo", "devices", "features", "analyze", "library", "compare", "eval", "stats", "label", "export",
    "consensus", "report", "clip", "replay", "fire", "notify", "reload", "stop",
)  # fmt: skip


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"stream_seg.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"unknown command {args[0]!r}; {suggestion(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="stream-seg")
def cli() -> None:
    """Find where one section of audio ends and the next begins, live or in recordings."""


def _exit(status: int) -> NoReturn:
    # A pipeline has closed its own files, but can leave threads stuck on a dead peer. An orderly exit would wait for
    # those, or tear down the libraries that they are stuck inside.
    if "stream_seg.pipeline" in sys.modules:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"stream-seg: {' '.join(hide_urls(message, sys.argv[1:]).split())}", err=True)
    _exit(status)


def _open_closed_streams() -> None:
    """Otherwise the next file to be opened would take the place of one, and events would be written into it."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(descriptor := os.open(os.devnull, os.O_RDWR), mode))
            os.set_inheritable(descriptor, True)


def main() -> None:
    _open_closed_streams()
    system.print_utf8()
    system.raise_open_files_limit()
    # No command gains from BLAS threads, and starting them costs time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _exit(cli.main(system.typed_arguments(), prog_name="stream-seg", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        sys.exit(130)
    except StreamSegError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
