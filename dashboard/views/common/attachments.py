"""The files to send with a prompt. Streamlit's uploader forgets them with the page, so they are kept here."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import streamlit as st

from dashboard import jobs
from dashboard.elements import aside, notice
from dashboard.session import per_tab
from massgen_core.config.limits import MAX_UPLOAD_BYTES
from massgen_core.documents.reader import DocumentReader
from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.models.exchange import File
from massgen_core.runtime.attachments import attach, named_file

_MOST_MB = MAX_UPLOAD_BYTES // 1_000_000
_USUAL_S = 1.0

Read = Callable[[File, DocumentReader], object]


@dataclass
class _Upload:
    file: File | Attachment
    """It is an attachment if it is the text of an earlier run's file."""
    reader: DocumentReader = field(default_factory=DocumentReader)


@dataclass
class _Uploads:
    by_place: defaultdict[str, dict[str, _Upload]] = field(default_factory=lambda: defaultdict(dict))
    """Each prompt's files, by a token, which also names the job that reads the file."""
    times_taken: int = 0


_uploads = per_tab(_Uploads)


def attach_button(
    place: str,
    width: Literal["content", "stretch"] = "content",
    label: str = "Attach files",
    kinds: str = "Text, images, PDF, Word, Excel or PowerPoint",
    read: Read = lambda file, reader: attach("", [file], reader=reader),
) -> None:
    """Offers to attach files to the prompt that `place` names. `read` is called ahead, to have its result at hand."""
    # Another key empties the uploader, so that it never lists a file that has been removed.
    key = f"attach-{place}-{_uploads().times_taken}"

    def take() -> None:
        _uploads().times_taken += 1
        for upload in st.session_state[key]:
            file = named_file(upload.name, upload.getvalue())
            if file not in [each.file for each in _kept(place).values()]:
                token = secrets.token_hex(4)
                kept = _kept(place)[token] = _Upload(file)
                jobs.start(token, "reading an attached file", partial(_read_ahead, read, file, kept.reader))
        if reading := list(filter(jobs.is_under_way, _kept(place))):
            jobs.wait_for(reading[-1], _USUAL_S)

    with st.popover(label, width=width):
        about = f"{kinds} files, {_MOST_MB} MB in all"
        st.file_uploader(about, accept_multiple_files=True, key=key, on_change=take, max_upload_size=_MOST_MB)
        if _kept(place):
            notice("ok", f"Added {', '.join(each.file.name for each in _kept(place).values())}.")


def attached_files(place: str) -> list[File | Attachment]:
    """Returns the attached files, and lists them, each with a button to take it off."""
    kept = _kept(place)

    def take_off(token: str) -> None:
        if upload := kept.pop(token, None):
            upload.reader.stop()

    if not kept:
        return []
    with st.container(horizontal=True, gap="medium"):
        for token, upload in kept.items():
            with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
                aside(f"Reading {upload.file.name}…" if jobs.is_under_way(token) else f"Attached: {upload.file.name}")
                st.button("Take off", key=f"once-take-off-{token}", type="tertiary", on_click=take_off, args=(token,))
    return [upload.file for upload in kept.values()]


def is_reading(place: str) -> bool:
    return any(map(jobs.is_under_way, _kept(place)))


def read_so_far(place: str) -> tuple[Attachment, ...]:
    """Returns the attachments that have been read. Raises `InputError` if a file cannot be used."""
    return attach("", [upload.file for token, upload in _kept(place).items() if not jobs.is_under_way(token)])


def replace_all(place: str, files: Sequence[File | Attachment] = ()) -> None:
    for upload in _kept(place).values():
        upload.reader.stop()
    _uploads().by_place[place] = {secrets.token_hex(4): _Upload(file) for file in files}


def _kept(place: str) -> dict[str, _Upload]:
    return _uploads().by_place[place]


def _read_ahead(read: Read, file: File, reader: DocumentReader) -> None:
    with suppress(InputError, CancelledError):  # the page says why a file cannot be used, for as long as it is attached
        read(file, reader)
