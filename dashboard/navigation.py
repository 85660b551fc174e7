"""The frame around every page, which sees to it that a click or an edit is neither lost nor acted on twice.

A widget outside a fragment stops the run of the script that is going on, wherever it is: in a button's work, or in the
callback that saves an edit. A widget inside a fragment waits its turn, and its click is kept. So each page is one
fragment. Three rules hold for pages:

- Work that can take long goes to `jobs`, since everything else waits for it.
- To be drawn again, a page calls `redraw_when_done`. `st.rerun` would drop a click that was waiting further down.
- `on_change` is also called for widgets that have not changed, as a page is left. So it compares, and never toggles.
"""

from dataclasses import dataclass
from functools import partial
from importlib import import_module

import streamlit as st

from dashboard import jobs, streamlit_internals, tray
from dashboard.elements import FILES, explained, run_script
from dashboard.faults import explanation
from dashboard.warmup import FIRST_PAGE_SHOWN

_STYLES = FILES.text(
    "base.css",
    "run.css",
    "reading.css",
    "reader.css",
    "replay.css",
    "room.css",
    "study.css",
    "streamlit.css",
    "pages.css",
    "compare.css",
    "article.css",
)
_SCRIPT = FILES.text("plots.js", "streamlit.js", "tray.js", "once.js", "page.js")
_LISTED = {"new": "New run", "runs": "Runs", "compare": "Compare", "cases": "Case studies"}
# A link in the bar keeps the address's query if its page is already open, so whatever takes an id has its own page.
_UNLISTED = {"run": "Run", "mixes": "Side by side", "study": "Study", "case": "Case study"}
_VIEWS = {"new": "new_run", "mixes": "side_by_side", "case": "case_editor"}
_SAYS_WHAT_IS_SHOWN = ("id", "pick")
_JOB_POLL_S = 0.5


@dataclass(frozen=True)
class _Visit:
    """A page as it was opened."""

    name: str
    page: str
    query: dict[str, list[str]]


def show_page() -> None:
    st.set_page_config(page_title="MassGen Dashboard", layout="wide")
    st.html(f"<style>{_STYLES}</style>")
    pages = {
        name: st.Page(
            partial(_open, name),
            title=title,
            url_path=name,
            default=name == "new",
            visibility="visible" if name in _LISTED else "hidden",
        )
        for name, title in (_LISTED | _UNLISTED).items()
    }
    st.session_state["pages"] = pages
    run_script("page", _SCRIPT)
    st.container(key="unseen-reconnected").button("Draw the page again")  # page.js presses it
    st.navigation(list(pages.values()), position="top").run()
    FIRST_PAGE_SHOWN.set()


def redraw_when_done() -> None:
    """For a page that has changed something that it has already drawn."""
    st.session_state["redraw"] = True


def recover(error: Exception) -> None:
    """For an exception in a callback, which leaves the page undrawn, or in this frame."""
    sentence = explanation("carrying out your last action", error)
    if st.session_state.get("recovering"):  # the frame itself fails, and would again
        st.text(sentence)
        return
    st.session_state["recovering"] = True
    tray.tell("error", sentence)
    streamlit_internals.rerun_after_error()


def _open(name: str) -> None:
    query = {key: st.query_params.get_all(key) for key in st.query_params}
    _page(_Visit(name, streamlit_internals.requested_page(), query))


@st.fragment
def _page(visit: _Visit) -> None:
    _drop_late_request(visit)
    watcher = st.container(key="unseen-jobs")  # its place makes it the same fragment on every page
    with explained("showing this page"):
        # A view is imported when it is first shown, so that the first page does not wait for the others.
        view = import_module(f"dashboard.views.{_VIEWS.get(visit.name, visit.name)}.page")
        view.show()
    if jobs.any_under_way():
        with watcher:
            _watch_jobs(visit)
    tray.show("page")
    st.session_state["recovering"] = False
    if st.session_state.pop("redraw", False):
        st.rerun()


@st.fragment(run_every=_JOB_POLL_S)
def _watch_jobs(visit: _Visit) -> None:
    _drop_late_request(visit)
    if jobs.report_ended():
        st.rerun()


def _drop_late_request(visit: _Visit) -> None:
    """The second click of a double click can come from the page that the first has left. It must not lead back."""
    same_page = streamlit_internals.requested_page() == visit.page
    same_subject = all(st.query_params.get_all(key) == visit.query.get(key, []) for key in _SAYS_WHAT_IS_SHOWN)
    if not (same_page and same_subject):
        st.switch_page(st.session_state["pages"][visit.name], query_params=visit.query)
