"""The user's earlier studies."""

import streamlit as st

from dashboard import services
from dashboard.elements import day_and_time, macros
from massgen_core.studies.progress import all_studies
from massgen_core.studies.recording import RECORDED_ID


def show() -> None:
    studies = [(row, progress) for row, progress in all_studies(services.store()) if row.id != RECORDED_ID]
    if studies:
        st.header("Your studies", anchor=False)
        with st.container(gap="xsmall"):
            for row, progress in studies:
                when = day_and_time(row.started_at)
                st.html(macros("pages").link_row(f"study?id={row.id}", row.title, progress.sentence, when))
