"""Finds what is wrong with a show before it starts, so that nothing can go wrong at the gig."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches

from stream_seg.config.rules import RuleSettings, listed
from stream_seg.config.sent_events import why_never_sent
from stream_seg.config.settings import Settings
from stream_seg.config.source import SourceSettings
from stream_seg.errors import SettingsError, suggestion
from stream_seg.sinks.show.names import folded_names, recording_spellings, section_spellings
from stream_seg.sinks.show.wire import render


def check_show(settings: Settings) -> None:
    _check_actions(settings)
    _check_sources(settings)


def idle_rules(settings: Settings) -> Iterator[str]:
    """A line for each rule, beat or clock that waits for events which its sources never send."""
    show = settings.show
    for number, rule in enumerate(show.rules, 1):
        sources = _chosen(_chosen(settings.sources, show.outputs[str(rule.output)].source), rule.source)
        if settings.sources and not sources:
            yield f"rule {number} cannot fire: its output takes another source"
        elif sources and _needs_library(rule) and not any(source.library for source in sources):
            yield f"rule {number} cannot fire: it waits for a known recording, and its sources have no library"
        elif cause := _why_rule_is_idle(sources, rule):
            yield f"rule {number} cannot fire: {cause}"
    for name, output in show.outputs.items():
        if output.keeps_time and (cause := _why_idle(_chosen(settings.sources, output.source), ["beat"])):
            yield f"the output {name!r} cannot keep time: {cause}"


def unknown_names(settings: Settings, recordings: Sequence[tuple[str, Sequence[str]]]) -> Iterator[str]:
    """A line for each name in a rule that the library lacks. Each recording comes with the names of its sections."""
    sections: defaultdict[str, set[str]] = defaultdict(set)  # by each spelling of a recording's name
    for recording, names in recordings:
        marks = {spelling for name in names for spelling in section_spellings(name)}
        for spelling in recording_spellings(recording):
            sections[spelling] |= marks
    everywhere = set().union(*sections.values())
    for number, rule in enumerate(settings.show.rules if recordings else (), 1):
        is_on_plays = "known" in rule.event_types
        songs = folded_names(rule.name if is_on_plays else rule.recording) - {""}
        for song in sorted(songs - sections.keys()):
            yield f"rule {number}: the library has no recording {song!r}{_nearest(song, sections)}"
        if not is_on_plays and songs <= sections.keys():
            marked = set().union(*(sections[song] for song in songs)) if songs else everywhere
            place = "its recording" if songs else "the library"
            for name in sorted(folded_names(rule.name) - marked - {""}):
                yield f"rule {number}: {place} has no section {name!r}{_nearest(name, marked)}"


def _nearest(wrong: str, choices: Iterable[str]) -> str:
    """A library has too many names to list them."""
    return "".join(f"; did you mean {name!r}?" for name in get_close_matches(wrong, list(choices), n=1))


def _why_rule_is_idle(sources: Sequence[SourceSettings], rule: RuleSettings) -> str | None:
    causes = [_why_idle(sources, rule.event_types, listed(rule.kind) if rule.kind else ())]
    causes += [_why_idle(sources, [event_type]) for event_type in rule.informing_events]
    return next(filter(None, causes), None)


def _needs_library(rule: RuleSettings) -> bool:
    return rule.event_types == ["known"] or any(
        names and "" not in listed(names) for names in (rule.name, rule.recording)
    )


def _chosen(sources: Sequence[SourceSettings], names: str | tuple[str, ...] | None) -> list[SourceSettings]:
    return [source for source in sources if names is None or source.name in listed(names)]


def _why_idle(sources: Sequence[SourceSettings], event_types: Sequence[str], kinds: Sequence[str] = ()) -> str | None:
    causes = [why_never_sent(event_type, source.analysis, kinds) for source in sources for event_type in event_types]
    return "; ".join(dict.fromkeys(map(str, causes))) if causes and all(causes) else None


def _check_actions(settings: Settings) -> None:
    """Each action is tried with every scene."""
    for name, output in settings.show.outputs.items():
        for look, actions in output.look_actions().items():
            try:
                for action in actions:
                    render(action, {"look": look})
            except ValueError as error:
                raise SettingsError(f"show: output {name!r}: looks.{look}: {error}") from None
    for number, rule in enumerate(settings.show.rules, 1):
        table, fields = settings.show.outputs[str(rule.output)].action, rule.shared_fields()
        for key in ("send", "undo"):
            try:
                for action in rule.actions(key, table):
                    for scene in [{"scene": scene} for scene in rule.scenes] or [{}]:
                        render(action, {**fields, **scene})
            except ValueError as error:
                raise SettingsError(f"show: rule {number}: {key}: {error}") from None


def _check_sources(settings: Settings) -> None:
    """A misspelt source would leave the lights dark without a word."""
    known = [source.name for source in settings.sources]
    for name, output in settings.show.outputs.items():
        if output.source is None and output.keeps_time and len(known) > 1:
            raise SettingsError(f"the output {name!r} can follow one source's beat; set its source to one of {known}")
    for name in settings.show.named_sources:
        if known and name not in known:
            raise SettingsError(f"show: unknown source {name!r}; {suggestion(name, known)}")
