"""Joins another process's Windows console, to press Ctrl-C, to type, or to wait for a text and print the screen."""

import ctypes
import os
import sys
import time
from ctypes import wintypes


class _KeyEvent(ctypes.Structure):
    _fields_ = (
        ("kind", wintypes.DWORD),
        ("is_down", wintypes.BOOL),
        ("repeats", wintypes.WORD),
        ("virtual_key", wintypes.WORD),
        ("scan_code", wintypes.WORD),
        ("character", wintypes.WCHAR),
        ("modifiers", wintypes.DWORD),
    )


def visit(pid, errand, text=""):
    import msvcrt

    kernel32, count = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.byref(wintypes.DWORD())
    kernel32.FreeConsole()
    deadline = time.monotonic() + 60
    while not kernel32.AttachConsole(int(pid)):  # a process that is just starting has none yet
        assert time.monotonic() < deadline, ctypes.WinError(ctypes.get_last_error())
        time.sleep(0.1)
    if errand == "ctrl-c":
        kernel32.SetConsoleCtrlHandler(None, True)
        assert kernel32.GenerateConsoleCtrlEvent(0, 0)
        return
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(os.open("CONIN$" if errand == "type" else "CONOUT$", os.O_RDWR)))
    if errand == "type":
        for key in text:
            assert kernel32.WriteConsoleInputW(handle, ctypes.byref(_KeyEvent(1, True, 1, 0, 0, key)), 1, count)
        return
    screen = ctypes.create_unicode_buffer(8000)
    while text not in screen.value and time.monotonic() < deadline:
        time.sleep(0.1)
        assert kernel32.ReadConsoleOutputCharacterW(handle, screen, len(screen) - 1, 0, count)
    sys.stdout.buffer.write(screen.value.encode())


if __name__ == "__main__":
    visit(*sys.argv[1:])
