"""What the dashboard serves beside Streamlit's own pages. Each handler is imported when first used."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from starlette.requests import HTTPConnection, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route, WebSocketRoute

_CACHED = {"cache-control": "max-age=86400"}
_UNCOMPRESSED = {"content-encoding": "identity"}


def _plotly(_: Request) -> FileResponse:
    """Serves Plotly from its package, never from a CDN. Compressing it would take longer than sending it."""
    from massgen_core.render.html.templates import PLOTLY_JS

    return FileResponse(PLOTLY_JS, headers=_CACHED | _UNCOMPRESSED)


def _icon(_: Request) -> FileResponse:
    return FileResponse(Path(__file__).with_name("assets") / "icon.svg", headers=_CACHED)


def _typeface(request: Request) -> Response:
    from massgen_core.reports.typeface import FONT_FILES

    file = FONT_FILES.get(request.query_params.get("file", ""))
    if file is None:
        return Response("There is no such typeface.", 404)
    return FileResponse(file, media_type="font/woff2", headers=_CACHED | _UNCOMPRESSED)


def _plain(handler: str) -> Callable[[Request], Any]:
    return lambda request: resolve_name(f"dashboard.live.{handler}")(request)


def _awaited(handler: str) -> Callable[[HTTPConnection], Awaitable[Any]]:
    async def serve(connection: HTTPConnection) -> Any:
        return await resolve_name(f"dashboard.live.{handler}")(connection)

    return serve


ROUTES = [
    Route("/run", _plain("opening:run_page")),
    Route("/live/plotly.js", _plotly),
    Route("/live/icon.svg", _icon),
    Route("/watch/typeface", _typeface),
    Route("/watch", _plain("room:viewers_page")),
    Route("/watch/answer", _plain("answers:presented_answer")),
    Route("/talk", _plain("talk_page:talk_page")),
    Route("/live/talk/text", _plain("answers:quoted_text")),
    Route("/live/talk/edit", _awaited("talk_editor:receive_edit"), methods=["POST"]),
    Route("/live/answer", _plain("answers:stored_answer")),
    Route("/live/versions", _plain("answers:formatted_versions")),
    Route("/live/preview", _plain("previews:preview")),
    Route("/live/file/{id}", _plain("files:requested_file"), methods=["POST"]),
    Route("/live/attachment/{run}/{number:int}", _plain("files:attached_file")),
    WebSocketRoute("/live/run", _awaited("feed:serve_feed")),
    WebSocketRoute("/live/conversation", _awaited("conversation:serve_conversation")),
    WebSocketRoute("/live/compare", _awaited("columns:serve_columns")),
    WebSocketRoute("/live/talk", _awaited("talk_page:serve_talk")),
    WebSocketRoute("/live/watch", _awaited("room:serve_viewer")),
]
