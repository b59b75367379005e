import asyncio
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from stream_seg.children.child import Child

ECHO = """
import os, time
from stream_seg.children.parent import Parent

parent = Parent()
parent.send(f"{parent.request} {os.getpid()}\\n".encode())
while (data := parent.receive(0.01)) != b"":
    if data == b"crash":
        os._exit(1)
    if data == b"hang":
        parent.send(b"hanging\\n")
        time.sleep(100)
    parent.send(data or b"")
parent.send(b"last words")
parent.leave()
"""


@pytest.fixture
def program(tmp_path):
    (path := tmp_path / "echo.py").write_text(ECHO)
    return str(path)


@pytest.fixture
async def child(program):
    child = await Child.start(program, 'Ünï "quoted" \\')
    assert (await child.output.readline()).decode() == f'Ünï "quoted" \\ {child.pid}\n'
    yield child
    await child.end()
    assert not psutil.pid_exists(child.pid)


async def test_every_byte_and_the_last_words_arrive(child):
    child.send(data := bytes(range(256)) * 100)
    child.hang_up()
    child.send(b"too late")
    assert await child.output.read() == data + b"last words"


async def test_a_crash_is_the_end_of_the_output(child):
    child.send(b"crash")
    assert await child.output.read() == b""
    for _ in range(10):
        child.send(b"anybody there?")
        await asyncio.sleep(0)


async def test_a_hung_child_never_holds_up_its_parent(child):
    child.send(b"hang")
    await child.output.readline()
    assert not child.is_stuck
    for _ in range(200):
        child.send(bytes(100_000))
    assert child.is_stuck


@pytest.mark.parametrize("state", ["waiting", "hung"])
def test_a_child_does_not_outlive_a_killed_parent(program, state):
    script = f"""
import asyncio, os
from stream_seg.children.child import Child

async def main():
    child = await Child.start({program!r}, None)
    await child.output.readline()
    if {state == "hung"}:
        child.send(b"hang")
        await child.output.readline()
    print(child.pid, flush=True)
    os._exit(1)

asyncio.SelectorEventLoop().run_until_complete(main())
"""
    pid = int(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE).stdout)
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
