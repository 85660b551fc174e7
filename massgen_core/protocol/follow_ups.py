"""What a follow-up is told of the runs before it."""

from massgen_core.events import Exchange
from massgen_core.protocol.state import RunState
from massgen_core.protocol.writes import answer_with_notice


def history_after(state: RunState) -> tuple[Exchange, ...]:
    """Gives this run's prompt, its notes to the whole team and its answer, after those of the runs that it follows."""
    if state.final is None:
        return ()
    asked = [state.start.prompt, *(each.given.text for each in state.notes if each.has_a_round and not each.given.to)]
    return (*state.start.history, Exchange(prompt="\n\n".join(asked), answer=answer_with_notice(state)))
