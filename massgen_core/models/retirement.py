"""Warns about retired models, and swaps them for their successors when asked to."""

from datetime import date, timedelta
from typing import get_args

from massgen_core.config.schema import Agent, Effort, Team
from massgen_core.models import catalogue
from massgen_core.models.routing import route

_NOTICE = timedelta(days=90)


def retirement_warnings(team: Team, today: date) -> list[str]:
    """One warning for each model that is retired, or soon will be."""
    warnings = []
    for facts in dict.fromkeys(route(agent.backend).facts for agent in team.agents):
        if _is_retiring(facts, today):
            past = facts.gone or str(facts.retires_on) <= today.isoformat()
            when = "is retired" if facts.gone else f"{'was retired' if past else 'retires'} on {facts.retires_on}"
            successor = _successor(facts, today)
            advice = f"Its successor is {successor.name}." if successor else "No successor is listed."
            warnings.append(f"{facts.name} {when}{', so calls to it may fail' if past else ''}. {advice}")
    return warnings


def with_latest_models(team: Team, today: date) -> tuple[Team, list[str]]:
    """The team with successors swapped in, and a sentence for each change."""
    swapped = [_swapped(agent, today) for agent in team.agents]
    changes = [change for _, change in swapped if change]
    return team.model_copy(update={"agents": tuple(agent for agent, _ in swapped)}), changes


def _is_retiring(facts: catalogue.ModelFacts, today: date) -> bool:
    return facts.gone or (facts.retires_on is not None and facts.retires_on <= (today + _NOTICE).isoformat())


def _successor(facts: catalogue.ModelFacts, today: date) -> catalogue.ModelFacts | None:
    """Follows the line of successors to one that is not itself retiring."""
    seen = [facts.name]
    while _is_retiring(facts, today) and facts.successor and facts.successor not in seen:
        seen.append(facts.successor)
        facts = catalogue.facts(facts.prefix, facts.successor)
    return facts if len(seen) > 1 else None


def _swapped(agent: Agent, today: date) -> tuple[Agent, str]:
    backend = agent.backend
    old = route(backend).facts
    new = _successor(old, today)
    # On Azure the name is a deployment of the user's own, which no swap can create.
    if new is None or old.prefix == "azure":
        return agent, ""
    change = f"{agent.name} now uses {new.name} instead of {old.name}"
    effort = backend.reasoning.effort
    if effort in new.rejected_efforts:
        ladder = get_args(Effort)
        accepted = [other for other in ladder if other not in new.rejected_efforts]
        nearest = min(reversed(accepted), key=lambda other: abs(ladder.index(other) - ladder.index(effort)))
        backend = backend.model_copy(update={"reasoning": backend.reasoning.model_copy(update={"effort": nearest})})
        change += f", at {nearest} effort since it rejects {effort}"
    backend = backend.model_copy(update={"model": backend.model.removesuffix(old.name) + new.name})
    return agent.model_copy(update={"backend": backend}), f"{change}."
