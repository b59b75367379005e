"""Loads PortAudio, and chooses among the ways by which it reaches one and the same card."""

from typing import Any, Literal

from stream_seg.errors import MissingDependencyError

# Windows offers each card through three older systems too. MME, the default one, cuts names short and resamples.
_WASAPI = "Windows WASAPI"


def load() -> Any:
    """The module `sounddevice`."""
    try:
        import sounddevice
    except OSError as error:
        raise MissingDependencyError(
            "PortAudio is not installed; on Debian or Ubuntu, run: sudo apt install libportaudio2"
        ) from error
    return sounddevice


def chosen_host() -> dict[str, Any] | None:
    """The only host API to use, or None where all of them count."""
    return next((host for host in load().query_hostapis() if host["name"] == _WASAPI), None)


def default_device(kind: Literal["input", "output"]) -> int:
    """Its number, which is -1 where there is none."""
    host = chosen_host()
    return int(host[f"default_{kind}_device"] if host else load().default.device[kind])
