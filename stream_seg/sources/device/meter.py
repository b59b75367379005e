"""The metering process: it opens every input that is free, and sends the inputs with their peaks as lines of JSON.

Its request lists the names of the inputs that are being listened to, which it leaves alone. Like the capturing
process, it never closes a stream.
"""

import json
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from stream_seg import portaudio, system
from stream_seg.children.parent import Parent
from stream_seg.errors import InputError, StreamSegError
from stream_seg.sources.device import lookup
from stream_seg.sources.device.outputs import Tap

_REPORT_SECONDS = 0.15


class _Meter:
    def __init__(self, device: lookup.Device, used_as: str | None) -> None:
        self._device, self._used_as, self._obstacle = device, used_as, device.obstacle
        self._peaks = np.zeros(device.usual_channels)

    def open(self) -> None:
        if self._used_as is None and not self._device.obstacle:
            (self._open_output if self._device.output else self._open_input)(self._device)

    def _open_output(self, device: lookup.Device) -> None:
        def hear(data: bytes) -> None:
            self._hear(np.frombuffer(data, np.float32).reshape(-1, device.channels))

        try:
            self._tap = Tap(device.output, device.rate, device.channels, hear)
        except InputError:
            self._peaks = np.zeros(0)

    def _open_input(self, device: lookup.Device) -> None:
        sounddevice = portaudio.load()
        try:
            self._stream = sounddevice.InputStream(
                device.rate, 2048, device.number, device.usual_channels, "float32", callback=self._hear
            )
            self._stream.start()
        except sounddevice.PortAudioError:
            # Often this very process holds the card, under another of its names. So it can still be chosen.
            self._peaks = np.zeros(0)

    def report(self, devices: list[lookup.Device]) -> dict[str, Any]:
        peaks, self._peaks = self._peaks, np.zeros_like(self._peaks)
        return {
            "name": lookup.lasting_name(self._device, devices),
            "title": self._device.title if self._device.output else "",
            "is_default": self._device.is_default,
            "channels": self._device.usual_channels,
            "used_as": self._used_as,
            "obstacle": self._obstacle if self._used_as is None else "",
            "peaks": np.nan_to_num(peaks).round(5).tolist(),
            "refused_advice": "" if self._device.output else system.REFUSED_INPUT_ADVICE,
            "zeros_advice": system.ZEROS_ADVICE,
        }

    def _hear(self, samples: np.ndarray[Any, Any], *_: object) -> None:
        self._peaks = np.maximum(self._peaks, np.abs(samples).max(axis=0, initial=0))


def _send(parent: Parent, **report: object) -> None:
    parent.send(f"{json.dumps(report)}\n".encode())


def _report_levels(parent: Parent) -> None:
    devices, used = lookup.list_inputs() + lookup.list_playback(), {}
    for name in parent.request:
        with suppress(InputError):  # a card that is being listened to shows as busy
            used[lookup.find(name, [device._replace(obstacle="") for device in devices]).name] = name
    meters = [_Meter(device, used.get(device.name)) for device in devices]
    for meter in meters:
        meter.open()
    while parent.receive(_REPORT_SECONDS) is None:
        _send(parent, inputs=[meter.report(devices) for meter in meters])


def main() -> NoReturn:
    parent = Parent()
    try:
        _report_levels(parent)
    except StreamSegError as error:
        _send(parent, trouble=str(error))
    finally:
        parent.leave()


if __name__ == "__main__":
    main()
