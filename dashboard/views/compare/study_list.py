"""The user's earlier studies, each by its latest edition."""

import streamlit as st

from dashboard import services
from dashboard.elements import day_and_time, macros
from massgen_core.studies.editions import first_id
from massgen_core.studies.progress import all_studies
from massgen_core.studies.recording import RECORDED_ID


def show() -> None:
    latest = {first_id(row.id): (row, progress) for row, progress in reversed(all_studies(services.store()))}
    latest.pop(RECORDED_ID, None)
    if latest:
        st.header("Your studies", anchor=False)
        with st.container(gap="xsmall"):
            for row, progress in sorted(latest.values(), key=lambda each: -each[0].started_at):
                when = day_and_time(row.started_at)
                st.html(macros("pages").link_row(f"study?id={row.id}", row.title, progress.sentence, when))
