"""A broker inside the process, on loopback, for the demo and for a first try."""

import asyncio
from contextlib import suppress
from typing import Any

from amqtt.broker import Broker
from amqtt.errors import BrokerError

from stream_seg import system
from stream_seg.errors import OutputError

HOST = "127.0.0.1"
_STOPPING_SECONDS = 0.2


class _Broker(Broker):  # type: ignore[misc]
    async def _publish_retained_messages_for_subscription(self, subscription: tuple[str, int], session: Any) -> None:
        # amqtt calls this for each new client with every filter that anybody has used.
        if any(subscriber is session for subscriber, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)

    async def _stop_handler(self, handler: Any) -> None:
        # Python 3.11's `wait_for` loses a cancellation that comes with a packet, and amqtt would then wait for ever.
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_STOPPING_SECONDS):
                    await super()._stop_handler(handler)
                return


async def start_broker(port: int) -> tuple[Broker, int]:
    """Listen on `port`, or for 0 on any free one."""
    try:
        with system.listen(HOST, port) as probe:
            port = probe.getsockname()[1]
        broker = _Broker(
            {
                "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
                "session_expiry_interval": 60,
            }
        )
        await broker.start()
    except (OSError, BrokerError):
        raise OutputError(
            f"the embedded broker cannot have port {port}; if a broker runs there, use --broker mqtt://{HOST}:{port}, "
            "or else set mqtt.embedded_port"
        ) from None
    return broker, port
