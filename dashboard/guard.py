"""Decides who gets in, on every route and socket.

Listening on loopback is not enough: any page can address localhost, or rebind its own name to it, and so can every
account on the computer. Streamlit checks only its own socket, and looks up the machine's public address when it meets
an unknown origin. A request needs a link, or the cookie that opening one leaves. Only the owner's own connections to a
dashboard that is not shared need neither.
"""

import html
import re
import secrets
from pathlib import Path
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dashboard.sharing import LINKS, SHARING, Role, is_same_secret
from massgen_core.system.accounts import is_from_own_account
from massgen_core.system.network import LOOPBACK

VOTER_COOKIE = "massgen_voter"

_HEADERS = {
    "content-security-policy": "img-src 'self' data: blob:; frame-ancestors 'self'",
    "referrer-policy": "same-origin",
}
_REFUSED = Path(__file__).with_name("assets") / "refused.html"
_ASK_THE_PRESENTER = "This dashboard is shared by link. Ask the presenter for one."
_OWNER_ONLY = "This dashboard is private. If you started it, open the private link that it printed in the terminal."
_VIEWERS_PATHS = ("/watch", "/watch/answer", "/watch/typeface", "/live/watch")


class OwnPagesOnly:
    """The ASGI middleware that lets a request through, or refuses it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._hosts = {*LOOPBACK, *LINKS.hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        cookies: dict[str, str] = {}

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.append(name, value)
                for name, value in cookies.items():
                    headers.append("set-cookie", f"{name}={value}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        return await self._answer_to(HTTPConnection(scope), cookies)(scope, receive, send_with_headers)

    def _answer_to(self, request: HTTPConnection, cookies: dict[str, str]) -> ASGIApp:
        """Returns the app itself, or a refusal. Adds to `cookies` those that a link earns."""
        if not self._is_own_address(request):
            return _refusal(request, "Open the dashboard at the address that it printed, such as http://localhost.")
        path = request.scope["path"]
        is_page = request.scope["type"] == "http"
        by_link = _role_of_link(request)
        if by_link:
            cookies[_cookie(by_link, request)] = LINKS.secrets[by_link]
        roles = {by_link, *_roles_without_a_link(request)} - {None}
        if not roles:
            return _refusal(request, _ASK_THE_PRESENTER if SHARING else _OWNER_ONLY)
        if path == "/watch" and VOTER_COOKIE not in request.cookies:
            cookies[VOTER_COOKIE] = secrets.token_hex(8)
        if is_page and by_link == "presenter":
            return _without_the_secret(request)
        if "presenter" in roles or path in _VIEWERS_PATHS:
            return self._app
        if is_page and path == "/":
            return RedirectResponse("/watch", 303)
        return _refusal(request, "This link only lets you watch.")

    def _is_own_address(self, request: HTTPConnection) -> bool:
        """Says whether a request names one of our hosts, and comes from no other site's page."""
        host = request.headers.get("host", "")
        name_and_port = re.fullmatch(r"\[?(.+?)\]?(?::\d+)?", host.lower())
        if name_and_port is None or name_and_port[1] not in self._hosts:
            return False
        own_origin = f"http://{host}"
        return request.headers.get("origin", own_origin) == own_origin


def _role_of_link(request: HTTPConnection) -> Role | None:
    link = request.query_params.get("link", "")
    if is_same_secret(link, LINKS.browsers_secret) and is_from_own_account(request.scope):
        return "presenter"
    return next((role for role, secret in LINKS.secrets.items() if is_same_secret(link, secret)), None)


def _roles_without_a_link(request: HTTPConnection) -> list[Role]:
    if not SHARING and is_from_own_account(request.scope):
        return ["presenter"]
    given = request.cookies
    return [
        role for role in LINKS.secrets if is_same_secret(given.get(_cookie(role, request), ""), LINKS.secrets[role])
    ]


def _cookie(role: Role, request: HTTPConnection) -> str:
    """Returns a cookie's name, which holds the port, since browsers do not keep cookies apart by port."""
    return f"massgen_{role}_{request.scope['server'][1]}"


def _without_the_secret(request: HTTPConnection) -> ASGIApp:
    """Moves on to the same page, so that the presenter's link is not left in an address bar on a projector."""
    rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "link"])
    page = "/" + re.sub(r"\W", "", request.scope["path"])
    if rest:
        page += f"?{rest}"
    return HTMLResponse(f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(page)}">')


def _refusal(request: HTTPConnection, why: str) -> ASGIApp:
    if request.scope["type"] == "websocket":
        return WebSocketClose(1008)
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(why, 403)
    return HTMLResponse(_REFUSED.read_text().format(why=why), 403)
