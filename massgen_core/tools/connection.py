"""One connection to an MCP server, through the official SDK. Whatever goes wrong is a `ToolError` with its cause."""

import asyncio
import logging
import os
import sys
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from massgen_core.config.tools import McpServer
from massgen_core.models.connections import reach_directly
from massgen_core.text.formats import clipped
from massgen_core.tools.tool import ToolError

_MOST_TOOLS = 1000
_TETHER = str(Path(__file__).with_name("tether.py"))
_MOST_REPLY_BYTES = 8_000_000
_MOST_CAUSE_CHARS = 700
_LAST_WORDS_S = 0.3
_REFUSALS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)

_Returned = TypeVar("_Returned")

# The SDK would print a traceback, with what the server sent, for each fault that we report ourselves.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())


class Connection:
    """The SDK must be entered and left in one task, so each connection has its own."""

    def __init__(self, server: McpServer) -> None:
        """`server` has its variables filled in."""
        self._server = server
        self._errors = TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115  (closed with it)
        self._cause = ""
        self._calls = 0
        self._is_spent = False
        self._ending = asyncio.Event()
        self._opened: asyncio.Future[tuple[Client, list[types.Tool]]] = asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._hold())

    @property
    def is_usable(self) -> bool:
        """A server that has died since its last call has left its last words."""
        return not (self._is_spent or self._holder.done() or "It ended with" in self._last_words())

    @property
    def has_ended(self) -> bool:
        return self._holder.done()

    async def tools(self) -> list[types.Tool]:
        _, tools = await self._guarded(asyncio.shield(self._opened), "could not be started")
        return tools

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        client, _ = await self._guarded(asyncio.shield(self._opened), "could not be started")
        return await self._guarded(client.call_tool(tool, arguments), "failed", may_have_acted=True)

    def retire(self) -> None:
        """It ends once the calls that are under way have."""
        self._is_spent = True
        if not self._calls:
            self._ending.set()

    async def closed(self) -> None:
        self._ending.set()
        await asyncio.wait([self._holder])

    async def _guarded(self, work: Awaitable[_Returned], failure: str, may_have_acted: bool = False) -> _Returned:
        task = asyncio.ensure_future(work)
        self._calls += 1
        try:
            await asyncio.wait([task, self._holder], timeout=self._server.timeout, return_when=asyncio.FIRST_COMPLETED)
            error = task.exception() if task.done() and not task.cancelled() else None
            if task.done() and not task.cancelled() and error is None:
                return task.result()
            if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED and not self._cause:
                raise ToolError(self._told(failure, str(error)), is_unknown=error.code not in _REFUSALS)
            self._is_spent = True
            if task.done() or self._holder.done():
                await asyncio.sleep(_LAST_WORDS_S)
                cause = self._cause or self._last_words() or _cause_of(error)
            else:
                cause = f"It did not reply within {self._server.timeout:g} s. {self._cause or self._last_words()}"
            raise ToolError(self._told(failure, cause), is_unknown=may_have_acted)
        finally:
            task.cancel()
            self._calls -= 1
            if self._is_spent:
                self.retire()

    def _told(self, failure: str, cause: str) -> str:
        return f"The MCP server “{self._server.name}” {failure}. {clipped(cause, _MOST_CAUSE_CHARS)}"

    def _last_words(self) -> str:
        if self._errors.closed:
            return ""
        self._errors.seek(0)
        return self._errors.read(4 * _MOST_CAUSE_CHARS).strip()

    async def _hold(self) -> None:
        try:
            async with AsyncExitStack() as held:
                transport = await self._transport(held)
                async with asyncio.timeout(None) as starting:
                    giving_up = asyncio.create_task(self._give_up_when_ended(starting))
                    try:
                        client = await held.enter_async_context(Client(transport, cache=None))
                        self._opened.set_result((client, await _every_tool(client)))
                    finally:
                        giving_up.cancel()
                await self._ending.wait()
        except Exception as error:  # noqa: BLE001  (a connection ends here, whatever the server did)
            self._cause = self._cause or self._last_words() or _cause_of(error)
        finally:
            self._cause = self._cause or self._last_words()
            self._errors.close()

    async def _give_up_when_ended(self, starting: asyncio.Timeout) -> None:
        await self._ending.wait()
        starting.reschedule(0)

    async def _transport(self, held: AsyncExitStack) -> Any:
        server = self._server
        if server.url:
            reach_directly(server.url)
            hooks = {"response": [self._watch]}
            http = httpx2.AsyncClient(headers=server.headers, timeout=httpx2.Timeout(30, read=None), event_hooks=hooks)
            return streamable_http_client(server.url, http_client=await held.enter_async_context(http))
        arguments = ["-I", "-S", _TETHER, str(os.getpid()), server.command, *server.args]
        parameters = StdioServerParameters(
            command=sys.executable, args=arguments, env=server.env, cwd=server.cwd or None
        )
        return stdio_client(parameters, self._errors)

    async def _watch(self, response: httpx2.Response) -> None:
        """The SDK reports no status, and sets no limit to a reply."""
        if response.request.method == "POST" and response.status_code in (401, 403):
            self._cause = f"It refused the request (HTTP {response.status_code}). Check its headers."
        if response.request.method == "POST" and isinstance(response.stream, httpx2.AsyncByteStream):
            response.stream = _Capped(response.stream)


class _Capped(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > _MOST_REPLY_BYTES:
                raise httpx2.ReadError(f"It sent over {_MOST_REPLY_BYTES // 1_000_000} MB in one reply.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _every_tool(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and page.tools and len(tools) < _MOST_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _cause_of(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.ConnectError):
        return f"Nothing answers at its address ({error})."
    if error is None:
        return "The connection was closed."
    return str(error) or type(error).__name__
