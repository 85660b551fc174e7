"""The few facts about a run that a list of runs shows."""

from typing import Literal

from pydantic import BaseModel

from massgen_core import events as ev
from massgen_core.analysis.votes import because_text
from massgen_core.protocol.state import RunState

_PROMPT_CHARS = 300

RunKind = Literal["run", "what_if", "imported", "example", "cell", "housekeeping"]

HOUSEKEEPING = (
    "This looks like a chat app's own request for a title, tags or suggestions, so one model answered it alone."
)
"""The first warning of such a run. Stored runs are known by it, so it is never reworded."""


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
    final_position: str = ""
    """The final answer in one line, if its author gave one."""
    final_author_name: str = ""


def summarise(state: RunState) -> RunSummary:
    start, counted = state.start, state.counted_step
    return RunSummary(
        id=state.start.run_id,
        prompt=state.start.prompt[:_PROMPT_CHARS],
        started_at=state.started_at,
        duration_s=state.duration_s,
        status=state.shown_status,
        agent_names=list(state.names.values()),
        winner_name=state.names[state.winner.agent] if state.winner else None,
        decided_by=state.winner.decided_by if state.winner else None,
        votes=sorted(counted.tally.values(), reverse=True) if counted else [],
        cost_usd=known_cost(state),
        is_cost_estimated=state.spending.estimated,
        kind=_kind(start),
        final_position=state.final_position,
        final_author_name=state.names[state.final_author] if state.final_author else "",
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
    if start.warnings[:1] == (HOUSEKEEPING,):
        return "housekeeping"
    return "cell" if start.study else "run"


def searchable(state: RunState) -> str:
    """Gives the text that a search looks in: the prompt, the agents, their models, and their answers and own words."""
    texts = [state.start.run_id, state.start.prompt, *(note.given.text for note in state.notes)]
    for agent in state.team.agents:
        texts += [agent.name, agent.backend.model]
    for outcome in (outcome for step in state.steps for outcome in step.outcomes.values()):
        if isinstance(outcome, ev.AnswerSubmitted):
            texts += [outcome.text, outcome.position]
        if isinstance(outcome, ev.AnswerSubmitted | ev.RevisionDropped) and outcome.because:
            texts.append(because_text(state, outcome))
    if state.final:
        texts += [state.final.text, state.final.position]
    return "\n\n".join(filter(None, texts)).casefold()
