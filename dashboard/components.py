"""The parts of pages that the browser draws itself. Styles are not isolated, since Plotly needs the page's own."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import streamlit as st

from dashboard.elements import FILES
from dashboard.sharing import SHARING
from dashboard.streamlit_internals import component_data
from massgen_core.render.charts.style import DARK, LIGHT, Chart, Theme


def _component(module: str, html: str) -> Any:
    """Registers a component whose code is the default export of a JavaScript module."""
    js = f"const loading = {FILES.script(module)};\nexport default async (given) => (await loading).default(given);"
    return st.components.v2.component(module.removesuffix(".js"), html=html, js=js, isolate_styles=False)


_live = _component("live.js", FILES.text("stage.html"))
_sheet = _component("sheet.js", '<div class="mg-run mg-sheet"></div>')
_conversation = _component("conversation.js", FILES.text("conversation_panel.html"))
_thread = _component("thread.js", '<div class="mg-questions"></div>')


class Pressed(NamedTuple):
    """The buttons of a run that Streamlit answers. One that has just been pressed holds the run's id."""

    again: str | None
    read: str | None
    correct: str | None
    share: str | None
    ask: str | None
    """The id of the agent to be asked."""


def live(route: str, run_ids: list[str], status: str) -> Pressed:
    """Shows what the socket at `route` sends. The page reruns when the status it reports is no longer `status`."""
    data = component_data(route=route, runs=run_ids, status=status, shared=SHARING is not None)
    callbacks = {f"on_{name}_change": lambda: None for name in ("status", *Pressed._fields)}
    told = _live(data=data, key="live", **callbacks)
    return Pressed(*map(told.get, Pressed._fields))


def conversation(run_id: str) -> None:
    """Shows a run's notes and interviews as they come, and the questions from the room."""
    _conversation(data=component_data(run=run_id), key="said")


def thread(key: str, html: str) -> None:
    """Shows some questions of a thread, with their answers."""
    _thread(data=component_data(html=str(html)), key=key)


def sheet(
    key: str,
    html: str,
    charts: Callable[[Theme], Mapping[str, Chart]] = lambda _: {},
    on_act: Callable[[dict[str, Any]], None] = lambda _: None,
) -> None:
    """Shows our own HTML, with a chart in each `data-plot`. Unlike `st.plotly_chart`, it never blanks on a change.

    `on_act` is given the JSON in the `data-act` of whatever is pressed, before the page is drawn again.
    """

    def acted() -> None:
        if act := st.session_state[key].get("act"):
            on_act(act)

    figures = {}
    for mode, theme in {"light": LIGHT, "dark": DARK}.items():  # only the browser knows which is on
        figures[mode] = {name: asdict(chart) for name, chart in charts(theme).items()}
    _sheet(data=component_data(html=str(html), charts=figures), key=key, on_act_change=acted)
