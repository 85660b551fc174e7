"""Chooses what the banner of a run that has ended or paused shows, and what stands beside its byline."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from massgen_core.analysis.own_words import OwnWords
from massgen_core.analysis.reading import Reading
from massgen_core.findings.finding import Finding, Line, joined, plain
from massgen_core.findings.run.account import RunFindings
from massgen_core.findings.run.analyst import analyst, reading_cost, source_of_reading
from massgen_core.findings.run.corrections import corrected_by_a_person
from massgen_core.findings.run.notes import notes as notes_finding
from massgen_core.findings.run.pause import most_say, paused
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.state import RunState
from massgen_core.render.html.drawing import macros
from massgen_core.text.sentences import excerpt

_SHORT_CHARS, _SHORT_LINES = 280, 4
_HEADLINE_CHARS = 60
_OPENING_CHARS = 700

_JOURNEY = ("beginning", "changes", "dissent")
_IN_THE_FOOT = ("tools", "cost")
_IN_PANELS = ("interviews", "probes", "room")
_PLACED = ("what_if", "conclusion", *_JOURNEY, "vote", "analyst", "corrections", *_IN_THE_FOOT, *_IN_PANELS)


@dataclass(frozen=True)
class Banner:
    what_if: Line
    conclusion: Finding[Any]
    answer: str
    """The final answer if it is short, its opening if the headline has no words of it, and otherwise empty."""
    is_headline: bool
    """Whether the answer is brief enough to stand in the place of those words."""
    has_more: bool
    """Whether there is a final answer that the banner does not show whole."""
    journey: Line
    result: Line
    beside: list[Finding[Any]]
    """The findings that have no place of their own on the page, each of which is shown under its title."""


def banner_of(state: RunState, findings: RunFindings) -> Banner:
    words = findings["conclusion"].facts.words
    # One agent's answer comes straight after the banner.
    final = state.final.text if state.final and len(state.names) > 1 else ""
    if words:
        answer = final if is_short(final) and not words.repeats(OwnWords(final.strip(" \n*"))) else ""
    else:
        answer = excerpt(final, _OPENING_CHARS)
    return Banner(
        what_if=findings["what_if"].text if "what_if" in findings else [],
        conclusion=findings["conclusion"],
        answer=answer,
        is_headline=not words and len(final) <= _HEADLINE_CHARS and "\n" not in final.strip(),
        has_more=not is_short(final),
        journey=_headlines(findings, *_JOURNEY),
        result=findings["vote"].text,
        beside=[finding for kind, finding in findings.items() if kind not in _PLACED],
    )


def pause_banner(state: RunState, reading: Reading) -> str:
    """Draws where a paused run stands, with the buttons that go on."""
    after_notes = notes_finding(state, reading) if any(step.after_note for step in state.steps) else None
    detail = joined([narrate(state) if state.steps else [], after_notes.headline if after_notes else []])
    return str(macros("conversation").pause_banner(state, paused(state), most_say(state, reading), detail))


def foot_of(findings: RunFindings) -> Line:
    return _headlines(findings, *_IN_THE_FOOT)


def _headlines(findings: RunFindings, *kinds: str) -> Line:
    return joined(findings[kind].headline for kind in kinds if kind in findings)


def is_short(answer: str) -> bool:
    lines = [line for line in answer.splitlines() if line.strip()]
    return len(answer) <= _SHORT_CHARS and len(lines) <= _SHORT_LINES


@dataclass(frozen=True)
class Byline:
    """Who read a run, how far they have got, and what can be done about it."""

    text: str = ""
    cost: str = ""
    trouble: str = ""
    """Why the reading failed. It can name a server or a path, so it is not for viewers."""
    action: Literal["", "read", "read again", "stop"] = ""
    can_correct: bool = False


def byline_of(state: RunState, reading: Reading, replayed: bool) -> Byline:
    """Makes the byline. A replay says only who read the run, since the rest tells of its end."""
    notes, found = reading.notes, analyst(state, reading)
    if found is None or replayed or (notes is None and state.status == "running"):
        return Byline(source_of_reading(state, reading))
    text = f"{plain(found.headline)} {corrected_by_a_person(reading)}".strip()
    is_ended_team = state.has_ended and len(state.names) > 1
    byline = Byline(text, action="read" if is_ended_team else "", can_correct=is_ended_team and bool(state.answers))
    if notes is None:
        return byline
    if notes.status == "declined":
        return replace(byline, cost=reading_cost(notes.usage))
    trouble = f"The reading failed. {notes.trouble}".strip() if notes.status == "failed" else notes.trouble
    action: Literal["", "read again", "stop"] = (
        "stop" if notes.is_under_way else "read again" if state.has_ended else ""
    )
    return replace(byline, cost=reading_cost(notes.usage), trouble=trouble, action=action)
