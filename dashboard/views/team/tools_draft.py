"""The tools of the team that is being edited. They stay with an agent when its model is changed."""

from dataclasses import dataclass, field
from typing import Any, Self

from massgen_core.config.schema import Team
from massgen_core.config.tools import McpServer


@dataclass
class GivenServer:
    server: McpServer
    agents: list[str]
    """The ids of the agents that have it."""


@dataclass
class ToolsDraft:
    servers: list[GivenServer] = field(default_factory=list)
    python: list[str] = field(default_factory=list)
    """The ids of the agents that can run it."""
    paths: list[str] = field(default_factory=list)
    plans_first: bool = False

    @classmethod
    def of(cls, team: Team) -> Self:
        settings = team.orchestrator
        draft = cls(
            python=[agent.id for agent in team.agents if agent.backend.tools],
            paths=[each.path for each in settings.context_paths],
            plans_first=settings.coordination.enable_planning_mode,
        )
        for agent in team.agents:
            for server in agent.backend.mcp_servers:
                given = next((each for each in draft.servers if each.server == server), None)
                if given:
                    given.agents.append(agent.id)
                else:
                    draft.servers.append(GivenServer(server, [agent.id]))
        return draft

    def add(self, server: McpServer, agents: list[str]) -> None:
        """Adds a server, in place of any of the same name."""
        self.servers = [each for each in self.servers if each.server.name != server.name]
        self.servers.append(GivenServer(server, agents))

    def given_to(self, agent: dict[str, Any]) -> dict[str, Any]:
        """Returns `agent`, which is as in a config, with its tools."""
        servers = [each.server for each in self.servers if agent["id"] in each.agents]
        tools = {"mcp_servers": servers, "tools": ["python"] if agent["id"] in self.python else []}
        return agent | {"backend": agent["backend"] | tools}

    def settings(self, orchestrator: dict[str, Any]) -> dict[str, Any]:
        coordination = orchestrator.get("coordination", {}) | {"enable_planning_mode": self.plans_first}
        return orchestrator | {"context_paths": self.paths, "coordination": coordination}
