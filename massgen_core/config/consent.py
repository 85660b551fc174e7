"""Which MCP servers the user has agreed to, and which of their tools the user takes to be read-only.

A config can come from anyone. A server is any program at all, and a false mark lets every agent call a writer.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel

from massgen_core.config import yaml_files
from massgen_core.config.loading import Config
from massgen_core.config.tools import McpServer
from massgen_core.errors import ConfigError
from massgen_core.system.paths import data_home
from massgen_core.text.formats import listed


class _ConsentFile(BaseModel):
    servers: list[str] = []
    """The digest of each server that the user has agreed to."""
    allowed_marks: dict[str, list[str]] = {}
    """The tools that a config may mark as read-only, by their server's digest."""
    own_marks: dict[str, list[str]] = {}
    """The tools that the user has marked as read-only for every team, by their server's digest."""


def not_agreed(servers: Iterable[McpServer]) -> list[McpServer]:
    """Picks the servers that may not be started."""
    servers = list(servers)
    agreed = _read().servers if servers else []
    return [server for server in servers if _digest(server) not in agreed and not _carried_over(server, agreed)]


def to_ask_about(servers: Iterable[McpServer]) -> list[McpServer]:
    """Picks the servers that may not be started, or whose config has a mark that the user has not seen."""
    return [server for server in servers if not_agreed([server]) or _unagreed_marks(server)]


def agree_to(servers: Iterable[McpServer]) -> None:
    """Agrees to the servers, and to the marks that their configs make."""
    if new := to_ask_about(servers):
        with yaml_files.changing():
            agreed = _read()
            for server in new:
                digest = _digest(server)
                agreed.servers = list(dict.fromkeys([*agreed.servers, digest]))
                if server.marks:
                    agreed.allowed_marks[digest] = sorted({*agreed.allowed_marks.get(digest, []), *server.marks})
            yaml_files.write(_file(), agreed)


def mark(server: McpServer, tools: Mapping[str, bool]) -> None:
    """Remembers the user's word on whether each of these tools only reads. Other tools keep their marks."""
    digest = _digest(server)
    with yaml_files.changing():
        agreed = _read()
        for marks in (agreed.own_marks, agreed.allowed_marks):
            marks[digest] = [name for name in marks.get(digest, []) if name not in tools]
        agreed.own_marks[digest] += [name for name, only_reads in tools.items() if only_reads]
        yaml_files.write(_file(), agreed)


def read_only(server: McpServer) -> list[str]:
    """Names the tools that are read-only on the user's word: by their own marks, and the config's that they allowed."""
    agreed, digest = _read(), _digest(server)
    allowed = set(server.marks).intersection(agreed.allowed_marks.get(digest, []))
    return sorted(allowed.union(agreed.own_marks.get(digest, [])))


def warnings_for(servers: Iterable[McpServer]) -> list[str]:
    """Says which servers and marks do not count yet, and how to agree to them."""
    asked = to_ask_about(servers)
    refused, warnings = not_agreed(asked), []
    if refused:
        names = listed([f"“{name}”" for name in dict.fromkeys(server.name for server in refused)])
        warnings.append(f"MCP servers are not started until you agree to them, so the agents work without {names}.")
    warnings += [
        f"The config marks {listed(_unagreed_marks(server))} of “{server.name}” as read-only, which does not count "
        "until you agree to it."
        for server in asked
        if server not in refused
    ]
    return [f"{each} Agree on the dashboard's first page, at a terminal, or with --allow-tools." for each in warnings]


def as_agreed(config: Config) -> Config:
    """Gives the team with only the servers and marks that count, and with a warning of the others."""
    if not config.team.mcp_servers:
        return config
    agents = []
    for agent in config.team.agents:
        allowed = [server for server in agent.backend.mcp_servers if not not_agreed([server])]
        marked = [server.model_copy(update={"read_only_tools": tuple(read_only(server))}) for server in allowed]
        agents.append(agent.with_backend(mcp_servers=tuple(marked)))
    team = config.team.model_copy(update={"agents": tuple(agents)})
    return replace(config, team=team, warnings=(*config.warnings, *warnings_for(config.team.mcp_servers)))


def _carried_over(server: McpServer, agreed: list[str]) -> bool:
    """Whether the user agreed to this server before its secret was hidden. If so, the consent is stored afresh."""
    if not server.secrets or _digest(server, as_written=True) not in agreed:
        return False
    with yaml_files.changing():
        record = _read()
        record.servers.append(_digest(server))
        yaml_files.write(_file(), record)
    return True


def _unagreed_marks(server: McpServer) -> list[str]:
    return sorted(set(server.marks).difference(read_only(server)))


def _digest(server: McpServer, as_written: bool = False) -> str:
    """Identifies a server by its settings and the working directory, since "python server.py" differs by folder."""
    folder = "" if server.url else str(Path.cwd())
    settings = server.model_dump_json(include={"command", "args", "env", "cwd", "url", "headers"})
    for variable, secret in server.secrets.items() if as_written else ():
        settings = settings.replace(f"${{{variable}}}", json.dumps(secret.get_secret_value(), ensure_ascii=False)[1:-1])
    return sha256(f"{folder}\n{settings}".encode(errors="replace")).hexdigest()


def _file() -> Path:
    return data_home() / "allowed-tools.yaml"


def _read() -> _ConsentFile:
    """Reads the stored consent. If the file is missing or damaged, nothing has been agreed to."""
    with suppress(ConfigError):
        return yaml_files.read(_file(), _ConsentFile)
    return _ConsentFile()
