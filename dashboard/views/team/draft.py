"""The team being edited on the New run page. It outlives the page's widgets."""

import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from dashboard import tray
from dashboard.session import per_tab
from dashboard.views.team.tools_draft import ToolsDraft
from massgen_core.config.loading import Config, load_config
from massgen_core.config.schema import PERSON, PROTOCOLS, Backend
from massgen_core.errors import ConfigError
from massgen_core.protocol.interface import protocol_named
from massgen_core.teams.offered import starting_team
from massgen_core.teams.roles import ROLE_SETS, Role

NOT_SAVED = "@not saved"
"""The preset of a team that has a name which speaks of its models, but is neither packaged nor saved."""


@dataclass
class TeamDraft:
    source: Config
    preset: str | None = None
    """The packaged or saved team that it began as, by the name that `--config` takes."""
    agents: dict[int, dict[str, Any]] = field(default_factory=dict)
    """Each agent's settings as in a config, under a number that its widgets' keys share."""
    max_rounds: int = 3
    generation: int = 0
    """Rises with each team or agent loaded, so that new widgets do not inherit old values."""
    protocol: str = "vote"
    chair: str | None = None
    analyst: str | dict[str, Any] | None = None
    """The analyst as in a config: an agent's id, "none", or a backend."""
    tools: ToolsDraft = field(default_factory=ToolsDraft)
    tools_generation: int = 0
    """Rises as `generation` does, but only when a team is loaded."""
    last_unsaved: Config | None = None
    """The latest edited team. It stays on offer, so that a look at another one loses nothing."""
    earlier_roles: dict[str, Role] = field(default_factory=dict)
    """What a ready-made set of roles took the place of, by the agents' ids."""

    def load(self, config: Config, preset: str | None = None) -> None:
        self.source, self.preset, self.agents, self.earlier_roles = config, preset, {}, {}
        orchestrator = config.team.orchestrator
        self.protocol, self.max_rounds, self.chair = orchestrator.protocol, orchestrator.max_rounds, orchestrator.chair
        self.analyst = _as_in_a_config(orchestrator.analyst)
        self.tools, self.tools_generation = ToolsDraft.of(config.team), self.tools_generation + 1
        for agent in config.team.agents:
            settings = agent.model_dump(exclude_defaults=True, exclude={"backend": {"tools", "mcp_servers"}})
            settings["backend"]["api_key"] = agent.backend.api_key
            self._add(settings)

    def rename(self, name: str, path: Path | None) -> None:
        """Follows the renaming of the saved team that the draft began as. Its edits stay."""
        self.source = replace(self.source, team=self.source.team.model_copy(update={"name": name}), path=path)
        self.preset = name

    def add_agent(self) -> None:
        """Adds an agent that has the last agent's model."""
        taken = {str(agent[key]).lower().replace(" ", "") for agent in self.agents.values() for key in ("id", "name")}
        number = next(n for n in count(len(self.agents) + 1) if f"agent{n}" not in taken)
        backends = [agent["backend"] for agent in self.agents.values() if not is_person(agent)]
        backend = (
            dict(backends[-1]) if backends else load_config().team.agents[0].backend.model_dump(exclude_defaults=True)
        )
        self._add({"id": f"agent{number}", "name": f"Agent {number}", "backend": backend})

    def add_person(self) -> None:
        if not any(map(is_person, self.agents.values())):
            agent_id = next(f"guest{n or ''}" for n in count() if f"guest{n or ''}" not in self.names)
            self._add({"id": agent_id, "name": agent_id.title(), "backend": {"type": PERSON, "model": PERSON}})

    def give_roles(self, roles: Sequence[Role]) -> None:
        """Gives the roles to the first agents that are no people, and adds agents if there are too few."""
        while len(self.model_names) < len(roles):
            self.add_agent()
        given = dict(zip(self.model_names, roles, strict=False))
        for agent in self.agents.values():
            if agent["id"] in given and not any(_role_of(agent) in each for each in ROLE_SETS.values()):
                self.earlier_roles[agent["id"]] = _role_of(agent)
        self._set_roles(given)

    def take_back_roles(self) -> None:
        self._set_roles(self.earlier_roles)
        self.earlier_roles = {}

    def _set_roles(self, roles: dict[str, Role]) -> None:
        """Sets agents' roles, by their ids. A name that another agent has gets a number."""
        taken = {name.strip().casefold() for agent, name in self.names.items() if agent not in roles}
        for agent in self.agents.values():
            if role := roles.get(agent["id"]):
                names = (f"{role.name} {n}" if n > 1 else role.name for n in count(1))
                agent |= role._asdict() | {"name": next(name for name in names if name.casefold() not in taken)}
        self._renew()

    def share_first_model(self) -> None:
        """Gives every agent that is no person the first one's model, with its settings."""
        first, *others = (agent for agent in self.agents.values() if not is_person(agent))
        for agent in others:
            if any(agent["backend"].get(name) != first["backend"].get(name) for name in ("type", "model", "base_url")):
                agent["backend"] = deepcopy(first["backend"])
        self._renew()

    def _renew(self) -> None:
        """Numbers the agents afresh, so that new widgets show their settings."""
        agents, self.agents = list(self.agents.values()), {}
        for agent in agents:
            self._add(agent)

    @property
    def model_names(self) -> dict[str, str]:
        """The names of the agents that are no people, by id."""
        return {agent["id"]: agent["name"] for agent in self.agents.values() if not is_person(agent)}

    def remove_agent(self, number: int) -> None:
        if len(self.agents) > 1 and number in self.agents:
            removed = self.agents.pop(number)
            self.earlier_roles.pop(removed["id"], None)
            if self.analyst == removed["id"]:
                self.analyst = None
        if self.chair not in self.names:
            self.chair = None

    @property
    def names(self) -> dict[str, str]:
        """The agents' names, by id."""
        return {agent["id"]: agent["name"] for agent in self.agents.values()}

    @property
    def active_chair(self) -> str | None:
        """The chair, if the protocol has one."""
        if self.protocol in PROTOCOLS and "chair" in protocol_named(self.protocol).settings:
            return self.chair
        return None

    @property
    def is_preset(self) -> bool:
        """Whether it still has the models that the preset's name and description speak of."""
        models = [agent["backend"]["model"] for agent in self.agents.values()]
        return bool(self.preset) and models == [agent.backend.model for agent in self.source.team.agents]

    def config(self) -> Config:
        """Returns the team as it has been edited. Raises `ConfigError` if an edit has made it unusable."""
        data = self.source.team.model_dump(exclude_defaults=True)
        data["agents"] = [self.tools.given_to(agent) for agent in self.agents.values()]
        if self.preset and not self.is_preset:
            data |= {"name": "", "description": ""}
        data["orchestrator"] = self.tools.settings(data.get("orchestrator", {})) | {
            "protocol": self.protocol,
            "chair": self.active_chair,
            "analyst": self.analyst,
            "max_rounds": self.max_rounds,
            "min_rounds": min(self.source.team.orchestrator.min_rounds, self.max_rounds),
        }
        return replace(self.source, team=load_config(data).team)

    def _add(self, settings: dict[str, Any]) -> None:
        self.generation += 1
        self.agents[self.generation] = settings


def is_person(agent: dict[str, Any]) -> bool:
    return bool(agent["backend"].get("type") == PERSON)


def _role_of(agent: dict[str, Any]) -> Role:
    return Role(*(agent.get(setting, "") for setting in Role._fields))


def _as_in_a_config(analyst: str | Backend | None) -> str | dict[str, Any] | None:
    if isinstance(analyst, Backend):
        return analyst.model_dump(exclude_defaults=True) | {"api_key": analyst.api_key}
    return analyst


@per_tab
def draft() -> TeamDraft:
    """Returns this browser tab's draft, which begins as the team that the dashboard starts with."""
    given = os.environ.get("MASSGEN_CONFIG")
    try:
        config, name = starting_team(given)
    except ConfigError as error:  # it has been changed or deleted since the dashboard started
        tray.tell("error", str(error))
        given = None
        config, name = starting_team(None)
    first = TeamDraft(config)
    first.load(config, name if name or given else NOT_SAVED)
    return first
