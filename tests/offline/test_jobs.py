"""Workers that die. A named pipe among the recordings holds its worker until the test has acted."""

import json
import os
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from tests.offline.sounds import analyzed, steps
from tests.support import music
from tests.support.programs import free_port, is_listening, refusal, running, running_stream_seg, wait_until

pytestmark = pytest.mark.posix("needs named pipes among files")
FLAGS = ("--method", "ward", "--segments", 3)


@pytest.fixture
def files(tmp_path):
    os.mkfifo(tmp_path / "held.wav")
    return [tmp_path / "held.wav", *(music.write(tmp_path / f"{n}.wav", steps()[n * 9000 :]) for n in range(4))]


def opened_by_a_worker(pipe):
    def try_to_open():
        with suppress(OSError):
            return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)

    descriptor = wait_until(try_to_open, "a reader of the pipe")
    os.set_blocking(descriptor, True)
    return os.fdopen(descriptor, "wb")


def reader_of(pipe, processes):
    def holds(process):
        with suppress(OSError):
            return any(link.readlink() == pipe for link in Path(f"/proc/{process.pid}/fd").iterdir())

    return wait_until(lambda: next(filter(holds, processes), None), "the worker that reads the pipe")


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_crashed_process_fails_only_its_file(files):
    with running_stream_seg("analyze", *files, *FLAGS, "--json", "--jobs", 2) as program, opened_by_a_worker(files[0]):
        reader_of(files[0], psutil.Process(program.process.pid).children()).kill()
        assert program.wait() == 1
    assert [json.loads(line)["file"] for line in program.stdout] == list(map(str, files[1:]))
    assert "held.wav: its worker process died" in program.stderr[0]


@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_workers_end_with_the_command(files, signal_name):
    with running_stream_seg("analyze", *files, *FLAGS, "--jobs", 2) as program, opened_by_a_worker(files[0]):
        worker = reader_of(files[0], psutil.Process(program.process.pid).children())
        worker.send_signal(signal.SIGINT)  # as Ctrl-C does
        program.process.send_signal(signal.Signals[signal_name])
        assert program.wait() in (130, -signal.SIGKILL)
        wait_until(lambda: is_gone(worker), "the worker's end")
    assert not any("Traceback" in line for line in program.stderr)


@pytest.fixture
def cluster(tmp_path):
    """The address, the scheduler and two workers."""
    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker_call = [*dask, "worker", address, *loopback, "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path]
    with ExitStack() as stack:
        scheduler = stack.enter_context(running([*dask, "scheduler", "--port", port, *loopback]))
        workers = [stack.enter_context(running(worker_call)) for _ in range(2)]
        wait_until(lambda: is_listening(port), "the scheduler")
        for worker in workers:
            worker.said("Registered to")
        yield address, scheduler, [worker.process for worker in workers]


def test_a_cluster_outlives_a_worker_but_not_its_scheduler(files, cluster, tmp_path):
    address, scheduler, workers = cluster
    names = [path.name for path in files]
    call = ("analyze", *names, *FLAGS, "--json", "--cluster", address)
    with running_stream_seg(*call, "--format", "lab", cwd=tmp_path) as program:
        # The survivor cannot be told from the victim once both have had the pipe, so it gets a plain file.
        with opened_by_a_worker(files[0]):
            victim = reader_of(files[0], workers)
            files[0].unlink()
            music.write(files[0], steps())
            victim.kill()
        assert program.wait(120) == 0
    assert [json.loads(line) for line in program.stdout] == analyzed(*names, *FLAGS, "--jobs", 1, cwd=tmp_path)
    assert all(path.with_suffix(".lab").exists() for path in files)

    files[0].unlink()
    os.mkfifo(files[0])
    with running_stream_seg(*call, cwd=tmp_path) as program, opened_by_a_worker(files[0]):
        scheduler.kill()
        assert program.wait(120) == 1
    assert program.stderr == [f"stream-seg: lost the Dask scheduler at {address}"]


def test_a_wrong_address_is_one_line(files):
    assert "no Dask scheduler answers" in refusal("analyze", files[1], "--cluster", "nonsense://127.0.0.1")
