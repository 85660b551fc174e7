"""The dashboard's entry point: `streamlit run dashboard/app.py`."""

import gc
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

# Run from a checkout with only the requirements installed, the packages are not on the path yet.
sys.path.insert(0, str(Path(__file__).parents[1]))

from dashboard import services
from dashboard.guard import OwnPagesOnly
from dashboard.navigation import show_page
from dashboard.rendering import FILES
from dashboard.routes import ROUTES
from dashboard.sharing import SHARING
from massgen_core.models.routing import load_dotenv
from massgen_core.web.templates import SHARED

_PRELOAD_AFTER_S = 12


@asynccontextmanager
async def _with_engine(_: st.App) -> AsyncIterator[None]:
    load_dotenv()
    services.ENGINE.start()
    port = st.get_option("server.port")
    if SHARING:
        print(SHARING.announcement(port), flush=True)
    else:
        print(f"MassGen Dashboard is at http://localhost:{port}. Press Ctrl-C to stop it.", flush=True)
    if SHARING and SHARING.opens_browser:
        _later(1, partial(webbrowser.open, SHARING.link("presenter", port)))
    _later(_PRELOAD_AFTER_S, _preload)
    yield
    services.ENGINE.close()


def _preload() -> None:
    """Once the first page is up and the engine is warm, so that no later page waits for SciPy or a template."""
    SHARED.compile()
    FILES.compile()
    import_module("massgen_core.reports.composing")
    gc.freeze()  # or each full collection would go through all that code again, and stall live text


def _later(delay_s: float, do: Callable[[], object]) -> None:
    timer = threading.Timer(delay_s, do)
    timer.daemon = True
    timer.start()


app = st.App(show_page, routes=ROUTES, middleware=[Middleware(OwnPagesOnly)], lifespan=_with_engine)
