"""Lists the computer's outputs and hears what plays on them: WASAPI's loopback, or a sound server's monitors.

This goes through miniaudio, because the PortAudio that comes with sounddevice can do neither. miniaudio's Python
classes know no loopback and are slow to import, so only its C functions are loaded.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from _miniaudio import ffi, lib

from stream_seg import system
from stream_seg.errors import InputError
from stream_seg.sources.device.recording import SAMPLE_BYTES
from stream_seg.sources.device.sound_server import has_unnamed_channels

_NAME_IN_MIXERS = ffi.new("char[]", b"stream-seg")
_ALSA_CHANNELS, _NUMBERED_CHANNELS = 1, 2  # of pa_channel_map_def_t
_PERIOD_MILLISECONDS = 11  # at 10, PipeWire would halve its blocks for every program, to 256 frames
_PERIODS = 50  # how long the driver's thread may be kept waiting; more adds no delay


class Output(NamedTuple):
    key: bytes  # the system's lasting identifier
    name: str
    is_default: bool


def _is_wasapi() -> bool:
    return system.PLAYBACK_BACKEND == "wasapi"


@cache
def _context() -> Any:
    """None where there is nothing to ask."""
    if system.PLAYBACK_BACKEND is None:
        return None
    context = ffi.new("ma_context *")
    backends = [getattr(lib, f"ma_backend_{system.PLAYBACK_BACKEND}")]
    config = lib.ma_context_config_init()
    config.pulse.pApplicationName = _NAME_IN_MIXERS
    return None if lib.ma_context_init(backends, 1, ffi.addressof(config), context) else context


def _device_id(key: bytes) -> Any:
    ffi.memmove(device_id := ffi.new("ma_device_id *"), key, min(len(key), ffi.sizeof("ma_device_id") - 2))
    return device_id


def list_outputs() -> list[Output]:
    """As they are now, in a lasting order."""
    found, count = ffi.new("ma_device_info **"), ffi.new("ma_uint32 *")
    if not (context := _context()) or lib.ma_context_get_devices(context, found, count, ffi.NULL, ffi.NULL):
        return []
    return sorted(
        Output(
            ffi.buffer(ffi.addressof(info.id))[:].rstrip(b"\0"),
            ffi.string(info.name).decode(errors="replace"),
            bool(info.isDefault),
        )
        for info in (found[0][index] for index in range(count[0]))
    )


def own_format(key: bytes) -> tuple[int, int] | None:
    """An output's channels and rate, unless it has just gone."""
    return _format(lib.ma_device_type_playback, _device_id(key))


def server_input_rate(name: str | None) -> int | None:
    """The own rate of an input of the sound server, or of its default one."""
    found = _format(lib.ma_device_type_capture, _device_id(name.encode()) if name else ffi.NULL)
    return found[1] if found else None


def _format(kind: int, device_id: Any) -> tuple[int, int] | None:
    context, info = _context(), ffi.new("ma_device_info *")
    if not context or lib.ma_context_get_device_info(context, kind, device_id, info) or not info.nativeDataFormatCount:
        return None
    return info.nativeDataFormats[0].channels, info.nativeDataFormats[0].sampleRate


class Tap:
    """Calls `hear`, on the driver's thread, with the interleaved float32 frames that play on an output."""

    def __init__(self, key: bytes, rate: int, channels: int, hear: Callable[[bytes], None]) -> None:
        def deliver(device: Any, played: Any, heard: Any, frames: int) -> None:
            hear(ffi.buffer(heard, frames * channels * SAMPLE_BYTES)[:])

        self.key, self.pauses_when_idle = key, _is_wasapi()
        self._callback, self._device = ffi.callback("ma_device_data_proc", deliver), ffi.new("ma_device *")
        self._id = _device_id(key if _is_wasapi() else key + b".monitor")
        config = lib.ma_device_config_init(lib.ma_device_type_loopback if _is_wasapi() else lib.ma_device_type_capture)
        config.capture.pDeviceID, config.capture.format, config.capture.channels = self._id, lib.ma_format_f32, channels
        config.sampleRate, config.dataCallback, config.noFixedSizedCallback = rate, self._callback, True
        config.periodSizeInMilliseconds, config.periods = _PERIOD_MILLISECONDS, _PERIODS
        # A blank map keeps the output's own order of channels. Without one, they are mixed into a standard order.
        config.capture.pChannelMap = self._blank_map = ffi.new("ma_channel[]", channels)
        if not _is_wasapi():
            # The server mixes by the channels' names, so ours must be the output's.
            config.pulse.channelMap = _NUMBERED_CHANNELS if has_unnamed_channels(key.decode()) else _ALSA_CHANNELS
        failure = lib.ma_device_init(_context(), ffi.addressof(config), self._device)
        if not failure and (failure := lib.ma_device_start(self._device)):
            self.close()
        if failure:
            raise InputError(
                f"cannot listen to what the computer plays (error {failure}); if a program has that output to itself, "
                "switch it to a shared one, or else connect the mixer to an input"
            )

    @property
    def is_running(self) -> bool:
        return bool(lib.ma_device_is_started(self._device))

    def close(self) -> None:
        lib.ma_device_uninit(self._device)
