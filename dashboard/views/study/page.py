"""The page of a study: its progress while it runs, what to use, and where and why each team fails."""

import streamlit as st

from dashboard import components, navigation, services, tray
from dashboard.elements import explained, macros
from dashboard.views.study import actions, explorer, folds, going_on, pick
from massgen_core.findings.overview import Findings, findings_of
from massgen_core.findings.study.method import what_was_asked
from massgen_core.store.studies import Studies
from massgen_core.studies.editions import editions_of
from massgen_core.studies.progress import progress_of
from massgen_core.studies.recording import RECORDED_ID, add_recorded_study, is_a_recording

_CELLS_READ_PER_S = 500
"""Paces a running study's page, so that redrawing a large one does not slow it down."""


def show() -> None:
    study_id = st.query_params.get("id", "")
    if study_id == RECORDED_ID:
        add_recorded_study(services.store())
    if not Studies(services.store()).rows(study_id):
        st.title("This study is not here", anchor=False)
        st.write("It may have been deleted, or be stored in another data folder. Or the link is incomplete.")
        navigation.link_to("compare", "See all studies", on="Study")
        return
    progress = progress_of(services.store(), study_id)
    if progress.status == "running":
        _progress(study_id)
        st.fragment(_findings_so_far, run_every=max(2, progress.total / _CELLS_READ_PER_S))(study_id)
    else:
        _findings(study_id)


@st.fragment(run_every=1)
def _progress(study_id: str) -> None:
    with explained():
        progress = progress_of(services.store(), study_id)
        if progress.status != "running":
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(macros("pages").progress(progress.sentence, progress.done, progress.total))
            st.button("Stop", on_click=services.store().ask_to_stop, args=(study_id,))


def _findings_so_far(study_id: str) -> None:
    with explained():
        _findings(study_id)
    tray.show("findings")


def _findings(study_id: str) -> None:
    found, editions = findings_of(services.store(), study_id), editions_of(services.store(), study_id)
    can_be_run = found.progress.status != "running" and not is_a_recording(study_id)
    with st.container(horizontal=True, vertical_alignment="center", key="study-head"):
        components.sheet("title", macros("study").heading(found, _about(found), editions))
        actions.show(found, can_be_run and editions[-1].id == study_id)
    with st.container(), explained():
        if can_be_run:
            going_on.offer(found)
    with st.container(), explained("drawing the findings"):
        pick.show(found)
        explorer.show(found)
    with st.container(), explained():
        if can_be_run:
            going_on.offer_a_reader(found)
    folds.show(found)


def _about(found: Findings) -> str:
    progress = found.progress
    if is_a_recording(found.id):
        return f"A recording of a real study · {what_was_asked(found.plan)}"
    is_told_elsewhere = progress.status == "running" or progress.failed or not found.is_finished
    return what_was_asked(found.plan) + f" · {progress.sentence}" * (not is_told_elsewhere)
