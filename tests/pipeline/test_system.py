import asyncio
import errno
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from stream_seg import system
from stream_seg.clocks import WallClock, steady, suspended_seconds
from stream_seg.event_loop import new_loop
from tests.support.systems import WINDOWS

# What asks for the system's name, or works on some systems only.
_DIFFERENCES = re.compile(
    r"\bsys\.platform|\bos\.name\b|\bplatform\.system|hasattr\((os|signal|select|socket|time)\b"
    r"|^\s*(import|from) (fcntl|grp|msvcrt|pty|pwd|resource|signal|termios|tty|winreg|_winapi)\b"
    r"|\bos\.(fork|gete?uid|kill|nice|sched_\w+|setsid|statvfs|uname)\b|\bAF_UNIX|\bselect\.poll|\bclock_gettime"
    r"|\bWinDLL|\badd_signal_handler|\bcreate_subprocess_",
    re.MULTILINE,
)


def test_only_one_module_knows_how_systems_differ():
    package = Path(system.__file__).parent
    found = {path: _DIFFERENCES.search(path.read_text("utf-8")) for path in package.rglob("*.py")}
    assert found.pop(package / "system.py")
    assert {str(path): match[0].strip() for path, match in found.items() if match} == {}


def test_the_clocks_are_fine_and_agree():
    def smallest_step(clock):
        def step():
            began = clock()
            while (now := clock()) == began:
                pass
            return now - began

        return min(step() for _ in range(20))

    suspended, wall = suspended_seconds(), WallClock()
    with asyncio.Runner(loop_factory=new_loop) as runner:
        assert max(smallest_step(steady), smallest_step(runner.get_loop().time)) < 1e-4
    time.sleep(0.3)
    assert suspended_seconds() == pytest.approx(suspended, abs=0.2)
    assert wall.follow() == 0


def test_a_timer_never_runs_early():
    async def lateness():
        began = time.perf_counter()
        await asyncio.sleep(0.003)
        return time.perf_counter() - began - 0.003

    with asyncio.Runner(loop_factory=new_loop) as runner:
        assert min(runner.run(lateness()) for _ in range(30)) > -1e-5


def test_the_loop_watches_more_sockets_than_select_takes():
    async def hear_all(pairs):
        loop = asyncio.get_running_loop()
        heard = [loop.create_task(loop.sock_recv(ours, 1)) for ours, _ in pairs]
        await asyncio.sleep(0.01)
        for task, (_, theirs) in list(zip(heard, pairs, strict=True))[::25]:
            theirs.send(b"x")
            assert await task == b"x"

    system.raise_open_files_limit()
    with ExitStack() as stack:
        pairs = [tuple(map(stack.enter_context, socket.socketpair())) for _ in range(600)]
        for ours, _ in pairs:
            ours.setblocking(False)
        with asyncio.Runner(loop_factory=new_loop) as runner:
            runner.run(hear_all(pairs))
        assert not system.has_input(pairs[-1][1].fileno())
        pairs[-1][0].send(b"x")
        pairs[-1][1].recv(1, socket.MSG_PEEK)
        assert system.has_input(pairs[-1][1].fileno())


def test_a_port_that_is_taken_is_refused():
    with system.listen("127.0.0.1", 0) as first, pytest.raises(OSError) as refusal:  # noqa: PT011
        system.listen("127.0.0.1", first.getsockname()[1])
    assert refusal.value.errno == errno.EADDRINUSE


def printed(script):
    script = f"from stream_seg import system\n{script}"
    return subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True, text=True).stdout.strip()


@pytest.mark.posix("has no such limit")
def test_the_limit_of_open_files_is_raised():
    script = """
from resource import *
setrlimit(RLIMIT_NOFILE, (256, 1000))
system.raise_open_files_limit()
print(getrlimit(RLIMIT_NOFILE))
"""
    assert printed(script) == "(1000, 1000)"


def test_a_process_can_stand_back():
    priority = int(printed("import psutil; system.lower_priority(); print(int(psutil.Process().nice()))"))
    assert priority == psutil.BELOW_NORMAL_PRIORITY_CLASS if WINDOWS else priority >= 10
