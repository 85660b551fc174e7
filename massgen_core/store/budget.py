"""What is left of a run's budget, which covers its own calls, its reading, and its interviews and probes."""

import math
from typing import NamedTuple

from massgen_core.protocol.state import RunState
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store


class SideCosts(NamedTuple):
    """What is known to have been spent on a run beside its own calls."""

    reading_usd: float = 0
    inquiries_usd: float = 0


def side_costs(store: Store, run_id: str) -> SideCosts:
    notes = notes_on(store, run_id)
    return SideCosts((notes.usage.cost_usd or 0) if notes else 0, store.inquiries(run_id).known_cost_usd)


def budget_left_usd(state: RunState, beside: SideCosts) -> float:
    """Gives what may still be spent, which is infinite with no budget, and zero or less once it is used up."""
    budget_usd = state.team.orchestrator.max_cost_usd
    return math.inf if budget_usd is None else budget_usd - (state.spending.known_cost_usd + sum(beside))
