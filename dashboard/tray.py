"""Messages and files for a browser tab, shown in its corner whichever page it is on.

A rerun can replace what the last one drew before anybody has seen it. So every run sends all the recent entries, and
`tray.js` acts once on each. A message of success goes by itself, and is only for the page that it is about. Any
other stays until it is dismissed.
"""

import secrets
from collections import deque
from collections.abc import Callable
from weakref import WeakValueDictionary

import streamlit as st
from jinja2.utils import htmlsafe_json_dumps

from dashboard.elements import FILES, Tone, run_script, with_advice
from dashboard.session import per_tab
from dashboard.streamlit_internals import requested_page
from massgen_core.faults import contained

_MOST_ENTRIES = 20

_entries = per_tab(lambda: deque[dict[str, str]](maxlen=_MOST_ENTRIES))
_file_makers = per_tab(dict[str, Callable[[], bytes | str]])
"""What makes each file that this tab has asked for, by the file's name. It keeps `FILES_ASKED_FOR` alive."""

FILES_ASKED_FOR: WeakValueDictionary[str, Callable[[], bytes | str]] = WeakValueDictionary()
"""What makes each file, by the id of its entry, until it has been made or the tab that holds it has closed."""


def tell(tone: Tone, text: str, page: str | None = None) -> None:
    """Shows a message that has no place on a page, such as the outcome of a callback, or of a job begun on `page`."""
    _entries().append({"id": secrets.token_hex(16), "tone": tone, "text": text, "page": page or this_page()})


def this_page() -> str:
    """Returns a token for the page that is being drawn, and for what it shows."""
    return " ".join([requested_page(), *st.query_params.get_all("id")])


def reported(doing: str) -> contained[None]:
    """Tells of a fault in a block of work here, where the block has no place on the page to show it."""
    return contained(doing, lambda fault: tell("error", with_advice(fault)))


def send_file(name: str, make: Callable[[], bytes | str]) -> None:
    """Has the browser fetch and save a file, unless it is still waiting for one of that name."""
    if any(entry.get("file") == name and entry["id"] in FILES_ASKED_FOR for entry in _entries()):
        return
    entry_id = secrets.token_hex(16)
    FILES_ASKED_FOR[entry_id] = _file_makers()[name] = make
    _entries().append({"id": entry_id, "file": name})


def show(place: str) -> None:
    """Sends the entries, at the end of every page and of every fragment that may add one. `place` tells those apart."""
    for left_behind in [each for each in _entries() if each.get("tone") == "ok" and each["page"] != this_page()]:
        _entries().remove(left_behind)
    if _entries():
        entries = htmlsafe_json_dumps(list(_entries()))
        run_script(f"tray-{place}", f"{FILES.script('tray.js')}.then((tray) => tray.updateTray({entries}))")
