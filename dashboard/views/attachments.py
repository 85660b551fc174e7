"""The files to send with a prompt. Streamlit's uploader forgets them with the page, so they are kept here."""

import secrets
from typing import Literal

import streamlit as st

from dashboard.elements import aside, notice
from massgen_core.config.limits import MAX_UPLOAD_BYTES
from massgen_core.models.exchange import File
from massgen_core.runtime.attachments import named_file

_MOST_MB = MAX_UPLOAD_BYTES // 1_000_000


def attach_button(
    place: str,
    width: Literal["content", "stretch"] = "content",
    label: str = "Attach files",
    kinds: str = "Text, images, PDFs or Word files",
) -> None:
    """`place` names the prompt that the files go with."""
    # Another key empties the uploader, so that it never lists a file that has been removed.
    key = f"attach-{place}-{st.session_state.get('uploads_taken', 0)}"

    def take() -> None:
        st.session_state["uploads_taken"] = st.session_state.get("uploads_taken", 0) + 1
        for upload in st.session_state[key]:
            file = (upload.name, upload.getvalue())
            if file not in _kept(place).values():
                _kept(place)[secrets.token_hex(4)] = file

    with st.popover(label, width=width):
        about = f"{kinds}, {_MOST_MB} MB in all"
        st.file_uploader(about, accept_multiple_files=True, key=key, on_change=take, max_upload_size=_MOST_MB)
        if _kept(place):
            notice("ok", f"Added {', '.join(name for name, _ in _kept(place).values())}.")


def attached_files(place: str) -> list[File]:
    """Lists them, each with a button to take it off."""
    kept = _kept(place)

    def take_off(token: str) -> None:
        kept.pop(token, None)

    if not kept:
        return []
    with st.container(horizontal=True, gap="medium"):
        for token, (name, _) in kept.items():
            with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
                aside(f"Attached: {name}")
                st.button("Take off", key=f"once-take-off-{token}", type="tertiary", on_click=take_off, args=(token,))
    return [named_file(name, content) for name, content in kept.values()]


def replace_all(place: str, files: list[tuple[str, bytes]]) -> None:
    st.session_state[f"attached-{place}"] = {secrets.token_hex(4): file for file in files}


def _kept(place: str) -> dict[str, tuple[str, bytes]]:
    """Each one's name and content."""
    kept: dict[str, tuple[str, bytes]] = st.session_state.setdefault(f"attached-{place}", {})
    return kept
