"""What the dashboard serves beside Streamlit's own pages."""

from importlib.resources import files

from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route, WebSocketRoute

from dashboard.live.columns import serve_columns
from dashboard.live.feed import serve_feed


async def _plotly(_: Request) -> FileResponse:
    """From the installed package, never from a CDN."""
    return FileResponse(
        str(files("plotly") / "package_data" / "plotly.min.js"), headers={"cache-control": "max-age=86400"}
    )


ROUTES = [
    Route("/live/plotly.js", _plotly),
    WebSocketRoute("/live/run", serve_feed),
    WebSocketRoute("/live/compare", serve_columns),
]
