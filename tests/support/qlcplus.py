"""A real QLC+ without a screen. It listens on every interface, so it only runs in a network namespace of its own."""

import os
import subprocess
import sys
from importlib.resources import files

from websockets.sync.client import connect

from tests.support.programs import is_listening, require, unavailable
from tests.support.servers import Server

WEB_PORT, OS2L_PORT = 9999, 9996
_INSIDE = "STREAM_SEG_TEST_NAMESPACE"


def rerun_in_private_network(request):
    """Run this very test again where loopback is the only interface. False if that is where we are."""
    if os.environ.get(_INSIDE):
        return False
    require("qlcplus", "qlcplus")
    unshare = [require("unshare", "util-linux"), "--net", *(["--map-root-user"] if os.getuid() else [])]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        unavailable("needs permission to make a network namespace")
    script = ["sh", "-c", '"$0" link set lo up && exec "$@"', require("ip", "iproute2")]
    done = subprocess.run(
        [*unshare, *script, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", request.node.nodeid],
        cwd=request.config.rootpath,
        env=os.environ | {_INSIDE: "1", "STREAM_SEG_NO_SKIPS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return True


class QlcPlus(Server):
    """In Operate mode, with the workspace that the project ships."""

    def __init__(self, home):
        assert os.environ.get(_INSIDE), "call rerun_in_private_network first"
        workspace = files("stream_seg.configs") / "qlcplus.qxw"
        self.call = [require("qlcplus", "qlcplus"), "--nowm", "--nogui", "--operate", "--web", "--open", str(workspace)]
        self.env = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(home), "XDG_RUNTIME_DIR": str(home)}

    def ready(self):
        return is_listening(WEB_PORT) and is_listening(OS2L_PORT)

    def dmx(self, channels=3):
        """The first universe's values."""
        with connect(f"ws://127.0.0.1:{WEB_PORT}/qlcplusWS", close_timeout=0) as web:
            web.send(f"QLC+API|getChannelsValues|1|1|{channels}")
            while not (answer := web.recv(timeout=30)).startswith("QLC+API|getChannelsValues"):
                pass
        columns = answer.split("|")[2:]
        return tuple(map(int, columns[1 :: len(columns) // channels]))
