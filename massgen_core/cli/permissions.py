"""What the command asks before a tool may act."""

from collections.abc import Sequence

from massgen_core import consent
from massgen_core.analysis.tool_use import lost_writes
from massgen_core.cli.terminal import agrees, can_ask, say
from massgen_core.config.schema import Team
from massgen_core.protocol.state import RunState


def ask_about_servers(teams: Sequence[Team], is_allowed: bool) -> None:
    """With nobody to ask, the run goes on without them, and warns."""
    servers = consent.lacking({server.reach: server for team in teams for server in team.mcp_servers}.values())
    if not servers or not (is_allowed or can_ask()):
        return
    say("The team uses these MCP servers. A command runs with your rights, and an address gets what agents send it.")
    for server in servers:
        say(f"  {server.name}: {server.reach}".replace("\n", "\\n"))  # line breaks could scroll a part out of sight
    if is_allowed or agrees("Allow them, now and from now on?"):
        consent.agree_to(servers)


def ask_about_lost_writes(state: RunState) -> bool:
    """Whether to repeat them."""
    lost = lost_writes(state)
    if not lost:
        return False
    say(lost)
    if can_ask():
        return agrees("Call it again?")
    say("It is not called again. To have that, add --repeat-writes.")
    return False
