"""Runs: every stored run, newest first."""

from datetime import datetime

import streamlit as st

from dashboard import services
from dashboard.rendering import macros

_PAGE = 30


def show() -> None:
    st.title("Runs", anchor=False)
    _listing()


@st.fragment(run_every=3)
def _listing() -> None:
    shown = st.session_state.setdefault("runs_shown", _PAGE)
    runs = services.store().summaries(limit=shown + 1)
    if not runs:
        st.write("No runs yet. Each run you start, here or in a terminal, is kept in this list.")
        st.page_link(st.session_state["pages"]["new"], label="Start the first one")
        return
    html = macros("pages")
    st.html(
        "".join(html.run_row(run, f"{datetime.fromtimestamp(run.started_at):%d %b %Y, %H:%M}") for run in runs[:shown])
    )
    if len(runs) > shown:
        st.button("Show more", on_click=st.session_state.update, kwargs={"runs_shown": shown + _PAGE})
