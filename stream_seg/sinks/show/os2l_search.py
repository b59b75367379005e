"""Finds an OS2L receiver by DNS-SD. One on another computer is used only by name, since it may be a stranger's desk."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ifaddr
from zeroconf import BadTypeInNameException, DNSQuestionType, IPVersion, ServiceStateChange, Zeroconf
from zeroconf.asyncio import AsyncServiceBrowser, AsyncServiceInfo, AsyncZeroconf

from stream_seg.text import printable

SERVICE = "_os2l._tcp.local."
LOOPBACK = "127.0.0.1"
USUAL_PORT = 9996  # QLC+ listens there, and announces nothing
OWN_CONNECT_SECONDS = 0.25  # Windows takes two seconds to admit that a port of its own is closed
FIRST_ANSWER_SECONDS = 2.0  # a responder may hold an answer back for a second
RENEW_SECONDS = 15.0  # a new search takes in networks that have come up, and forgets receivers that have crashed
RESOLVE_MILLISECONDS = 300
MOST_RECEIVERS, MOST_NAMED = 32, 4

# It warns, with a traceback, of each interface that takes no multicast.
logging.getLogger("zeroconf").setLevel(logging.ERROR)


@dataclass(frozen=True, order=True)
class Receiver:
    name: str
    computer: str  # without ".local"
    port: int
    addresses: tuple[str, ...]

    def __str__(self) -> str:
        return printable(f'"{self.name}" on {self.computer}')

    def is_called(self, wanted: str) -> bool:
        names = (self.name, self.computer, f"{self.computer}.local")
        return wanted.strip().casefold() in (name.casefold() for name in names)


def _is_this_computer(wanted: str | None) -> bool:
    return wanted is None or wanted.strip().casefold() in ("localhost", LOOPBACK)


def routes(
    receivers: Sequence[Receiver], wanted: str | None, own_addresses: Collection[str]
) -> Iterator[tuple[Receiver, str]]:
    """The receivers that may be used, each with an address to try, the best first."""
    wanted = None if _is_this_computer(wanted) else wanted
    chosen = sorted(receiver for receiver in receivers if wanted is None or receiver.is_called(wanted))
    for receiver in chosen:
        # Only these are tried: two computers may share an address, such as that of a virtual machine's network.
        if own := [address for address in receiver.addresses if address in own_addresses]:
            yield from ((receiver, address) for address in dict.fromkeys([LOOPBACK, *own]))
    if wanted is not None:
        for receiver in chosen:
            yield from ((receiver, address) for address in receiver.addresses if address not in own_addresses)


def why_none(receivers: Sequence[Receiver], wanted: str | None, refusing: Sequence[Receiver]) -> str:
    if refusing:
        return f"{refusing[0]} is announced, but does not answer on port {refusing[0].port}"
    found = ", ".join(map(str, sorted(receivers)[:MOST_NAMED]))
    if not _is_this_computer(wanted):
        return "no receiver of that name is announced" + f"; there is {found}" * bool(found)
    missing = "no receiver is announced on this computer"
    if wanted is None:
        missing = f"no receiver on this computer, announced or on port {USUAL_PORT}"
    return missing + f"; to use {found}, give its name as the receiver" * bool(found)


class ReceiverSearch:
    """Listens to the network only while there is no connection."""

    def __init__(self, wanted: str | None, open_connection: Callable[[str, int], Awaitable[None]]) -> None:
        self._wanted, self._open = wanted, open_connection
        self._zeroconf: AsyncZeroconf | None = None
        self._browser: AsyncServiceBrowser | None = None
        self._names: set[str] = set()
        self._began = 0.0

    async def connect(self) -> str:
        """Returns whom it has reached, in words. Raises `OSError`; the next call goes on with the same search."""
        while True:
            if self._wanted is None and await self._answers(LOOPBACK, USUAL_PORT):
                await self.end()
                return f"{LOOPBACK}:{USUAL_PORT}"
            receivers, refusing = await self._receivers(), []
            own_addresses = await asyncio.to_thread(_own_addresses) if receivers else ()
            for receiver, address in routes(receivers, self._wanted, own_addresses):
                if await self._answers(address, receiver.port):
                    await self.end()
                    return f"{receiver}, port {receiver.port}"
                refusing.append(receiver)
            if time.monotonic() - self._began > FIRST_ANSWER_SECONDS:
                raise OSError(why_none(receivers, self._wanted, refusing))
            await asyncio.sleep(0.1)

    async def end(self) -> None:
        browser, zeroconf = self._browser, self._zeroconf
        self._browser, self._zeroconf, self._names = None, None, set()
        if browser and zeroconf:
            await browser.async_cancel()
            await zeroconf.async_close()

    async def _answers(self, address: str, port: int) -> bool:
        with suppress(OSError):
            async with asyncio.timeout(OWN_CONNECT_SECONDS if address == LOOPBACK else None):
                await self._open(address, port)
            return True
        return False

    async def _receivers(self) -> list[Receiver]:
        if time.monotonic() - self._began > RENEW_SECONDS:
            await self.end()
        if self._zeroconf is None:
            self._began = time.monotonic()
            try:
                self._zeroconf = AsyncZeroconf(ip_version=IPVersion.V4Only)
            except RuntimeError:
                raise OSError("there is no network to search") from None
            # An answer by unicast could go to the system's own responder, which has the same port.
            self._browser = AsyncServiceBrowser(
                self._zeroconf.zeroconf, SERVICE, handlers=[self._note], question_type=DNSQuestionType.QM
            )
        found = await asyncio.gather(*(_resolve(self._zeroconf.zeroconf, name) for name in self._names))
        return [receiver for receiver in found if receiver]

    def _note(self, name: str, state_change: ServiceStateChange, **_: Any) -> None:
        if state_change is ServiceStateChange.Removed:
            self._names.discard(name)
        elif len(self._names) < MOST_RECEIVERS:
            self._names.add(name)


async def _resolve(zeroconf: Zeroconf, name: str) -> Receiver | None:
    try:
        info = AsyncServiceInfo(SERVICE, name)
    except BadTypeInNameException:
        return None
    await info.async_request(zeroconf, RESOLVE_MILLISECONDS, DNSQuestionType.QM)
    if not (info.port and info.server and (addresses := info.parsed_addresses(IPVersion.V4Only))):
        return None
    return Receiver(name[: -len(SERVICE) - 1], info.server.removesuffix(".local."), info.port, tuple(addresses))


def _own_addresses() -> set[str]:
    return {ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips if isinstance(ip.ip, str)}
