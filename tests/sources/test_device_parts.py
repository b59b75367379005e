import numpy as np
import pytest

from stream_seg.errors import InputError
from stream_seg.sources.device.alsa import blocked_inputs
from stream_seg.sources.device.lookup import Device, find, find_again, lasting_name, told_apart
from stream_seg.sources.device.protocol import CORRECTION, Rhythm
from stream_seg.sources.device.timing import Ledger, Schedule

BLOCK = 512 / 48000


def devices(*names):
    return [Device(number, name, "ALSA", 2, 48000, name == "default") for number, name in enumerate(names)]


def test_a_device_is_found_again_after_renumbering():
    before = devices("Built-in (hw:0,0)", "Scarlett 2i2 (hw:1,0)", "default")
    name = lasting_name(find("scarlett", before), before)
    after = devices("Built-in (hw:0,0)", "Webcam (hw:1,0)", "Scarlett 2i2 (hw:2,0)")
    assert find_again(name, after).number == 2
    assert find("Scarlett 2i2 (hw:1,0)", after).number == 2


@pytest.mark.parametrize("other", ["USB (hw:2,0)", "USB (hw:1,0) Pro"])
def test_a_lost_device_is_never_replaced_by_one_like_it(other):
    before = devices("USB (hw:1,0)", other, "default")
    name = lasting_name(find("USB (hw:1,0)", before), before)
    with pytest.raises(InputError, match="is gone"):
        find_again(name, devices(other, "default"))


def test_of_two_cards_with_one_name_neither_ever_stands_in_for_the_other():
    both = told_apart(devices("USB Audio CODEC", "Line", "USB Audio CODEC"))
    assert [device.name for device in both] == ["USB Audio CODEC (1 of 2)", "Line", "USB Audio CODEC (2 of 2)"]
    assert find("2 of 2", both).number == 2
    with pytest.raises(InputError, match="several inputs"):
        find("USB Audio CODEC", both)
    for twin in both[::2]:
        with pytest.raises(InputError, match="is gone"):
            find_again(lasting_name(twin, both), told_apart(devices("USB Audio CODEC", "Line")))


def test_an_output_is_found_only_by_a_name_that_asks_for_playback():
    names = ["playback", "playback:Speakers (Scarlett)", "playback:Monitor"]
    listed = [*devices("Line (Scarlett)"), *(device._replace(output=b"key") for device in devices(*names))]
    assert find("scarlett", listed).name == "Line (Scarlett)"
    assert [find(name, listed).name for name in ("Playback", "playback: scarlett", "playback:Monitor")] == names
    with pytest.raises(InputError, match=r"'line' fits no output.*'playback:Monitor'"):
        find("playback:line", listed)
    with pytest.raises(InputError, match="cannot hear what this computer plays"):
        find("playback", listed[:1])


def test_an_unclear_name_lists_the_choices():
    with pytest.raises(InputError, match=r"several inputs.*'Mic 1', 'Mic 2'$"):
        find("mic", devices("Mic 1", "Mic 2", "Line"))


def test_a_busy_card_names_the_program_that_holds_it(tmp_path):
    files = {
        "asound/cards": " 0 [PCH            ]: HDA-Intel - HDA Intel PCH\n      HDA Intel PCH at 0xf7 irq 32\n"
        " 1 [USB            ]: USB-Audio - Scarlett 2i2 USB\n      Focusrite Scarlett 2i2 USB at usb-1\n",
        "asound/card0/pcm0c/sub0/status": "closed\n",
        "asound/card1/pcm0c/sub0/status": "state: RUNNING\nowner_pid   : 77\n",
        "asound/card1/pcm0c/info": "card: 1\nid: USB Audio\nname: USB Audio\nsubname: subdevice #0\n",
        "77/comm": "mixxx\n",
    }
    for name, text in files.items():
        (path := tmp_path / "proc" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    ((name, obstacle),) = blocked_inputs(tmp_path)
    listed = [*devices("Webcam: USB Audio (hw:2,0)"), Device(-1, name, "ALSA", 0, 0, False, obstacle)]
    for look_up, wanted in ((find, "scarlett"), (find, ""), (find_again, "Scarlett 2i2 USB: USB Audio (hw:*,0)")):
        with pytest.raises(InputError, match=r"\(hw:1,0\)' is in use by mixxx \(process 77\)"):
            look_up(wanted, listed)
    with pytest.raises(InputError, match="several inputs"):
        find("usb audio", listed)


def follow(arrivals):
    """Asks for one to four blocks at a time; returns the wake-ups per request, and how late each request was met."""
    rng, schedule, now, read, wakes, delays = np.random.default_rng(1), Schedule(BLOCK, 0.004), 0.004, 0, 0, []
    while read + (wanted := rng.integers(1, 5)) <= len(arrivals):
        now += schedule.until(wanted, now)
        while (ready := int(np.searchsorted(arrivals, now))) < read + wanted:
            now, wakes = now + schedule.after_too_little(), wakes + 1
        delays.append(now - arrivals[read + wanted - 1])
        schedule.enter_audio((ready - read) * BLOCK, now)
        read = ready
    return 1 + wakes / len(delays), delays


def test_the_schedule_wakes_about_once_a_request_and_soon_after_its_last_block():
    wakes, delays = follow(np.arange(1, 6001) * BLOCK * 1.0001 + np.random.default_rng(0).uniform(0, 0.0003, 6000))
    assert wakes < 1.3
    assert np.percentile(delays[100:], 99) < 0.001


def test_the_schedule_does_not_spin_on_a_device_that_delivers_in_bursts():
    wakes, delays = follow(np.ceil(np.arange(1, 6001) * BLOCK / 0.025) * 0.025)
    assert wakes < 3
    assert np.percentile(delays[100:], 99) < 2 * BLOCK


@pytest.mark.parametrize("step", [2048, 2048 * 48000 / 44100])
def test_the_parent_need_only_announce_what_breaks_the_rhythm(step):
    dues = sorted([*(np.arange(1, 200) * step), 10.25 * step, 50.5 * step])
    parent, child, corrections = Rhythm(step), Rhythm(step), 0
    for frames in [512, *np.diff(np.round([512, *dues]))]:
        if parent.sent_frames:
            due = next(due for due in dues if round(due) > parent.sent_frames)
            if message := parent.correct(due - parent.sent_frames):
                (child.due_frames,), corrections = CORRECTION.unpack(message), corrections + 1
            assert child.wanted_frames == frames
        child.count(frames)
        parent.count(frames)
    assert corrections == 4


def losses(times, overflow_at=None):
    ledger = Ledger()
    return [ledger.lost_before(BLOCK, now, overflowed=number == overflow_at) for number, now in enumerate(times)]


def test_an_overflow_is_measured_by_the_clock():
    times = np.arange(400) * BLOCK + 0.7 * (np.arange(400) >= 200)
    assert losses(times, 200)[200] == pytest.approx(0.7, abs=1e-3)
    assert sum(losses(times)) == pytest.approx(0.7, abs=1e-3), "also where the driver says nothing"


def test_drift_and_a_late_backlog_are_no_loss():
    assert not any(losses(np.arange(200_000) * BLOCK * 1.0002))
    on_time = np.arange(2000) * BLOCK
    assert not any(losses(np.where(on_time > 2, np.maximum(on_time, 8 + on_time / 4), on_time)))
