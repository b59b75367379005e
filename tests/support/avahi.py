"""Avahi announces OS2L receivers, as lighting programs do. It sees files of its own in place of the system's."""

import subprocess

from tests.support.namespace import is_in_private_network
from tests.support.programs import require
from tests.support.servers import Server

OTHER_COMPUTER, OTHER_ADDRESS = "booth", "198.51.100.7"

_SETTINGS = "[server]\nhost-name=laptop\nenable-dbus=no\nuse-ipv6=no\n[wide-area]\nenable-wide-area=no\n"
_SERVICE = """<service-group><name>{}</name>
<service><type>_os2l._tcp</type><host-name>{}.local</host-name><port>{}</port></service></service-group>"""
_START = 'mount -t tmpfs none /run && mount --bind "$1" /etc/avahi && exec "$0" --no-drop-root --no-chroot --no-rlimits'


class Avahi(Server):
    """`OTHER_ADDRESS` can be reached, but belongs to no interface, and so passes for another computer's."""

    def __init__(self, folder):
        assert is_in_private_network(), "Avahi multicasts on every interface"
        self._services = folder / "services"
        self._services.mkdir()
        (folder / "avahi-daemon.conf").write_text(_SETTINGS)
        (folder / "hosts").write_text(f"{OTHER_ADDRESS} {OTHER_COMPUTER}.local\n")
        subprocess.run([require("ip", "iproute2"), "route", "add", "local", OTHER_ADDRESS, "dev", "lo"], check=True)
        self.call = ["unshare", "--mount", "sh", "-c", _START, require("avahi-daemon", "avahi-daemon"), str(folder)]

    def announce(self, name, port, computer="laptop"):
        """From its next start on."""
        (self._services / f"{name}.service").write_text(_SERVICE.format(name, computer, port))

    def ready(self):
        assert self.process.poll() is None, "Avahi has stopped"
        return True
