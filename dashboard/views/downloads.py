"""The buttons that download a case study or a study's report."""

from collections.abc import Callable

import streamlit as st

from dashboard.rendering import notice
from massgen_core.reports.chrome import HOW_TO_GET_ONE, find_browser
from massgen_core.reports.document import Document
from massgen_core.reports.exporting import export, markdown_zip


def offer_downloads(document: Callable[[], Document], stem: str, as_issue: bool = False) -> None:
    """Each file is made when it is asked for, from what is stored by then."""
    if not st.session_state.get("browser"):
        st.session_state["browser"] = find_browser()
    offers = {
        "HTML": (lambda: export(document(), "html").content, f"{stem}.html"),
        "PDF": (lambda: export(document(), "pdf").content, f"{stem}.pdf"),
        "Markdown": (lambda: markdown_zip(document(), stem), f"{stem}.zip"),
        **({"Issue text": (lambda: export(document(), "issue").content, f"{stem}-issue.md")} if as_issue else {}),
    }
    with st.container(horizontal=True, width="content"):
        for label, (make, name) in offers.items():
            lacking = label == "PDF" and not st.session_state["browser"]
            st.download_button(label, make, name, on_click="ignore", disabled=lacking, icon=":material/download:")
    if not st.session_state["browser"]:
        notice("warning", HOW_TO_GET_ONE)
