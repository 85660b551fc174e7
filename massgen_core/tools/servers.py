"""The MCP servers of one runtime. Each is started once for every agent and run, and again if it fails."""

import asyncio
import os
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from mcp import types

from massgen_core.config.keys import without_keys
from massgen_core.config.tools import VARIABLE, McpServer
from massgen_core.events import Source
from massgen_core.models.exchange import Function
from massgen_core.tools.connection import Connection, SendAgainError
from massgen_core.tools.results import text_of
from massgen_core.tools.tool import Conduct, Tool, ToolError, ToolOutput

KEPT_IDLE_S = 300

_MOST_NAME_CHARS, _MOST_DESCRIPTION_CHARS = 64, 2000
_MOST_SOURCES = 10
_MOST_ATTEMPTS = 5
_ADDRESS = re.compile(r"https?://[^\s\"'<>\\]*[^\s\"'<>\\.,;:)\]]")

_Returned = TypeVar("_Returned")


class ServerTools(NamedTuple):
    """A server's tools, and its advice to models on using them."""

    tools: list[Tool]
    instructions: str


class SharedServer:
    """One MCP server that agents and runs share. It is connected when needed, and ends after a while unused."""

    def __init__(self, server: McpServer, secrets: list[str]) -> None:
        """Takes a `server` whose variables are filled in, and the `secrets` to remove from what it sends."""
        self._server, self._secrets = server, secrets
        self._connections: list[Connection] = []
        self._users = 0
        self._idle: asyncio.TimerHandle | None = None

    @property
    def is_connected(self) -> bool:
        return bool(self._connections) and self._connections[-1].is_usable

    def take(self) -> None:
        if not self._users and self._connections:
            self._connections[-1].expect_changes()  # it may have been restarted or upgraded since the last run
        self._users += 1
        if self._idle:
            self._idle.cancel()

    async def release(self, at_once: bool) -> None:
        self._users -= 1
        if not self._users and at_once:
            await self.close()
        elif not self._users:
            self._idle = asyncio.get_running_loop().call_later(KEPT_IDLE_S, self._retire)

    async def close(self) -> None:
        connections, self._connections = self._connections, []
        await asyncio.gather(*(connection.closed() for connection in connections))

    async def offer(self, name: str) -> ServerTools:
        """The tools that the server offers now. `name` is the server's name in the agent's config."""
        listing = await self._sent(Connection.listing)
        tools = [
            Tool(
                _function(name, tool),
                partial(self._call, tool),
                _conduct(tool),
                (tool.name, f"mcp__{name}__{tool.name}"),
                is_idempotent=bool(tool.annotations and tool.annotations.idempotent_hint),
            )
            for tool in listing.tools.values()
        ]
        return ServerTools(tools, without_keys(listing.instructions.strip(), self._secrets))

    async def _call(self, tool: types.Tool, arguments: dict[str, Any]) -> ToolOutput:
        async def call(connection: Connection) -> types.CallToolResult:
            """Calls the tool, after checking that it is still read-only. A new session can have other tools."""
            if _conduct(tool) == "reads":
                now = (await connection.listing()).tools.get(tool.name)
                if now is None or _conduct(now) != "reads":
                    raise ToolError(f"Its server no longer offers {tool.name} as read-only, so it was not called.")
            return await connection.call(tool.name, arguments)

        result = await self._sent(call)
        text = without_keys(text_of(result), self._secrets)
        if result.is_error:
            raise ToolError(text)
        addresses = dict.fromkeys(
            match[0] for match in _ADDRESS.finditer(f"{arguments.get('url', '')} {text[:20_000]}")
        )
        return ToolOutput(text, tuple(Source(url=address) for address in list(addresses)[:_MOST_SOURCES]))

    async def _sent(self, request: Callable[[Connection], Awaitable[_Returned]]) -> _Returned:
        """Makes a request, and again only if the server has turned it away. The waits fit within its timeout."""
        deadline = time.monotonic() + self._server.timeout
        attempts = 0
        while True:
            attempts += 1
            try:
                return await request(self._connection())
            except ToolError as error:
                wait_s = error.wait_s if isinstance(error, SendAgainError) else float("inf")
                if attempts == _MOST_ATTEMPTS or time.monotonic() + wait_s > deadline:
                    raise ToolError(without_keys(str(error), self._secrets), is_unknown=error.is_unknown) from None
            await asyncio.sleep(wait_s)

    def _connection(self) -> Connection:
        if not self.is_connected:
            self._retire()
            self._connections = [each for each in self._connections if not each.has_ended]
            self._connections.append(Connection(self._server))
        return self._connections[-1]

    def _retire(self) -> None:
        for connection in self._connections:
            connection.retire()


class ServerPool:
    def __init__(self) -> None:
        self._servers: dict[str, SharedServer] = {}

    def take(self, server: McpServer, keys: Mapping[str, str]) -> SharedServer:
        """Borrows a server, which `release` gives back. Raises `ToolError` if one of its variables is not set."""
        values = server.values(keys, os.environ)
        if fault := server.unset_in(values):
            raise ToolError(fault)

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
    """Describes a tool for a model, under a name that keeps to the characters and length that providers allow."""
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
