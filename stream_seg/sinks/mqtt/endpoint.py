"""Where the broker is, how to log in, and why that failed."""

import asyncio
import logging
import os
import socket
import ssl
import time
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import aiomqtt
from aiomqtt.exceptions import MqttConnectError

from stream_seg.config.mqtt import DEFAULT_BROKER, MqttSettings, parse_broker
from stream_seg.config.secrets import read_secret
from stream_seg.errors import SettingsError

USERNAME_VARIABLE, PASSWORD_VARIABLE = "STREAM_SEG_MQTT_USERNAME", "STREAM_SEG_MQTT_PASSWORD"
NO_ANSWER = "no MQTT broker answers"
MOST_IN_FLIGHT = 64
_MOST_INCOMING = 10_000
# An answer takes some turns of the event loop to reach its caller, and the loop may get slower still.
_TIMED_TURNS, _ALLOWED_TURNS = 2, 40
_LONGEST_TIMEOUT_SECONDS = 60
_BAD_LOGIN_CODES = (4, 5, 134, 135)

# We report each failure once ourselves; the client library would repeat it at every attempt.
_quiet = logging.getLogger("stream_seg_mqtt_client")
_quiet.disabled = True


class HangUpError(aiomqtt.MqttError):
    """The broker closed the connection in place of answering the login."""


class _Client(aiomqtt.Client):
    def _on_disconnect(self, client: Any, userdata: Any, flags: Any, reason_code: Any, properties: Any = None) -> None:
        # aiomqtt would wait on for the answer, and then report a timeout.
        if not self._connected.done() and reason_code != "Keep alive timeout":
            self._connected.set_exception(HangUpError())
        super()._on_disconnect(client, userdata, flags, reason_code, properties)

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        def write() -> None:
            try:
                client.loop_write()
            except Exception as error:
                if not self._disconnected.done():
                    self._disconnected.set_exception(error)

        def watch() -> None:
            # aiomqtt would not look whether the socket has closed meanwhile, and its number gone to another.
            if sock.fileno() >= 0:
                self._loop.add_writer(sock.fileno(), write)

        self._loop.call_soon_threadsafe(watch)


class Endpoint:
    def __init__(self, settings: MqttSettings) -> None:
        is_embedded = settings.broker == "embedded"
        url = parse_broker("mqtt://127.0.0.1" if is_embedded else settings.broker or DEFAULT_BROKER)
        secure = url.scheme == "mqtts"
        self.host, self.port = str(url.hostname), url.port or (8883 if secure else 1883)
        # The embedded broker shares our event loop, so it is slow only when we are, and is never lost.
        self._keepalive_seconds = _LONGEST_TIMEOUT_SECONDS if is_embedded else settings.keepalive_seconds
        self.timeout_seconds = self._keepalive_seconds
        self._hangs_up = True  # as far as is known
        self._username = unquote(url.username or "") or settings.username or os.environ.get(USERNAME_VARIABLE)
        self._password = unquote(url.password or "") or read_secret(settings.password_file, PASSWORD_VARIABLE)
        self.is_chosen = bool(settings.broker or self._username or self._password)  # and not just looked for
        if settings.password_file and not self._username:
            raise SettingsError("mqtt.password_file needs a user: set mqtt.username")
        if settings.ca_file and not secure:
            raise SettingsError("mqtt.ca_file is set but the broker's URL has no TLS; write it as mqtts://HOST:PORT")
        try:
            self._tls = ssl.create_default_context(cafile=settings.ca_file) if secure else None
        except OSError as error:
            cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise SettingsError(f"cannot use mqtt.ca_file {settings.ca_file}: {cause}") from None
        if self._tls:
            # From 3.13 on, Python would refuse a CA without key usages, which is what Mosquitto's manual makes.
            self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self._tls else 'mqtt'}://{host}:{self.port}"

    async def allow_for_load(self) -> None:
        """An overloaded process must not take its own slowness for the broker's, or it would never get through."""
        began = time.monotonic()
        for _ in range(_TIMED_TURNS):
            await asyncio.sleep(0)
        needed_seconds = int((time.monotonic() - began) / _TIMED_TURNS * _ALLOWED_TURNS)
        self.timeout_seconds = max(self._keepalive_seconds, min(needed_seconds, _LONGEST_TIMEOUT_SECONDS))

    def new_client(self, identifier: str, will: aiomqtt.Will | None = None) -> aiomqtt.Client:
        """A client serves one connection: a reused one would resend what was in flight, however stale."""
        client = _Client(
            self.host,
            self.port,
            identifier=identifier,
            username=self._username,
            password=self._password,
            tls_context=self._tls,
            will=will,
            timeout=self.timeout_seconds,
            keepalive=self.timeout_seconds,
            max_inflight_messages=2 * MOST_IN_FLIGHT,
            max_queued_incoming_messages=_MOST_INCOMING,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_quiet,
        )
        client.pending_calls_threshold = 2 * MOST_IN_FLIGHT
        return client

    async def explain(self, error: BaseException, identifier: str) -> str:
        """Why connecting failed, and the mend."""
        suspect, self._hangs_up = self._hangs_up, isinstance(error, HangUpError)
        # A broker that thaws hangs up once too, as an attempt that waited for it takes this one's place.
        if not (suspect and self._hangs_up):
            return self._explain(error)
        # MQTT 3.1.1 gives a broker no way to say that it refuses a retained will, so try once without the will.
        client = self.new_client(identifier)
        try:
            async with client:
                return f"the MQTT broker at {self} refuses retained messages; in Mosquitto, set retain_available true"
        except aiomqtt.MqttError as second_error:
            return self._explain(second_error)
        finally:
            drop_connection(client)

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, HangUpError):
            mend = "see its log" if self._tls else "if it expects TLS, write mqtts://"
            return f"the MQTT broker at {self} hangs up without an answer; {mend}"
        if isinstance(error, MqttConnectError):
            if error.rc in _BAD_LOGIN_CODES:
                return f"the MQTT broker at {self} refuses the login; check mqtt.username and {PASSWORD_VARIABLE}"
            return f"the MQTT broker at {self} refuses the connection ({error.rc})"
        if isinstance(reason := error.__context__, ssl.SSLCertVerificationError):
            return f"the MQTT broker at {self} is not trusted ({reason.verify_message}); check mqtt.ca_file"
        if isinstance(reason, ssl.SSLError):
            return f"the MQTT broker at {self} does not speak TLS on that port"
        return f"{NO_ANSWER} at {self}; start one, or use --broker embedded"


def drop_connection(client: aiomqtt.Client) -> None:
    """Cut the socket. aiomqtt leaves it open after a timeout, and has no call for this."""
    if isinstance(connection := client._client.socket(), socket.socket):
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
