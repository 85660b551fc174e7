"""Which models may judge a study whose user has named no judge."""

from collections.abc import Sequence

from massgen_core.config.schema import Agent, Backend
from massgen_core.models.prices import cost_usd
from massgen_core.models.routing import route
from massgen_core.studies.mixes import Mix
from massgen_core.text.formats import basename

_OF_THE_SAME_PROVIDER = {
    "openai": ("gpt-6.1-terra", "gpt-6.2-sol"),
    "anthropic": ("claude-sonnet-5-5", "claude-opus-5-5"),
    "gemini": ("gemini-3.8-flash", "gemini-4-hydrogen"),
}
"""Capable models at a middling price. The second is for a study in which the first takes part."""
_TOKENS_FOR_A_CRITERION = 150


def model_of(agent: Agent) -> str:
    """Names an agent's model, whichever server has it."""
    return basename(agent.backend.base_model or agent.backend.model).lower()


def judges_at_hand(mixes: Sequence[Mix]) -> list[Mix]:
    """Lists first a model that takes no part, from each provider that does, and then the contestants, costliest first.

    So no judge needs another key, and no text goes to a company that would not get it anyway.
    """
    contestants = {model_of(agent): mix.alone(agent) for mix in mixes for agent in mix.team.agents}
    outsiders: dict[str, Mix] = {}
    for mix in contestants.values():
        agent = mix.team.agents[0]
        own = agent.backend
        models = () if own.base_url else _OF_THE_SAME_PROVIDER.get(route(own).prefix, ())
        if model := next((each for each in models if each not in contestants), None):
            name = model if own.type else f"{route(own).prefix}/{model}"
            backend = Backend(type=own.type, model=name, api_key=own.api_key, api_key_env=own.api_key_env)
            outsiders.setdefault(model, mix.alone(agent.model_copy(update={"backend": backend})))
    by_price = sorted(contestants.values(), key=lambda mix: -(cost_usd(mix.team.agents[0].backend, 1, 1) or 0))
    return [*outsiders.values(), *by_price]


def as_judge(mix: Mix, criteria: int = 0) -> Mix:
    """Makes a judge of a team's first model, with room to write on every criterion."""
    agent = mix.team.agents[0]
    if agent.backend.max_tokens:
        agent = agent.with_backend(max_tokens=max(agent.backend.max_tokens, _TOKENS_FOR_A_CRITERION * criteria))
    judge = mix.alone(agent)
    return judge.model_copy(update={"name": judge.team.agents[0].name})
