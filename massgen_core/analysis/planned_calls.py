"""The calls that a team's run will make if nothing goes wrong, for estimates of its cost and of its time."""

from typing import Literal, NamedTuple

from massgen_core.config.schema import Agent, Team
from massgen_core.events import StepKind
from massgen_core.protocol.interface import protocol_of


class PlannedCall(NamedTuple):
    agent: Agent
    purpose: Literal["answer", "revise", "present", "ballot", "score", "reason"]
    answers_read: int


def planned_steps(team: Team, *, shortest: bool = False) -> list[list[PlannedCall]]:
    """Returns the calls of each step, for a run that uses every round, or for the `shortest` one."""
    protocol, settings = protocol_of(team), team.orchestrator
    kinds = protocol.shortest(settings.min_rounds) if shortest else protocol.outline(settings.max_rounds)
    steps = [_calls_in(team, kind) for kind in kinds] if len(team.agents) > 1 else [_calls_in(team, "answer")]
    return [[call for call in calls if not call.agent.is_person] for calls in steps]


def _calls_in(team: Team, kind: StepKind) -> list[PlannedCall]:
    size = len(team.agents)
    match kind:
        case "answer":
            return [PlannedCall(agent, "answer", 0) for agent in team.agents]
        case "revise":
            return [PlannedCall(agent, "revise", size) for agent in team.agents]
        case "vote":
            return _ballots(team, answers=size)
        case "rank" if size > 2:
            return _ballots(team, answers=size - 1)
        case "present" if team.presents:
            return [PlannedCall(team.agent(team.orchestrator.chair or team.agents[0].id), "present", size)]
    return []


def _ballots(team: Team, answers: int) -> list[PlannedCall]:
    calls = []
    for agent in team.agents:
        if team.ballot_of(agent) == "score":
            calls += [*answers * [PlannedCall(agent, "score", 1)], PlannedCall(agent, "reason", 1)]
        else:
            calls.append(PlannedCall(agent, "ballot", answers))
    return calls
