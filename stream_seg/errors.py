"""The errors that a user can mend. Each message is one line that names the cause."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class StreamSegError(Exception):
    """The base of all errors that the command line prints as one line."""


class SettingsError(StreamSegError, ValueError):
    """A wrong key, value or argument."""


class InputError(StreamSegError):
    """A file, device or stream that cannot be read, or that is past a stated limit."""


class OutputError(StreamSegError):
    """A file, port or peer that cannot be written to."""


class MissingDependencyError(StreamSegError, ImportError):
    """An optional package or a system library is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the import of an optional package, so that its absence names the extra that has it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingDependencyError(
            f'{error.name} is not installed; in the stream-seg folder, run: pip install ".[{extra}]"'
        ) from error


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest choice, or else all of them."""
    choices = list(choices)
    nearest = get_close_matches(wrong.lower(), choices, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
