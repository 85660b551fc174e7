"""Refuses requests that another web site makes through the user's browser.

Listening on loopback is not enough: any page can address localhost, or rebind its own name to it. Streamlit checks
only its own socket, and looks up the machine's public address when it meets an unknown origin.
"""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_OWN_HOSTS = ("localhost", "127.0.0.1")
_POLICY = "img-src 'self' data: blob:; frame-ancestors 'self'"


class OwnPagesOnly:
    """ASGI middleware over every route and socket."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("content-security-policy", _POLICY)
            await send(message)

        if scope["type"] == "lifespan" or _is_own(Headers(scope=scope)):
            await self._app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            await PlainTextResponse("Open the dashboard at http://localhost.", 403)(scope, receive, send)


def _is_own(headers: Headers) -> bool:
    host = headers.get("host", "")
    return host.partition(":")[0] in _OWN_HOSTS and headers.get("origin", f"http://{host}") == f"http://{host}"
