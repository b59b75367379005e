"""Keeps a node's status true, and notices a second process with the same node name.

A retained `online` may be left over from a crash, so it proves nothing. Whoever sees one that it did not send
publishes a claim; a living process with the better right answers with its own, and the other steps back.
"""

import asyncio
import secrets
import time
from contextlib import suppress

import aiomqtt

from stream_seg.errors import SettingsError
from stream_seg.sinks.mqtt.topics import Topics

ONLINE, OFFLINE = b"online", b"offline"
_ANSWER_SECONDS = 1.5


class NodeTakenError(SettingsError):
    pass


class Presence:
    def __init__(self, node: str, topics: Topics) -> None:
        self._node, self._topics = node, topics
        self.instance = f"{time.time_ns() // 1000:014x}{secrets.token_hex(3)}"  # the older sorts first
        self.will = aiomqtt.Will(topics.status, OFFLINE, qos=1, retain=True)
        self.online = False
        self._was_online = self._seen_online = False
        self._echoes_due = 0

    async def announce(self, client: aiomqtt.Client) -> None:
        """Go online, unless `receive` raises meanwhile."""
        self._seen_online, self._echoes_due = False, 0
        await client.subscribe(self._topics.status)
        # By the time this second subscription is confirmed, a retained status has arrived.
        await client.subscribe(self._topics.claim)
        await asyncio.sleep(0.01)
        if self._seen_online:
            await self._claim(client)
            await asyncio.sleep(_ANSWER_SECONDS)
        self.online = self._was_online = True
        await self._say_online(client)

    async def withdraw(self, client: aiomqtt.Client) -> None:
        """A clean disconnection discards the will, so say it ourselves."""
        if self.online:
            self.online = False
            with suppress(aiomqtt.MqttError):
                await client.publish(self._topics.status, OFFLINE, qos=1, retain=True, timeout=0.5)

    async def receive(self, client: aiomqtt.Client, topic: str, payload: bytes, *, retained: bool) -> None:
        if topic == self._topics.claim:
            rival = payload.decode(errors="replace")
            if retained or rival.endswith(self.instance) or not rival.startswith(("holder ", "newcomer ")):
                return
            if rival < self._right():
                self.online = self._was_online = False
                raise NodeTakenError(
                    f"another stream-seg is running as node {self._node!r}; choose another with --node"
                )
            await self._claim(client)
        elif not self.online:
            self._seen_online = payload == ONLINE
        elif payload != ONLINE:  # the will of an earlier connection
            await self._say_online(client)
        elif self._echoes_due:
            self._echoes_due -= 1
        else:
            await self._claim(client)

    def _right(self) -> str:
        """The lesser text has the better right."""
        return f"{'holder' if self._was_online else 'newcomer'} {self.instance}"

    async def _claim(self, client: aiomqtt.Client) -> None:
        await client.publish(self._topics.claim, self._right())

    async def _say_online(self, client: aiomqtt.Client) -> None:
        self._echoes_due += 1
        await client.publish(self._topics.status, ONLINE, qos=1, retain=True)
