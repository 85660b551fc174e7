"""What a team's MCP servers need before they can start: the user's consent, and their variables and secrets."""

import os
from collections.abc import Mapping, Sequence

from massgen_core.config import consent
from massgen_core.config.schema import Team
from massgen_core.config.tools import McpServer
from massgen_core.errors import MissingKeyError
from massgen_core.protocol.state import RunState


def secrets_of(servers: Sequence[McpServer], typed: Mapping[str, str]) -> dict[str, str]:
    """Gathers the secrets that are at hand, by `${VARIABLE}`."""
    found = {}
    for server in servers:
        for variable in server.secret_variables:
            written = server.secrets.get(variable)
            if secret := written.get_secret_value() if written else typed.get(variable) or os.environ.get(variable):
                found[f"${{{variable}}}"] = secret
    return found


def lacking_secrets(servers: Sequence[McpServer], typed: Mapping[str, str]) -> dict[str, str]:
    """Gives the variable of each secret that is not at hand, with the name of its server."""
    found = secrets_of(servers, typed)
    needed = {variable: server.name for server in servers for variable in server.secret_variables}
    return {variable: name for variable, name in needed.items() if f"${{{variable}}}" not in found}


def server_warnings(team: Team) -> list[str]:
    """Says, without starting any, which of the team's servers a run would have to do without."""
    warnings, secrets = consent.warnings_for(team.mcp_servers), secrets_of(team.mcp_servers, {})
    for server in team.mcp_servers:
        if fault := server.unset_in(server.values(secrets, os.environ)):
            warnings.append(going_without(fault))
    return list(dict.fromkeys(warnings))


def going_without(fault: str) -> str:
    return f"{fault} The agents work without it."


def went_without(state: RunState, server: McpServer) -> bool:
    """Says whether the run has warned that it does without that server. Such a warning is the only record of it."""
    return any(f"“{server.name}”" in warning and "agents work without" in warning for warning in state.warnings)


def servers_kept_from(state: RunState, team: Team) -> list[McpServer]:
    """Picks those of the team's servers that the run had, and that going on from it must therefore not lose."""
    had = {server.reach for server in state.team.mcp_servers if not went_without(state, server)}
    return [server for server in team.mcp_servers if server.reach in had]


def require_secrets(state: RunState, team: Team, typed: Mapping[str, str]) -> None:
    """Raises `MissingKeyError` if `team`, in going on from that run, would lose a server for want of its key."""
    require_secrets_of(servers_kept_from(state, team), typed)


def require_secrets_of(servers: Sequence[McpServer], typed: Mapping[str, str]) -> None:
    if lacking := lacking_secrets(servers, typed):
        lines = "\n".join(
            f"{variable} is not set, and is needed by the MCP server “{name}”." for variable, name in lacking.items()
        )
        raise MissingKeyError(f"{lines}\nSet it in the environment or in a .env file in this folder.", lines)
