"""The few facts about a run that a list of runs shows."""

from pydantic import BaseModel

from massgen_core import events as ev
from massgen_core.protocol.state import RunState

_PROMPT_CHARS = 300


class RunSummary(BaseModel):
    """Stored beside each run, so a new field needs a default."""

    id: str
    prompt: str
    started_at: float
    duration_s: float
    status: ev.Status
    agent_names: list[str]
    winner_name: str | None
    decided_by: ev.DecidedBy | None
    votes: list[int]
    """The counted votes of each answer that got any, most first."""
    cost_usd: float | None


def summarise(state: RunState) -> RunSummary:
    counted = state.counted_step
    return RunSummary(
        id=state.start.run_id,
        prompt=state.start.prompt[:_PROMPT_CHARS],
        started_at=state.started_at,
        duration_s=state.duration_s,
        status=state.status,
        agent_names=list(state.names.values()),
        winner_name=state.names[state.winner.agent] if state.winner else None,
        decided_by=state.winner.decided_by if state.winner else None,
        votes=sorted(counted.tally.values(), reverse=True) if counted else [],
        cost_usd=state.spending.cost_usd,
    )
