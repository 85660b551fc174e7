"""Messages and files for a browser tab, shown in its corner whichever page it is on.

A rerun can replace what the last one drew before anybody has seen it. So every run sends all the recent entries, and
`assets/tray.js` acts once on each. A message then stays until it is dismissed.
"""

import secrets
from collections import deque
from collections.abc import Callable
from weakref import WeakValueDictionary

import streamlit as st

from dashboard.elements import Tone, macros, run_script

_MOST_ENTRIES = 20

FILES_ASKED_FOR: WeakValueDictionary[str, Callable[[], bytes | str]] = WeakValueDictionary()
"""What makes each file, by the id of its entry, until it has been made or the tab that holds it has closed."""


def tell(tone: Tone, text: str) -> None:
    """For what has no place on a page: the outcome of a callback or of a job."""
    _entries().append({"id": secrets.token_hex(16), "tone": tone, "text": text})


def send_file(name: str, make: Callable[[], bytes | str]) -> None:
    """Has the browser fetch and save a file, unless it is still waiting for one of that name."""
    if any(entry.get("file") == name and entry["id"] in FILES_ASKED_FOR for entry in _entries()):
        return
    entry_id = secrets.token_hex(16)
    FILES_ASKED_FOR[entry_id] = st.session_state[f"maker of {name}"] = make
    _entries().append({"id": entry_id, "file": name})


def show(place: str) -> None:
    """Ends every page, and every fragment that may add an entry. `place` tells them apart."""
    if _entries():
        run_script(f"tray-{place}", macros("pages").tray_script(list(_entries())))


def _entries() -> deque[dict[str, str]]:
    entries: deque[dict[str, str]] = st.session_state.setdefault("tray", deque(maxlen=_MOST_ENTRIES))
    return entries
