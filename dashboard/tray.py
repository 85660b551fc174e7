"""Messages and files for a browser tab, shown in its corner whichever page it is on.

A rerun can replace what the last one drew before anybody has seen it. So every run sends all the recent entries, and
`tray.js` acts once on each. A message then stays until it is dismissed.
"""

import secrets
from collections import deque
from collections.abc import Callable
from weakref import WeakValueDictionary

from jinja2.utils import htmlsafe_json_dumps

from dashboard.elements import FILES, Tone, run_script, with_advice
from dashboard.session import per_tab
from massgen_core.faults import contained

_MOST_ENTRIES = 20

_entries = per_tab(lambda: deque[dict[str, str]](maxlen=_MOST_ENTRIES))
_file_makers = per_tab(dict[str, Callable[[], bytes | str]])
"""What makes each file that this tab has asked for, by the file's name. It keeps `FILES_ASKED_FOR` alive."""

FILES_ASKED_FOR: WeakValueDictionary[str, Callable[[], bytes | str]] = WeakValueDictionary()
"""What makes each file, by the id of its entry, until it has been made or the tab that holds it has closed."""


def tell(tone: Tone, text: str) -> None:
    """Shows a message that has no place on a page, such as the outcome of a callback or of a job."""
    _entries().append({"id": secrets.token_hex(16), "tone": tone, "text": text})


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
    if _entries():
        entries = htmlsafe_json_dumps(list(_entries()))
        run_script(f"tray-{place}", f"{FILES.script('tray.js')}.then((tray) => tray.updateTray({entries}))")
