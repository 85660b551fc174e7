"""The names of a run's statuses, steps and team, and which steps its protocol has."""

from collections import Counter

from massgen_core.config.schema import Team
from massgen_core.events import Status
from massgen_core.protocol.interface import protocol_of, type_of
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import listed

STATUS_WORDS: dict[Status, str] = {
    "running": "Running",
    "paused": "Paused",
    "completed": "Completed",
    "failed": "Failed",
    "timed_out": "Out of time",
    "over_budget": "Over budget",
    "stopped": "Stopped",
    "interrupted": "Interrupted",
}


def step_title(step: Step) -> str:
    return type_of(step).title(step.ordinal)


def step_ends(state: RunState) -> list[tuple[Step, float]]:
    """Pairs each step with the time at which it would have ended with no pause. One under way ends now."""
    ends = [*(step.started_at for step in state.steps[1:]), state.updated_at]
    return [(step, end - step.paused_s) for step, end in zip(state.steps, ends, strict=False)]


def steps_ahead(state: RunState) -> list[str]:
    """Gives the titles of the steps that are expected to follow, of which the last gives the final answer."""
    protocol = protocol_of(state.team)
    titles = []
    if (len(state.steps) <= 1 or state.steps[-1].after_note) and len(state.names) > 1 and not state.winner:
        held = Counter(step.kind for step in state.steps if not step.after_note)
        titles = [protocol.steps[kind].title(held[kind] + 1) for kind in protocol.shortest(1)[1:] if kind != "present"]
    is_presented = bool(state.presenter) if state.final else state.team.presents and len(state.names) > 1
    if is_presented and "present" in protocol.steps:
        return [*titles, protocol.steps["present"].title(1)]
    return [*titles, "Final answer"]


def has_ranking(state: RunState) -> bool:
    return "rank" in protocol_of(state.team).steps


def has_chair(state: RunState) -> bool:
    return "chair" in protocol_of(state.team).settings


def team_title(team: Team) -> str:
    """Gives the team's name, or else its agents' names."""
    names = [agent.name for agent in team.agents]
    if team.name:
        return team.name
    if len(names) <= 3:
        return listed(names)
    return f"{names[0]} and {len(names) - 1} others"
