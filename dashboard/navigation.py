"""The frame around every page."""

import streamlit as st

from dashboard.rendering import ASSETS, notice
from dashboard.views import new_run, run, runs
from massgen_core.errors import MassGenError


def show_page() -> None:
    st.set_page_config(page_title="MassGen Dashboard", page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.html(ASSETS / "pages.css")
    pages = {
        "new": st.Page(new_run.show, title="New run", url_path="new", default=True),
        "runs": st.Page(runs.show, title="Runs", url_path="runs"),
        "run": st.Page(run.show, title="Run", url_path="run", visibility="hidden"),
    }
    st.session_state["pages"] = pages
    try:
        st.navigation(list(pages.values()), position="top").run()
    except MassGenError as error:
        notice("error", str(error))
