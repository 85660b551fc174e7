"""Warns about retired models, and swaps them for their successors when asked to."""

from datetime import date, timedelta
from typing import get_args

from massgen_core.config.schema import Agent, Effort, Team
from massgen_core.models import catalogue
from massgen_core.models.routing import route

_NOTICE = timedelta(days=90)


def retirement_warnings(team: Team, today: date) -> list[str]:
    """One warning for each model that is retired, or soon will be."""
    models = dict.fromkeys(route(agent.backend).facts for agent in team.agents)
    return [_warning(facts, today) for facts in models if _is_retired_by(facts, today + _NOTICE)]


def with_latest_models(team: Team, today: date) -> tuple[Team, list[str]]:
    """The team with successors swapped in, and a sentence for each change."""
    swapped = [_swapped(agent, today) for agent in team.agents]
    changes = [change for _, change in swapped if change]
    return team.model_copy(update={"agents": tuple(agent for agent, _ in swapped)}), changes


def _is_retired_by(facts: catalogue.ModelFacts, day: date) -> bool:
    return facts.gone or (facts.retires_on is not None and facts.retires_on <= day.isoformat())


def _warning(facts: catalogue.ModelFacts, today: date) -> str:
    if facts.gone:
        news = "is retired, so calls to it may fail"
    elif _is_retired_by(facts, today):
        news = f"was retired on {facts.retires_on}, so calls to it may fail"
    else:
        news = f"retires on {facts.retires_on}"
    successor = _successor(facts, today)
    if successor is None:
        return f"{facts.name} {news}. No successor is listed."
    return f"{facts.name} {news}. Its successor is {successor.name}."


def _successor(facts: catalogue.ModelFacts, today: date) -> catalogue.ModelFacts | None:
    """Follows the line of successors to one that is not itself retiring."""
    seen = [facts.name]
    while _is_retired_by(facts, today + _NOTICE) and facts.successor and facts.successor not in seen:
        seen.append(facts.successor)
        facts = catalogue.facts(facts.prefix, facts.successor)
    return facts if len(seen) > 1 else None


def _swapped(agent: Agent, today: date) -> tuple[Agent, str]:
    backend = agent.backend
    old = route(backend).facts
    new = _successor(old, today)
    # The name is then a deployment of the user's own, which no swap can create.
    if new is None or old.prefix == "azure" or backend.base_model:
        return agent, ""
    change = f"{agent.name} now uses {new.name} instead of {old.name}"
    effort = backend.reasoning.effort
    if effort is not None and effort in new.rejected_efforts:
        nearest = _nearest_effort(effort, new)
        reasoning = backend.reasoning.model_copy(update={"effort": nearest})
        backend = backend.model_copy(update={"reasoning": reasoning})
        change += f", at {nearest} effort since it rejects {effort}"
    backend = backend.model_copy(update={"model": backend.model.removesuffix(old.name) + new.name})
    return agent.model_copy(update={"backend": backend}), f"{change}."


def _nearest_effort(rejected: Effort, facts: catalogue.ModelFacts) -> Effort:
    """The nearest effort that the model accepts. Of two that are as near, it is the higher."""
    ladder: tuple[Effort, ...] = get_args(Effort)
    accepted = [effort for effort in reversed(ladder) if effort not in facts.rejected_efforts]
    return min(accepted, key=lambda effort: abs(ladder.index(effort) - ladder.index(rejected)))
