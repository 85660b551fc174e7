"""Runs: every stored run with its follow-ups under it, newest first, to search, manage, compare and import."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from dashboard import services
from dashboard.elements import Tone, aside, explained, macros, notice
from dashboard.live.columns import MOST_COLUMNS
from dashboard.navigation import link_to
from dashboard.session import per_tab
from dashboard.views.common import side_by_side
from dashboard.views.common.run_rows import cards_of, run_row
from dashboard.views.runs.manager import manage
from massgen_core.analysis.captions import STATUS_WORDS
from massgen_core.analysis.summary import RunKind, RunSummary, summarise
from massgen_core.config.limits import MAX_PORTABLE_BYTES
from massgen_core.errors import MassGenError
from massgen_core.render.html.case_cards import CaseCard
from massgen_core.store.connection import read_only_cause
from massgen_core.store.conversations import Thread, threads
from massgen_core.store.index import Filter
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
    "housekeeping": "A chat app's housekeeping",
}
_UNFILTERED = Filter(without=("housekeeping",))
_Import = tuple[Tone, str, list[RunSummary]]


@dataclass
class _RunList:
    length: int = _PAGE
    outline: object = None
    """What the store held when the list was drawn."""
    rows: list[RunSummary] = field(default_factory=list)
    cards: dict[str, CaseCard] = field(default_factory=dict)
    """The latest card of each run, which stands in while a newer one is being made."""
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
    _list().is_managing, _list().rows = False, []
    with st.container(key="runs-page", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.title("Runs", anchor=False, width="content")
            with st.popover("Import"), explained("importing this file"):
                _import()
        if services.store().is_read_only:
            notice("warning", read_only_cause(services.store().path))
        with st.container(horizontal=True, gap="xsmall", key="runs-filters"):
            text = st.text_input(
                "Search",
                placeholder='Search for words, or "a phrase", in any prompt or answer',
                key="runs_text",
                label_visibility="collapsed",
                icon=":material/search:",
                persist_state="session",
            )
            status = _filter("Status", STATUS_WORDS, 160)
            kind = _filter("Kind", _KINDS, 240)
        _list().outline = services.store().fingerprint(kind)
        with st.container(key="unseen-refresh"):
            _keep_fresh(kind)
        _listing(replace(_UNFILTERED, text=text or "", status=status, kind=kind))


def _filter(label: str, words: Mapping[_Choice, str], width: int) -> _Choice | None:
    return st.selectbox(
        label,
        words,
        None,
        words.__getitem__,
        f"runs_{label.lower()}",
        placeholder=f"Any {label.lower()}",
        label_visibility="collapsed",
        width=width,
        persist_state="session",
    )


@st.fragment(run_every=_REFRESH_S)
def _keep_fresh(kind: RunKind | None) -> None:
    """Draws the page again when a run or a card changes, unless that would close the dialog of a run being managed."""
    drawn = _list()
    if drawn.is_managing:
        return
    with suppress(MassGenError):
        has_new_cards = cards_of(drawn.rows, 0).items() - drawn.cards.items()
        if has_new_cards or services.store().fingerprint(kind) != drawn.outline:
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
    drawn = _list()
    found = threads(services.store(), drawn.length + 1, wanted)
    entries = [(thread, _follow_ups_shown(thread)) for thread in found[: drawn.length]]
    drawn.rows = [run for thread, follow_ups in entries for run in (thread.runs[0], *follow_ups)]
    drawn.cards |= cards_of(drawn.rows)
    folded = 0 if wanted.kind else services.store().count(replace(wanted, kind="housekeeping"))
    with st.container(horizontal=True, vertical_alignment="center", gap="small", key="selection"):
        if found or drawn.chosen:
            _compare(drawn.chosen)
        elif wanted != _UNFILTERED:
            st.write(f"No {'other ' * bool(folded)}run matches. Try fewer words, or clear the filters.")
        else:
            st.write(f"No {'other ' * bool(folded)}runs yet. Each run you start, here or in a terminal, is kept here.")
            link_to("new_run", "Start the first one")
        if folded:
            st.button(
                f"Show {count(folded, 'housekeeping run')}",
                key="housekeeping",
                type="tertiary",
                help="A chat app asked for these itself, for titles, tags and suggestions.",
                on_click=st.session_state.update,
                kwargs={"runs_kind": "housekeeping"},
            )
    with st.container(gap="xsmall"):
        for thread, follow_ups in entries:
            with explained():
                _entry(thread, follow_ups)
    if len(found) > drawn.length:
        st.button("Show more", on_click=drawn.lengthen)


def _follow_ups_shown(thread: Thread) -> list[RunSummary]:
    """Chooses the newest matching follow-ups, unless all have been asked for."""
    first, *follow_ups = thread.runs
    if first.id in _list().unfolded:
        return follow_ups
    matching = [run for run in follow_ups if run.id in thread.matching]
    newest = sorted(matching, key=lambda run: run.started_at)[-_FOLLOW_UPS_AT_FIRST:]
    return [run for run in follow_ups if run in newest]


def _entry(thread: Thread, follow_ups: list[RunSummary]) -> None:
    """Shows a thread's first run, and these follow-ups under it."""
    above, total, unfolded = thread.runs[0], len(thread.runs) - 1, _list().unfolded
    _row(above, thread, above=None)
    if len(follow_ups) < total or above.id in unfolded:
        with st.container(horizontal=True, wrap=False, gap="xsmall"):
            st.space(2 * _INDENT_PX)
            label = "Show fewer" if above.id in unfolded else f"Show all {count(total, 'follow-up')}"
            toggle = unfolded.symmetric_difference_update
            st.button(label, key=f"once-unfold-{above.id}", type="tertiary", on_click=toggle, args=([above.id],))
    for run in follow_ups:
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
        follows, row = _followed_prompt(run, thread, above), run_row(run, _list().cards.get(run.id))
        st.html(macros("thread").listed_row(follows, row, is_match=run.id in thread.matching))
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
    can_compare = 2 <= len(chosen) <= MOST_COLUMNS
    if st.button("Compare selected", type="primary" if can_compare else "secondary", disabled=not can_compare):
        side_by_side.open_runs(chosen)
    if chosen:
        st.button("Clear", key="clear-selection", type="tertiary", on_click=_list().clear_choice)
    aside(f"{len(chosen)} selected. " * bool(chosen) + "Select two to four runs." * (not can_compare))
