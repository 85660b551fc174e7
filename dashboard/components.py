"""The parts of pages that the browser draws itself. Styles are not isolated, since Plotly needs the page's own."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import streamlit as st

from dashboard.elements import FILES, charts_in_both_themes
from dashboard.sharing import SHARING
from dashboard.streamlit_internals import component_data
from massgen_core.render.charts.style import Chart, Theme

_live = st.components.v2.component(
    "live_run",
    html=FILES.text("stage.html"),
    js=FILES.text(
        "plots.js",
        "replay.js",
        "quotes.js",
        "reader.js",
        "preview.js",
        "growing.js",
        "run.js",
        "connection.js",
        "streamlit.js",
        "answer_buttons.js",
        "live.js",
    ),
    isolate_styles=False,
)
_sheet = st.components.v2.component(
    "sheet",
    html='<div class="mg-run mg-sheet"></div>',
    js=FILES.text("plots.js", "streamlit.js", "answer_buttons.js", "sheet.js"),
    isolate_styles=False,
)
_thread = st.components.v2.component(
    "thread",
    html='<div class="mg-questions"></div>',
    css=FILES.text("thread.css"),
    js=FILES.text("streamlit.js", "answer_buttons.js", "thread.js"),
    isolate_styles=False,
)


class Pressed(NamedTuple):
    """For each of a run's buttons that Streamlit answers, the run's id if it has just been pressed."""

    again: str | None
    read: str | None


def live(route: str, run_ids: list[str], status: str) -> Pressed:
    """Shows what the socket at `route` sends. The page reruns when the status it reports is no longer `status`."""
    data = component_data(route=route, runs=run_ids, status=status, shared=SHARING is not None)
    told = _live(
        data=data, key="live", on_status_change=lambda: None, on_again_change=lambda: None, on_read_change=lambda: None
    )
    return Pressed(told.get("again"), told.get("read"))


def thread(key: str, html: str) -> None:
    """Some questions of a thread, with their answers."""
    _thread(data=component_data(html=str(html)), key=key)


def sheet(key: str, html: str, charts: Callable[[Theme], Mapping[str, Chart]] = lambda _: {}) -> None:
    """Our own HTML, with a chart in each `data-plot`. Unlike `st.plotly_chart`, it does not blank when it changes."""
    _sheet(data=component_data(html=str(html), charts=charts_in_both_themes(charts)), key=key)
