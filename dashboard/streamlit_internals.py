"""Every use that our Python makes of a private or undocumented part of Streamlit.

`assets/js/streamlit.js` and `assets/streamlit.css` are the same for the browser, with `assets/opening.*`.
`tests/browser/test_streamlit_internals.py` checks them. Each function imports what it needs of Streamlit, since
`import_without_plotly` must come first.
"""

import json
import sys
from importlib.resources import files


def import_without_plotly() -> None:
    """Imports Streamlit with Plotly hidden, or it would build a theme for `st.plotly_chart`, which we do not use."""
    sys.modules["plotly"] = None  # type: ignore[assignment]
    import streamlit  # noqa: F401

    del sys.modules["plotly"]


def skip_component_scan() -> None:
    """Stops Streamlit from reading every installed package's metadata in search of other people's components."""
    from streamlit.components.v2 import manifest_scanner

    manifest_scanner.scan_component_manifests = lambda max_workers=None: []


def run_command(arguments: list[str]) -> None:
    """Runs the `streamlit` command in this process."""
    from streamlit.web import cli

    cli.main(arguments, prog_name="streamlit")


def stop_printing_exceptions() -> None:
    """Stops Streamlit from printing an exception before `on_script_error`, since it may quote a key or a prompt."""
    from streamlit import error_util

    error_util._log_uncaught_app_exception = lambda ex: None


def deliver_every_drawing() -> None:
    """Stops Streamlit from dropping what a fragment has drawn, and not yet sent, when that fragment runs again.

    It keeps what the fragments inside that one drew, which the browser then has no place for: "Bad delta path".
    """
    from streamlit.runtime.app_session import AppSession

    def clear_queue(self: AppSession, fragment_ids_this_run: list[str] | None = None) -> None:
        self._browser_queue.clear(True, ["no such fragment"] if fragment_ids_this_run else fragment_ids_this_run)

    AppSession._clear_queue = clear_queue  # type: ignore[method-assign]


def rerun_after_error() -> None:
    """Asks for another run from `on_script_error`. The script has ended by then, so `st.rerun` raises nothing."""
    import streamlit as st

    st.rerun()


def requested_page() -> str:
    """Returns a token for the page that the browser was on when it asked for this run of the script."""
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    context = get_script_run_ctx()
    assert context
    return context.page_script_hash


def page_with(html: str) -> str:
    """Returns the page that Streamlit serves at every address, with `html` after the `#root` that it draws in."""
    page = (files("streamlit") / "static" / "index.html").read_text(encoding="utf-8")
    return page.replace("</body>", f"{html}</body>")


def component_data(**data: object) -> bytes:
    """Encodes a component's data. Given anything but bytes, Streamlit would spend a second and 70 MB on pandas."""
    return json.dumps(data).encode()
