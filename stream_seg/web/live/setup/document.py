"""Writes a change into the text of a settings file, and leaves the rest as the user wrote it."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import Table

from stream_seg.config.names import DEVICE_PREFIX
from stream_seg.config.settings import Settings
from stream_seg.errors import SettingsError, suggestion
from stream_seg.web.live.setup import changes
from stream_seg.web.live.setup.recipes import RECIPES, Recipe

_INPUT_NAME = "input"


def changed(text: str, settings: Settings, change: changes.Change, *, own_sources: bool) -> str:
    """`settings` are those of `text`. With `own_sources`, the command line has replaced the file's list."""
    line_end, text = "\r\n" if "\r\n" in text else "\n", text.replace("\r\n", "\n")
    document = _Document(text, [] if own_sources else [source.name for source in settings.sources])
    match change:
        case changes.ChooseInput():
            document.choose_input(change)
        case changes.AddStation():
            name = {"name": change.name} if change.name else {}
            document.add_source({**name, "url": change.url, "preset": "broadcast"}, change.name)
        case changes.RemoveSource():
            document.remove_source(change.name)
        case changes.UseSoftware():
            document.use_software(_recipe(change.recipe), change.address)
        case changes.RemoveSoftware():
            document.remove_software(_recipe(change.recipe))
        case changes.SetLooks():
            document.set_looks(_recipe(change.recipe), change)
        case changes.ChooseLibrary() if change.folder:
            document.root["library"] = change.folder
        case changes.ChooseLibrary():
            document.root.pop("library", None)
        case changes.KeepAudio():
            document.root.setdefault("journal", tomlkit.table())["log_audio"] = change.keep
    if isinstance(change, changes.ChooseInput | changes.AddStation | changes.UseSoftware) and not own_sources:
        document.tie_software_to_input()
    return _with_all_comments(text, document.root.as_string()).replace("\n", line_end)


class _Document:
    def __init__(self, text: str, source_names: list[str]) -> None:
        self.root: Any = tomlkit.parse(text)
        self._names = source_names[: len(self._sources)]

    @property
    def _sources(self) -> Any:
        return self.root.get("sources", [])

    @property
    def _outputs(self) -> Any:
        return self.root.get("show", {}).get("outputs", {})

    @property
    def _rules(self) -> Any:
        return self.root.get("show", {}).get("rules", [])

    @property
    def _default_output(self) -> str:
        """That of a rule which names none."""
        return next((name for name, table in self._outputs.items() if table.get("type") != "link"), "osc")

    def choose_input(self, change: changes.ChooseInput) -> None:
        url = DEVICE_PREFIX + change.name
        if (index := self._input_index()) is None:
            index = len(self._sources)
            self.add_source({"name": _INPUT_NAME, "url": url}, _INPUT_NAME)
        entry = self._sources[index]
        entry["url"] = url
        if change.channels or "channels" in entry.get("input", ()) or "channels" in self.root.get("input", ()):
            entry.setdefault("input", tomlkit.inline_table())["channels"] = list(change.channels)

    def add_source(self, entry: dict[str, Any], name: str) -> None:
        self.root.setdefault("sources", tomlkit.aot()).append(entry)
        self._names.append(name)

    def remove_source(self, name: str) -> None:
        if self._names in ([], [name]):
            raise SettingsError("that is the only source; first choose an input, or add another station")
        if name not in self._names:
            raise SettingsError(f"the settings have no source {name!r}")
        del self._sources[self._names.index(name)]
        for table in self._software():
            if table.get("source") == name:
                del table["source"]

    def use_software(self, recipe: Recipe, address: str) -> None:
        key, value = recipe.address_setting(address)
        if (table := self._outputs.get(recipe.output_name)) is None:
            table = self._add_output(recipe)
        elif not recipe.made(table):
            raise SettingsError(f"the settings file has an output of your own named {recipe.output_name!r}")
        if recipe.address_in(table) != recipe.address_in({key: value}):  # or a login in the URL would be lost
            table[key] = value
            if not value:
                del table[key]
        if recipe.output_name == "osc":
            self.root["show"].pop("osc", None)  # it would overrule the address

    def remove_software(self, recipe: Recipe) -> None:
        self._table_of(recipe)
        for index in reversed(range(len(self._rules))):
            if self._rules[index].get("output", self._default_output) == recipe.output_name:
                del self._rules[index]
        del self.root["show"]["outputs"][recipe.output_name]
        for name, table in recipe.further_outputs.items():
            if self._outputs.get(name, {}).get("type") == table["type"]:
                del self.root["show"]["outputs"][name]

    def set_looks(self, recipe: Recipe, change: changes.SetLooks) -> None:
        if not recipe.noun:
            raise SettingsError(f"{recipe.title} takes no looks here")
        looks = self._table_of(recipe)["looks"]
        for look, typed in change.looks.items():
            if value := typed.strip():
                recipe.check_value(look, value)
                if looks.get(look) != recipe.action(value):
                    looks[look] = _inline(recipe.action(value))
            else:
                looks.pop(look, None)

    def tie_software_to_input(self) -> None:
        """Among several sources, the lights follow the sound card and not a station."""
        if len(self._sources) > 1 and (index := self._input_index()) is not None:
            for table in self._software():
                if "source" not in table:
                    table["source"] = str(self._sources[index].setdefault("name", self._names[index]))

    def _input_index(self) -> int | None:
        urls = [entry["url"] for entry in self._sources]
        return next((index for index, url in enumerate(urls) if url.startswith(DEVICE_PREFIX)), None)

    def _software(self) -> Iterator[Any]:
        for recipe in RECIPES.values():
            if recipe.made(table := self._outputs.get(recipe.output_name)):
                yield table

    def _table_of(self, recipe: Recipe) -> Any:
        if not recipe.made(table := self._outputs.get(recipe.output_name)):
            raise SettingsError(f"{recipe.title} is not in use")
        return table

    def _add_output(self, recipe: Recipe) -> Any:
        for rule in self._rules:  # with a second output, a rule must say which one it means
            rule.setdefault("output", self._default_output)
        table = _table({key: value for key, value in recipe.output.items() if key != "looks"})
        if "looks" in recipe.output:
            table["looks"] = _table(recipe.output["looks"])
        self.root.setdefault("show", tomlkit.table(is_super_table=True))
        self.root["show"].setdefault("outputs", tomlkit.table(is_super_table=True))
        self.root["show"]["outputs"][recipe.output_name] = table
        for name, further in recipe.further_outputs.items():
            if all(present.get("type") != further["type"] for present in self._outputs.values()):
                self.root["show"]["outputs"].setdefault(name, _table(further))
        for rule in recipe.rules:
            self.root["show"].setdefault("rules", tomlkit.aot()).append(_table(rule))
        return self._outputs[recipe.output_name]


def _recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise SettingsError(f"there is no recipe {name!r}; {suggestion(name, RECIPES)}")
    return RECIPES[name]


def _table(values: dict[str, Any]) -> Table:
    table = tomlkit.table()
    table.update({key: _inline(value) for key, value in values.items()})
    return table


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def _with_all_comments(before: str, after: str) -> str:
    """A table that is removed takes along the comments up to the next one. This puts them back."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    kept, lines = set(new), list[str]()
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lost = [line for line in old[old_start:old_end] if line.lstrip().startswith("#") and line not in kept]
        lines += [*(line.rstrip("\n") + "\n" for line in lost if line.rstrip() not in after), *new[new_start:new_end]]
    return "".join(lines)
