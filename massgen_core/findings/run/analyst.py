"""Who read a run for its positions and ideas, and how far they have got."""

from massgen_core.analysis.notes import MODEL_LABELLED, Notes, texts_of
from massgen_core.analysis.reading import Reading
from massgen_core.analysis.replay import UNNAMED_ANALYST
from massgen_core.config.local_models import KNOWN
from massgen_core.config.schema import Backend
from massgen_core.events import TotalUsage
from massgen_core.findings.finding import Finding
from massgen_core.findings.run.corrections import corrected_by_a_person
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import basename, count, dollars, listed

NEEDS_AN_ANALYST = "To see who raised which idea, choose a strong model, such as a hosted one, as the analyst."
_BY_RULE = "Positions are taken from what each answer states, with no model."


def analyst(state: RunState, reading: Reading) -> Finding[Notes | None] | None:
    """Says who read the run. Why a reading failed is left out, since that can name a server or a path."""
    notes = reading.notes
    if not state.answers and not (notes and state.status == "running"):
        return None
    by_rule = _BY_RULE * _has_positions_by_rule(reading)
    if notes is None or notes.status == "declined":
        headline, detail = NEEDS_AN_ANALYST, by_rule
        if len(state.names) == 1:
            headline, detail = by_rule or "No analyst's reading is in use.", ""
    else:
        headline = f"{_progress(state, notes, reading)} {caveat(notes, state)}".strip()
        unless = " unless marked as corrected" * bool(reading.corrections)
        detail = f"The names of positions and ideas are the analyst's words{unless}, and quotations the agents' own."
        if by_rule or not notes.notes:
            detail = by_rule
    return Finding("analyst", "Who read it", notes, [headline], [detail] if detail else [])


def source_of_reading(state: RunState, reading: Reading) -> str:
    """Says who found the positions and ideas so far. It tells nothing of how the reading ends, as a replay needs."""
    notes, said = reading.notes, [_BY_RULE * _has_positions_by_rule(reading)]
    if notes and not notes.by_text.keys().isdisjoint(text.key for text in texts_of(state)):
        said = [_read_by(notes, reading), caveat(notes, state)]
    return " ".join(filter(None, [*said, corrected_by_a_person(reading)]))


def the_analyst(notes: Notes) -> str:
    if notes.analyst in (UNNAMED_ANALYST, MODEL_LABELLED):
        return "The analyst"
    return f"The analyst, {basename(notes.analyst)},"


def is_unreliable(notes: Notes | None, *states: RunState) -> bool:
    """Tells whether the notes on these runs come from a model that is known to misread."""
    return bool(notes and caveat(notes, *states))


def caveat(notes: Notes, *states: RunState) -> str:
    """Warns of an analyst that failed the exam, or of a local one that read before there was an exam."""
    failing = {basename(model) for model, known in KNOWN.items() if known.passes_exam is False}
    backends = [agent.backend for state in states for agent in state.team.agents]
    backends += [own for state in states if isinstance(own := state.team.orchestrator.analyst, Backend)]
    local = {basename(backend.model) for backend in backends if backend.type == "local"}
    readers = {basename(each) for each in (notes.analyst, *notes.earlier_analysts) if notes.unseen is None}
    if notes.failed_exam or readers & failing:
        return "It failed the analyst's exam, so expect false labels and marks."
    return "It never sat the analyst's exam, and local models made many false marks." * bool(readers & local)


def reading_cost(usage: TotalUsage) -> str:
    return f"Reading: {count(usage.calls, 'call')} · {dollars(usage.cost_usd)}" if usage.calls else ""


def _has_positions_by_rule(reading: Reading) -> bool:
    return reading.positions_by_rule and any(not each.is_corrected for each in reading.positions)


def _read_by(notes: Notes, reading: Reading) -> str:
    if notes.analyst == MODEL_LABELLED:
        if _has_positions_by_rule(reading):
            return "Ideas are model-labelled, and can be wrong; positions by rule."
        return "Positions and ideas are model-labelled, and can be wrong."
    who = basename(notes.analyst)
    if notes.earlier_analysts:
        earlier = ["another model" if each == MODEL_LABELLED else basename(each) for each in notes.earlier_analysts]
        who += f", and the reused steps by {listed(earlier)}"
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
        case "interrupted" if state.pause:
            return f"{who} has read {share}, and rests while the run is paused."
        case "stopped" | "interrupted":
            return f"{who} was {notes.status} after {share}."
        case "done" if read == len(texts):
            return _read_by(notes, reading)
    return f"{who} read {share}."
