"""The few facts about a run that a list of runs shows."""

from typing import Literal

from pydantic import BaseModel

from massgen_core import events as ev
from massgen_core.protocol.state import RunState

_PROMPT_CHARS = 300

RunKind = Literal["run", "what_if", "imported", "example", "cell"]


class RunSummary(BaseModel):
    """A run's row in a list. It is stored beside the run, so a new field needs a default."""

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
    kind: RunKind = "run"
    branch_of: str | None = None
    changes: tuple[str, ...] = ()
    title: str = ""
    """The name that a person gave it."""
    is_cost_estimated: bool = False


def summarise(state: RunState) -> RunSummary:
    start, counted = state.start, state.counted_step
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
        cost_usd=known_cost(state),
        is_cost_estimated=state.spending.estimated,
        kind=_kind(start),
        branch_of=start.branch.run_id if start.branch else None,
        changes=start.branch.changes if start.branch else (),
    )


def known_cost(state: RunState) -> float | None:
    """Gives the cost in dollars, or `None` if a model has no price, or if calls were made but none was counted."""
    spending = state.spending
    was_counted = spending.cost_usd != 0 or spending.input_tokens or not (spending.calls or has_imported_usage(state))
    return spending.cost_usd if was_counted else None


def has_imported_usage(state: RunState) -> bool:
    """Tells whether another program counted the spending. A what-if of an imported run counts its own."""
    return bool(state.start.imported_from) and not state.change


def _kind(start: ev.RunStarted) -> RunKind:
    if start.example:
        return "example"
    if start.branch:
        return "what_if"
    if start.imported_from:
        return "imported"
    return "cell" if start.study else "run"


def searchable(state: RunState) -> str:
    """Gives the text that a search looks in: the prompt, the agents, their models, every answer and the final one."""
    texts = [state.start.run_id, state.start.prompt]
    for agent in state.team.agents:
        texts += [agent.name, agent.backend.model]
    texts += [answer.text for answer in state.answers]
    if state.final:
        texts.append(state.final.text)
    return "\n\n".join(texts).casefold()
