"""Work that a button starts and that can take minutes. It has a thread of its own, so that the page stays usable."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from dashboard import tray
from dashboard.elements import Tone, with_advice
from dashboard.session import per_tab
from massgen_core.faults import contained

Message = tuple[Tone, str]

_jobs = per_tab(dict[str, Future[Message | None]])
_begun_on = per_tab(dict[str, str])


def start(name: str, doing: str, work: Callable[[], Message | None]) -> None:
    """Starts a job, unless this tab has one of that name. `work` cannot use Streamlit. Its message goes to the tray."""
    if is_under_way(name):
        return
    outcome = _jobs()[name] = Future[Message | None]()
    _begun_on()[name] = tray.this_page()
    guarded = contained[Message | None](doing, lambda fault: ("error", with_advice(fault)))
    threading.Thread(target=lambda: outcome.set_result(guarded.call(work)), daemon=True).start()


def wait_for(name: str, most_s: float) -> None:
    """Waits a little for a job that is usually quick, so that its message can be passed on at once."""
    wait([_jobs()[name]], most_s)
    report_ended()


def is_under_way(name: str) -> bool:
    """Says whether a job's message is yet to be passed on, so that a page drawn while it ends is drawn again."""
    return name in _jobs()


def any_under_way() -> bool:
    return bool(_jobs())


def report_ended() -> bool:
    """Passes on the message of each job that has ended, and says whether there was one."""
    jobs = _jobs()
    ended = [name for name, outcome in jobs.items() if outcome.done()]
    for name in ended:
        page = _begun_on().pop(name)
        if message := jobs.pop(name).result():
            tray.tell(*message, page)
    return bool(ended)
