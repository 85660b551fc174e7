"""A mix, the hash by which its finished runs are recognised, and the mixes that follow from others."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict

from massgen_core.config import consent
from massgen_core.config.loading import Config, unattended
from massgen_core.config.schema import PROTOCOLS, Agent, Team
from massgen_core.config.stored import StoredTeam
from massgen_core.errors import InputError
from massgen_core.models.routing import route
from massgen_core.protocol import evidence
from massgen_core.protocol.interface import protocol_named, protocol_of
from massgen_core.protocol.prompts import LOCAL_PROMPTS_VERSION, PROMPTS_VERSION, TOOL_PROMPTS_VERSION
from massgen_core.text.formats import basename, count_in_words

_NO_EFFECT_ON_OUTPUT: dict[str, Any] = {
    "name": True,
    "description": True,
    "prompt": True,
    "timeout_settings": True,
    "orchestrator": {"max_cost_usd", "analyst"},
    "agents": {"__all__": {"name": True, "backend": {"api_key_env", "max_concurrent_calls", "price"}}},
}


class Mix(BaseModel):
    """A team under the name it has in a comparison."""

    model_config = ConfigDict(frozen=True)

    name: str
    team: StoredTeam
    config_path: Path | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, config: Config, name: str = "") -> "Mix":
        if not name:
            name = config.path.stem if config.path else config.team.name
        config = unattended(config, "A comparison")
        config = consent.as_agreed(config)  # or runs without a server would be reused as runs with it
        return cls(name=name or "team", team=config.team, config_path=config.path, warnings=config.warnings)

    @classmethod
    def without_people(cls, config: Config) -> "Mix":
        """The models of a team that may seat a person, for choosing among them."""
        agents = tuple(agent for agent in config.team.agents if not agent.is_person)
        return cls.of(replace(config, team=config.team.model_copy(update={"agents": agents})))

    def alone(self, agent: Agent) -> "Mix":
        """One agent's model, working by itself and without the agent's role."""
        model = basename(agent.backend.model)
        team = Team(
            agents=(Agent(id=agent.id, name=model[:200], backend=agent.backend),),
            timeout_settings=self.team.timeout_settings,
        ).with_settings(context_paths=self.team.orchestrator.context_paths)
        return Mix(name=f"{model} alone", team=team, config_path=self.config_path)

    def under(self, protocol: str) -> "Mix":
        """The same agents, working in another way."""
        chair = self.team.orchestrator.chair if "chair" in protocol_named(protocol).settings else None
        team = self.team.with_settings(protocol=protocol, chair=chair)
        return Mix(name=f"{self.name}, {protocol}", team=team, config_path=self.config_path, warnings=self.warnings)

    def told(self, instruction: str) -> "Mix":
        """The same team, with an instruction before each agent's own role."""
        if not instruction:
            return self
        agents = [
            agent.model_copy(update={"system_message": f"{instruction}\n\n{agent.system_message}".strip()})
            for agent in self.team.agents
        ]
        return self.with_agents(agents)

    def with_agents(self, agents: Sequence[Agent]) -> "Mix":
        team = self.team.model_copy(update={"agents": tuple(agents)})
        return Mix(name=self.name, team=team, config_path=self.config_path, warnings=self.warnings)

    def asked_again(self, agent: Agent, times: int, protocol: str) -> "Mix":
        """One agent's model, asked several times over: the baseline that a team of that size has to beat."""
        model = basename(agent.backend.model)[:190]
        agents = [Agent(id=f"try-{n}", name=f"{model} {n}", backend=agent.backend) for n in range(1, times + 1)]
        team = self.alone(agent).with_agents(agents).team
        team = team.with_settings(protocol=protocol, max_rounds=1, final_answer_strategy="winner_reuse")
        return Mix(name=f"{model}, asked {count_in_words(times, 'time')}", team=team, config_path=self.config_path)

    @cached_property
    def prices(self) -> str:
        """A hash of the prices that the user set, or empty if there are none."""
        own = {agent.id: agent.backend.price.model_dump() for agent in self.team.agents if agent.backend.price}
        return digest(own)[:8] if own else ""

    @property
    def config(self) -> Config:
        return Config(self.team, self.warnings, self.config_path)

    @cached_property
    def settings(self) -> str:
        """A hash of what shapes the team's answers. Defaults are left out, so that a new setting reruns nothing."""
        return digest(self.team.model_dump(mode="json", exclude=_NO_EFFECT_ON_OUTPUT, exclude_defaults=True))


def under_protocols(mixes: Sequence[Mix], protocols: Sequence[str]) -> list[Mix]:
    """Repeats each team under each protocol, if any is given. One agent has no way of working together."""
    names = [name.strip().lower() for name in protocols]
    if unknown := set(names) - {*PROTOCOLS, "all"}:
        raise InputError(f"“{min(unknown)}” is not a protocol. Use all, or one of: {', '.join(PROTOCOLS)}.")
    each_way: list[Mix] = []
    for mix in mixes:
        if names and len(mix.team.agents) > 1:
            each_way += map(mix.under, PROTOCOLS if "all" in names else dict.fromkeys(names))
        else:
            each_way.append(mix)
    return each_way


def told_apart(mixes: Sequence[Mix]) -> list[Mix]:
    """Puts a number after each name that an earlier mix has taken."""
    names: list[str] = []
    for mix in mixes:
        options = [mix.name, *(f"{mix.name} ({number})" for number in range(2, len(mixes) + 2))]
        names.append(next(name for name in options if name not in names))
    return [mix.model_copy(update={"name": name}) for mix, name in zip(mixes, names, strict=True)]


def model_choices(mixes: Sequence[Mix]) -> dict[str, Mix]:
    """Each model in `mixes`, working alone, under a label that tells it from its namesakes on other servers."""
    alone: dict[tuple[str, str], Mix] = {}
    for mix in mixes:
        for agent in mix.team.agents:
            where = route(agent.backend)
            if (where.model, where.endpoint) not in alone:
                label = model_label(agent)
                alone[where.model, where.endpoint] = mix.alone(agent).model_copy(update={"name": label})
    return {mix.name: mix for mix in told_apart(list(alone.values()))}


def model_label(agent: Agent) -> str:
    """Names a model with its server, such as "gpt-5-mini (OpenAI)", or "qwen3 (localhost:1234)"."""
    server = route(agent.backend).label
    if agent.backend.base_url:
        server = urlsplit(agent.backend.base_url).netloc.rpartition("@")[2] or server
    return f"{basename(agent.backend.model)} ({server})"


def limits(team: Team) -> list[float | None]:
    """The settings that change a run's output only if the run reaches them."""
    return [*map(float, team.timeout_settings.model_dump().values()), team.orchestrator.max_cost_usd]


def rules_of(team: Team) -> list[str | int]:
    """The protocol and prompts that a run would be made with. The first released add nothing to their cells' hashes."""
    protocol = protocol_of(team)
    rules: list[str | int] = [protocol.name, protocol.version, PROMPTS_VERSION]
    if any(agent.backend.type == "local" or team.ballot_of(agent) == "score" for agent in team.agents):
        rules.append(LOCAL_PROMPTS_VERSION)
    if team.mcp_servers or (evidence.is_expected(team) and len(team.agents) > 1):
        rules += ["tools", TOOL_PROMPTS_VERSION]
    return [] if rules == ["vote", 1, 1] else rules


def digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
