"""The dialog behind Share."""

from functools import partial

import streamlit as st

from dashboard import services, tray
from dashboard.elements import aside, explained
from dashboard.views.common import collecting, launcher
from dashboard.views.common.downloads import download_button
from massgen_core.reports.library.collection import RunItem
from massgen_core.transfer.portable import to_portable


@st.dialog("Share this run")
def offer(run_id: str) -> None:
    with explained("sharing this run"):
        if st.button("Make a case study", type="primary"):
            launcher.open_case(run_id)
        aside("An article that you can edit, and download as a web page, a PDF or Markdown.")
        download_button("Download the run", partial(to_portable, services.store(), run_id), f"run-{run_id}.json")
        aside("One file that another copy of this dashboard can import, replay and go on from. It holds no key.")
    collecting.offer(RunItem(run=run_id))
    tray.show("dialog")
