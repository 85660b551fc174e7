"""What the dashboard serves beside Streamlit's own pages. Each handler is imported when first used."""

from collections.abc import Awaitable, Callable
from importlib import import_module
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

_CACHED = {"cache-control": "max-age=86400"}


def _plotly(_: Request) -> FileResponse:
    """From the installed package, never from a CDN. Compressing it would take longer than sending it."""
    from massgen_core.web.templates import PLOTLY_JS

    return FileResponse(PLOTLY_JS, headers=_CACHED | {"content-encoding": "identity"})


def _icon(_: Request) -> FileResponse:
    return FileResponse(Path(__file__).with_name("assets") / "icon.svg", headers=_CACHED)


def _watch(_: Request) -> HTMLResponse:
    from dashboard.live.room import viewers_page

    return HTMLResponse(viewers_page())


def _socket(module: str, handler: str) -> Callable[[WebSocket], Awaitable[None]]:
    async def serve(socket: WebSocket) -> None:
        await getattr(import_module(f"dashboard.live.{module}"), handler)(socket)

    return serve


ROUTES = [
    Route("/watch", _watch),
    Route("/live/plotly.js", _plotly),
    Route("/live/icon.svg", _icon),
    WebSocketRoute("/live/run", _socket("feed", "serve_feed")),
    WebSocketRoute("/live/compare", _socket("columns", "serve_columns")),
    WebSocketRoute("/live/watch", _socket("room", "serve_viewer")),
]
