"""The dashboard's entry point: `streamlit run dashboard/app.py`."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

# Run from a checkout with only the requirements installed, the packages are not on the path yet.
sys.path.insert(0, str(Path(__file__).parents[1]))

from dashboard import services
from dashboard.guard import OwnPagesOnly
from dashboard.navigation import show_page
from dashboard.routes import ROUTES
from massgen_core.models.routing import load_dotenv


@asynccontextmanager
async def _with_engine(_: st.App) -> AsyncIterator[None]:
    load_dotenv()
    services.ENGINE.start()
    address = f"http://localhost:{st.get_option('server.port')}"
    print(f"MassGen Dashboard is at {address}. Press Ctrl-C to stop it.", flush=True)
    yield
    services.ENGINE.close()


app = st.App(show_page, routes=ROUTES, middleware=[Middleware(OwnPagesOnly)], lifespan=_with_engine)
