"""The MCP servers of one runtime. Each is started once for every agent and run, and again if it fails."""

import asyncio
import json
import os
import re
from collections.abc import Mapping
from functools import partial
from hashlib import sha256
from typing import Any

from mcp import types

from massgen_core.config.tools import VARIABLE, McpServer
from massgen_core.events import Source
from massgen_core.keys import without_keys
from massgen_core.models.exchange import Function
from massgen_core.tools.connection import Connection
from massgen_core.tools.tool import Conduct, Tool, ToolError, ToolOutput

KEPT_IDLE_S = 300

_MOST_NAME_CHARS, _MOST_DESCRIPTION_CHARS = 64, 2000
_MOST_SOURCES = 10
_ADDRESS = re.compile(r"https?://[^\s\"'<>\\]*[^\s\"'<>\\.,;:)\]]")


class SharedServer:
    def __init__(self, server: McpServer, secrets: list[str]) -> None:
        """`server` has its variables filled in."""
        self._server, self._secrets = server, secrets
        self._connections: list[Connection] = []
        self._users = 0
        self._idle: asyncio.TimerHandle | None = None

    def take(self) -> None:
        self._users += 1
        if self._idle:
            self._idle.cancel()

    async def let_go(self, at_once: bool) -> None:
        self._users -= 1
        if not self._users and at_once:
            await self.close()
        elif not self._users:
            self._idle = asyncio.get_running_loop().call_later(KEPT_IDLE_S, self._retire)

    async def close(self) -> None:
        connections, self._connections = self._connections, []
        await asyncio.gather(*(connection.closed() for connection in connections))

    async def tools(self, name: str) -> list[Tool]:
        """`name` is the one that it has in the agent's config."""
        try:
            listed = await self._connection().tools()
        except ToolError as error:
            raise self._without_secrets(error) from None
        return [
            Tool(
                _function(name, tool),
                partial(self._call, tool.name),
                _conduct(tool),
                (tool.name, f"mcp__{name}__{tool.name}"),
            )
            for tool in listed
        ]

    async def _call(self, tool: str, arguments: dict[str, Any]) -> ToolOutput:
        try:
            result = await self._connection().call(tool, arguments)
        except ToolError as error:
            raise self._without_secrets(error) from None
        text = without_keys(_text_of(result), self._secrets)
        if result.is_error:
            raise ToolError(text)
        addresses = dict.fromkeys(
            match[0] for match in _ADDRESS.finditer(f"{arguments.get('url', '')} {text[:20_000]}")
        )
        return ToolOutput(text, tuple(Source(url=address) for address in list(addresses)[:_MOST_SOURCES]))

    def _connection(self) -> Connection:
        if not (self._connections and self._connections[-1].is_usable):
            self._retire()
            self._connections = [each for each in self._connections if not each.has_ended]
            self._connections.append(Connection(self._server))
        return self._connections[-1]

    def _retire(self) -> None:
        for connection in self._connections:
            connection.retire()

    def _without_secrets(self, error: ToolError) -> ToolError:
        return ToolError(without_keys(str(error), self._secrets), is_unknown=error.is_unknown)


class ServerPool:
    def __init__(self) -> None:
        self._servers: dict[str, SharedServer] = {}

    def take(self, server: McpServer, keys: Mapping[str, str]) -> SharedServer:
        """Give it back with `let_go`. Raises `ToolError` if one of its variables is not set."""
        values = {name: keys.get(f"${{{name}}}") or os.environ.get(name, "") for name in server.variables}
        if unset := [name for name, value in values.items() if not value]:
            raise ToolError(
                f"The MCP server “{server.name}” was not started, since {', '.join(unset)} is not set. "
                "Set it in the environment or in a .env file."
            )

        def filled(text: str) -> str:
            return VARIABLE.sub(lambda match: values[match[1]], text)

        changes: dict[str, object] = {name: filled(getattr(server, name)) for name in ("command", "cwd", "url")}
        changes["args"] = tuple(map(filled, server.args))
        changes["env"] = {name: filled(value) for name, value in server.env.items()}
        changes["headers"] = {name: filled(value) for name, value in server.headers.items()}
        ready = server.model_copy(update=changes)
        secrets = [values[name] for name in server.secret_variables]
        shared = self._servers.setdefault(f"{ready.timeout} {ready.reach}", SharedServer(ready, secrets))
        shared.take()
        return shared

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers.values()))


def _function(server: str, tool: types.Tool) -> Function:
    """Providers take only some characters in a name, and only so many."""
    whole = f"mcp__{server}__{tool.name}"
    name = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    if name != whole or len(name) > _MOST_NAME_CHARS:
        name = f"{name[: _MOST_NAME_CHARS - 5]}_{sha256(whole.encode(errors='replace')).hexdigest()[:4]}"
    parameters = {"type": "object", "properties": {}} | tool.input_schema
    return Function(name, (tool.description or tool.name)[:_MOST_DESCRIPTION_CHARS], parameters)


def _conduct(tool: types.Tool) -> Conduct:
    marks = tool.annotations or types.ToolAnnotations()
    if marks.read_only_hint:
        return "reads"
    return "writes" if marks.read_only_hint is False or marks.destructive_hint else "unmarked"


def _text_of(result: types.CallToolResult) -> str:
    parts = []
    for block in result.content:
        if isinstance(block, types.TextContent):
            parts.append(block.text)
        elif isinstance(block, types.ResourceLink):
            parts.append(f"{block.name}: {block.uri}")
        elif isinstance(block, types.EmbeddedResource) and isinstance(block.resource, types.TextResourceContents):
            parts.append(block.resource.text)
        else:
            parts.append(f"[{block.type}, which is not passed on]")
    if not parts and result.structured_content is not None:
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "It replied with nothing."
