"""Who read a run, how far they have got, and what can be done about it."""

from dataclasses import dataclass
from typing import Literal

from massgen_core.analysis.notes import AnalystUsage, Notes, texts_of
from massgen_core.analysis.reading import Reading
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import basename, count, dollars

Action = Literal["", "read", "read again", "stop"]

_UNNAMED = "an analyst"


@dataclass(frozen=True)
class Byline:
    text: str = ""
    cost: str = ""
    trouble: str = ""
    """It can name a server or a path, so it is not for viewers."""
    action: Action = ""
    is_busy: bool = False


def unnamed(notes: Notes) -> Notes:
    """For a run whose names are hidden. The analyst is usually one of its models, and a failure can name it too."""
    return notes.model_copy(update={"analyst": _UNNAMED, "trouble": ""})


def byline_of(state: RunState, reading: Reading, replayed: bool) -> Byline:
    """A replay says only who read the run, since the rest tells of its end."""
    notes = reading.notes
    can_be_read = bool(state.answers) and state.status not in ("running", "interrupted") and not replayed
    by_rule = ""
    if reading.positions and reading.positions_by_rule:
        by_rule = "Positions are taken from what each answer states, with no model."
    if notes is None:
        if can_be_read and len(state.names) > 1:
            return Byline(by_rule or "No analyst has read this run.", action="read")
        return Byline(by_rule)
    if not state.answers and state.status != "running":
        return Byline()
    if replayed:
        has_read_any = not notes.by_text.keys().isdisjoint(text.key for text in texts_of(state))
        return Byline(_credit(notes, reading) if has_read_any else by_rule)
    action: Action = ""
    if notes.is_under_way:
        action = "stop"
    elif can_be_read:
        action = "read again"
    if notes.status == "declined":
        return Byline(f"{by_rule} {notes.trouble}".strip(), action=action)
    trouble = notes.trouble
    if notes.status == "failed":
        trouble = f"The reading failed. {trouble}".strip()
    return Byline(_progress(state, notes, reading), _cost(notes.usage), trouble, action, notes.is_under_way)


def _credit(notes: Notes, reading: Reading) -> str:
    analyst = basename(notes.analyst)
    if reading.positions and reading.positions_by_rule:
        return f"Ideas read by {analyst}, which can be wrong; positions by rule."
    return f"Read by {analyst}, which can be wrong."


def _progress(state: RunState, notes: Notes, reading: Reading) -> str:
    texts, noted = texts_of(state), notes.by_text
    read = sum(text.key in noted for text in texts)
    share = f"{read} of {count(len(texts), 'answer')}"
    analyst = "The analyst" if notes.analyst == _UNNAMED else f"The analyst, {basename(notes.analyst)},"
    match notes.status:
        case "waiting" if state.status == "running":
            return f"{analyst} is waiting for the team."
        case "waiting":
            return f"{analyst} is about to read the answers."
        case "reading" if read == len(texts):
            return f"{analyst} has read every answer so far."
        case "reading":
            return f"{analyst} is reading: {share} so far."
        case "stopped":
            return f"{analyst} was stopped after {share}."
        case "interrupted":
            return f"{analyst} was interrupted after {share}."
        case "failed":
            return f"{analyst} read {share}."
    return _credit(notes, reading)


def _cost(usage: AnalystUsage) -> str:
    if not usage.calls:
        return ""
    return f"Reading: {count(usage.calls, 'call')} · {dollars(usage.cost_usd)}"
