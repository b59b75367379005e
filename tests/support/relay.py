"""A Windows program that stands in for the Linux program of the same name, under Wine.

Wine starts Linux programs, but gives no pipes to them and no way to wait for them. So a shell starts the program,
and carries its streams and its exit status over loopback. The program dies with its stand-in.
"""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

_SHELL = """
exec 3<>"$0" <"$0" >"$0" 2>"$0"
"$@" <&0 3>&- & program=$!
exec </dev/null &>/dev/null
echo $program >&3
{ read -u 3; kill -KILL $program; } & watcher=$!
wait $program; status=$?
kill $watcher; echo $status >&3
"""


def linux_paths(text):
    """The text, with each Windows path in it as Linux knows it. On Linux it stays as it is."""
    drives = os.environ.get("WINEPREFIX", "") + "/dosdevices"
    return re.sub(
        r"\b([A-Za-z]):(\\[^\n]*)", lambda path: f"{drives}/{path[1].lower()}:" + path[2].replace("\\", "/"), str(text)
    ).replace(f"{drives}/z:", "")


def pid_file(pid):
    """Holds the Linux program's id, while the stand-in with this id runs."""
    return Path(f"C:/windows/temp/stand-in-{pid}.pid")


def _feed(connection):
    with suppress(OSError):
        while data := os.read(0, 1 << 16):
            connection.sendall(data)
    with suppress(OSError):
        connection.shutdown(socket.SHUT_WR)


def _drain(connection, stream):
    with suppress(OSError), connection:
        while data := connection.recv(1 << 16):
            stream.write(data)
            stream.flush()


def main(*program):
    import _winapi

    variables = {name: linux_paths(value) for name, value in os.environ.items() if name.isidentifier()}
    variables |= {"PATH": "/usr/bin:/usr/sbin", "PYTHONPATH": ""}
    call = ["/usr/bin/env", "-i", "-C", linux_paths(Path.cwd()), *map("=".join, variables.items())]
    call += [*program, *map(linux_paths, sys.argv[1:])]
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        shell = ["/bin/bash", "-c", _SHELL, f"/dev/tcp/127.0.0.1/{server.getsockname()[1]}", *call]
        _winapi.CreateProcess(None, subprocess.list2cmdline(shell), None, None, False, 0, None, None, None)
        control, stdin, stdout, stderr = (server.accept()[0] for _ in range(4))
    answers = control.makefile()
    pid_file(os.getppid()).write_text(answers.readline().strip())
    threading.Thread(target=_feed, args=[stdin], daemon=True).start()
    errors = threading.Thread(target=_drain, args=[stderr, sys.stderr.buffer])
    errors.start()
    _drain(stdout, sys.stdout.buffer)
    errors.join()
    os._exit(int(answers.readline()))  # without waiting for standard input
