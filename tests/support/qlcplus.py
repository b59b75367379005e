"""A real QLC+ without a screen. It listens on every interface, so it only runs in a network namespace of its own."""

import socket
import threading
from importlib.resources import files

from websockets.sync.client import connect

from tests.support.namespace import is_in_private_network
from tests.support.programs import is_listening, require
from tests.support.servers import Server

WEB_PORT, OS2L_PORT = 9999, 9996
_SACN_PORT, _SACN_HEADER_BYTES = 5599, 126
_SACN = f"""<Output Plugin="E1.31" UID="127.0.0.1" Line="0">
<PluginParameters multicast="0" ucastIP="127.0.0.1" ucastPort="{_SACN_PORT}"/></Output>"""


class QlcPlus(Server):
    """In Operate mode, with the workspace that the project ships, and its lights patched to sACN on loopback.

    `colours` grows by each new value of channels 1 to 3, and `energy` is channel 5. The web interface's values are no
    substitute: it reads them in the middle of a frame, and so sees darkness that is never sent.
    """

    def __init__(self, home):
        assert is_in_private_network(), "call rerun_in_private_network first"
        shipped = (files("stream_seg.configs") / "qlcplus.qxw").read_text()
        (workspace := home / "patched.qxw").write_text(shipped.replace("</Universe>", f"{_SACN}</Universe>", 1))
        self.call = [require("qlcplus", "qlcplus"), "--nowm", "--nogui", "--operate", "--web", "--open", str(workspace)]
        self.env = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(home), "XDG_RUNTIME_DIR": str(home)}
        self.colours, self.energy = [None], 0
        self._wire = socket.socket(type=socket.SOCK_DGRAM)
        self._wire.bind(("127.0.0.1", _SACN_PORT))
        self._reader = threading.Thread(target=self._read_frames, daemon=True)
        self._reader.start()

    def __exit__(self, *error):
        super().__exit__(*error)
        self._wire.sendto(b"", self._wire.getsockname())
        self._reader.join()
        self._wire.close()

    def ready(self):
        return is_listening(WEB_PORT) and is_listening(OS2L_PORT)

    def press(self, cue_list_id):
        """As the operator would, through the web interface."""
        with connect(f"ws://127.0.0.1:{WEB_PORT}/qlcplusWS", close_timeout=0) as web:
            for message in (f"{cue_list_id}|NEXT", "QLC+API|isProjectLoaded"):
                web.send(message)
            while not web.recv(timeout=30).startswith("QLC+API"):
                pass

    def _read_frames(self):
        while frame := self._wire.recv(1024):
            colour = tuple(frame[_SACN_HEADER_BYTES:].ljust(3, b"\0")[:3])
            self.energy = frame[_SACN_HEADER_BYTES:].ljust(5, b"\0")[4]
            if colour != self.colours[-1]:
                self.colours.append(colour)
