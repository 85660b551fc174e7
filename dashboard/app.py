"""The dashboard's entry point: `streamlit run dashboard/app.py`.

It imports little, so that the browser can be fetching Streamlit's scripts while the rest is loaded.
"""

import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

# Run from a checkout with only the requirements installed, the packages are not on the path yet.
sys.path.insert(0, str(Path(__file__).parents[1]))

from dashboard import streamlit_internals
from dashboard.guard import OwnPagesOnly
from dashboard.routes import ROUTES
from dashboard.sharing import LINKS, announcement

_LISTENING_S = 0.15
_SWITCH_S = 0.001


@asynccontextmanager
async def _with_engine(_: st.App) -> AsyncIterator[None]:
    port = st.get_option("server.port")
    print(announcement(port), flush=True)
    streamlit_internals.stop_printing_exceptions()
    streamlit_internals.deliver_every_drawing()
    threading.Thread(target=_once_listening, args=[port], daemon=True).start()
    yield
    import_module("dashboard.services").ENGINE.close()


def _once_listening(port: int) -> None:
    time.sleep(_LISTENING_S)
    sys.setswitchinterval(_SWITCH_S)  # or the server waits 5 ms at every turn while any thread computes
    if not st.get_option("server.headless"):  # Streamlit opens none for an st.App
        threading.Thread(target=webbrowser.open, args=[LINKS.link_for_own_browser(port)], daemon=True).start()
    import_module("dashboard.warmup").warm_up()


def _page() -> None:
    import_module("dashboard.navigation").show_page()


def _on_error(error: Exception) -> bool:
    import_module("dashboard.navigation").recover(error)
    return True  # in place of Streamlit's own message


app = st.App(
    _page, routes=ROUTES, middleware=[Middleware(OwnPagesOnly)], lifespan=_with_engine, on_script_error=_on_error
)
