"""What the dashboard serves beside Streamlit's own pages."""

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse
from starlette.routing import Route, WebSocketRoute

from dashboard.live.columns import serve_columns
from dashboard.live.feed import serve_feed
from dashboard.live.room import serve_viewer
from dashboard.rendering import FILES, macros
from massgen_core.web.templates import PLOTLY_JS


async def _plotly(_: Request) -> FileResponse:
    """From the installed package, never from a CDN."""
    return FileResponse(PLOTLY_JS, headers={"cache-control": "max-age=86400"})


async def _watch(_: Request) -> HTMLResponse:
    """A plain page, so that a viewer never reaches Streamlit."""
    styles = FILES.text("base.css", "run.css", "room.css")
    script = FILES.text("plots.js", "run.js", "connection.js", "watch.js")
    return HTMLResponse(macros("room").page(Markup(styles), Markup(script)))


ROUTES = [
    Route("/watch", _watch),
    WebSocketRoute("/live/watch", serve_viewer),
    Route("/live/plotly.js", _plotly),
    WebSocketRoute("/live/run", serve_feed),
    WebSocketRoute("/live/compare", serve_columns),
]
