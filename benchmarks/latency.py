"""From the capture of the block that decides an event to its arrival at an OSC receiver and a Mosquitto subscriber.

    python -m benchmarks.latency [--seconds 150] [--rate 44100 --rate 48000]

The installed command listens to a JACK client on the dummy driver, with its page open in Chromium. The client plays
music on channel 1 and the number of each JACK cycle on channel 2, and notes when each cycle began. The command also
records its input, and that recording tells which cycle held an event's `decided` sample. So the figures rest on no
clock of the product's own, and they include the recorder's load. JACK runs with real-time priority where the user
may have it, as it usually does; stream-seg asks for none.
"""

import argparse
import json
import math
import multiprocessing
import os
import socket
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil
import soundfile
import soxr
from playwright.sync_api import sync_playwright
from pythonosc.osc_message import OscMessage

from stream_seg.audio import SAMPLE_RATE
from tests.support import music
from tests.support.browser import FLAGS
from tests.support.jack import Jack
from tests.support.programs import free_port, require, running_stream_seg
from tests.support.servers import Mosquitto, mosquitto_sub

PERIOD = 512
CYCLE_CODES = 2**22  # exact in a 24-bit recording, and enough for 12 hours
WARM_UP_SECONDS = 3.0  # the page is still loading
ROWS = {"cues": ("cue",), "cues, boundaries and beats": ("cue", "boundary", "beat")}

# The default pulses carry no time, so this rule says which event the next one belongs to.
SETTINGS = """
[[show.rules]]
on = "{0}"
send = {{ address = "/next", args = ["{0}", "{{decided}}"] }}
"""


def programme(rate):
    """Breaks and drops as close together as they are still cued, for as many cues as a few minutes can hold."""
    sections = [music.Section(part.name, 4, part.parts, part.chords) for part in (music.DROP, music.BREAK)]
    samples, _ = music.song(*sections * 4)
    return soxr.resample(samples, SAMPLE_RATE, rate).clip(-1, 1)


def feed(variables, samples, pipe):
    """Play until told to stop, then send back the Unix time at which each cycle began."""
    os.environ.update(variables)
    import jack

    client = jack.Client("feeder", no_start_server=True)
    sound, code = client.outports.register("sound"), client.outports.register("cycle")
    blocks = samples[: len(samples) // PERIOD * PERIOD].reshape(-1, PERIOD)
    began = [math.nan]  # silence in the recording reads as cycle 0

    @client.set_process_callback
    def process(frames):
        began.append(time.time())
        sound.get_array()[:] = blocks[len(began) % len(blocks)]
        code.get_array()[:] = (len(began) - 1) / CYCLE_CODES

    with client:
        pipe.send("ready")
        pipe.recv()
    pipe.send(began)


@contextmanager
def feeding(server, samples):
    """Yields a list, which holds the cycles' times after the exit."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=feed, args=(server.variables, samples, theirs))
    process.start()
    theirs.close()
    ours.recv()
    began = []
    try:
        yield began
    finally:
        ours.send("stop")
        began += ours.recv()
        process.join()


@contextmanager
def osc_receiver():
    """Yields the port and a growing list of (arrival, datagram)."""
    datagrams = []
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))

        def receive():
            while data := udp.recv(4096):
                datagrams.append((time.time(), data))

        thread = threading.Thread(target=receive, daemon=True)
        thread.start()
        try:
            yield udp.getsockname()[1], datagrams
        finally:
            udp.sendto(b"", udp.getsockname())
            thread.join()


def osc_arrivals(datagrams):
    announced = {}
    for arrived, data in datagrams:
        message = OscMessage(data)
        event_type = message.address.removeprefix("/stream-seg/")
        if message.address == "/next":
            announced[message.params[0]] = message.params[1]
        elif message.params == [1.0] and event_type in announced:
            yield event_type, announced.pop(event_type), arrived


def mqtt_arrivals(messages):
    for message in messages:
        if (event_type := message["topic"].rpartition("/")[2]) in ("cue", "boundary", "beat"):
            yield event_type, json.loads(message["payload"])["decided"], message["arrived"]


def measure(rate, seconds, folder):
    """Latencies in ms as {receiver: [(event type, ms)]}, and how often audio was lost."""
    config, recording, web_port = folder / "show.toml", folder / "input.flac", free_port()
    config.write_text("".join(map(SETTINGS.format, ("cue", "boundary", "beat"))))
    with ExitStack() as stack:
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = stack.enter_context(chromium.launch(executable_path=require("chromium", "chromium"), args=FLAGS))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        broker = stack.enter_context(Mosquitto(folder))
        subscriber = stack.enter_context(mosquitto_sub(broker.port))
        osc_port, datagrams = stack.enter_context(osc_receiver())
        server = stack.enter_context(Jack(rate, PERIOD, realtime=True))
        began = stack.enter_context(feeding(server, programme(rate)))
        flags = {"config": config, "osc": f"127.0.0.1:{osc_port}", "broker": broker.url, "web": web_port}
        flags |= {"channels": 1, "record": recording, "journal": folder / "journal"}
        arguments = [f"--{name}={value}" for name, value in flags.items()]
        run = stack.enter_context(running_stream_seg("run", "device:feeder", *arguments, env=server.env))
        run.said("live page")
        with page.expect_websocket() as opened:
            page.goto(f"http://127.0.0.1:{web_port}/")
        page.wait_for_timeout(seconds * 1000)
        if opened.value.is_closed():
            sys.exit("the page lost its connection, so the figures would not be those with the page open")
        ended = time.time()
        run.process.terminate()
        run.wait()
        messages, gaps = subscriber.messages(), len(subscriber.events("/gap"))

    cycles = np.rint(soundfile.read(recording)[0][:, 1] * CYCLE_CODES).astype(int)

    def latencies(arrivals):
        for event_type, decided, arrived in arrivals:
            # OSC's single precision blurs `decided` by a sample, so go back to the count of blocks.
            last_sample = round(decided * SAMPLE_RATE / PERIOD) * PERIOD - 1
            if decided > WARM_UP_SECONDS and arrived < ended:
                captured = began[cycles[math.floor(last_sample * rate / SAMPLE_RATE)]]
                if not math.isnan(captured):
                    yield event_type, 1000 * (arrived - captured)

    return {"OSC": list(latencies(osc_arrivals(datagrams))), "MQTT": list(latencies(mqtt_arrivals(messages)))}, gaps


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=150, help="how long to listen at each rate")
    parser.add_argument("--rate", type=int, action="append", help="by default 44100 and 48000")
    arguments = parser.parse_args()
    table, notes = [], []
    for rate in arguments.rate or (44_100, 48_000):
        stolen_before = psutil.cpu_times().steal
        with tempfile.TemporaryDirectory() as folder:
            by_receiver, gaps = measure(rate, arguments.seconds, Path(folder))
        notes.append(
            f"At {rate} Hz audio was lost {gaps} times; the load average was {os.getloadavg()[0]:.1f}, "
            f"and a virtual machine's host withheld the cores for {psutil.cpu_times().steal - stolen_before:.1f} s."
        )
        for receiver, latencies in by_receiver.items():
            for name, event_types in ROWS.items():
                if not (values := [ms for event_type, ms in latencies if event_type in event_types]):
                    sys.exit(f"no {name} reached {receiver} at {rate} Hz")
                p50, p99 = np.percentile(values, [50, 99], method="higher")
                figures = f"{len(values)} | {p50:.1f} | {p99:.1f} | {max(values):.1f}"
                table.append(f"| {rate} | {receiver} | {name} | {figures} |")
    print("| Rate, Hz | Receiver | Events | Count | p50, ms | p99, ms | Worst, ms |")
    print("| --- | --- | --- | --- | --- | --- | --- |", *table, "", *notes, sep="\n")


if __name__ == "__main__":
    main()
