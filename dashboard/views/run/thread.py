"""A run's thread on its page: the earlier questions above it, and the later ones beside it."""

from contextlib import suppress

import streamlit as st

from dashboard import components, services
from dashboard.elements import macros
from dashboard.session import per_tab
from massgen_core.analysis.summary import RunSummary
from massgen_core.errors import MassGenError
from massgen_core.protocol.state import RunState
from massgen_core.store.conversations import earlier, later_runs, questions_of

_EARLIER_AT_FIRST = 2
_LATER_AT_FIRST = 5
_REFRESH_S = 2

_unfolded = per_tab(set[str])


def show_earlier(state: RunState) -> None:
    """Shows the nearest few earlier questions, so that the run itself stays in view."""
    run_id = state.start.run_id
    questions = earlier(services.store(), state.start)
    if not questions:
        return
    folded = len(questions) - _EARLIER_AT_FIRST
    if folded > 0 and not _is_unfolded(f"earlier-{run_id}", f"Show all {len(questions)} earlier questions"):
        questions = questions[folded:]
    components.thread("earlier", macros("thread").questions(questions, "Earlier questions", holder=run_id))


def show_later(run_id: str, runs: list[RunSummary]) -> None:
    if not runs:
        return
    st.subheader("Follow-ups", anchor="follow-ups")
    place = st.container()
    shown = runs
    if len(runs) > _LATER_AT_FIRST and not _is_unfolded(f"later-{run_id}", f"Show all {len(runs)} follow-ups"):
        shown = runs[:_LATER_AT_FIRST]
    with place:
        questions = list(questions_of(services.store(), shown, below=run_id))
        components.thread("later", macros("thread").questions(questions, "Follow-ups"))
    if any(run.status == "running" for run in runs):
        with st.container(key="unseen-follow-ups"):
            _keep_fresh(run_id, [run.status for run in runs])


def _is_unfolded(key: str, label: str) -> bool:
    """Says whether a list has been unfolded, and shows a button for that until it has."""
    unfolded = _unfolded()
    if key not in unfolded:
        st.button(label, key=f"once-unfold-{key}", type="tertiary", on_click=unfolded.add, args=(key,))
    return key in unfolded


@st.fragment(run_every=_REFRESH_S)
def _keep_fresh(run_id: str, statuses: list[str]) -> None:
    with suppress(MassGenError):
        if [run.status for run in later_runs(services.store(), run_id)] != statuses:
            st.rerun()
