"""The capturing process: the driver fills a buffer, and this passes it on when the analysis needs it.

It imports little, so that it starts fast, and it never closes its stream, which can hang: it exits or is killed.
"""

import json
import math
import time
from typing import Any, NoReturn

from stream_seg.children.parent import Parent
from stream_seg.errors import InputError, StreamSegError
from stream_seg.sources.device import lookup, protocol
from stream_seg.sources.device.recording import BLOCK_FRAMES, Recording
from stream_seg.sources.device.sound_server import InputGuard, choose_input
from stream_seg.sources.device.timing import Ledger, Schedule

# How long a running stream may bring nothing before it is given up and opened again.
SILENT_SECONDS = 2.0


def _send(parent: Parent, kind: bytes, body: bytes | bytearray) -> None:
    parent.send(protocol.HEADER.pack(kind, len(body)) + body)


def _sleep_until_due(parent: Parent, rhythm: protocol.Rhythm, schedule: Schedule) -> None:
    while True:
        seconds = schedule.until(math.ceil(rhythm.wanted_frames / BLOCK_FRAMES), time.perf_counter())
        if (correction := parent.receive(seconds, protocol.CORRECTION.size)) is None:
            return
        if not correction:
            parent.leave()
        (rhythm.due_frames,) = protocol.CORRECTION.unpack(correction)


def _open(request: dict[str, Any]) -> tuple[str, Recording]:
    """Gives the device's lasting name too."""
    guard = None
    if server_input := request["server_input"]:
        guard = InputGuard(server_input)
        guard.check_present()
        choose_input(server_input)
    devices = lookup.list_playback() if lookup.is_playback(request["name"]) else lookup.list_inputs()
    device = (lookup.find_again if request["again"] else lookup.find)(request["name"], devices)
    if request["channels"] > device.channels:
        raise InputError(f"there is no channel {request['channels']}: {device.name!r} has {device.channels}")
    name, channels = lookup.lasting_name(device, devices), max(request["channels"], device.usual_channels)
    if device.output:
        from stream_seg.sources.device.playback import PlaybackRecording

        return name, PlaybackRecording(device, request["rate"] or device.rate, channels)
    from stream_seg.sources.device.card import CardRecording

    if device.is_gateway:
        guard = guard or InputGuard(None)
    return name, CardRecording(device, request["rate"] or device.rate, channels, guard)


def capture(parent: Parent, recording: Recording, step_seconds: float) -> NoReturn:
    rate = recording.rate
    schedule, ledger = Schedule(BLOCK_FRAMES / rate, time.perf_counter()), Ledger()
    rhythm = protocol.Rhythm(step_seconds * rate)
    server_input = None
    while True:
        idle_seconds = 0.0
        while (frames := recording.ready_frames) < rhythm.wanted_frames:
            if idle_seconds > SILENT_SECONDS or not recording.tend(idle_seconds):
                recording.check()
                raise InputError("the device stopped delivering audio")
            # Counting sleeps and not the clock keeps a stop of this process from looking like a dead device.
            idle_seconds += (pause := schedule.after_too_little())
            time.sleep(pause)
        now = time.perf_counter()
        if recording.is_full:
            ledger.enter_backlog(frames / rate)
        else:
            overflowed = recording.take_overflow()
            lost = ledger.lost_before(frames / rate, now, overflowed=overflowed)
            if lost or overflowed:
                loss = {"seconds": max(lost, 1 / rate), "cause": "overflow" if overflowed else "device stalled"}
                _send(parent, protocol.LOST, json.dumps(loss).encode())
        recording.check()
        if recording.server_input and recording.server_input != server_input:
            _send(parent, protocol.INPUT, (server_input := recording.server_input).encode())
        _send(parent, protocol.AUDIO, recording.read(frames))
        schedule.enter_audio(frames / rate, now)
        rhythm.count(frames)
        _sleep_until_due(parent, rhythm, schedule)


def main() -> NoReturn:
    parent = Parent()
    try:
        name, recording = _open(parent.request)
        opened = {"name": name, "rate": recording.rate, "channels": recording.channels}
        _send(parent, protocol.OPENED, json.dumps(opened).encode())
        capture(parent, recording, parent.request["step_seconds"])
    except StreamSegError as error:
        _send(parent, protocol.FAILED, str(error).encode())
    finally:
        parent.leave()


if __name__ == "__main__":
    main()
