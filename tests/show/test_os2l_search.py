"""Finding an OS2L receiver, as Avahi announces it in a network of its own."""

import asyncio

import pytest

from stream_seg.errors import SettingsError
from stream_seg.sinks.show.os2l_search import Receiver, routes, why_none
from tests.show.stage import cue, os2l_receiver, settings_from, staged, until
from tests.support.avahi import OTHER_ADDRESS, OTHER_COMPUTER, Avahi
from tests.support.namespace import rerun_in_private_network

OUTPUT = '[show.outputs.q]\ntype = "os2l"\n{}\n[[show.rules]]\nlate_seconds = 30\nsend = {{ button = "{{id}}" }}'
OURS = Receiver("Lights", "laptop", 5000, ("192.0.2.1",))
THEIRS = Receiver("Desk\x1b", "Booth-PC", 5001, ("192.0.2.9",))


@pytest.mark.parametrize(
    ("wanted", "addresses"),
    [
        (None, ["127.0.0.1", "192.0.2.1"]),
        (" LocalHost", ["127.0.0.1", "192.0.2.1"]),
        ("lights", ["127.0.0.1", "192.0.2.1"]),
        (" booth-pc ", ["192.0.2.9"]),
        ("Booth-PC.local", ["192.0.2.9"]),
        ("Booth", []),
    ],
)
def test_another_computer_is_tried_only_by_its_whole_name(wanted, addresses):
    assert [address for _, address in routes([THEIRS, OURS], wanted, {"192.0.2.1"})] == addresses


def test_the_status_says_what_was_found():
    assert why_none([THEIRS], "x", []) == 'no receiver of that name is announced; there is "Desk " on Booth-PC'
    assert why_none([OURS], None, [OURS]) == '"Lights" on laptop is announced, but does not answer on port 5000'


def test_an_address_and_a_name_exclude_each_other():
    with pytest.raises(SettingsError, match="either to"):
        settings_from(OUTPUT.format('to = "127.0.0.1:9996"\nreceiver = "a"'))


async def reaches(stage, reads, name):
    await until(lambda: stage.status("q").healthy and name in stage.status("q").detail)
    stage.send(cue(1, name))
    await until(lambda: any(read["name"] == name for read in reads))


@pytest.mark.posix("needs a network namespace")
async def test_the_receiver_is_found_and_found_again_and_a_stranger_is_left_alone(request, tmp_path):
    if await asyncio.to_thread(rerun_in_private_network, request):
        return
    avahi = Avahi(tmp_path)
    avahi.announce("A stranger", 5000, OTHER_COMPUTER)
    async with os2l_receiver(5000, OTHER_ADDRESS) as strangers, staged(OUTPUT.format("")) as stage:
        with avahi:
            await until(lambda: 'to use "A stranger" on booth, give its name' in stage.status("q").detail)
        async with os2l_receiver(9996) as unannounced:
            await reaches(stage, unannounced, "127.0.0.1:9996")
            async with staged(OUTPUT.format('receiver = "localhost"')) as beside_qlcplus:
                await until(lambda: "no receiver is announced on this computer" in beside_qlcplus.status("q").detail)
        for port in (5001, 5002):  # Avahi is killed in between, and so says no goodbye
            avahi.announce("Lights", port)
            with avahi:
                async with os2l_receiver(port) as ours:
                    await reaches(stage, ours, f'"Lights" on laptop, port {port}')
        assert not strangers
        with avahi:
            async with staged(OUTPUT.format('receiver = "a stranger"')) as named:
                await reaches(named, strangers, "A stranger")
