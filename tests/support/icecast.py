"""A real Icecast on loopback, and an encoder that feeds it at the pace of the clock."""

import base64
import socket
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from tests.support.programs import free_port, require
from tests.support.relay import linux_paths
from tests.support.servers import Server

_SOURCE_LOGIN = "Basic " + base64.b64encode(b"source:feed").decode()
_CONFIG = """<icecast>
  <hostname>127.0.0.1</hostname>
  <limits><sources>20</sources><burst-size>65536</burst-size><source-timeout>60</source-timeout></limits>
  <authentication><source-password>feed</source-password></authentication>
  <listen-socket><port>{port}</port><bind-address>127.0.0.1</bind-address></listen-socket>
  <paths><logdir>{folder}</logdir><webroot>{folder}</webroot><adminroot>{folder}</adminroot></paths>
  <logging><accesslog>-</accesslog><errorlog>-</errorlog></logging>
  <security>{owner}</security>
</icecast>"""


class Icecast(Server):
    def __init__(self):
        # Icecast will not run as root, and its other user cannot enter pytest's folders.
        self._folder = tempfile.TemporaryDirectory(prefix="icecast-")
        Path(self._folder.name).chmod(0o755)
        self._take_port()

    def _take_port(self):
        self.port, folder = free_port(), Path(self._folder.name)
        self.call = [require("icecast2", "icecast2"), "-c", str(folder / "icecast.xml")]
        is_root = subprocess.check_output(["id", "-u"]).strip() == b"0"
        owner = "<changeowner><user>nobody</user><group>nogroup</group></changeowner>" * is_root
        (folder / "icecast.xml").write_text(_CONFIG.format(port=self.port, folder=linux_paths(folder), owner=owner))

    def __enter__(self):
        # Another program can take a port between its choice and Icecast's start.
        for _ in range(2):
            with suppress(AssertionError):
                return super().__enter__()
            self.kill()
            self._take_port()
        return super().__enter__()

    def ready(self):
        assert self.process.poll() is None, "Icecast has stopped"
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1) as connection:
            connection.sendall(b"GET /none HTTP/1.0\r\n\r\n")
            return b"Icecast" in connection.recv(1024)
        return False

    def url(self, mount):
        return f"http://127.0.0.1:{self.port}/{mount}"

    def set_title(self, mount, title):
        query = urlencode({"mount": f"/{mount}", "mode": "updinfo", "song": title, "charset": "UTF-8"})
        request = urllib.request.Request(self.url(f"admin/metadata?{query}"), headers={"Authorization": _SOURCE_LOGIN})
        urllib.request.urlopen(request, timeout=30).close()


class Encoder:
    """Sends a constant-rate file as a studio would: what falls due while the server is away is never sent."""

    def __init__(self, icecast, mount, data, bytes_per_second, content_type="audio/mpeg"):
        self._port, self._data, self._rate = icecast.port, data, bytes_per_second
        self._request = (
            f"PUT /{mount} HTTP/1.1\r\nAuthorization: {_SOURCE_LOGIN}\r\nContent-Type: {content_type}\r\n\r\n"
        )
        self._stopped = threading.Event()
        self.on_air = threading.Event()
        self.began = None  # the Unix time of the file's first byte

    def __enter__(self):
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        assert self.on_air.wait(60)
        return self

    def __exit__(self, *error):
        self._stopped.set()

    def _run(self):
        while not self._stopped.is_set():
            with suppress(OSError), socket.create_connection(("127.0.0.1", self._port), 5) as connection:
                connection.sendall(self._request.encode())
                if b" 200 " in connection.recv(1024):
                    connection.settimeout(None)
                    self._send(connection)
            self._stopped.wait(0.1)

    def _send(self, connection):
        sent = int((time.time() - self.began) * self._rate) if self.began else 0
        self.began = self.began or time.time()
        while not self._stopped.wait(0.05):
            due = int((time.time() - self.began) * self._rate)
            connection.sendall(self._data[sent:due])
            sent = due
            self.on_air.set()
