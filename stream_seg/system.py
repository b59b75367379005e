"""All that differs between Linux, macOS and Windows. No other module asks which of them it runs on.

Child processes import this, so it must be quick to import.
"""

import errno
import io
import os
import re
import select
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

from stream_seg import shell_words

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _CTRL_LOGOFF_EVENT = 5
    _console_handlers: list[object] = []  # Windows holds only their addresses
else:
    import resource
    import termios
    import tty

# Clocks. Nobody can set `steady`, and it goes on while the machine is suspended, unlike `awake_seconds`.
# `time.monotonic` ticks every 15.6 ms on Windows before Python 3.13.

if sys.platform == "win32":
    steady = time.perf_counter

    def awake_seconds() -> float:
        _kernel32.QueryUnbiasedInterruptTime(ctypes.byref(ticks := ctypes.c_uint64()))
        return ticks.value / 1e7

else:
    _COUNTS_SUSPEND = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # macOS's monotonic clock does count it
    awake_seconds = time.monotonic

    def steady() -> float:
        return time.clock_gettime(_COUNTS_SUSPEND)


def sharpen_timers() -> None:
    """Make this process's waits end within a millisecond or two, even while its window is hidden."""
    if sys.platform == "win32":
        ctypes.WinDLL("winmm").timeBeginPeriod(1)
        # PROCESS_POWER_THROTTLING_STATE: version 1, for speed (1) and timers (4), both off. Older Windows refuses.
        power_throttling, state = 4, (wintypes.ULONG * 3)(1, 1 | 4, 0)
        with suppress(AttributeError):
            _kernel32.SetProcessInformation(wintypes.HANDLE(-1), power_throttling, state, ctypes.sizeof(state))


# This process


def raise_open_files_limit() -> None:
    """macOS starts a process with 256, which some tens of stations use up."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = 10_240 if sys.platform == "darwin" else 65_536  # macOS refuses more than its OPEN_MAX
        if 0 <= soft < most:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, hard) if hard >= 0 else most, hard))


def stay_awake() -> None:
    """Keep an idle laptop from sleeping while this process runs. Its screen may go dark, and closing the lid counts."""
    if sys.platform == "win32":
        _kernel32.SetThreadExecutionState(wintypes.DWORD(0x80000001))  # ES_CONTINUOUS | ES_SYSTEM_REQUIRED
    elif sys.platform == "darwin":
        with suppress(OSError):
            subprocess.Popen(["/usr/bin/caffeinate", "-i", "-w", str(os.getpid())], stdin=subprocess.DEVNULL)


def lower_priority() -> None:
    if sys.platform == "win32":
        _kernel32.SetPriorityClass(wintypes.HANDLE(-1), subprocess.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(max(10 - os.nice(0), 0))


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def handle_signals(loop: "AbstractEventLoop", stop: Callable[[], None], reload: Callable[[], None] | None) -> bool:
    """Ctrl-C, SIGTERM, Ctrl-Break and a closing terminal call `stop`. After that, one more ends the process at once.

    SIGHUP calls `reload`. Returns whether a closing terminal will do so too, in place of calling `stop`.
    """
    if sys.platform == "win32":
        stopping = threading.Event()

        def handle(event: int) -> bool:  # Windows calls it on a new thread
            is_key = event in (signal.CTRL_C_EVENT, signal.CTRL_BREAK_EVENT)
            if event == _CTRL_LOGOFF_EVENT:  # only a service gets it, and about somebody else
                return False
            if is_key and stopping.is_set():
                os._exit(130)
            stopping.set()
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(stop)
            if not is_key:
                time.sleep(60)  # Windows kills the process when this returns, or else after 5 s
            return True

        _console_handlers.append(ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)(handle))
        _kernel32.SetConsoleCtrlHandler(_console_handlers[-1], True)
        return False

    def interrupt() -> None:
        stop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)

    loop.add_signal_handler(signal.SIGINT, interrupt)
    loop.add_signal_handler(signal.SIGTERM, interrupt)
    nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    if reload or not nohup:
        loop.add_signal_handler(signal.SIGHUP, reload or stop)
    return bool(reload) and not nohup


# The terminal and the standard streams


def has_terminal() -> bool:
    """Whether this process has a terminal whose closing would send it SIGHUP."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.close(os.open(os.ctermid(), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY))
            return True
    return False


def is_terminal(descriptor: int) -> bool:
    if sys.platform == "win32":  # where `isatty` is true of NUL too
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
        return bool(_kernel32.GetConsoleMode(handle, ctypes.byref(wintypes.DWORD())))
    return os.isatty(descriptor)


def can_redraw_stderr() -> bool:
    """On Windows, Rich moves the cursor through standard output, whichever stream it draws on."""
    return sys.platform != "win32" or is_terminal(1)


def has_keyboard() -> bool:
    if sys.platform == "win32":
        return is_terminal(0)
    try:
        return os.tcgetpgrp(0) == os.getpgrp()  # a job in the background would be stopped for touching the terminal
    except OSError:
        return False


@contextmanager
def reading_keys(loop: "AbstractEventLoop", press: Callable[[str], None]) -> Iterator[None]:
    """Call `press` with each character as it is typed. Arrow and function keys are left out."""
    if sys.platform == "win32":
        timer = loop.call_soon(lambda: look())

        def look() -> None:
            nonlocal timer
            timer = loop.call_later(0.01, look)  # often enough for tapping a tempo
            while msvcrt.kbhit():
                if (key := msvcrt.getch()) in b"\0\xe0" and msvcrt.kbhit():
                    msvcrt.getch()  # the rest of an arrow or function key
                else:
                    press(key.decode(errors="ignore"))

        try:
            yield
        finally:
            timer.cancel()
    else:

        def read() -> None:
            try:
                typed = os.read(0, 64).decode(errors="ignore")
            except OSError:
                typed = ""
            if not typed:  # the terminal has closed
                loop.remove_reader(0)
            for key in typed.partition("\x1b")[0]:
                press(key)

        modes = termios.tcgetattr(0)
        tty.setcbreak(0)
        loop.add_reader(0, read)
        try:
            yield
        finally:
            loop.remove_reader(0)
            if os.isatty(0):
                termios.tcsetattr(0, termios.TCSANOW, modes)


def print_utf8() -> None:
    """Windows would write to a pipe or a file in a code page that lacks most of the world's letters."""
    if sys.platform == "win32":
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


@cache
def take_stdin() -> int:
    """The descriptor from which a thread may read standard input."""
    if sys.platform == "win32":
        # A DLL looks at standard input as it loads, and would wait until that thread's read returns.
        taken, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        return taken
    return 0


def is_broken_pipe(error: OSError) -> bool:
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


# Sockets


def error_words(number: int) -> str:
    """What an `errno` means. On Windows, those of sockets begin at 10,000, and `os.strerror` knows none of them."""
    if sys.platform == "win32" and number >= 10_000:
        return "Connection refused" if number == errno.ECONNREFUSED else ctypes.FormatError(number).rstrip(". ")
    return os.strerror(number)


MOST_SELECTED_SOCKETS = 512 if sys.platform == "win32" else None  # the others have better than `select`


def has_input(descriptor: int) -> bool:
    """Whether reading this socket would return at once."""
    if sys.platform == "win32":
        return bool(select.select([descriptor], [], [], 0)[0])
    poll = select.poll()  # `select` refuses descriptors from 1024 up
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(0))


def listen(host: str, port: int) -> socket.socket:
    """A TCP server's socket. A port that another program has, or that Windows reserves, gives EADDRINUSE."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if sys.platform != "linux" and port:
        # These would let us take one address from a program that listens on all. Binding alone serves nobody.
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
            try:
                probe.bind(("", port))
            except PermissionError:
                raise OSError(errno.EADDRINUSE, "the port is reserved") from None
    return socket.create_server((host, port), family=family)


def drop_when_unanswered(tcp: socket.socket, seconds: int) -> None:
    """End the connection once sent data has gone unacknowledged for that long, as after a pulled cable."""
    with suppress(OSError):
        if sys.platform == "linux":
            tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, seconds * 1000)
        else:  # TCP_MAXRT, and macOS's TCP_RXT_CONNDROPTIME
            tcp.setsockopt(socket.IPPROTO_TCP, 5 if sys.platform == "win32" else 0x80, seconds)


def notify_socket() -> socket.socket | None:
    """For messages to systemd."""
    if sys.platform == "linux":
        return socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    return None


# Child processes

MOST_WORKERS = 61 if sys.platform == "win32" else sys.maxsize  # how many pipes one wait can watch


@contextmanager
def sparing_children_ctrl_c() -> Iterator[None]:
    """Processes that `multiprocessing` starts in here leave Ctrl-C to this one."""
    if sys.platform == "win32":
        _kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            _kernel32.SetConsoleCtrlHandler(None, False)
    else:
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # starting it later would undo the mask
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def start_python(
    arguments: Sequence[str], environment: dict[str, str], line: socket.socket, *, chatter: bool
) -> "subprocess.Popen[bytes]":
    """Start Python apart from the terminal and its Ctrl-C. There, `line_to_parent` gives `line`.

    With `chatter`, what its libraries print goes down the line too, except on Windows.
    """
    if sys.platform == "win32":
        # A virtual environment's python.exe only launches the real one. This goes round it, as multiprocessing does.
        process = subprocess.Popen(
            [getattr(sys, "_base_executable", sys.executable), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**environment, "__PYVENV_LAUNCHER__": sys.executable},
            creationflags=subprocess.DETACHED_PROCESS,
        )
        _kernel32.AssignProcessToJobObject(_job(), wintypes.HANDLE(process._handle))  # type: ignore[attr-defined]
        assert process.stdin
        with suppress(OSError), process.stdin:  # if it has died already, the line's end shows that
            process.stdin.write(line.share(process.pid))
        return process
    printed = line.fileno() if chatter else subprocess.DEVNULL
    return subprocess.Popen(
        [sys.executable, *arguments],
        stdin=line.fileno(),
        stdout=printed,
        stderr=printed,
        env=environment,
        start_new_session=True,
    )


def line_to_parent() -> socket.socket:
    if sys.platform == "win32":
        return socket.fromshare(sys.stdin.buffer.read())
    return socket.socket(fileno=os.dup(0))


def end_with_parent() -> None:
    """End this child soon after its parent, even if it hangs in a driver. On Windows, `_job` sees to that."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(2)
        time.sleep(1)  # one that does not hang leaves by itself, and more tidily
        os._exit(0)

    if sys.platform != "win32":
        threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()


if sys.platform == "win32":

    @cache
    def _job() -> wintypes.HANDLE:
        """Windows kills the processes in it when this one ends, however that comes about."""
        _kernel32.CreateJobObjectW.restype = wintypes.HANDLE
        job = wintypes.HANDLE(_kernel32.CreateJobObjectW(None, None))
        extended_limits, limits = 9, (wintypes.DWORD * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on 64 bits
        limits[4] = 0x2000  # LimitFlags: KILL_ON_JOB_CLOSE
        _kernel32.SetInformationJobObject(job, extended_limits, limits, ctypes.sizeof(limits))
        return job


# Files and the command line


def copy_permissions(source: os.PathLike[str], target: os.PathLike[str]) -> None:
    """Open `target` to those who may open `source`, and to nobody else."""
    if sys.platform == "win32":
        security, access_list = ctypes.WinDLL("advapi32"), 4  # DACL_SECURITY_INFORMATION
        descriptor, size = ctypes.create_string_buffer(2**17), wintypes.DWORD()  # a list has 64 KiB at most
        # A FAT disk has none to give.
        if security.GetFileSecurityW(os.fspath(source), access_list, descriptor, len(descriptor), ctypes.byref(size)):
            security.SetFileSecurityW(os.fspath(target), access_list, descriptor)
    else:
        os.chmod(target, os.stat(source).st_mode & 0o7777)  # noqa: PTH101, PTH116 - pathlib is slow to import


def command_line(words: Sequence[str]) -> str:
    """To be pasted into this system's shell. On Windows that is PowerShell, and where one form suits both, cmd too."""
    return " ".join(map(shell_words.powershell_word if sys.platform == "win32" else shlex.quote, words))


def typed_arguments() -> list[str]:
    """The command's arguments, with `~`, `*` and `?` expanded where the shell leaves that to programs."""
    words = sys.argv[1:]
    if sys.platform == "win32":
        # The Tab key completes a folder as "C:\My Music\". To Windows that quote is escaped, and the name goes on.
        if any(map(shell_words.is_unclosed_folder, words)):
            _kernel32.GetCommandLineW.restype = wintypes.LPWSTR
            line = re.sub(r'(?<!\\)\\"(?=\s|$)', r'\\\\"', _kernel32.GetCommandLineW())
            split = ctypes.WinDLL("shell32").CommandLineToArgvW
            split.restype = ctypes.POINTER(wintypes.LPWSTR)
            words = split(line, ctypes.byref(count := ctypes.c_int()))[len(sys.orig_argv) - len(words) : count.value]
        words = [each for word in words for each in shell_words.expanded(word)]
    return words


# Sound. `PLAYBACK_BACKEND` is miniaudio's name for the sound system that lets a program hear what others play.

PLAYBACK_BACKEND = {"win32": "wasapi", "darwin": None}.get(sys.platform, "pulseaudio")
NO_PLAYBACK_ADVICE = {
    "win32": "it has no sound output",
    "darwin": "macOS needs a virtual cable for that, such as BlackHole; play into it, and use device:BlackHole",
}.get(sys.platform, "that needs PipeWire or PulseAudio, with an output")
REFUSED_INPUT_ADVICE = {
    "win32": "close any program that has it to itself, and let desktop apps use the microphone "
    "in Settings > Privacy & security > Microphone",
}.get(sys.platform, "is another program using it?")
# Without its permission to use the microphone, macOS opens any input and delivers zeros.
ZEROS_ADVICE = {
    "darwin": "if sound should come in, allow your terminal program in System Settings > Privacy & Security > "
    "Microphone, and start it again",
}.get(sys.platform, "")
