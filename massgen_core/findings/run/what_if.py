"""What a what-if changed, which leads its story."""

import sys

from massgen_core.analysis.own_words import own_words
from massgen_core.analysis.reading import Reading
from massgen_core.analysis.what_if import swapped_models
from massgen_core.events import TeamChanged
from massgen_core.findings.finding import Finding, Line, joined
from massgen_core.findings.run.phrases import name, quoted
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import clipped, listed

_MOST_CHANGE_CHARS = 140


def what_if(state: RunState, reading: Reading) -> Finding[TeamChanged] | None:
    if state.change is None:
        return None
    headline, whole = question(state, _MOST_CHANGE_CHARS), question(state)
    detail = [[f"In full: {whole}"] * (headline != whole), _said_before(state, reading)]
    return Finding("what_if", "What if", state.change, [headline], joined(detail))


def question(state: RunState, most_chars: int = sys.maxsize) -> str:
    """Asks what the what-if asks, with each change cut to `most_chars`. A replay shows it from the start."""
    branch = state.start.branch
    step, changes = (
        (branch.step, branch.changes) if branch and branch.changes else (state.reused_steps, _unnamed_changes(state))
    )
    cut = [clipped(change, most_chars) for change in changes]
    closed = [change + "”" * (change.count("“") > change.count("”")) for change in cut]
    return f"What if, from step {step + 1} on, {listed(closed)}?"


def _unnamed_changes(state: RunState) -> tuple[str, ...]:
    """Words the changes afresh for a run whose names are hidden, since the stored words name agents and models."""
    assert state.change
    names, chair = state.names, state.team.orchestrator.chair
    changes = [f"{names[agent]} uses another model" for agent in swapped_models(state)]
    changes += [f"{names[agent]} is removed" for agent in state.removed]
    if chair in names and chair != state.start.team.orchestrator.chair:
        changes.append(f"{names[chair]} is the chair")
    for note in (each.given for each in state.notes if not each.has_a_round or each.step == state.reused_steps):
        changes.append(f"{names[note.to] if note.to else 'the team'} is told “{note.text}”")
    return tuple(changes) or ("the team is changed",)


def _said_before(state: RunState, reading: Reading) -> Line:
    """Tells what the winner had said when the change was made, if the final answer says otherwise."""
    later = state.steps[state.reused_steps :]
    earlier = later[0].standing.get(state.winner.agent) if later and state.winner else None
    position = reading.position_of(earlier.agent, earlier.version) if earlier else None
    if not (earlier and position) or reading.conclusion in (None, position):
        return []
    said = own_words(state, reading, earlier.agent, earlier.version)
    return ["Before the change, ", name(state, earlier.agent), f" had said {quoted(said)}."]
