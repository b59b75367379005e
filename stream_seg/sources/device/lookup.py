"""Finds input devices by name, since plugging something in renumbers them."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from stream_seg import portaudio, system
from stream_seg.errors import InputError
from stream_seg.sources.device.alsa import blocked_inputs

PLAYBACK = "playback"
# ALSA's software devices claim 32 channels or more, and 44.1 kHz, whatever lies behind them.
_SOFTWARE_CHANNELS = 32
_SERVER_GATEWAYS = ("default", "pulse", "pipewire")
_CARD_NUMBER = re.compile(r"(?<=\(hw:)\d+(?=,)")


class Device(NamedTuple):
    number: int
    name: str
    host: str
    channels: int
    rate: int
    is_default: bool
    obstacle: str = ""  # why it cannot be opened; its number, channels and rate are then unknown
    output: bytes = b""  # for what the computer plays: the system's key to the output

    @property
    def follows_default(self) -> bool:
        return bool(self.output) and self.name == PLAYBACK

    @property
    def title(self) -> str:
        """What it is, in plain words."""
        if not self.output:
            return self.name
        return "What this computer plays" if self.follows_default else f"What plays on {self.name.partition(':')[2]}"

    @property
    def is_gateway(self) -> bool:
        """Whether it is one of ALSA's software devices, which may lead to a sound server."""
        return self.host == "ALSA" and "(hw:" not in self.name

    @property
    def usual_channels(self) -> int:
        """How many channels to open when none is chosen."""
        return 2 if self.is_gateway and self.channels >= _SOFTWARE_CHANNELS else self.channels


def is_playback(name: str) -> bool:
    """Whether the name asks for what the computer plays."""
    return name.partition(":")[0].strip().casefold() == PLAYBACK


def list_inputs() -> list[Device]:
    sounddevice = portaudio.load()
    host = portaudio.chosen_host()
    numbers = host["devices"] if host else range(len(sounddevice.query_devices()))
    default = portaudio.default_device("input")
    usable = told_apart(
        [
            Device(
                device["index"],
                device["name"],
                sounddevice.query_hostapis(device["hostapi"])["name"].removeprefix("Windows "),
                device["max_input_channels"],
                round(device["default_samplerate"]),
                device["index"] == default,
            )
            for device in map(sounddevice.query_devices, numbers)
            if device["max_input_channels"] > 0
        ]
    )
    usable = [_at_server_rate(device) for device in usable]
    # Those that are busy count too, or a part of a name could lead to another card without a word.
    names = {device.name for device in usable}
    return usable + [Device(-1, name, "ALSA", 0, 0, False, why) for name, why in blocked_inputs() if name not in names]


def _at_server_rate(device: Device) -> Device:
    """A gateway to the sound server would have the audio resampled, and a recording would lose its exact samples."""
    if device.host != "ALSA" or device.name not in _SERVER_GATEWAYS or device.channels < _SOFTWARE_CHANNELS:
        return device
    from stream_seg.sources.device import outputs

    rate = outputs.server_input_rate(os.environ.get("PULSE_SOURCE"))
    return device._replace(rate=rate) if rate else device


def list_playback() -> list[Device]:
    """What the computer plays: on whichever output is the default, and then on each."""
    from stream_seg.sources.device import outputs

    default, each = [], []
    for output in outputs.list_outputs():
        if own_format := outputs.own_format(output.key):
            each.append(Device(-1, f"{PLAYBACK}:{output.name}", "", *own_format, False, output=output.key))
            if output.is_default:
                default = [each[-1]._replace(name=PLAYBACK)]
    return default + told_apart(each)


def told_apart(devices: Sequence[Device]) -> list[Device]:
    """Namesakes get a number, and their count too, so that when one goes no other inherits its name."""
    counts, seen, named = Counter((device.host, device.name) for device in devices), Counter[tuple[str, str]](), []
    for device in devices:
        seen[key := (device.host, device.name)] += 1
        named.append(
            device._replace(name=f"{device.name} ({seen[key]} of {counts[key]})") if counts[key] > 1 else device
        )
    return named


def _unnumbered(name: str) -> str:
    return _CARD_NUMBER.sub("*", name).casefold()


def lasting_name(device: Device, devices: Sequence[Device]) -> str:
    """The name to find it by again: without ALSA's card number, unless only that tells it from a twin."""
    twins = [other for other in devices if _unnumbered(other.name) == _unnumbered(device.name)]
    return _CARD_NUMBER.sub("*", device.name) if len(twins) == 1 else device.name


def _usable(device: Device) -> Device:
    if device.obstacle:
        raise InputError(f"{device.name!r} is {device.obstacle}")
    return device


def find_again(name: str, devices: Sequence[Device]) -> Device:
    """The device with this lasting name, and never one that is merely like it."""
    for device in devices:
        if name in (device.name, _CARD_NUMBER.sub("*", device.name)):
            return _usable(device)
    raise InputError(f"the device {name!r} is gone")


def _matching(name: str, names: dict[Device, str]) -> list[Device]:
    return [device for device, own in names.items() if own.casefold() == name.casefold()][:1] or [
        device for device, own in names.items() if _unnumbered(name) in _unnumbered(own)
    ]


def _find_playback(output_name: str, devices: Sequence[Device]) -> Device:
    if not devices:
        raise InputError(f"cannot hear what this computer plays: {system.NO_PLAYBACK_ADVICE}")
    if output_name:
        matches = _matching(output_name, {device: device.name.partition(":")[2] for device in devices})
    else:
        matches = [device for device in devices if device.follows_default]
    if len(matches) == 1:
        return matches[0]
    fault = "fits several outputs" if matches else "fits no output"
    raise InputError(f"{output_name or PLAYBACK!r} {fault}; use one of {_choices(matches or devices)}")


def _choices(devices: Sequence[Device]) -> str:
    return ", ".join(repr(device.name) for device in devices)


def find(name: str, devices: Sequence[Device]) -> Device:
    """The device that a user means: by its whole name or a part of it, or the default for no name."""
    devices = [device for device in devices if bool(device.output) == is_playback(name)]
    if is_playback(name):
        return _find_playback(name.partition(":")[2].strip(), devices)
    if not devices:
        raise InputError("this machine has no audio input; give a file, a URL, or - for standard input")
    if not name:
        matches = [device for device in devices if device.is_default]
    else:
        matches = _matching(name, {device: device.name for device in devices})
    if len(matches) == 1:
        return _usable(matches[0])
    choices = _choices(matches or devices)
    if matches:
        raise InputError(f"{name!r} fits several inputs; use one of {choices}")
    if not name and (blocked := [device for device in devices if device.obstacle]):
        raise InputError(f"there is no default input, and {blocked[0].name!r} is {blocked[0].obstacle}")
    missing = f"no input is named {name!r}" if name else "there is no default input"
    raise InputError(f"{missing}; use device:NAME with one of {choices}")
