"""The buttons that download files."""

import re
from collections.abc import Callable
from functools import cache

import streamlit as st

from dashboard import tray
from dashboard.elements import notice
from massgen_core.reports.chrome import HOW_TO_GET_ONE, find_browser
from massgen_core.reports.document import Document
from massgen_core.reports.exports import export, markdown_zip

_WORDS_IN_A_NAME = 8
_CHARS_IN_A_NAME = 80

_found_browser = cache(find_browser)


def download_button(
    label: str,
    make: Callable[[], bytes | str],
    name: str,
    disabled: bool = False,
    icon: str | None = ":material/download:",
) -> None:
    """Offers a file that is made when it is asked for.

    `st.download_button` would make it outside the page's turn: before the edit that the same click ended is saved, and
    with no way to say why it failed.
    """
    if st.button(label, icon=icon, disabled=disabled):
        tray.send_file(name, make)


def file_stem(kind: str, about: str) -> str:
    words = re.findall(r"[^\W_]+", about.lower())[:_WORDS_IN_A_NAME]
    return "-".join([kind, *words])[:_CHARS_IN_A_NAME]


def offer_downloads(document: Callable[[], Document], stem: str, as_issue: bool = False, about: str = "") -> None:
    """Offers a case study or a study's report in each format. The files' names hold the start of `about`."""
    name = file_stem(stem, about)
    can_print = bool(_found_browser())
    with st.container(horizontal=True, width="content"):
        download_button("HTML", lambda: export(document(), "html").content, f"{name}.html")
        download_button("PDF", lambda: export(document(), "pdf").content, f"{name}.pdf", disabled=not can_print)
        download_button("Markdown", lambda: markdown_zip(document(), stem), f"{name}.zip")
        if as_issue:
            download_button("Issue text", lambda: export(document(), "issue").content, f"{name}-issue.md")
    if not can_print:
        _found_browser.cache_clear()  # one may be installed by the next time
        notice("warning", HOW_TO_GET_ONE)
