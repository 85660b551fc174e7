"""Which tools each agent of one run is offered, and when.

A tool is a writer unless its server or the user marks it read-only. Only the presenter gets writers, after the vote.
"""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from massgen_core.config import consent
from massgen_core.config.schema import Agent
from massgen_core.config.tools import McpServer
from massgen_core.models.routing import route
from massgen_core.protocol.state import RunState
from massgen_core.runtime.journal import Journal
from massgen_core.runtime.launch import Launch, Resumption
from massgen_core.runtime.recovery import stuck_error
from massgen_core.runtime.resources import SharedResources
from massgen_core.teams.server_needs import going_without, went_without
from massgen_core.text.formats import listed, storable
from massgen_core.tools.tool import Tool, ToolError

if TYPE_CHECKING:
    from massgen_core.tools.files import SharedFiles
    from massgen_core.tools.servers import ServerTools, SharedServer

MOST_RESULT_CHARS = 20_000
MOST_OFFERED = 128

_ROOM_FOR_A_REMARK_CHARS = 200
_MOST_NAMED = 20
_HOW_TO_MARK = "If one of them only reads, name it in its server's read_only_tools, or tick it under Edit team, Tools."


@dataclass
class _Served:
    """One server, as one agent has it."""

    agent: Agent
    server: McpServer
    shared: "SharedServer"
    marks: tuple[str, ...]
    """The tools that are read-only on the user's word."""
    offer: "ServerTools"

    @property
    def tools(self) -> list[Tool]:
        tools = self.offer.tools
        for settings in (self.server, self.agent.backend):
            tools = _chosen(tools, settings.allowed_tools, settings.exclude_tools)
        return [replace(tool, conduct="reads") if tool.is_among(self.marks) else tool for tool in tools]


class ToolOffers:
    def __init__(self, journal: Journal, launch: Launch, shared: SharedResources) -> None:
        self._journal, self._launch, self._shared = journal, launch, shared
        self._own: dict[str, list[Tool]] = {}
        self._served: dict[str, list[_Served]] = {}
        """Each agent's servers, as `_own` has its built-in tools."""
        self._taken: list[SharedServer] = []
        self._lost: list[str] = []
        """Why each server that the run had before a break cannot be reached now."""

    @property
    def _state(self) -> RunState:
        return self._journal.state

    async def open(self) -> None:
        """Starts the agents' tools. A server that fails costs a warning, or a `StuckError` if the run had it before."""
        team = self._state.team.without_agents(self._state.removed)
        await asyncio.gather(*map(self._equip, team.agents))
        if self._lost:
            raise stuck_error(dict.fromkeys(self._lost))
        for warning in await asyncio.to_thread(consent.warnings_for, team.mcp_servers):
            self._journal.warn(warning)
        self._tell_what_is_held_back()
        files = await asyncio.to_thread(self._shared_files)
        if files and (left_out := await asyncio.to_thread(files.left_out)):
            self._journal.warn(left_out)

    async def close(self) -> None:
        """Gives the servers back. Each waits a while for the next run, unless this one was stopped."""
        task = asyncio.current_task()
        was_stopped = self._state.status in ("stopped", "running") or bool(task and task.cancelling())
        await asyncio.gather(*(server.release(was_stopped) for server in self._taken))

    async def refresh(self, agent: str) -> None:
        """Takes in what that agent's servers have changed in their tools. One that is down keeps its last list."""
        for served in self._served.get(agent, []):
            if served.shared.is_connected:
                with suppress(ToolError):
                    served.offer = await served.shared.offer(served.server.name)

    def offered(self, agent: str) -> dict[str, Tool]:
        """Gives the tools that the agent has in this step, by the names that its model knows."""
        tools = [tool for tool in self._tools_of(agent) if tool.conduct == "reads" or self._may_write]
        if len(tools) > MOST_OFFERED:
            name = self._state.names[agent]
            self._journal.warn(f"{name} is offered the first {MOST_OFFERED} of its tools. Choose with allowed_tools.")
        return {tool.function.name: tool for tool in tools[:MOST_OFFERED]}

    def holds_back_writers(self, agent: str) -> bool:
        """Says whether the agent gets no writer in this step, in a run where agents expect a presenter to get them."""
        if self._state.steps[-1].is_vote or self._why_nobody_writes():
            return False
        owners = {owner for owner in self._served if any(tool.conduct != "reads" for tool in self._tools_of(owner))}
        return bool(owners) and not (self._may_write and agent in owners)

    def briefing(self, agent: str) -> str:
        """Words what the agent must know of its tools: when writers can be called, and its servers' instructions."""
        paragraphs = []
        if writers := _named(tool for tool in self._tools_of(agent) if tool.conduct != "reads"):
            if self._may_write:
                use = "None has been called for the answers that you are shown. Call those that the task needs, once."
            elif self._why_nobody_writes():
                use = "They cannot be called in this run, so do not say that you have used one."
            else:
                use = (
                    "They can be called only for the last step. Until then say what is to be done, not that it is done."
                )
            paragraphs.append(f"These tools may change things: {writers}. {use}")
        instructed = [each for each in self._served.get(agent, []) if each.offer.instructions and each.tools]
        for served in instructed:
            most_chars = self.most_chars(served.agent) // (2 * len(instructed))
            advice = storable(served.offer.instructions[:most_chars])
            paragraphs.append(f"The MCP server “{served.server.name}” says this of its tools:\n{advice}")
        return "\n\n".join(paragraphs)

    def most_chars(self, agent: Agent) -> int:
        """Gives the length at which a result is cut, which is about a quarter of a small window."""
        return min(MOST_RESULT_CHARS, max(route(agent.backend).window_tokens or MOST_RESULT_CHARS, 1000))

    @property
    def _may_write(self) -> bool:
        return self._state.steps[-1].presents and not self._why_nobody_writes()

    def _why_nobody_writes(self) -> str:
        start, team = self._state.start, self._state.team
        if start.study:
            return "in a study"
        if start.branch:
            return "in a what-if"
        if len(team.agents) == 1 or not team.presents:
            return "where no agent presents a final answer after a vote"
        return ""

    def _tools_of(self, agent: str) -> list[Tool]:
        return [*self._own.get(agent, []), *(tool for served in self._served.get(agent, []) for tool in served.tools)]

    def _tell_what_is_held_back(self) -> None:
        """Warns of the tools that an agent lacks and the user may expect it to have."""
        tools = [tool for agent in self._served for tool in self._tools_of(agent)]
        writers = _named(tool for tool in tools if tool.conduct != "reads")
        unmarked = _named(tool for tool in tools if tool.conduct == "unmarked")
        if writers and (why := self._why_nobody_writes()):
            held = f"Tools that are not marked read-only may change things, and are not offered {why}: {writers}."
            self._journal.warn(f"{held} {_HOW_TO_MARK}" if unmarked else held)
        elif unmarked:
            held = f"Tools that are not marked read-only go to the presenter alone, after the vote: {unmarked}."
            self._journal.warn(f"{held} {_HOW_TO_MARK}")

    async def _equip(self, agent: Agent) -> None:
        # MassGen's configs list the tools of their servers in `allowed_tools`, and mean nothing about ours.
        own = await asyncio.to_thread(self._own_tools, agent)
        self._own[agent.id] = _chosen(own, None, agent.backend.exclude_tools)
        served = await asyncio.gather(*(self._start(agent, server) for server in agent.backend.mcp_servers))
        self._served[agent.id] = [each for each in served if each]

    def _own_tools(self, agent: Agent) -> list[Tool]:
        tools = []
        if files := self._shared_files():
            tools += files.tools(self.most_chars(agent) - _ROOM_FOR_A_REMARK_CHARS)
        if "python" in agent.backend.tools:
            from massgen_core.tools.sandbox import python_tool

            tools.append(python_tool())
        return tools

    def _shared_files(self) -> "SharedFiles | None":
        paths = [each.path for each in self._state.team.orchestrator.context_paths]
        if not paths:
            return None
        from massgen_core.tools.files import SharedFiles

        return SharedFiles(paths, self._journal.warn)

    async def _start(self, agent: Agent, server: McpServer) -> _Served | None:
        waits = isinstance(self._launch, Resumption) and self._launch.if_unreachable == "wait"
        is_needed = waits and not self._state.start.study and not went_without(self._state, server)
        if await asyncio.to_thread(consent.not_agreed, [server]):
            if is_needed:
                self._lost.append(f"You have not agreed to the MCP server “{server.name}” in this folder.")
            return None
        marks = tuple(await asyncio.to_thread(consent.read_only, server))
        pool = await self._shared.server_pool()
        try:
            shared = pool.take(server, self._launch.keys)
            self._taken.append(shared)
            offer = await shared.offer(server.name)
        except ToolError as error:
            if is_needed:
                self._lost.append(str(error))
            else:
                self._journal.warn(going_without(str(error)))
            return None
        if unknown := [name for name in server.marks if not any(tool.is_among((name,)) for tool in offer.tools)]:
            self._journal.warn(f"read_only_tools names {listed(unknown)}, which “{server.name}” does not have.")
        return _Served(agent, server, shared, marks, offer)


def _chosen(tools: list[Tool], allowed: tuple[str, ...] | None, excluded: tuple[str, ...]) -> list[Tool]:
    return [tool for tool in tools if (allowed is None or tool.is_among(allowed)) and not tool.is_among(excluded)]


def _named(tools: Iterable[Tool]) -> str:
    names = list(dict.fromkeys(tool.other_names[0] for tool in tools))
    rest = [f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    return listed(names[:_MOST_NAMED] + rest)
