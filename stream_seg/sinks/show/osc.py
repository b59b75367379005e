"""OSC over UDP."""

import asyncio
import socket

from stream_seg.config.outputs import OscSettings, parse_peer
from stream_seg.sinks.base import Hub
from stream_seg.sinks.show.output import Output, describe
from stream_seg.sinks.show.wire import datagram

REFUSAL_SECONDS = 1.5  # a host may refuse only one datagram a second, so a shorter quiet proves nothing
_PROBE = datagram("/stream-seg/alive", [])


class OscOutput(Output, asyncio.DatagramProtocol):
    """UDP has no connection, but a host answers a closed port with a refusal, and that shows in the status."""

    def __init__(self, hub: Hub, name: str, settings: OscSettings) -> None:
        super().__init__(hub, name, settings, f"OSC to {settings.to}")
        self._host, self._port = parse_peer(settings.to)
        self._may_probe = settings.default_addresses  # other desks get no address that they have not asked for
        self._transport: asyncio.DatagramTransport | None = None
        self._recovery: asyncio.TimerHandle | None = None

    async def connect(self) -> None:
        loop = asyncio.get_running_loop()
        addresses = await loop.getaddrinfo(self._host, self._port, type=socket.SOCK_DGRAM)
        # "localhost" often gives IPv6 first, and most desks listen on IPv4 alone.
        address = min(addresses, key=lambda entry: entry[0] != socket.AF_INET)[4]
        udp = socket.socket(socket.AF_INET if len(address) == 2 else socket.AF_INET6, socket.SOCK_DGRAM)
        try:
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            udp.connect(address)
        except OSError:
            udp.close()
            raise
        self._transport, _ = await loop.create_datagram_endpoint(lambda: self, sock=udp)
        self.report(None)

    async def send(self, content: bytes) -> None:
        if self._congested():
            raise OSError("the network takes no more")
        self._send(content)

    def _congested(self) -> bool:
        return self._transport is None or self._transport.get_write_buffer_size() > 0  # type: ignore[attr-defined]

    def _send(self, content: bytes) -> None:
        assert self._transport is not None
        if not self.status.healthy and self._recovery is None:
            self._recovery = asyncio.get_running_loop().call_later(REFUSAL_SECONDS, self.report, None)
        self._transport.sendto(content)

    def probe(self) -> None:
        if self._may_probe and not self._congested():
            self._send(_PROBE)

    def error_received(self, exc: Exception) -> None:
        self._stop_recovery()
        if isinstance(exc, ConnectionResetError):  # Windows' word for a closed UDP port
            exc = ConnectionRefusedError()
        self.report(describe(exc) if isinstance(exc, OSError) else str(exc))

    def close(self) -> None:
        self._stop_recovery()
        if self._transport is not None:
            self._transport.abort()
            self._transport = None

    def _stop_recovery(self) -> None:
        if self._recovery is not None:
            self._recovery.cancel()
            self._recovery = None
