"""The tools of one run: which agent is offered which, and when; and carrying out what a model asks for."""

import asyncio
from collections.abc import Awaitable, Callable

from massgen_core import consent
from massgen_core import events as ev
from massgen_core.analysis.tool_use import arguments_of
from massgen_core.config.schema import Agent
from massgen_core.config.tools import McpServer
from massgen_core.models.exchange import Function
from massgen_core.models.routing import route
from massgen_core.protocol.state import RunState, ToolUse
from massgen_core.protocol.turns import MAX_CALLS_IN_A_TURN, Ask
from massgen_core.runtime.calls import Shared
from massgen_core.runtime.journal import Journal
from massgen_core.runtime.launch import Launch
from massgen_core.text.formats import listed
from massgen_core.tools.tool import Tool, ToolError

MOST_USES_IN_A_TURN = 20
MOST_RESULT_CHARS = 20_000
MOST_OFFERED = 128

_ROOM_FOR_A_REMARK_CHARS = 200
_USED_UP = f"You have used tools {MOST_USES_IN_A_TURN} times, which is the limit. Answer with what you have."
_LAST_CHANCE = "\n[You can use no more tools. Answer with what you have.]"
_NOT_KNOWN = "It is not known whether this call was carried out, so it is not made again. Say so in your answer."


class Toolbox:
    def __init__(self, journal: Journal, launch: Launch, shared: Shared) -> None:
        self._journal, self._launch, self._shared = journal, launch, shared
        self._tools: dict[str, list[Tool]] = {}
        """By agent."""
        self._held: list[Callable[[bool], Awaitable[None]]] = []
        """What lets go of each server."""

    @property
    def _state(self) -> RunState:
        return self._journal.state

    async def open(self) -> None:
        """A server that cannot be used costs a warning, and the run goes on without it."""
        team = self._state.team.without_agents(self._state.removed)
        refused = await asyncio.to_thread(consent.lacking, team.mcp_servers)
        if refused:
            self._journal.warn(consent.not_started(refused))
        unagreed = {server.reach for server in refused}
        each_agents = await asyncio.gather(*(self._tools_of(agent, unagreed) for agent in team.agents))
        self._tools = {agent.id: tools for agent, tools in zip(team.agents, each_agents, strict=True)}
        acting = {tool.function.name for tools in each_agents for tool in tools if self._acts(tool)}
        if acting and (why := self._why_nobody_acts()):
            self._journal.warn(f"Tools that can change things are not offered {why}: {listed(sorted(acting)[:5])}.")

    async def close(self) -> None:
        """A server waits a while for the next run, unless this one was stopped."""
        task = asyncio.current_task()
        was_stopped = self._state.status in ("stopped", "running") or bool(task and task.cancelling())
        await asyncio.gather(*(let_go(was_stopped) for let_go in self._held))

    def functions_for(self, agent: str) -> tuple[Function, ...]:
        return tuple(tool.function for tool in self._offered(agent).values())

    def has_used_up(self, ask: Ask) -> bool:
        turn = self._state.steps[-1].writing.get(ask.agent)
        uses = len(turn.tool_uses) if turn else 0
        return uses >= MOST_USES_IN_A_TURN or ask.continues >= MAX_CALLS_IN_A_TURN - 1

    async def carry_out(self, call: str) -> None:
        """Each of that call's requests that has no result yet, in order, since one may depend on another."""
        asking = self._state.steps[-1].calls[call]
        earlier_uses = len(self._state.steps[-1].writing[asking.agent].tool_uses) - len(asking.tool_uses)
        is_last_chance = self.has_used_up(Ask(asking.agent, asking.purpose, continues=asking.continues + 1))
        for number, use in enumerate(asking.tool_uses):
            if use.result:
                continue
            result = ev.ToolFinished(call=call, number=number, ok=False, text=_USED_UP)
            if earlier_uses + number < MOST_USES_IN_A_TURN:
                result = await self._result(use, result)
            text = _fitted(result.text, self._most_chars(self._state.team.agent(use.agent)))
            if is_last_chance and number == len(asking.tool_uses) - 1 and text != _USED_UP:
                text += _LAST_CHANCE
            self._journal.record(result.model_copy(update={"text": text}))
            await self._safely_stored()

    async def _result(self, use: ToolUse, blank: ev.ToolFinished) -> ev.ToolFinished:
        if self._would_repeat_a_write(use):
            self._journal.warn(f"It is not known whether {use.request.tool} was carried out. It was not called again.")
            return blank.model_copy(update={"text": _NOT_KNOWN, "is_unknown": True, "is_late": True})
        tool, arguments = self._offered(use.agent).get(use.request.tool), arguments_of(use.request)
        try:
            if tool is None:
                raise ToolError(f"You have no tool called “{use.request.tool}” in this step.")
            if arguments is None:
                raise ToolError("The arguments were not a JSON object. Send them again.")
            self._journal.record(
                ev.ToolStarted(call=blank.call, number=blank.number, may_write=tool.conduct != "reads")
            )
            await self._safely_stored()
            output = await tool.call(arguments)
        except ToolError as error:
            return blank.model_copy(update={"text": str(error), "is_unknown": error.is_unknown})
        return blank.model_copy(update={"ok": True, "text": output.text, "sources": output.sources})

    async def _safely_stored(self) -> None:
        self._journal.commit()
        await self._journal.stored()

    def _would_repeat_a_write(self, use: ToolUse) -> bool:
        """Either this very request, after an interruption, or the model's asking for the same again."""
        if use.is_open:
            return use.may_write and not self._launch.repeats_writes
        same = (use.agent, use.request.tool, arguments_of(use.request))
        lost = [each for each in self._state.steps[-1].tool_uses if each.may_have_written]
        return any((each.agent, each.request.tool, arguments_of(each.request)) == same for each in lost)

    def _offered(self, agent: str) -> dict[str, Tool]:
        may_act = self._state.steps[-1].presents and not self._why_nobody_acts()
        return {tool.function.name: tool for tool in self._tools.get(agent, []) if may_act or not self._acts(tool)}

    def _acts(self, tool: Tool) -> bool:
        """Whether it is for the presenter alone."""
        if self._state.team.orchestrator.coordination.enable_planning_mode:
            return tool.conduct != "reads"
        return tool.conduct == "writes"

    def _why_nobody_acts(self) -> str:
        start, team = self._state.start, self._state.team
        if start.study:
            return "in a study"
        if start.branch:
            return "in a what-if"
        if len(team.agents) == 1 or not team.presents:
            return "where no agent presents a final answer after a vote"
        return ""

    async def _tools_of(self, agent: Agent, unagreed: set[str]) -> list[Tool]:
        backend = agent.backend
        own = await asyncio.to_thread(self._own_tools, agent)
        servers = [server for server in backend.mcp_servers if server.reach not in unagreed]
        served = [tool for tools in await asyncio.gather(*map(self._served, servers)) for tool in tools]
        # MassGen's configs list the tools of their servers there, and mean nothing about ours.
        tools = _chosen(own, None, backend.exclude_tools) + _chosen(
            served, backend.allowed_tools, backend.exclude_tools
        )
        if len(tools) > MOST_OFFERED:
            self._journal.warn(
                f"{agent.name} is offered the first {MOST_OFFERED} of its tools. Choose with allowed_tools."
            )
        return tools[:MOST_OFFERED]

    def _own_tools(self, agent: Agent) -> list[Tool]:
        tools = []
        if paths := [each.path for each in self._state.team.orchestrator.context_paths]:
            from massgen_core.tools.files import SharedFiles

            tools += SharedFiles(paths).tools(self._most_chars(agent) - _ROOM_FOR_A_REMARK_CHARS)
        if "python" in agent.backend.tools:
            from massgen_core.tools.sandbox import python_tool

            tools.append(python_tool())
        return tools

    async def _served(self, server: McpServer) -> list[Tool]:
        pool = await self._shared.server_pool()
        try:
            shared = pool.take(server, self._launch.keys)
            self._held.append(shared.let_go)
            return _chosen(await shared.tools(server.name), server.allowed_tools, server.exclude_tools)
        except ToolError as error:
            self._journal.warn(f"{error} The agents work without it.")
            return []

    def _most_chars(self, agent: Agent) -> int:
        """About a quarter of its window."""
        return min(MOST_RESULT_CHARS, max(route(agent.backend).window_tokens or MOST_RESULT_CHARS, 1000))


def _chosen(tools: list[Tool], allowed: tuple[str, ...] | None, excluded: tuple[str, ...]) -> list[Tool]:
    return [tool for tool in tools if (allowed is None or tool.is_among(allowed)) and not tool.is_among(excluded)]


def _fitted(text: str, most_chars: int) -> str:
    if len(text) > most_chars:
        text = f"{text[:most_chars]}\n[Cut off: these are the first {most_chars:,} of {len(text):,} characters.]"
    return text.encode(errors="replace").decode()
