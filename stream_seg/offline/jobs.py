"""Runs a job for each file: here, in other processes, or on a Dask cluster. No file's failure stops the rest."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from multiprocessing.connection import wait
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from stream_seg import system
from stream_seg.offline.job import CRASH, Failure, Job, attempt

if TYPE_CHECKING:
    from multiprocessing.connection import _ConnectionBase

T = TypeVar("T")
Connection: TypeAlias = "_ConnectionBase[Any, Any]"  # Windows has a class of its own

Progress = Callable[[float], None] | None
"""Hears how many files are done."""


def process_count(jobs: int | None, files: int) -> int:
    """`jobs` is None for one on each core."""
    return min(jobs or system.usable_cores(), files, system.MOST_WORKERS)


def run_jobs(
    work: Sequence[Job[T]],
    *,
    jobs: int | None = 1,
    cluster: str | None = None,
    progress: Progress = None,
    apart: bool = False,
) -> Generator[T | Failure, None, None]:
    """Yield the results in order. For more than one process, or a cluster, the functions are pickled.

    With `apart`, even a single job runs in another process.
    """
    if cluster:
        from stream_seg.offline.cluster import on_cluster

        finished = on_cluster(work, cluster)
    elif (processes := process_count(jobs, len(work))) > 1 or (apart and work):
        finished = _in_processes(work, processes)
    else:
        finished = ((index, attempt(*job)) for index, job in enumerate(work))
    early: dict[int, T | Failure] = {}
    with closing(finished):
        for wanted in range(len(work)):
            while wanted not in early:
                index, result = next(finished)
                early[index] = result
                if progress:
                    progress(wanted + len(early))
            yield early.pop(wanted)


def _serve(jobs: Connection, lifeline: Connection) -> None:
    """A worker. It ends as soon as the parent is done or gone."""

    def watch() -> None:
        wait([lifeline])
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            jobs.send(attempt(*jobs.recv()))


def _in_processes(work: Sequence[Job[T]], processes: int) -> Generator[tuple[int, T | Failure], None, None]:
    """Each worker has a pipe. A pool would fail all its jobs on one crash, and leak semaphores if a run is ended."""
    context = multiprocessing.get_context("spawn")
    lifeline, holder = context.Pipe(duplex=False)
    waiting: Iterator[int] = iter(range(len(work)))
    running: dict[Connection, int] = {}

    def new_worker() -> Connection:
        ours, theirs = context.Pipe()
        with system.sparing_children_ctrl_c(), theirs:
            context.Process(target=_serve, args=(theirs, lifeline), daemon=True).start()
        return ours

    def start(worker: "Connection | None") -> None:
        if (index := next(waiting, None)) is not None:
            running[worker := worker or new_worker()] = index
            with suppress(ConnectionError):  # it has died, which reading will show
                worker.send(work[index])
        elif worker:
            worker.close()

    with lifeline, holder:
        for _ in range(processes):
            start(None)
        while running:
            ready = wait(list(running))
            for worker in [each for each in running if each in ready]:
                index = running.pop(worker)
                try:
                    result = worker.recv()
                except (EOFError, OSError):
                    result = Failure(f"{work[index][1]}: {CRASH}")
                    worker.close()
                start(None if worker.closed else worker)
                yield index, result
