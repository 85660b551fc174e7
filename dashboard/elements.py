"""HTML for the pages. Text from people and models goes through here, never through Streamlit's Markdown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

import streamlit as st

from dashboard.faults import explanation
from massgen_core import reports
from massgen_core.render.charts.style import DARK, LIGHT, Chart, Theme
from massgen_core.render.html.templates import Assets

Tone = Literal["error", "warning", "info", "ok"]

ASSETS = Path(__file__).with_name("assets")
FILES = Assets(ASSETS, Path(reports.__file__).with_name("assets"))
macros = FILES.macros


def notice(kind: Tone, text: str) -> None:
    st.html(macros("pages").notice(kind, text))


def aside(text: str) -> None:
    st.html(macros("pages").aside(text))


def present_button(ids: Sequence[str]) -> None:
    """Opens the talk on a study, or on several runs."""
    query = urlencode([*(("id", each) for each in ids), ("theme", st.context.theme.type or "")])
    st.html(macros("pages").link_button("Present", f"/talk?{query}"), width="content")


def day_and_time(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp):%d %b %Y, %H:%M}"


def run_script(name: str, code: str) -> None:
    """Runs JavaScript whenever `code` is new to the page."""
    with st.container(key=f"unseen-{name}"):
        st.html(f"<script>{{{code}}}</script>", unsafe_allow_javascript=True)


@contextmanager
def explained(doing: str = "working on this part of the page") -> Iterator[None]:
    """A fault in one part of a page is shown there, and leaves the rest."""
    try:
        yield
    except Exception as error:  # noqa: BLE001  (a part of a page ends here; a rerun or a stop is no `Exception`)
        notice("error", explanation(doing, error))


def charts_in_both_themes(charts: Callable[[Theme], Mapping[str, Chart]]) -> dict[str, dict[str, object]]:
    """Only the browser knows which theme is on."""
    figures: dict[str, dict[str, object]] = {}
    for mode, theme in {"light": LIGHT, "dark": DARK}.items():
        figures[mode] = {name: asdict(chart) for name, chart in charts(theme).items()}
    return figures
