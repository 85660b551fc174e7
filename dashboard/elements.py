"""HTML for the pages. Text from people and models goes through here, never through Streamlit's Markdown."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

import streamlit as st

from massgen_core import reports
from massgen_core.errors import MissingKeyError
from massgen_core.faults import Fault, contained
from massgen_core.render.html.templates import Assets

Tone = Literal["error", "warning", "info", "ok"]

ASSETS = Path(__file__).with_name("assets")
FILES = Assets(ASSETS, Path(reports.__file__).with_name("assets"))
macros = FILES.macros

_KEY_ADVICE = "Paste it under “Needs a key”, or put it in a .env file in the folder where you start the dashboard."


def notice(kind: Tone, text: str) -> None:
    st.html(macros("pages").notice(kind, text))


def notices(kind: Tone, lines: Sequence[str]) -> None:
    """Shows the lines in one notice, if there are any."""
    if lines:
        notice(kind, "\n".join(lines))


def aside(text: str) -> None:
    st.html(macros("pages").aside(text))


def present_button(ids: Sequence[str]) -> None:
    """Shows a button that opens the talk on a study, or on several runs."""
    query = urlencode([*(("id", each) for each in ids), ("theme", st.context.theme.type or "")])
    st.html(macros("pages").link_button("Present", f"/talk?{query}"), width="content")


def day_and_time(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp):%d %b %Y, %H:%M}"


def run_script(name: str, code: str) -> None:
    """Runs JavaScript whenever `code` is new to the page."""
    with st.container(key=f"unseen-{name}"):
        st.html(f"<script>{code}</script>", unsafe_allow_javascript=True)


def explained(doing: str = "working on this part of the page") -> contained[None]:
    """Shows a fault in one part of a page in that part's place, and leaves the rest of the page."""
    return contained(doing, lambda fault: notice("error", with_advice(fault)))


def with_advice(fault: Fault) -> str:
    """Returns a fault's message, in which the advice on a missing key is the dashboard's own."""
    if isinstance(fault.error, MissingKeyError):
        return f"{fault.error.lacking}\n{_KEY_ADVICE}"
    return fault.message
