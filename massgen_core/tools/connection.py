"""One connection to an MCP server, through the official SDK. Whatever goes wrong is a `ToolError` with its cause."""

import asyncio
import logging
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple, TypeVar

from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost

from massgen_core.config.tools import McpServer
from massgen_core.models.connections import reach_directly
from massgen_core.text.formats import clipped
from massgen_core.tools.http import MOST_REPLY_BYTES, HttpClient, RefusedError
from massgen_core.tools.tool import ToolError

_MOST_TOOLS, _MOST_PAGES = 1000, 1000
_TETHER = str(Path(__file__).with_name("tether.py"))
_MOST_CAUSE_CHARS = 700
_STDERR_WAIT_S = 0.3
_REFUSALS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)

_Returned = TypeVar("_Returned")

# The SDK would print a traceback, with what the server sent, for each fault that we report ourselves.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())


class Listing(NamedTuple):
    """What a server offers at one moment."""

    tools: dict[str, types.Tool]
    instructions: str


class SendAgainError(ToolError):
    """The server did not carry out the request, and may take it after a wait or in a new session."""

    def __init__(self, message: str, wait_s: float) -> None:
        super().__init__(message)
        self.wait_s = wait_s


class Connection:
    """One connection to a server. It has a task of its own, since the SDK must be entered and left in one task."""

    def __init__(self, server: McpServer) -> None:
        """Starts connecting to `server`, whose variables must be filled in."""
        self._server = server
        self._errors = TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115  (closed with it)
        self._cause = ""
        self._fault: BaseException | None = None
        self._listing: Listing | None = None
        self._listing_lock = asyncio.Lock()
        self._is_stale = self._misses_changes = False
        self._calls = 0
        self._is_retired = False
        self._ending = asyncio.Event()
        self._opened: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._hold())

    @property
    def is_usable(self) -> bool:
        """Whether it can take a call. `tether.py` says so on standard error if the server has died."""
        return not (self._is_retired or self._holder.done() or "It ended with" in self._stderr_text())

    @property
    def has_ended(self) -> bool:
        return self._holder.done()

    async def listing(self) -> Listing:
        """The server's tools and instructions. It is asked again only if they may have changed."""
        client = await self._client()
        if self._listing and not (self._is_stale or self._misses_changes or self._listing_lock.locked()):
            return self._listing
        return await self._guarded(self._listed(client), "could not list its tools")

    def expect_changes(self) -> None:
        self._is_stale = True

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        client = await self._client()
        return await self._guarded(client.call_tool(tool, arguments), "failed", may_have_acted=True)

    def retire(self) -> None:
        """Takes no more calls, and ends the connection once those under way have finished."""
        self._is_retired = True
        if not self._calls:
            self._ending.set()

    async def closed(self) -> None:
        self._ending.set()
        await asyncio.wait([self._holder])

    async def _client(self) -> Client:
        client = await self._guarded(asyncio.shield(self._opened), "could not be started")
        if self._is_retired:  # another call has just found it broken
            raise SendAgainError(self._message("failed", "The connection was closed."), 0)
        return client

    async def _listed(self, client: Client) -> Listing:
        async with self._listing_lock:
            if self._listing is None or self._is_stale or self._misses_changes:
                # A change during the listing makes it stale again, and a listing that fails leaves none.
                self._listing, self._is_stale = None, False
                self._listing = Listing(await _every_tool(client), client.instructions or "")
            return self._listing

    async def _guarded(self, work: Awaitable[_Returned], failure: str, may_have_acted: bool = False) -> _Returned:
        task = asyncio.ensure_future(work)
        self._calls += 1
        try:
            await asyncio.wait([task, self._holder], timeout=self._server.timeout, return_when=asyncio.FIRST_COMPLETED)
            error = task.exception() if task.done() and not task.cancelled() else None
            if task.done() and not task.cancelled() and error is None:
                return task.result()
            if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED:
                is_unknown = may_have_acted and error.code not in _REFUSALS
                raise ToolError(self._message(failure, str(error)), is_unknown=is_unknown)
            if not (task.done() or self._holder.done()):
                self._is_retired = True
                silence = f"It did not reply within {self._server.timeout:g} s. {self._stderr_text()}"
                raise ToolError(self._message(failure, silence), is_unknown=may_have_acted)
            raise await self._broken(failure, _innermost(error or self._fault), may_have_acted)
        finally:
            task.cancel()
            self._calls -= 1
            if self._is_retired:
                self.retire()

    async def _broken(self, failure: str, error: BaseException | None, may_have_acted: bool) -> ToolError:
        """Gives the error for a request that got no reply. Unless it was merely refused, the connection is retired."""
        self._is_retired |= not isinstance(error, RefusedError) or error.ends_session
        if isinstance(error, RefusedError) and error.retry_in_s is not None:
            return SendAgainError(self._message(failure, str(error)), error.retry_in_s)
        if self._server.command:
            await asyncio.sleep(_STDERR_WAIT_S)
        cause = self._cause or self._stderr_text() or _cause_of(error)
        return ToolError(
            self._message(failure, cause), is_unknown=may_have_acted and not isinstance(error, RefusedError)
        )

    def _message(self, failure: str, cause: str) -> str:
        return f"The MCP server “{self._server.name}” {failure}. {clipped(cause, _MOST_CAUSE_CHARS)}"

    def _stderr_text(self) -> str:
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
                        # A result that breaks its own schema is still the only word on whether a write was made.
                        client = Client(
                            transport,
                            cache=None,
                            message_handler=self._on_message,
                            middleware=[_completed],
                            validate_tool_results=False,
                        )
                        self._opened.set_result(await held.enter_async_context(client))
                    finally:
                        giving_up.cancel()
                held.callback(asyncio.create_task(self._listen(client)).cancel)
                await self._ending.wait()
        except Exception as error:  # noqa: BLE001  (a connection ends here, whatever the server did)
            self._fault = error
        finally:
            self._cause = self._stderr_text()
            self._errors.close()

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self.expect_changes()

    async def _listen(self, client: Client) -> None:
        """Subscribes to changes of the tools. Before the protocol of 2026, a server tells of them unasked."""
        tools = client.server_capabilities.tools
        if not (tools and tools.list_changed):
            return
        try:
            with suppress(MCPError, SubscriptionLost):
                async with client.listen(tools_list_changed=True) as changes:
                    self.expect_changes()
                    async for _ in changes:
                        self.expect_changes()
        except ListenNotSupportedError:
            return
        self._misses_changes = True

    async def _give_up_when_ended(self, starting: asyncio.Timeout) -> None:
        await self._ending.wait()
        starting.reschedule(0)

    async def _transport(self, held: AsyncExitStack) -> Any:
        server = self._server
        if server.url:
            reach_directly(server.url)
            http = await held.enter_async_context(HttpClient(server.headers))
            return streamable_http_client(
                server.url, http_client=http, max_sse_event_size=MOST_REPLY_BYTES, keep_open_on_network_error=True
            )
        arguments = ["-I", "-S", _TETHER, str(os.getpid()), server.command, *server.args]
        parameters = StdioServerParameters(
            command=sys.executable, args=arguments, env=server.env, cwd=server.cwd or None
        )
        return stdio_client(parameters, self._errors)


async def _completed(message: Any, send: Callable[[Any], Awaitable[dict[str, Any]]]) -> dict[str, Any]:
    """Fills in what servers often leave out, for which the SDK would refuse the whole list or the whole result."""
    result = await send(message)
    if message.method == "tools/call" and "structuredContent" in result:
        result["content"] = result.get("content") or []
    if message.method == "tools/list":
        for tool in result.get("tools", []):
            tool["inputSchema"] = (tool.get("inputSchema") or {}) | {"type": "object"}
            tool.pop("outputSchema", None)  # results are not checked against it
    return result


async def _every_tool(client: Client) -> dict[str, types.Tool]:
    """Follows the pages until there is no cursor. An empty page is not the end, and nor is an empty cursor."""
    tools: dict[str, types.Tool] = {}
    cursor, followed = None, set()
    for _ in range(_MOST_PAGES):
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if cursor != "" or error.code == types.CONNECTION_CLOSED:
                raise
            break  # this server meant its empty cursor for the end
        new = {tool.name: tool for tool in page.tools if tool.name not in tools}
        tools |= new
        cursor = page.next_cursor
        if cursor is None or (cursor in followed and not new) or len(tools) >= _MOST_TOOLS:
            break
        followed.add(cursor)
    return tools


def _innermost(error: BaseException | None) -> BaseException | None:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return (error.__cause__ or error) if isinstance(error, MCPError) else error


def _cause_of(error: BaseException | None) -> str:
    if error is None:
        return "The connection was closed."
    return str(error) or type(error).__name__
