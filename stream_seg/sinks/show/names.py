"""How a rule's `name` and `recording` meet the names in a library. Each is typed twice, and seldom the same way."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from stream_seg.config.rules import RuleSettings, listed

_COUNT = re.compile(r"(?<=[^\d ._#-])[ ._#-]{0,3}\d{1,3}$")  # Chorus 2
_TRACK_NUMBER = re.compile(r"^\d{1,3}[ ._)-]+(?=.)")  # 01 - Night Drive


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def section_spellings(name: str) -> set[str]:
    return {folded(name), _COUNT.sub("", folded(name))}


def recording_spellings(name: str) -> set[str]:
    return {folded(name), _TRACK_NUMBER.sub("", folded(name))}


def folded_names(names: str | tuple[str, ...] | None) -> set[str]:
    return set() if names is None else set(map(folded, listed(names)))


def is_for_recording(rule: RuleSettings, recording: str) -> bool:
    return rule.recording is None or not folded_names(rule.recording).isdisjoint(recording_spellings(recording))


def is_for_one_section(rule: RuleSettings) -> bool:
    """Of one song, where other rules may be for every chorus or for the whole song."""
    return bool(rule.name and rule.recording)


class Names:
    """Those in one output's rules. A rule for `chorus` takes `Chorus 2`, unless that has a rule of its own."""

    def __init__(self, rules: Iterable[RuleSettings]) -> None:
        self._rules_of: defaultdict[str, list[RuleSettings]] = defaultdict(list)
        for rule in rules:
            for name in folded_names(rule.name):
                self._rules_of[name].append(rule)

    def takes_section(self, rule: RuleSettings, name: str, recording: str) -> bool:
        if rule.name is None or folded(name) in folded_names(rule.name):
            return True
        return not folded_names(rule.name).isdisjoint(section_spellings(name)) and not any(
            is_for_recording(other, recording) for other in self._rules_of.get(folded(name), ())
        )
