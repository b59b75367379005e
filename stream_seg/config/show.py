"""The `[show]` table: outputs, and the rules that join events to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta, field
from msgspec.structs import replace

from stream_seg.config.outputs import LINK_TAKES_NO_ACTIONS, OUTPUT_TYPES, LinkSettings, OscSettings, OutputSettings
from stream_seg.config.rules import RuleSettings, listed
from stream_seg.config.table import Table, convert
from stream_seg.errors import suggestion

MAX_OUTPUTS = 64
MAX_RULES = 1_000
OSC_OUTPUT = "osc"  # the name of the output that `--osc` makes
LINK_OUTPUT = "link"  # and `--link`

# A rule of its own for each address, so that none holds another back.
DEFAULT_OSC_RULES = (
    RuleSettings(on="cue", send={"pulse": "/stream-seg/cue"}),
    RuleSettings(on="cue", send={"pulse": "/stream-seg/cue/{kind}"}),
    RuleSettings(on="boundary", send={"pulse": "/stream-seg/boundary"}),
    RuleSettings(on="boundary", send={"pulse": "/stream-seg/section/{label}"}),
    RuleSettings(on="beat", send={"pulse": "/stream-seg/beat"}),
    RuleSettings(on="downbeat", send={"pulse": "/stream-seg/downbeat"}),
    RuleSettings(on="beat", send={"address": "/stream-seg/tempo", "args": ["{bpm}"]}),
    RuleSettings(on="energy", send={"address": "/stream-seg/energy", "args": ["{value}"]}),
    RuleSettings(on="tier", send={"pulse": "/stream-seg/tier/{tier}"}),
    RuleSettings(on="content", send={"pulse": "/stream-seg/content/{content}"}),
    RuleSettings(on="track", send={"pulse": "/stream-seg/track"}),
)


class ShowSettings(Table, frozen=True, dict=True):
    """Outputs and rules are converted one by one, so that a message can name the output or count to the rule."""

    osc: str | None = None
    link: bool = False
    output_tables: Annotated[dict[str, dict[str, Any]], Meta(max_length=MAX_OUTPUTS)] = field(
        name="outputs", default_factory=dict
    )
    rule_tables: Annotated[tuple[dict[str, Any], ...], Meta(max_length=MAX_RULES)] = field(name="rules", default=())

    def __post_init__(self) -> None:
        _ = self.outputs, self.rules

    @cached_property
    def outputs(self) -> dict[str, OutputSettings]:
        """With those for `osc` and `link`. Where the file has an OSC output of that name, `osc` redirects it."""
        tables = dict(self.output_tables)
        if self.osc is not None:
            table = tables.get(OSC_OUTPUT, {"type": "osc", "default_addresses": True})
            if table.get("type") != "osc":
                raise ValueError(f"the output named {OSC_OUTPUT!r} is of another type; rename it")
            tables[OSC_OUTPUT] = table | {"to": self.osc}
        links = [name for name, table in tables.items() if table.get("type") == "link"]
        if len(links) > 1:
            raise ValueError(f"a network has one Link session, so keep one of the outputs {', '.join(links)}")
        if self.link and not links:
            if LINK_OUTPUT in tables:
                raise ValueError(f"the output named {LINK_OUTPUT!r} is of another type; rename it")
            tables[LINK_OUTPUT] = {"type": "link"}
        outputs = {}
        for name, table in tables.items():
            with _blaming(f"output {name!r}"):
                type_name = str(table.get("type", ""))
                if type_name not in OUTPUT_TYPES:
                    raise ValueError(f"its type is missing or not known; {suggestion(type_name, OUTPUT_TYPES)}")
                outputs[name] = convert(table, OUTPUT_TYPES[type_name])
                outputs[name].look_actions()
        return outputs

    @cached_property
    def rules(self) -> list[RuleSettings]:
        """Each with its output named."""
        rules = []
        resends: dict[tuple[str, str | None], bool] = {}
        for number, table in enumerate(self.rule_tables, 1):
            with _blaming(f"rule {number}"):
                rule = convert(table, RuleSettings)
                output = self._output_of(rule)
                rule.actions("send", self.outputs[output].action)
                rule.actions("undo", self.outputs[output].action)
                if resends.setdefault((output, rule.group), rule.resend) != rule.resend:
                    raise ValueError(f"set resend in all rules of the group {rule.group!r}, or in none")
                rules.append(replace(rule, output=output))
        return rules

    @property
    def named_sources(self) -> list[str]:
        choices = [*(output.source for output in self.outputs.values()), *(rule.source for rule in self.rules)]
        return list(dict.fromkeys(name for choice in choices if choice is not None for name in listed(choice)))

    def rules_for(self, name: str) -> list[RuleSettings]:
        output = self.outputs[name]
        defaults = DEFAULT_OSC_RULES if isinstance(output, OscSettings) and output.default_addresses else ()
        return [*(rule for rule in self.rules if rule.output == name), *defaults]

    def _output_of(self, rule: RuleSettings) -> str:
        names = [name for name, output in self.outputs.items() if not isinstance(output, LinkSettings)]
        if self.outputs and (not names or rule.output in self.outputs.keys() - names):
            raise ValueError(f"{LINK_TAKES_NO_ACTIONS}, so a rule needs an output of another type")
        if not names:
            raise ValueError("there is no output; add a [show.outputs.NAME] table, or give --osc HOST:PORT")
        if rule.output is None:
            if len(self.output_tables.keys() & names) > 1:
                raise ValueError(f"say which output it uses: {', '.join(names)}")
            return names[0]
        if rule.output not in self.outputs:
            raise ValueError(f"unknown output {rule.output!r}; {suggestion(rule.output, self.outputs)}")
        return rule.output


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
