"""Where a run came from, if it was not simply started here."""

from massgen_core.findings.run.fairness import small_models
from massgen_core.findings.run.what_if import question
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import listed


def origin(state: RunState) -> str:
    start = state.start
    if start.example:
        return f"A recorded run of {listed(small_models(state)) or 'a real team'}, chosen as an example."
    if start.branch:
        return question(state)
    if start.imported_from:
        steps = "whose agents do not move in rounds: the steps follow the order of its log"
        return f"Imported from {start.imported_from}, {steps}."
    return ""
