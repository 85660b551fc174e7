"""The frame around every page, which sees to it that a click or an edit is neither lost nor acted on twice.

A widget outside a fragment stops the run of the script that is going on, wherever it is: in a button's work, or in the
callback that saves an edit. A widget inside a fragment waits its turn, and its click is kept. So each page is one
fragment. Three rules hold for pages:

- Work that can take long goes to `jobs`, since everything else waits for it.
- To be drawn again, a page calls `redraw_when_done`. `st.rerun` would drop a click that was waiting further down.
- `on_change` is also called for widgets that have not changed, as a page is left. So it compares, and never toggles.
"""

import threading
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Literal, NoReturn

import streamlit as st

from dashboard import jobs, streamlit_internals, tray
from dashboard.elements import FILES, explained, run_script, with_advice
from dashboard.session import per_tab
from massgen_core.faults import fault_of

FIRST_PAGE_SHOWN = threading.Event()

_STYLES = FILES.text(
    "base.css",
    "case_cards.css",
    "run.css",
    "reading.css",
    "ideas.css",
    "reader.css",
    "replay.css",
    "room.css",
    "conversation.css",
    "conversation_panel.css",
    "study.css",
    "streamlit.css",
    "pages.css",
    "compare.css",
    "library.css",
    "article.css",
    "case_editor.css",
    "thread.css",
)

PageName = Literal["new_run", "runs", "compare", "library", "collection", "run", "side_by_side", "study", "case_editor"]
"""A page, by its folder in `views/`."""

_PATHS_AND_TITLES: dict[PageName, tuple[str, str]] = {
    "new_run": ("new", "New run"),
    "runs": ("runs", "Runs"),
    "compare": ("compare", "Compare"),
    "library": ("library", "Library"),
    "collection": ("collection", "Collection"),
    "run": ("run", "Run"),
    "side_by_side": ("teams", "Side by side"),
    "study": ("study", "Study"),
    "case_editor": ("case", "Case study"),
}
# A link in the bar keeps the address's query if its page is already open, so whatever takes an id has its own page.
_IN_THE_BAR = ("new_run", "runs", "compare", "library")
_SAYS_WHAT_IS_SHOWN = ("id", "pick")
_JOB_POLL_S = 0.5


@dataclass(frozen=True)
class _Visit:
    """A page as it was opened."""

    name: PageName
    page: str
    query: dict[str, list[str]]


@dataclass
class _Frame:
    must_redraw: bool = False
    is_recovering: bool = False


_frame = per_tab(_Frame)


def show_page() -> None:
    """Draws the frame, and in it the page that the address names."""
    st.set_page_config(page_title="MassGen Dashboard", layout="wide")
    st.html(f"<style>{_STYLES}</style>")
    run_script("page", FILES.script("page.js"))
    st.container(key="unseen-reconnected").button("Draw the page again")  # page.js presses it
    st.navigation([_page_named(name) for name in _PATHS_AND_TITLES], position="top").run()
    FIRST_PAGE_SHOWN.set()


def go_to(name: PageName, **query: str | list[str]) -> NoReturn:
    """Opens another page, with `query` in its address."""
    st.switch_page(_page_named(name), query_params=query)


def link_to(name: PageName, label: str, **query: str) -> None:
    st.page_link(_page_named(name), label=label, query_params=query)


def redraw_when_done() -> None:
    """Has the page drawn again once this drawing ends, because it has changed something that it has already drawn."""
    _frame().must_redraw = True


def recover(error: Exception) -> None:
    """Reports an exception in a callback or in this frame, and draws the page that it has left undrawn."""
    sentence = with_advice(fault_of("carrying out your last action", error))
    if _frame().is_recovering:  # the frame itself fails, and would again
        st.text(sentence)
        return
    _frame().is_recovering = True
    tray.tell("error", sentence)
    streamlit_internals.rerun_after_error()


def _page_named(name: PageName) -> st.Page:
    path, title = _PATHS_AND_TITLES[name]
    return st.Page(
        partial(_open, name),
        title=title,
        url_path=path,
        default=name == "new_run",
        visibility="visible" if name in _IN_THE_BAR else "hidden",
    )


def _open(name: PageName) -> None:
    query = {key: st.query_params.get_all(key) for key in st.query_params}
    _page(_Visit(name, streamlit_internals.requested_page(), query))


@st.fragment
def _page(visit: _Visit) -> None:
    _drop_late_request(visit)
    watcher = st.container(key="unseen-jobs")  # its place makes it the same fragment on every page
    with explained("showing this page"):
        # A view is imported when it is first shown, so that the first page does not wait for the others.
        import_module(f"dashboard.views.{visit.name}.page").show()
    if jobs.any_under_way():
        with watcher:
            _watch_jobs(visit)
    tray.show("page")
    _frame().is_recovering = False
    if _frame().must_redraw:
        _frame().must_redraw = False
        st.rerun()


@st.fragment(run_every=_JOB_POLL_S)
def _watch_jobs(visit: _Visit) -> None:
    _drop_late_request(visit)
    if jobs.report_ended():
        st.rerun()


def _drop_late_request(visit: _Visit) -> None:
    """Ignores a request from a page that has been left, such as the second click of a double click."""
    same_page = streamlit_internals.requested_page() == visit.page
    same_subject = all(st.query_params.get_all(key) == visit.query.get(key, []) for key in _SAYS_WHAT_IS_SHOWN)
    if not (same_page and same_subject):
        go_to(visit.name, **visit.query)
