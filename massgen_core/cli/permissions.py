"""What the command asks before a tool may act."""

import asyncio
from collections.abc import Sequence

from massgen_core.analysis.tool_use import lost_writes
from massgen_core.cli.terminal import agrees, answer_to, can_ask, say
from massgen_core.config import consent
from massgen_core.config.schema import Team
from massgen_core.config.tools import McpServer
from massgen_core.errors import ConfigError
from massgen_core.protocol.state import RunState
from massgen_core.protocol.writes import writes_notice
from massgen_core.runtime.resources import SharedResources
from massgen_core.teams.server_needs import secrets_of
from massgen_core.teams.tool_listing import OfferedTool, ToolListing, list_tools_of
from massgen_core.text.formats import clipped, listed

_DESCRIPTION_CHARS = 70


def ask_about_servers(teams: Sequence[Team], is_allowed: bool) -> None:
    """Asks the user to agree to new servers and marks. With nobody to ask, the run does without them, and warns."""
    distinct = {(server.reach, *server.marks): server for team in teams for server in team.mcp_servers}
    servers = consent.to_ask_about(distinct.values())
    if not servers or not (is_allowed or can_ask()):
        return
    say("The team uses these MCP servers. A command runs with your rights, and an address gets what agents send it.")
    for server in servers:
        _say_on_one_line(f"  {server.name}: {server.reach}")
        if server.marks:
            _say_on_one_line(
                f"    The config says that these only read, so every agent gets them: {listed(server.marks)}"
            )
    if is_allowed or agrees("Allow them, now and from now on?"):
        new = {server.reach: server for server in consent.not_agreed(servers)}
        consent.agree_to(servers)
        for server in () if is_allowed else new.values():
            _ask_for_marks(server)


def ask_about_lost_writes(state: RunState) -> bool:
    """Says whether to repeat the writes that were under way at an interruption."""
    if not lost_writes(state):
        return False
    say(writes_notice(state))
    if can_ask():
        return agrees("Call it again?")
    say("It is not called again. To have that, add --repeat-writes.")
    return False


def _ask_for_marks(server: McpServer) -> None:
    """Starts the server to list its tools, and asks which of those without a mark only read."""
    say(f"Starting “{server.name}” to list its tools…")
    try:
        offered = asyncio.run(_tools_of(server))
    except ConfigError:
        return  # the run tries again, and warns
    marked = consent.read_only(server)
    tools = [tool for tool in offered if tool.conduct != "reads" and tool.name not in marked]
    if not tools:
        return
    say("These tools are not marked read-only, so only the presenter gets them, after the vote:")
    for number, tool in enumerate(tools, 1):
        remark = " (its server says that it writes)" if tool.conduct == "writes" else ""
        _say_on_one_line(f"  {number}. {tool.name}{remark}: {clipped(tool.description, _DESCRIPTION_CHARS)}")
    names = {tool.name: tool.name for tool in tools} | {str(at): tool.name for at, tool in enumerate(tools, 1)}
    while True:
        question = "Which of them change nothing, so that every agent may call them? Numbers, or Enter for none:"
        chosen = answer_to(question).replace(",", " ").split()
        if all(each in names for each in chosen):
            break
        say(f"Give numbers from 1 to {len(tools)}, with spaces between them.")
    if chosen:
        consent.mark(server, {names[each]: True for each in chosen})
        say(f"Read-only from now on: {listed(consent.read_only(server))}.")


async def _tools_of(server: McpServer) -> list[OfferedTool]:
    async with SharedResources() as shared:
        return await list_tools_of(
            ToolListing(server=server, keys=secrets_of([server], {})), await shared.server_pool()
        )


def _say_on_one_line(text: str) -> None:
    say(text.replace("\n", "\\n"))  # line breaks could scroll a part out of sight
