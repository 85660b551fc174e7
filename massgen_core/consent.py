"""Which MCP servers the user has agreed to. A config can come from anyone, and a server is any program at all."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel

from massgen_core import own_files
from massgen_core.config.loading import Config
from massgen_core.config.tools import McpServer
from massgen_core.errors import ConfigError
from massgen_core.paths import data_home
from massgen_core.text.formats import listed


class _Agreed(BaseModel):
    servers: list[str] = []
    """A digest of each."""


def lacking(servers: Iterable[McpServer]) -> list[McpServer]:
    """Those that have not been agreed to."""
    servers = list(servers)
    agreed = _read().servers if servers else []
    return [server for server in servers if _digest(server) not in agreed]


def agree_to(servers: Iterable[McpServer]) -> None:
    if new := lacking(servers):
        with own_files.changing():
            own_files.write(_file(), _Agreed(servers=[*_read().servers, *map(_digest, new)]))


def not_started(servers: Iterable[McpServer]) -> str:
    names = listed([f"“{name}”" for name in dict.fromkeys(server.name for server in servers)])
    return (
        f"MCP servers are not started until you agree to them, so the agents work without {names}. "
        "Agree on the dashboard's first page, at a terminal, or with --allow-tools."
    )


def as_agreed(config: Config) -> Config:
    """Without the servers that have not been agreed to, and with a warning of that."""
    refused = lacking(config.team.mcp_servers)
    if not refused:
        return config
    agents = [
        agent.with_backend(mcp_servers=tuple(each for each in agent.backend.mcp_servers if not lacking([each])))
        for agent in config.team.agents
    ]
    team = config.team.model_copy(update={"agents": tuple(agents)})
    return replace(config, team=team, warnings=(*config.warnings, not_started(refused)))


def _digest(server: McpServer) -> str:
    """In another folder, "python server.py" is another program."""
    folder = "" if server.url else str(Path.cwd())
    settings = server.model_dump_json(include={"command", "args", "env", "cwd", "url", "headers"})
    return sha256(f"{folder}\n{settings}".encode(errors="replace")).hexdigest()


def _file() -> Path:
    return data_home() / "allowed-tools.yaml"


def _read() -> _Agreed:
    """If the file is missing or damaged, nothing has been agreed to."""
    with suppress(ConfigError):
        return own_files.read(_file(), _Agreed)
    return _Agreed()
