"""Who read a run for its positions and ideas, and how far they have got."""

from massgen_core.analysis.notes import AnalystUsage, Notes, texts_of
from massgen_core.analysis.reading import Reading
from massgen_core.analysis.replay import UNNAMED_ANALYST
from massgen_core.findings.finding import Finding
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import basename, count, dollars, listed

_BY_RULE = "Positions are taken from what each answer states, with no model."


def analyst(state: RunState, reading: Reading) -> Finding[Notes | None] | None:
    """Says who read the run. Why a reading failed is left out, since that can name a server or a path."""
    notes = reading.notes
    if not state.answers and not (notes and state.status == "running"):
        return None
    by_rule = _BY_RULE * _has_positions_by_rule(reading)
    if notes is None or notes.status == "declined":
        headline = by_rule or "No analyst's reading is in use."
        detail = "Ideas need an analyst's reading." if by_rule else "So the run's positions and ideas are not known."
    else:
        headline = _progress(state, notes, reading)
        detail = "The names of positions and ideas are the analyst's words, and quotations the agents' own."
        if by_rule or not notes.notes:
            detail = by_rule
    return Finding("analyst", "Who read it", notes, [headline], [detail] if detail else [])


def source_of_reading(state: RunState, reading: Reading) -> str:
    """Says who found the positions and ideas so far. It tells nothing of how the reading ends, as a replay needs."""
    notes = reading.notes
    if notes and not notes.by_text.keys().isdisjoint(text.key for text in texts_of(state)):
        return _read_by(notes, reading)
    return _BY_RULE * _has_positions_by_rule(reading)


def the_analyst(notes: Notes) -> str:
    return "The analyst" if notes.analyst == UNNAMED_ANALYST else f"The analyst, {basename(notes.analyst)},"


def reading_cost(usage: AnalystUsage) -> str:
    return f"Reading: {count(usage.calls, 'call')} · {dollars(usage.cost_usd)}" if usage.calls else ""


def _has_positions_by_rule(reading: Reading) -> bool:
    return bool(reading.positions) and reading.positions_by_rule


def _read_by(notes: Notes, reading: Reading) -> str:
    who = basename(notes.analyst)
    if notes.earlier_analysts:
        who += f", and the reused steps by {listed([basename(each) for each in notes.earlier_analysts])}"
    if _has_positions_by_rule(reading):
        return f"Ideas read by {who}, which can be wrong; positions by rule."
    return f"Read by {who}, which can be wrong."


def _progress(state: RunState, notes: Notes, reading: Reading) -> str:
    texts, noted = texts_of(state), notes.by_text
    read = sum(text.key in noted for text in texts)
    share = f"{read} of {count(len(texts), 'answer')}"
    who = the_analyst(notes)
    match notes.status:
        case "waiting" if state.status == "running":
            return f"{who} is waiting for the team."
        case "waiting":
            return f"{who} is about to read the answers."
        case "reading" if read == len(texts):
            return f"{who} has read every answer so far."
        case "reading":
            return f"{who} is reading: {share} so far."
        case "stopped" | "interrupted":
            return f"{who} was {notes.status} after {share}."
        case "done" if read == len(texts):
            return _read_by(notes, reading)
    return f"{who} read {share}."
