"""Where a paused run stands, and what comes next."""

from collections import Counter

from massgen_core import events as ev
from massgen_core.analysis.reading import Reading
from massgen_core.findings.run.phrases import all_of
from massgen_core.protocol.rules import next_move
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import in_words

_NEXT: dict[ev.StepKind, str] = {
    "answer": "the first answers",
    "vote": "the vote",
    "revise": "the revisions",
    "runoff": "the run-off",
    "rank": "the rankings",
}


def paused(state: RunState) -> str:
    """Says what a paused run is waiting for."""
    if not state.is_between_steps:
        return "Waiting for the person in the team"
    move = next_move(state)
    if not isinstance(move, ev.StepStarted):
        return "Paused before the final answer"
    return f"Paused before {'the note is answered' if move.after_note else _NEXT[move.kind]}"


def most_say(state: RunState, reading: Reading) -> str:
    """Gives the answer that most agents state, where the rules can read it. An analyst's label is nobody's words."""
    held = Counter(reading.position_of(agent, answer.version) for agent, answer in state.standing.items())
    if not state.is_between_steps or len(state.standing) < 2 or not reading.positions_by_rule or reading.corrections:
        return ""
    [(position, holders)] = held.most_common(1)
    size = len(state.standing)
    if position is None or 2 * holders <= size:
        return ""
    who = all_of(size) if holders == size else f"{in_words(holders).capitalize()} of the {in_words(size)}"
    return f"{who} {'now ' * any(answer.version > 1 for answer in state.standing.values())}say: {position.label}"
