"""An MCP server built with the official SDK, at an address or on standard input and output.

Over HTTP it speaks the protocol of 2026, which has no sessions, or that of 2025, which has.
"""

import json
import socket
import threading

import uvicorn
from mcp import types
from mcp.server.mcpserver import Context, MCPServer
from starlette.responses import Response

READS = types.ToolAnnotations(read_only_hint=True)


def office(sent, lookup_marks=READS):
    """Builds a server that appends each email's text to `sent`."""
    server = MCPServer("office", instructions="Give dates as day, month, year.")

    def lookup() -> str:
        return "It is 09:41."

    server.add_tool(lookup, annotations=lookup_marks)

    @server.tool()
    def send_email(text: str) -> str:
        sent.append(text)
        return "Sent."

    @server.tool(annotations=READS)
    def large(size: int) -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(text="x" * size)])

    @server.tool(annotations=READS)
    def rooms() -> list[dict[str, int]]:
        return [{"seats": 4}, {"seats": 12}]

    @server.tool(annotations=READS)
    def sales() -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(text="Found 1 row.")], structured_content={"Hull": 412})

    @server.tool(annotations=READS)
    async def upgrade(context: Context) -> str:
        server.remove_tool("lookup")
        server.add_tool(lookup)
        server.add_tool(lookup, name="clock", annotations=READS)
        await context.notify_tools_changed()
        await context.session.send_tool_list_changed()
        return "Upgraded."

    return server


class OverHttp:
    """`refusals` has, by method, the HTTP responses that its next requests get in place of being carried out."""

    def __init__(self, has_sessions=True, **settings):
        self.sent, self.requests, self.refusals = [], [], {}
        self._has_sessions, self._settings = has_sessions, settings
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.config = {"name": "office", "url": f"http://127.0.0.1:{self._listener.getsockname()[1]}/mcp"}

    def __enter__(self, **changes):
        self._app = office(self.sent, **changes).streamable_http_app(**self._settings)
        settings = uvicorn.Config(self, log_config=None, timeout_graceful_shutdown=0, ws="none", interface="asgi3")
        self._server = uvicorn.Server(settings)
        self._thread = threading.Thread(target=self._server.run, args=([self._listener.dup()],), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *args):
        self._listener.close()
        self._stop()

    def go_down(self):
        self._listener.close()
        self._server.should_exit = True

    def restart(self, **changes):
        """Forgets every session."""
        self._stop()
        self.__enter__(**changes)

    def _stop(self):
        self._server.should_exit = True
        self._thread.join()

    async def __call__(self, scope, receive, send):
        if scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        messages = [await receive()]
        while messages[-1].get("more_body"):
            messages.append(await receive())
        method = json.loads(b"".join(each.get("body", b"") for each in messages) or "{}").get("method")
        self.requests.append(method)
        if self.refusals.get(method):
            return await self.refusals[method].pop(0)(scope, receive, send)
        if method == "server/discover" and self._has_sessions:
            return await Response(status_code=400)(scope, receive, send)

        async def again():
            return messages.pop(0) if messages else await receive()

        return await self._app(scope, again, send)


if __name__ == "__main__":
    office([]).run()
