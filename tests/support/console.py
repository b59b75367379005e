"""What a user or the system does to a running program: signals, or on Windows the events and keys of a console."""

import ctypes
import signal
import subprocess
import sys
from ctypes import wintypes
from pathlib import Path

import psutil

from tests.support.programs import stream_seg
from tests.support.systems import WINDOWS

CTRL_C, CTRL_BREAK, CLOSE = 0, 1, 2


def interrupt(process):
    """Ctrl-C, for this process alone."""
    deliver(process, CTRL_C) if WINDOWS else process.send_signal(signal.SIGINT)


def ask_to_end(process):
    """SIGTERM, or Ctrl-Break. On Windows, `terminate` kills."""
    deliver(process, CTRL_BREAK) if WINDOWS else process.terminate()


def ask_to_reload(process, config):
    """SIGHUP, or the command."""
    stream_seg("reload", "--config", config) if WINDOWS else process.send_signal(signal.SIGHUP)


def interpreter(process):
    """The process in which Python runs. On Windows, a virtual environment's python.exe only launches it."""
    started = psutil.Process(process.pid)
    if not WINDOWS or sys.prefix == sys.base_prefix:
        return started
    # Not by `name`, which fails under Wine. The other child is the console's host.
    (python,) = (child for child in started.children() if child.cmdline()[1:] == started.cmdline()[1:])
    return python


def deliver(process, event):
    """Deliver an event as a console does: on a new thread in that process. No call makes a console send CLOSE."""
    kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel32.OpenProcess.restype = kernel32.CreateRemoteThread.restype = wintypes.HANDLE
    all_access = 0x1FFFFF
    handle = wintypes.HANDLE(kernel32.OpenProcess(all_access, False, interpreter(process).pid))
    routine = ctypes.cast(ctypes.WinDLL("kernelbase").CtrlRoutine, ctypes.c_void_p)
    if not (thread := kernel32.CreateRemoteThread(handle, None, None, routine, ctypes.c_void_p(event), 0, None)):
        raise ctypes.WinError(ctypes.get_last_error())
    kernel32.CloseHandle(wintypes.HANDLE(thread))
    kernel32.CloseHandle(handle)


class Console:
    """A Windows console of the program's own, with the program's standard streams on it."""

    def __init__(self, call, **options):
        self.process = subprocess.Popen(list(map(str, call)), creationflags=subprocess.CREATE_NO_WINDOW, **options)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()

    def press_ctrl_c(self):
        """It reaches every process on the console."""
        self._visit("ctrl-c")

    def type(self, keys):
        self._visit("type", keys)

    def shows(self, text):
        """The screen, once it holds `text`."""
        screen = self._visit("wait", text)
        assert text in screen, " ".join(screen.split())
        return screen

    def _visit(self, *errand):
        """A process has one console at most, so another one goes there."""
        call = [sys.executable, "-I", Path(__file__).with_name("console_visitor.py"), str(self.process.pid), *errand]
        done = subprocess.run(call, stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()
