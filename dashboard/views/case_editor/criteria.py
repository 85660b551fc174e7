"""Edits the success criteria of a case study."""

import streamlit as st

from dashboard.elements import explained, macros
from dashboard.navigation import redraw_when_done
from dashboard.views.case_editor.fields import Field, change_from_this_tab
from dashboard.views.common import tab_keys
from massgen_core.findings.runs_compared.criteria import KINDS, Criterion, new_criterion, wording
from massgen_core.reports.drafts import Draft, StaleEditError


def show(draft: Draft) -> None:
    with st.container(border=True):
        for number, criterion in enumerate(draft.criteria):
            with st.container(horizontal=True, vertical_alignment="center"):
                _row(draft, number, criterion)
        with st.form("criterion", clear_on_submit=True, border=False):
            kind = st.selectbox("Kind of criterion", KINDS, format_func=KINDS.__getitem__)
            with st.container(horizontal=True, vertical_alignment="bottom"):
                value = st.text_input("Number or text", max_chars=500)
                added = st.form_submit_button("Add")
        if added:
            with explained():
                criterion = new_criterion(kind, tab_keys.without_own_keys(value))
                change_from_this_tab(draft.id, lambda stored: _add(stored, criterion))
                redraw_when_done()


def _add(stored: Draft, criterion: Criterion) -> None:
    if not _alike(stored, criterion):
        stored.criteria.append(criterion)


def _alike(stored: Draft, criterion: Criterion) -> list[Criterion]:
    """Finds the draft's criteria that say the same, whatever their ticks."""
    return [each for each in stored.criteria if (each.kind, each.value) == (criterion.kind, criterion.value)]


def _row(draft: Draft, number: int, criterion: Criterion) -> None:
    def remove(stored: Draft) -> None:
        stored.criteria = [each for each in stored.criteria if each not in _alike(stored, criterion)]

    words = wording(criterion)
    st.html(macros("pages").line(words))
    if criterion.kind == "free":
        _tick(draft, number, criterion, "met_before", "Met before")
        if draft.run:
            _tick(draft, number, criterion, "met_after", "Met after")
    # With the words in its key, a click that was waiting cannot remove the criterion that has moved up.
    key = f"once-remove-{number}-{words}"
    st.button("Remove", key=key, type="tertiary", on_click=change_from_this_tab, args=(draft.id, remove))


def _tick(draft: Draft, number: int, criterion: Criterion, name: str, label: str) -> None:
    def read(stored: Draft) -> bool:
        return any(getattr(each, name) for each in _alike(stored, criterion))

    def write(stored: Draft, is_met: bool) -> None:
        if name == "met_after" and stored.run != draft.run:
            raise StaleEditError("Another new run has been chosen since this tab showed it.")
        for each in _alike(stored, criterion):
            setattr(each, name, is_met)

    tick = Field(draft, f"{name}-{number}-{criterion.value}", label, read, write)
    st.checkbox(label, tick.value, tick.key, on_change=tick.save)
