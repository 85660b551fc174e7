"""Runs: every stored run with its follow-ups under it, newest first, to search, manage, compare and import."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from dashboard import services
from dashboard.elements import Tone, aside, explained, macros, notice, run_row
from dashboard.live.columns import MOST_COLUMNS
from dashboard.navigation import link_to
from dashboard.session import per_tab
from dashboard.views.common import side_by_side
from dashboard.views.runs.manager import manage
from massgen_core.analysis.captions import STATUS_WORDS
from massgen_core.analysis.summary import RunKind, RunSummary, summarise
from massgen_core.config.limits import MAX_PORTABLE_BYTES
from massgen_core.errors import MassGenError
from massgen_core.store.connection import read_only_cause
from massgen_core.store.conversations import Thread, threads
from massgen_core.store.index import EVERY_RUN, Filter
from massgen_core.text.formats import count
from massgen_core.transfer.imports import PartlyImportedError, import_upload

_PAGE = 20
_REFRESH_S = 2
_MOST_LINKS = 5
_FOLLOW_UPS_AT_FIRST = 3
_INDENT_PX = 24
_Choice = TypeVar("_Choice")
_KINDS: dict[RunKind, str] = {
    "run": "Run here",
    "what_if": "What-ifs",
    "imported": "Imported from MassGen",
    "cell": "Part of a study",
}
_Import = tuple[Tone, str, list[RunSummary]]


@dataclass
class _RunList:
    length: int = _PAGE
    outline: object = None
    """What the store held when the list was drawn."""
    is_managing: bool = False
    chosen: list[str] = field(default_factory=list)
    times_cleared: int = 0
    """It is in each checkbox's key, so that Clear makes new ones."""
    unfolded: set[str] = field(default_factory=set)
    imports: dict[str, _Import] = field(default_factory=dict)
    """What became of each upload. The uploader keeps its file, which must not bring a deleted run back."""

    def lengthen(self) -> None:
        self.length += _PAGE

    def clear_choice(self) -> None:
        self.chosen = []
        self.times_cleared += 1


_list = per_tab(_RunList)


def show() -> None:
    st.title("Runs", anchor=False)
    _list().is_managing = False
    if services.store().is_read_only:
        notice("warning", read_only_cause(services.store().path))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(
            "Search",
            placeholder='Words, or "a phrase", in any prompt or answer',
            key="runs_text",
            persist_state="session",
        )
        status = _filter("Status", STATUS_WORDS, 170)
        kind = _filter("Kind", _KINDS, 210)
        with st.popover("Import"), explained("importing this file"):
            _import()
    _list().outline = services.store().fingerprint(kind)
    with st.container(key="unseen-refresh"):
        _keep_fresh(kind)
    _listing(Filter(text or "", status, kind))


def _filter(label: str, words: Mapping[_Choice, str], width: int) -> _Choice | None:
    key = f"runs_{label.lower()}"
    return st.selectbox(
        label, words, None, words.__getitem__, key, placeholder="Any", width=width, persist_state="session"
    )


@st.fragment(run_every=_REFRESH_S)
def _keep_fresh(kind: RunKind | None) -> None:
    """Draws the page again when the store changes, unless that would close the dialog of a run being managed."""
    with suppress(MassGenError):
        if not _list().is_managing and services.store().fingerprint(kind) != _list().outline:
            st.rerun()


def _import() -> None:
    upload = st.file_uploader(
        "A zip of a MassGen log folder, or a run exported from here",
        ["zip", "json"],
        max_upload_size=MAX_PORTABLE_BYTES // 1_000_000,
    )
    if upload is None:
        return
    outcomes = _list().imports
    if upload.file_id not in outcomes:
        outcomes[upload.file_id] = _imported(upload)
    tone, sentence, runs = outcomes[upload.file_id]
    notice(tone, sentence)
    for run in runs[:_MOST_LINKS]:
        if services.store().exists(run.id):
            st.html(macros("pages").run_link(run))


def _imported(upload: UploadedFile) -> _Import:
    try:
        states = import_upload(services.store(), upload.name, upload.getvalue())
    except PartlyImportedError as error:
        return "warning", str(error), [summarise(state) for state in error.runs]
    except MassGenError as error:
        return "error", str(error), []
    return "ok", f"Imported {count(len(states), 'run')} from {upload.name}.", [summarise(state) for state in states]


def _listing(wanted: Filter) -> None:
    shown = _list().length
    found = threads(services.store(), shown + 1, wanted)
    if not found and wanted == EVERY_RUN:
        st.write("No runs yet. Each run you start, here or in a terminal, is kept in this list.")
        link_to("new_run", "Start the first one")
    elif not found:
        st.write("No run matches. Try fewer words, or clear the filters.")
    chosen = _list().chosen
    if found or chosen:
        _compare(chosen)
    with st.container(gap="xsmall"):
        for thread in found[:shown]:
            with explained():
                _entry(thread)
    if len(found) > shown:
        st.button("Show more", on_click=_list().lengthen)


def _entry(thread: Thread) -> None:
    """Shows a thread's first run, and under it the newest matching follow-ups, unless all have been asked for."""
    first, *follow_ups = thread.runs
    unfolded = _list().unfolded
    matching = [run for run in follow_ups if run.id in thread.matching]
    newest = sorted(matching, key=lambda run: run.started_at)[-_FOLLOW_UPS_AT_FIRST:]
    is_unfolded = first.id in unfolded
    _row(first, thread, above=None)
    if len(newest) < len(follow_ups):
        with st.container(horizontal=True, wrap=False, gap="xsmall"):
            st.space(2 * _INDENT_PX)
            label = "Show fewer" if is_unfolded else f"Show all {count(len(follow_ups), 'follow-up')}"
            toggle = unfolded.symmetric_difference_update
            st.button(label, key=f"once-unfold-{first.id}", type="tertiary", on_click=toggle, args=([first.id],))
    above = first
    for run in follow_ups:
        if is_unfolded or run in newest:
            _row(run, thread, above)
            above = run


def _row(run: RunSummary, thread: Thread, above: RunSummary | None) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall", key=f"run-{run.id}"):
        if above:
            st.space(_INDENT_PX)
        key = f"choose-{run.id}-{_list().times_cleared}"
        is_chosen = run.id in _list().chosen
        st.checkbox(
            "Select to compare", is_chosen, key, on_change=_choose, args=(run.id, key), label_visibility="collapsed"
        )
        follows = _followed_prompt(run, thread, above)
        st.html(macros("thread").listed_row(follows, run_row(run), is_match=run.id in thread.matching))
        if st.button("Manage", key=f"manage-{run.id}", type="tertiary"):
            _list().is_managing = True
            manage(run, thread)


def _followed_prompt(run: RunSummary, thread: Thread, above: RunSummary | None) -> str:
    """Returns the prompt that a run follows up, unless that is in the row above it."""
    parent = thread.parents.get(run.id)
    if parent is None or (above and above.id == parent):
        return ""
    for each in thread.runs:
        if each.id == parent:
            return each.title or each.prompt
    start = services.store().start(run.id)
    return start.history[-1].prompt if start and start.history else ""


def _choose(run_id: str, widget: str) -> None:
    chosen = _list().chosen
    is_ticked = st.session_state.get(widget, run_id in chosen)
    if is_ticked and run_id not in chosen:
        chosen.append(run_id)
    elif not is_ticked and run_id in chosen:
        chosen.remove(run_id)


def _compare(chosen: list[str]) -> None:
    chosen[:] = filter(services.store().exists, chosen)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Compare selected", disabled=not 2 <= len(chosen) <= MOST_COLUMNS):
            side_by_side.open_runs(chosen)
        if chosen:
            st.button("Clear", type="tertiary", on_click=_list().clear_choice)
        aside(f"{len(chosen)} selected. Select two to four runs." if chosen else "Select two to four runs.")
