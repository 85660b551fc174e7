"""The frame around every page."""

import streamlit as st

from dashboard.rendering import ASSETS, FILES, explained
from dashboard.views import compare, new_run, run, runs, study

_STYLES = FILES.text("base.css", "run.css", "replay.css", "study.css", "pages.css", "compare.css")


def show_page() -> None:
    st.set_page_config(page_title="MassGen Dashboard", page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.html(f"<style>{_STYLES}</style>")
    pages = {
        "new": st.Page(new_run.show, title="New run", url_path="new", default=True),
        "runs": st.Page(runs.show, title="Runs", url_path="runs"),
        "compare": st.Page(compare.show, title="Compare", url_path="compare"),
        "study": st.Page(study.show, title="Study", url_path="study", visibility="hidden"),
        "run": st.Page(run.show, title="Run", url_path="run", visibility="hidden"),
    }
    st.session_state["pages"] = pages
    with explained():
        st.navigation(list(pages.values()), position="top").run()
