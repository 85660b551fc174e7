"""What the dashboard serves beside Streamlit's own pages. Each handler is imported when first used."""

from collections.abc import Awaitable, Callable
from importlib import import_module
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

_CACHED = {"cache-control": "max-age=86400"}
_UNCOMPRESSED = {"content-encoding": "identity"}


def _plotly(_: Request) -> FileResponse:
    """From the installed package, never from a CDN. Compressing it would take longer than sending it."""
    from massgen_core.render.html.templates import PLOTLY_JS

    return FileResponse(PLOTLY_JS, headers=_CACHED | _UNCOMPRESSED)


def _icon(_: Request) -> FileResponse:
    return FileResponse(Path(__file__).with_name("assets") / "icon.svg", headers=_CACHED)


def _typeface(request: Request) -> Response:
    from massgen_core.reports.typeface import FONT_FILES

    file = FONT_FILES.get(request.query_params.get("style", ""), FONT_FILES["normal"])
    return FileResponse(file, media_type="font/woff2", headers=_CACHED | _UNCOMPRESSED)


def _file(request: Request) -> Response:
    """Makes a file that a page has asked for, or says why it cannot."""
    from dashboard.faults import explanation
    from dashboard.tray import FILES_ASKED_FOR

    entry_id = request.path_params["id"]
    make = FILES_ASKED_FOR.get(entry_id)
    if make is None:
        return PlainTextResponse("That download is over. Press its button again.", 404)
    try:
        return Response(make(), media_type="application/octet-stream", headers=_UNCOMPRESSED)
    except Exception as error:  # noqa: BLE001  (a download ends here)
        return PlainTextResponse(explanation("making this file", error), 500)
    finally:
        FILES_ASKED_FOR.pop(entry_id, None)


def _attachment(request: Request) -> Response:
    from dashboard.faults import explanation
    from dashboard.live.attachments import attached_file

    try:
        return attached_file(request.path_params["run"], request.path_params["number"])
    except Exception as error:  # noqa: BLE001  (a download ends here)
        return PlainTextResponse(explanation("opening an attached file", error), 500)


def _answer(request: Request) -> Response:
    from dashboard.faults import explanation
    from dashboard.live.answers import stored_answer

    try:
        return stored_answer(request.query_params.getlist("id"), request.query_params.get("digest", ""))
    except Exception as error:  # noqa: BLE001  (a download ends here)
        return PlainTextResponse(explanation("fetching an answer", error), 500)


def _versions(request: Request) -> Response:
    from dashboard.faults import explanation
    from dashboard.live.answers import formatted_versions

    query = request.query_params
    digests = {side: query[side] for side in ("old", "new") if side in query}
    try:
        return formatted_versions(query.get("id", ""), digests, marked="marked" in query)
    except Exception as error:  # noqa: BLE001  (a request ends here)
        return PlainTextResponse(explanation("comparing two versions", error), 500)


def _preview(request: Request) -> Response:
    from dashboard.faults import explanation
    from dashboard.live.previews import preview

    query = request.query_params
    try:
        return preview(query.get("id", ""), query.get("digest", ""), query.get("number", "0"), "download" in query)
    except Exception as error:  # noqa: BLE001  (a preview ends here)
        return PlainTextResponse(explanation("making this preview", error), 500)


def _watched_answer(request: Request) -> Response:
    from dashboard.live.answers import presented_answer
    from dashboard.live.channel import fault_for_viewers

    try:
        return presented_answer(request.query_params.get("digest", ""), "formatted" in request.query_params)
    except Exception as error:  # noqa: BLE001  (a download ends here)
        return PlainTextResponse(fault_for_viewers(error), 500)


def _watch(_: Request) -> Response:
    from dashboard.live.channel import fault_for_viewers
    from dashboard.live.room import viewers_page

    try:
        return HTMLResponse(viewers_page())
    except Exception as error:  # noqa: BLE001  (a page ends here)
        return PlainTextResponse(fault_for_viewers(error), 500)


def _talk(request: Request) -> Response:
    from dashboard.faults import explanation
    from dashboard.live.talk_page import talk_page

    try:
        return talk_page(request.query_params.getlist("id"))
    except Exception as error:  # noqa: BLE001  (a page ends here)
        return PlainTextResponse(explanation("making this talk", error), 500)


def _quoted_text(request: Request) -> Response:
    from dashboard.faults import explanation
    from dashboard.live.answers import quoted_text

    query = request.query_params
    try:
        return quoted_text(query.getlist("id"), "blind" in query, query.get("digest", ""), "formatted" in query)
    except Exception as error:  # noqa: BLE001  (a request ends here)
        return PlainTextResponse(explanation("fetching a text", error), 500)


async def _talk_edit(request: Request) -> Response:
    from dashboard.faults import explanation
    from dashboard.live.talk_editor import MOST_BYTES, carry_out_edit

    if int(request.headers.get("content-length", MOST_BYTES)) >= MOST_BYTES:
        return PlainTextResponse("That is too long for a slide.", 413)
    try:
        return await run_in_threadpool(carry_out_edit, request.query_params.getlist("id"), await request.body())
    except Exception as error:  # noqa: BLE001  (a request ends here)
        return PlainTextResponse(explanation("saving your edit", error), 500)


def _socket(module: str, handler: str) -> Callable[[WebSocket], Awaitable[None]]:
    async def serve(socket: WebSocket) -> None:
        await getattr(import_module(f"dashboard.live.{module}"), handler)(socket)

    return serve


ROUTES = [
    Route("/watch", _watch),
    Route("/watch/answer", _watched_answer),
    Route("/watch/typeface", _typeface),
    Route("/talk", _talk),
    Route("/live/talk/text", _quoted_text),
    Route("/live/talk/edit", _talk_edit, methods=["POST"]),
    Route("/live/answer", _answer),
    Route("/live/preview", _preview),
    Route("/live/versions", _versions),
    Route("/live/plotly.js", _plotly),
    Route("/live/icon.svg", _icon),
    Route("/live/file/{id}", _file, methods=["POST"]),
    Route("/live/attachment/{run}/{number:int}", _attachment),
    WebSocketRoute("/live/run", _socket("feed", "serve_feed")),
    WebSocketRoute("/live/compare", _socket("columns", "serve_columns")),
    WebSocketRoute("/live/talk", _socket("talk_page", "serve_talk")),
    WebSocketRoute("/live/watch", _socket("room", "serve_viewer")),
]
