"""Work that a button starts and that can take minutes. It has a thread of its own, so that the page stays usable."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

import streamlit as st

from dashboard import tray
from dashboard.elements import Tone
from dashboard.faults import explanation

Message = tuple[Tone, str]


def start(name: str, doing: str, work: Callable[[], Message | None]) -> None:
    """Does nothing while this tab has a job of that name. `work` cannot use Streamlit. Any message goes to the tray."""
    if is_under_way(name):
        return
    outcome = _jobs()[name] = Future[Message | None]()

    def carry_out() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001  (a job ends here)
            outcome.set_result(("error", explanation(doing, error)))

    threading.Thread(target=carry_out, daemon=True).start()


def wait_for(name: str, most_s: float) -> None:
    """For a job that is usually quick. If it ends in that time, its message is passed on at once."""
    wait([_jobs()[name]], most_s)
    report_ended()


def is_under_way(name: str) -> bool:
    """Until its message has been passed on, so that a page drawn while it ends is drawn again."""
    return name in _jobs()


def any_under_way() -> bool:
    return bool(_jobs())


def report_ended() -> bool:
    """Passes on the message of each job that has ended, and says whether there was one."""
    jobs = _jobs()
    ended = [name for name, outcome in jobs.items() if outcome.done()]
    for name in ended:
        if message := jobs.pop(name).result():
            tray.tell(*message)
    return bool(ended)


def _jobs() -> dict[str, Future[Message | None]]:
    jobs: dict[str, Future[Message | None]] = st.session_state.setdefault("jobs", {})
    return jobs
