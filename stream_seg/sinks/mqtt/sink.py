"""Publishes events, and stays connected."""

import asyncio
import logging
import math
import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import aiomqtt
import msgspec

from stream_seg import commands, events
from stream_seg.backoff import Backoff
from stream_seg.clocks import steady
from stream_seg.errors import OutputError
from stream_seg.events import Alarm, AnyEvent, Cancel, Cue, Upcoming
from stream_seg.sinks.base import Hub, OutputStatus, Sink, SourceStatus
from stream_seg.sinks.mqtt.endpoint import MOST_IN_FLIGHT, NO_ANSWER, Endpoint, drop_connection
from stream_seg.sinks.mqtt.outbox import Keep, Message, Outbox
from stream_seg.sinks.mqtt.presence import NodeTakenError, Presence
from stream_seg.sinks.mqtt.topics import Topics

log = logging.getLogger(__name__)

_MAX_COMMAND_BYTES = 4096
_REMEMBERED_CHANGES = 4096  # more than all sources have open at once
# With --fast, the analysis waits while this many messages do.
_FAST_BACKLOG = 256
# How long a shutdown waits for a broker that has stopped answering.
_FAREWELL_SECONDS = 1.0
# How long an answer proves that the broker runs. Shorter costs more questions; longer lets more into a freeze.
_PROOF_SECONDS = 0.02


def _counted(events: int) -> str:
    return "1 event was" if events == 1 else f"{events} events were"


class MqttSink(Sink):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._settings = hub.settings.mqtt
        self._endpoint = Endpoint(self._settings)
        self._topics = Topics(hub.settings.node)
        self._presence = Presence(hub.settings.node, self._topics)
        self._identifier = f"stream-seg-{self._presence.instance}"
        expected = self._endpoint.is_chosen or hub.settings.monitor.home_assistant
        self._status = OutputStatus("mqtt", healthy=False, detail="connecting", expected=expected)
        self.outputs = [self._status]
        self._outbox = Outbox(self._settings.queue_events, self._status, lossless=hub.fast)
        self._receivers: dict[str, list[Callable[[bytes], None]]] = {self._topics.command: [self._obey]}
        self._new_subscription = asyncio.Event()
        self._in_flight: dict[Message, None] = {}  # in the order of sending
        self._announced: deque[str] = deque(maxlen=_REMEMBERED_CHANGES)
        self._last_answer = -math.inf
        self._progress = asyncio.Event()
        self._first_attempt = True
        self._wanted = self._endpoint.is_chosen  # whether the user counts on the events arriving
        self._complaint = ""
        self._connection: asyncio.Task[None] | None = None
        self._embedded: Any = None

    def on_event(self, event: AnyEvent) -> None:
        keep = Keep.BRIEFLY if event.perishable else Keep.NEWEST if event.superseded else Keep.ALWAYS
        message = Message(self._topics.of_event(event), event.to_json(), keep, event.retained)
        if isinstance(event, Upcoming | Cue | Cancel):
            message.change = event.id
        if isinstance(event, Cancel) and event.id in self._announced:
            message.keep = Keep.ALWAYS  # however late: a subscriber may still be acting on the cue
        if source := self.hub.sources.get(event.source):
            message.due -= source.lateness(max(event.time, event.decided))
        self._outbox.put(message)

    def on_source_removed(self, source: SourceStatus) -> None:
        still_open = [self._topics.of_event(alarm) for alarm in source.alarms.values()]
        self._outbox.forget(self._topics.of_source(source.name), but=still_open)

    def publish(self, topic: str, payload: bytes, *, retain: bool) -> None:
        self._outbox.put(Message(topic, payload, Keep.NEWEST if retain else Keep.BRIEFLY, retain, is_event=False))

    def subscribe(self, topic: str, receive: Callable[[bytes], None]) -> None:
        self._receivers.setdefault(topic, []).append(receive)
        self._new_subscription.set()

    async def start(self) -> None:
        if self._settings.broker == "embedded":
            from stream_seg.sinks.mqtt.embedded import start_broker

            self._embedded, self._endpoint.port = await start_broker(self._settings.embedded_port)
            self._status.detail = str(self._endpoint)
            log.info("embedded MQTT broker at %s", self._endpoint)

    async def run(self) -> None:
        self._connection = asyncio.current_task()
        backoff = Backoff(0.25, 5.0)
        # A connection that fails just as `stop` cancels it raises its own error in place of the cancellation.
        while self._connection:
            if not self._first_attempt:
                await self._endpoint.allow_for_load()
            began = time.monotonic()
            failure = await self._serve_one_connection()
            if isinstance(failure, NodeTakenError) and self._first_attempt:
                self._first_attempt = self._wanted = False
                self._progress.set()
                raise failure
            await self._note_outage(failure)
            if time.monotonic() - began > 2 * self._endpoint.timeout_seconds:
                backoff.reset()
            await asyncio.sleep(backoff.next_seconds())

    async def catch_up(self) -> None:
        while self._reachable and len(self._outbox) > min(_FAST_BACKLOG, self._settings.queue_events // 2):
            await self._next_progress()

    async def stop(self) -> None:
        with suppress(TimeoutError):
            while self._first_attempt or (self._reachable and (self._outbox or self._in_flight)):
                patience = None if self.hub.fast else _FAREWELL_SECONDS * (2 if self._first_attempt else 1)
                await asyncio.wait_for(self._next_progress(), patience)
        connection, self._connection = self._connection, None
        if connection:
            connection.cancel()
            await asyncio.wait([connection], timeout=_FAREWELL_SECONDS)
        if self._embedded:
            await asyncio.sleep(0.1)  # its subscribers are still owed the last messages
            await self._embedded.shutdown()
        self._account_for_losses()

    def _account_for_losses(self) -> None:
        dropped_before = self._status.dropped
        waiting = self._outbox.give_up(list(self._in_flight))
        if not self._wanted:
            return
        if self.hub.fast and (lost := dropped_before + waiting):
            cause = self._complaint or f"the connection to {self._endpoint} was lost on the way"
            raise OutputError(f"{_counted(lost)} not delivered by MQTT: {cause}")
        if waiting:
            log.warning("%s still waiting for %s at the end, and not delivered", _counted(waiting), self._endpoint)

    @property
    def _reachable(self) -> bool:
        return self._first_attempt or self._status.healthy

    async def _next_progress(self) -> None:
        self._progress.clear()
        await self._progress.wait()

    async def _serve_one_connection(self) -> BaseException:
        """Returns what ended it."""
        client = self._endpoint.new_client(self._identifier, self._presence.will)
        failure: BaseException = aiomqtt.MqttError("disconnected")
        try:
            async with client:
                try:
                    async with asyncio.TaskGroup() as tasks:
                        tasks.create_task(self._receive(client))
                        await self._presence.announce(client)
                        self._note_connection()
                        tasks.create_task(self._keep_subscribed(client))
                        await self._send(client, tasks)
                except* aiomqtt.MqttError:
                    self._presence.online = False
                    drop_connection(client)  # a polite farewell to a frozen broker would only time out
                except* NodeTakenError as errors:
                    failure = errors.exceptions[0]
                finally:
                    await self._presence.withdraw(client)
        except aiomqtt.MqttError as error:
            failure = error
        finally:
            drop_connection(client)
        return failure

    async def _send(self, client: aiomqtt.Client, tasks: asyncio.TaskGroup) -> None:
        while True:
            await self._outbox.filled.wait()
            if len(self._in_flight) >= MOST_IN_FLIGHT:
                await self._next_progress()
                continue
            if self._outbox and not self.hub.fast and steady() - self._last_answer > _PROOF_SECONDS:
                # What is written to a frozen broker cannot be taken back, and passes for new when it thaws. So it
                # is first asked something that changes nothing.
                await client.unsubscribe(self._topics.unused)
                self._last_answer = steady()
            if message := self._outbox.take():
                self._in_flight[message] = None
                if message.change:
                    self._announced.append(message.change)
                tasks.create_task(self._deliver(client, message))
            else:
                self._progress.set()

    async def _deliver(self, client: aiomqtt.Client, message: Message) -> None:
        await client.publish(message.topic, self._outbox.payload(message), message.qos, message.retain)
        self._in_flight.pop(message, None)
        if message.qos:
            self._last_answer = steady()
        self._status.sent += 1
        self._progress.set()

    async def _keep_subscribed(self, client: aiomqtt.Client) -> None:
        # Only to be sent what an earlier process left retained.
        await client.subscribe(self._topics.all_alarms)
        while True:
            self._new_subscription.clear()
            await client.subscribe([(topic, 0) for topic in self._receivers])
            await self._new_subscription.wait()

    async def _receive(self, client: aiomqtt.Client) -> None:
        async for message in client.messages:
            topic, payload = message.topic.value, bytes(message.payload)
            if topic in (self._topics.status, self._topics.claim):
                await self._presence.receive(client, topic, payload, retained=message.retain)
            elif not message.retain:  # a retained command would act again at each reconnection
                for receive in self._receivers.get(topic, ()):
                    receive(payload)
            elif message.topic.matches(self._topics.all_alarms) and not self._outbox.holds_state(topic):
                self._end_inherited_alarm(topic, payload)

    def _end_inherited_alarm(self, topic: str, payload: bytes) -> None:
        """An alarm that was active when an earlier process stopped would otherwise stay so for ever."""
        with suppress(msgspec.DecodeError):
            if isinstance(alarm := events.from_json(payload), Alarm) and alarm.active:
                ended = msgspec.structs.replace(
                    alarm, id=secrets.token_hex(6), active=False, detail="the monitor was restarted"
                )
                self._outbox.put(Message(topic, ended.to_json(), Keep.ALWAYS, retain=True))

    def _obey(self, payload: bytes) -> None:
        try:
            self.hub.command(commands.from_json(payload[:_MAX_COMMAND_BYTES]))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            log.warning('ignored a message on %s (%s); send such as {"command": "mute"}', self._topics.command, error)

    def _note_connection(self) -> None:
        if self._complaint:
            log.info("connected to the MQTT broker at %s", self._endpoint)
        self._status.healthy, self._status.expected, self._status.detail = True, True, str(self._endpoint)
        self._first_attempt, self._wanted, self._complaint = False, True, ""
        self._outbox.end_outage()
        self._progress.set()

    async def _note_outage(self, failure: BaseException) -> None:
        if isinstance(failure, NodeTakenError):
            complaint = str(failure)
        else:
            complaint = await self._endpoint.explain(failure, self._identifier)
        if self._status.healthy and not isinstance(failure, NodeTakenError):
            log.warning("lost the MQTT broker at %s; the analysis goes on, and events wait for it", self._endpoint)
        elif complaint != self._complaint and not self._status.expected and complaint.startswith(NO_ANSWER):
            log.info("%s at %s; that matters only if you use MQTT", NO_ANSWER, self._endpoint)
        elif complaint != self._complaint:
            log.warning("%s (the analysis goes on)", complaint)
        self._status.healthy, self._status.detail = False, complaint.partition(";")[0]
        self._first_attempt, self._complaint = False, complaint
        self._outbox.begin_outage(list(self._in_flight))
        self._in_flight.clear()
        self._progress.set()
