"""Serves downloads and a prompt's attachments, in a form that cannot act as one of the dashboard's pages."""

from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from dashboard import services
from dashboard.live.endpoints import endpoint
from dashboard.live.followers import follower
from dashboard.tray import FILES_ASKED_FOR

# An imported run can claim any type, and HTML or SVG would run scripts at the dashboard's address.
_SHOWN_BY_BROWSERS = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")
_HEADERS = {"x-content-type-options": "nosniff", "cross-origin-resource-policy": "same-origin"}


@endpoint("making this file")
def requested_file(request: Request) -> Response:
    """Makes a file that a page has asked for. Each can be fetched once."""
    entry_id = request.path_params["id"]
    make = FILES_ASKED_FOR.get(entry_id)
    if make is None:
        return PlainTextResponse("That download is over. Press its button again.", 404)
    try:
        return Response(make(), media_type="application/octet-stream", headers={"content-encoding": "identity"})
    finally:
        FILES_ASKED_FOR.pop(entry_id, None)


@endpoint("opening an attached file")
def attached_file(request: Request) -> Response:
    """Serves one of a run's attachments, which are numbered from 0."""
    run_id, number = request.path_params["run"], request.path_params["number"]
    store = services.store()
    state = follower(run_id).now() if store.exists(run_id) else None
    if state is None or number >= len(state.start.attachments):
        return PlainTextResponse("That file is not here. Its run may have been deleted.", 404)
    attachment = state.start.attachments[number]
    name = quote(attachment.name, safe="", errors="replace")
    headers = _HEADERS | {"content-disposition": f"inline; filename*=UTF-8''{name}"}
    if not attachment.sha256:
        return PlainTextResponse(attachment.text, headers=headers)
    media_type = attachment.media_type
    if media_type not in _SHOWN_BY_BROWSERS:
        media_type = "application/octet-stream"
    return Response(store.file(attachment.sha256), media_type=media_type, headers=headers)
