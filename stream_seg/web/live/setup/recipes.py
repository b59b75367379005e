"""The software that set-up offers. Outputs and looks come from the recipes in `configs/`; the words are here."""

import copy
import re
import tomllib
from dataclasses import dataclass
from functools import cache, reduce
from importlib.resources import files
from operator import getitem
from typing import Any, Literal
from urllib.parse import urlsplit

from stream_seg.config.outputs import parse_peer
from stream_seg.config.urls import host_of, is_url, is_web_address
from stream_seg.errors import SettingsError

_NUMBER = (r"[1-9]\d{0,3}", "a number from 1")
_NAME = (r"[^{}]{1,100}", "a name without braces")


@cache
def _read_show(name: str) -> dict[str, Any]:
    return dict(tomllib.loads(files("stream_seg.configs").joinpath(f"{name}.toml").read_text("utf-8"))["show"])


@dataclass(frozen=True)
class Recipe:
    """A look is the recipe's action with one value changed: the one under `keys`, in the place of {} in `template`."""

    name: str
    title: str
    noun: str = ""  # what the software calls a look, if it takes any
    keys: tuple[str, ...] = ()
    template: str = "{}"
    form: tuple[str, str] = _NAME  # a pattern for the value, and the same in words
    steps: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _read_show(self.name)  # now, while this module is imported off the event loop

    @property
    def _show(self) -> dict[str, Any]:
        return _read_show(self.name)

    @property
    def output_name(self) -> str:
        return str(next(iter(self._show["outputs"])))

    @property
    def output(self) -> dict[str, Any]:
        return dict(self._show["outputs"][self.output_name])

    @property
    def further_outputs(self) -> dict[str, dict[str, Any]]:
        """Those that come and go with the first."""
        return {name: dict(table) for name, table in self._show["outputs"].items() if name != self.output_name}

    @property
    def asks_for(self) -> Literal["address", "name"] | None:
        """An OS2L receiver with no address is found by its name, and Link finds its peers by itself."""
        if self.output.keys() & {"to", "url"}:
            return "address"
        return "name" if self.output["type"] == "os2l" else None

    @property
    def rules(self) -> list[dict[str, Any]]:
        return [{"output": self.output_name} | rule for rule in self._show.get("rules", ())]

    def made(self, table: Any) -> bool:
        """Whether this table, which has the name of the recipe's output, is that output."""
        return table is not None and table.get("type") == self.output["type"] and ("looks" in table or not self.noun)

    def address_in(self, table: dict[str, Any]) -> str:
        """Never more than host and port, since the rest of a URL may be a password."""
        if self.asks_for != "address":
            return "" if table.get("receiver") == self.output.get("receiver") else str(table.get("receiver") or "")
        if "url" not in table:
            return str(table.get("to") or self.output["to"])
        return ("https://" if table["url"].startswith("https:") else "") + host_of(table["url"])

    def address_setting(self, typed: str) -> tuple[str, str]:
        """The key and the value for what a user has typed. Without a port, it is the recipe's."""
        if self.asks_for != "address":
            return "receiver", (typed.strip() or self.output["receiver"]) if self.asks_for else ""
        typed = ":".join(part.strip() for part in typed.split(":"))
        usual = urlsplit(self.output.get("url") or f"//{self.output['to']}")
        url = typed if is_url(typed) else f"http://{typed}"
        parts = urlsplit(url) if is_web_address(url) else None
        if not parts or "@" in url or parts.path not in ("", "/", usual.path) or re.search(r"[\s?#]", url):
            raise SettingsError(f"the address must be a computer's name or number, such as {usual.netloc}")
        peer = parts.netloc if parts.port or not usual.port else f"{parts.netloc.rstrip(':')}:{usual.port}"
        if re.fullmatch(r"[\d.]+", host := parts.hostname or "") and not _is_ipv4(host):
            raise SettingsError(f"{host} is no address: it needs four numbers up to 255, such as 192.168.1.20")
        if "url" in self.output:
            return "url", f"{parts.scheme}://{peer}{usual.path}"
        parse_peer(peer)
        return "to", peer

    def value_of(self, action: Any) -> str | None:
        """None for an action of the user's own making, which the page leaves alone."""
        try:
            text = str(reduce(getitem, self.keys, action))
        except (KeyError, TypeError):
            return None
        before, after = self.template.split("{}")
        value = text.removeprefix(before).removesuffix(after)
        return value if re.fullmatch(self.form[0], value) and self.action(value) == action else None

    def action(self, value: str) -> dict[str, Any]:
        action = copy.deepcopy(dict(self.output["looks"]["drop"]))
        owner = reduce(getitem, self.keys[:-1], action)
        owner[self.keys[-1]] = type(owner[self.keys[-1]])(self.template.format(value))
        return action

    def check_value(self, look: str, value: str) -> None:
        if not re.fullmatch(self.form[0], value):
            raise SettingsError(f"the {self.noun} for {look} must be {self.form[1]}")


def _is_ipv4(host: str) -> bool:
    numbers = host.split(".")
    return len(numbers) == 4 and all(number and int(number) < 256 for number in numbers)


_WORKSPACE = (
    "Download the workspace below, and open it in QLC+. In QLC+ 4, switch to Operate mode.",
    "Under Inputs/Outputs, tick your DMX interface as the first universe's output.",
    "Add your fixtures, and edit the six scenes.",
)
_RESOLUME = ("column", ("address",), "/composition/columns/{}/connect", _NUMBER)
_RESOLUME_STEPS = ("In Resolume, turn on Preferences > OSC > OSC Input.", "Fill a column with clips for each look.")
_RECIPES = (
    Recipe(
        "qlcplus", "QLC+", "cue list", ("pulse",), "/look/{}", (r"[A-Za-z0-9_-]{1,100}", "one word, such as drop"),
        (*_WORKSPACE, "If QLC+ runs on another computer, tick the OSC line of its network address there."),
    ),
    Recipe("qlcplus-os2l", "QLC+ by OS2L", "button", ("button",), "{}", _NAME, _WORKSPACE),
    Recipe(
        "ledfx", "LedFx", "scene", ("json", "id"), "{}", _NAME,
        ("In LedFx, save a scene for each look.", "Name them drop, break, calm, peak, talk and idle, or as below."),
    ),
    Recipe("resolume", "Resolume", *_RESOLUME, _RESOLUME_STEPS),
    Recipe(
        "resolume-link", "Resolume with Link", *_RESOLUME,
        (*_RESOLUME_STEPS, "Turn on Link in Resolume. Its clips then keep to the music's tempo and bar."),
    ),
    Recipe(
        "companion", "Bitfocus Companion", "button", ("address",), "/location/{}/press",
        (r"\d{1,3}/\d{1,3}/\d{1,3}", "page/row/column, such as 1/0/3"),
        (
            "In Companion's settings, turn on the OSC listener.",
            "Give each look's button one step that sets something. It must not toggle, since it may be pressed twice.",
        ),
    ),
    Recipe(
        "wled", "WLED", "preset", ("json", "ps"), "{}", _NUMBER,
        ("On the WLED device, save a preset for each look.", "Its address is the one that its own page opens at."),
    ),
    Recipe(
        "soundswitch", "SoundSwitch",
        steps=(
            "Start SoundSwitch in Performance mode. It is found by itself, and gets each beat by OS2L.",
            "If its Autoloops do not follow, use Ableton Link.",
        ),
    ),
    Recipe(
        "link", "Ableton Link",
        steps=(
            "Turn on Link in your software, on this computer or on the same network.",
            "While music plays, all Link software on that network follows its tempo and bar.",
        ),
    ),
)  # fmt: skip
RECIPES = {recipe.name: recipe for recipe in _RECIPES}
