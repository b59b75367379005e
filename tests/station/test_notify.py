import asyncio
import email
import email.policy
import io
import json
import logging
import socket
import subprocess
import sys

import pytest
import requests
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from stream_seg.commands import Acknowledge
from stream_seg.config.load import load_settings
from stream_seg.errors import SettingsError
from stream_seg.journal.state import state_file
from stream_seg.sinks.notify.store import Store
from tests.station.hub import alarm, play, until
from tests.station.web import status

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS", "ignore:Session.login_data")
SECRET = "hunter2sesame"


class MailServer:
    """Wants the password SECRET, and knows no `nobody`."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.mails, self.running = [], False
        self._server = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            server_hostname="localhost",
            ready_timeout=30,
            auth_required=True,
            auth_require_tls=False,
            authenticator=lambda *given: AuthResult(success=given[-1].password == SECRET.encode(), handled=False),
        )

    def start(self):
        self._server.start()
        self.running = True

    def url(self, to="engineer@example.org", password=SECRET):
        return f"mailto://monitor:{password}@127.0.0.1:{self.port}?from=monitor@example.org&to={to}"

    def subjects(self):
        return [mail["Subject"] for mail in self.mails]

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return "550 no such user" if address.startswith("nobody") else "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def idle_mail():
    server = MailServer()
    yield server
    if server.running:
        server._server.stop()


@pytest.fixture
def mail(idle_mail):
    idle_mail.start()
    return idle_mail


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr("apprise.URLBase.throttle", lambda *arguments, **options: None)
    monkeypatch.setattr("stream_seg.sinks.notify.courier._FIRST_RETRY_SECONDS", 0.02)
    monkeypatch.setattr("stream_seg.sinks.notify.sink._REVIEW_SECONDS", 0.02)


def texts(web):
    return [json.loads(request.body)["text"] for request in web.requests]


def test_notices_are_routed_by_station_and_by_alarm(mail, web):
    web.routes["/"] = status(200)
    receivers = {
        "engineer": {"url": mail.url(), "sources": ["one"]},
        "phone": {"url": f"ntfy://{web.host}/topic?mode=private", "alarms": ["Loop"]},
    }

    async def script(hub):
        for event in (alarm(source="two"), alarm("loop", source="two"), alarm(), alarm(active=False, duration=185)):
            hub.emit(event)
        await until(lambda: len(mail.mails) == 2 and web.requests)

    play(script, names=("one", "two"), monitor={"notify": receivers})
    assert mail.subjects() == ["one: dead air began", "one: dead air ended after 3 min 5 s"]
    assert mail.mails[0]["To"] == "engineer@example.org"
    assert "Watched by test." in mail.mails[0].get_content()
    assert [json.loads(request.body)["title"] for request in web.requests] == ["two: loop began"]


def test_mail_is_retried_and_reminds_until_it_is_acknowledged(idle_mail, caplog):
    async def script(hub):
        hub.emit(alarm())
        await until(lambda: "Connection refused; trying again" in caplog.text)
        await asyncio.to_thread(idle_mail.start)
        await until(lambda: len(idle_mail.mails) >= 3)
        hub.command(Acknowledge())
        hub.emit(alarm("tone"))
        await until(lambda: idle_mail.subjects()[-1].startswith("one: tone has lasted"))

    play(script, monitor={"notify": {"me": {"url": idle_mail.url(), "reminder_minutes": 0.001}}})
    subjects = idle_mail.subjects()
    assert subjects[0] == "one: dead air began"
    assert subjects[1].startswith("one: dead air has lasted 2")
    assert not any("dead air" in subject for subject in subjects[subjects.index("one: tone began") :])


def test_one_wrong_recipient_does_not_bring_the_others_copies(mail):
    async def script(hub):
        hub.emit(alarm())
        await until(lambda: hub.outputs[0].dropped)
        assert "only some" in hub.outputs[0].detail

    play(script, monitor={"notify": {"team": {"url": mail.url("nobody@example.org,me@example.org")}}})
    assert len(mail.mails) == 1


def test_waiting_notices_outlast_a_restart_and_open_alarms_are_confirmed_or_closed(idle_mail, web, caplog):
    monitor = {"webhook": f"{web.url}/{SECRET}", "notify": {"me": {"url": idle_mail.url()}}}
    web.routes[f"/{SECRET}"] = status(503)

    async def first(hub):
        for name in ("tone", "dead_air", "offline"):
            hub.emit(alarm(name, time=-600))
        await until(lambda: not any(output.healthy for output in hub.outputs[:2]))

    async def second(hub):
        hub.emit(alarm("tone"))
        hub.sources["one"].time = 18  # what is left in a playlist that has stopped
        await until(lambda: len(idle_mail.mails) == 4)
        await asyncio.sleep(0.1)
        assert len(idle_mail.mails) == 4
        hub.sources["one"].time = 45
        await until(lambda: len(idle_mail.mails) == 5)
        await asyncio.sleep(0.1)
        assert len(idle_mail.mails) == 5  # dead air could not have been raised yet
        hub.sources["one"].time = 100
        await until(lambda: len(idle_mail.mails) == 6)
        hub.emit(alarm("tone", active=False, duration=60))
        await until(lambda: len(idle_mail.mails) == len(web.requests) == 7)

    async def third(hub):
        hub.sources["one"].time = 100
        await asyncio.sleep(0.1)

    play(first, monitor=monitor)
    assert "notices for webhook that wait for the next start: 3" in caplog.text
    stored = state_file(load_settings(None, ["-"], {"node": "test"}), "notices.sqlite").read_bytes()
    assert b"dead_air" in stored
    assert SECRET.encode() not in stored

    web.routes[f"/{SECRET}"] = status(200)
    web.requests.clear()
    idle_mail.start()
    play(second, monitor=monitor)
    play(third, monitor=monitor)
    expected = ["tone began", "dead air began", "offline began", "tone goes on after a restart, and has lasted 10 min"]
    expected += ["offline ended after 10 min", "dead air ended after 10 min", "tone ended after 11 min"]
    for told in (idle_mail.subjects(), texts(web)):
        told[3:5] = sorted(told[3:5], reverse=True)
        assert all(text.startswith(f"one: {start}") for text, start in zip(told, expected, strict=True)), told
    tones = [body for request in web.requests if (body := json.loads(request.body))["alarm"] == "tone"]
    assert tones[0]["timestamp"] == tones[1]["timestamp"]
    assert "the fault was gone after a restart" in texts(web)[5]


def test_an_alarm_is_closed_if_its_source_is_gone_after_a_restart(web, monkeypatch):
    monkeypatch.setattr("stream_seg.sinks.notify.sink.GRACE_SECONDS", 0)
    web.routes["/"] = status(200)

    async def first(hub):
        hub.emit(alarm())

    play(first, monitor={"webhook": web.url})
    play(lambda hub: until(lambda: len(web.requests) == 2), names=("two",), monitor={"webhook": web.url})
    assert "no longer watched, so the fault may still be there" in texts(web)[1]


@pytest.mark.parametrize("trouble", ["in use", "damaged"])
def test_notices_go_out_though_they_cannot_be_kept(web, caplog, trouble):
    path = state_file(load_settings(None, ["-"], {"node": "test"}), "notices.sqlite")
    other = Store(path)
    other.open()
    if trouble == "damaged":
        asyncio.run(other.close())
        path.write_bytes(b"not a database" * 100)
    web.routes["/"] = status(200)

    async def script(hub):
        hub.emit(alarm())
        await until(lambda: web.requests)

    play(script, monitor={"webhook": web.url})
    assert "a restart will forget waiting notices" in caplog.text
    assert ("node name of its own" in caplog.text) == (trouble == "in use")


def test_no_log_or_status_shows_a_secret(mail, web, caplog, monkeypatch):
    # caplog also listens to loggers that pass nothing on.
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(shown := io.StringIO())])
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.CRITICAL, "mail.log")  # the test's own server
    web.routes[f"/{SECRET}"] = status(403)
    receivers = {
        "mail": {"url": mail.url(password=SECRET + "x")},
        "json": {"url": f"json://me:{SECRET}@{web.host}/{SECRET}"},
    }
    details = []

    async def script(hub):
        hub.emit(alarm())
        await until(lambda: all(output.dropped for output in hub.outputs[:2]))
        details.extend(output.detail for output in hub.outputs[:2])

    play(script, monitor={"notify": receivers})
    assert details == ["E-Mail: the mail server answers with code 535", "JSON: it answers with status 403"]
    assert len(web.requests) == 3
    assert "gave up" in shown.getvalue()
    assert SECRET not in shown.getvalue()


def test_a_name_stays_text_in_mail_and_in_chat(mail, web):
    name = "<!channel> @everyone [a](b) *x* _y_ Köln_1 =?utf-8?q?a=0ABcc:z?="
    web.routes = {"/": status(200), "/hook": status(200)}
    receivers = {"mail": {"url": mail.url()}, "chat": {"url": f"json://{web.host}/"}}

    async def script(hub):
        hub.emit(alarm(source=name, detail="<b>bold</b>\r\nBcc: z@example.org"))
        await until(lambda: mail.mails and len(web.requests) == 2)

    play(script, names=(name,), monitor={"webhook": web.url + "/hook", "notify": receivers})
    (sent,) = mail.mails
    assert (sent["Subject"], sent["Bcc"]) == (f"{name}: dead air began", None)
    assert sent.get_content_type() == "text/plain"
    bodies = {request.path: json.loads(request.body) for request in web.requests}
    assert bodies["/hook"]["source"] == name
    for text in (bodies["/hook"]["text"], bodies["/"]["title"] + bodies["/"]["message"]):
        assert not set("<>@[]*\r") & set(text)
        assert "_y" not in text
        assert "Köln_1" in text


@pytest.mark.parametrize(
    "url",
    [
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        f"discord://{'1' * 18}/{'t' * 64}",
        "tgram://123456789:abcdefg_hijklmnop/1234",
        "workflows://teams.example.org/3e5d7f9a/signature",
    ],
    ids=lambda url: url.partition(":")[0],
)
def test_a_chat_service_gets_the_notice_and_no_mention(url, web, monkeypatch):
    """These services have fixed addresses, so each request is turned to the test's own server."""
    request = requests.Session.request

    def to_loopback(session, method, url, **options):
        return request(session, method, web.url, **options | {"params": None})

    monkeypatch.setattr(requests.Session, "request", to_loopback)
    web.routes["/"] = b"ok"

    async def script(hub):
        hub.emit(alarm(source="@everyone", detail="<!channel> <a href=x>"))
        await until(lambda: hub.outputs[0].sent)

    play(script, names=("@everyone",), monitor={"notify": {"chat": {"url": url}}})
    posted = json.dumps(json.loads(web.requests[0].body))
    assert "everyone: dead air began" in posted
    assert not any(markup in posted for markup in ("@everyone", "<!channel", "<a "))


def stream_seg(*arguments):
    done = subprocess.run([sys.executable, "-m", "stream_seg", *arguments], capture_output=True, text=True)
    assert SECRET not in done.stdout + done.stderr
    return done


def test_the_command_says_which_receivers_took_a_test_alarm(mail, web, tmp_path):
    web.routes[f"/{SECRET}"] = status(404)
    (tmp_path / "mail.url").write_text(mail.url() + "\r\n", "utf-8-sig")
    (config := tmp_path / "s.toml").write_text(
        f'[monitor.notify.me]\nurl_file = "mail.url"\n'
        f'[monitor.notify.chat]\nurl = "json://{web.host}/{SECRET}"\nalarms = ["loop"]'
    )
    done = stream_seg("notify", "--config", config)
    assert done.stdout.splitlines() == [
        "notify.me (E-Mail): took it",
        "notify.chat (JSON): FAILED: it answers with status 404",
    ]
    assert done.returncode == 1
    assert stream_seg("notify", "--config", config, "--alarm", "tone").returncode == 0
    assert [subject.partition(": ")[2] for subject in mail.subjects()] == ["test alarm"] * 2


def test_a_wrong_address_is_refused_without_being_quoted(tmp_path):
    (config := tmp_path / "s.toml").write_text(f'[monitor.notify.chat]\nurl = "slak://{SECRET}/{SECRET}"')
    done = stream_seg("run", "--config", config, "--check", "--broker", "none")
    assert done.returncode == 1
    assert done.stderr.startswith("stream-seg: monitor.notify.chat: Apprise cannot use this address")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('url = "json://127.0.0.1"\nsources = ["mian"]', "did you mean 'main'"),
        ('url = "json://127.0.0.1"\nalarms = ["dead-air"]', "did you mean 'dead_air'"),
        ('url = "json://127.0.0.1"\nalarms = []', "empty list"),
        ('sources = ["main"]', "either url or url_file"),
    ],
)
def test_a_route_that_could_never_be_taken_is_refused(tmp_path, lines, cause):
    (tmp_path / "s.toml").write_text(f'[[sources]]\nname = "main"\nurl = "-"\n[monitor.notify.me]\n{lines}')
    with pytest.raises(SettingsError, match=cause):
        load_settings(tmp_path / "s.toml")


def test_with_an_audio_log_a_notice_says_how_to_hear_the_fault(mail, web):
    web.routes["/"] = status(200)

    async def script(hub):
        hub.emit(alarm())
        await until(lambda: mail.mails and web.requests)

    play(script, journal={"log_audio": True}, monitor={"webhook": web.url, "notify": {"me": {"url": mail.url()}}})
    listen = json.loads(web.requests[0].body)["listen"]
    assert listen.startswith("stream-seg clip ")
    assert listen in mail.mails[0].get_content()
