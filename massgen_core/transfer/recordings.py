"""The recorded runs that ship with the product: real runs of the local team, chosen as examples."""

from functools import cache

from massgen_core import events as ev
from massgen_core.analysis.notes import Notes
from massgen_core.config.examples import FOLDER
from massgen_core.protocol.state import RunState
from massgen_core.store.readings import add_with_notes
from massgen_core.store.runs import Store
from massgen_core.transfer.portable import Portable, read_portable

RECORDED = FOLDER / "recorded"


def recordings() -> dict[str, list[ev.Entry]]:
    """The events of each recorded run, by run id."""
    return {run_id: run.entries for run_id, run in _recorded().items()}


def recorded_notes(run_id: str) -> Notes | None:
    return _recorded()[run_id].notes


@cache
def _recorded() -> dict[str, Portable]:
    found = {}
    for path in sorted(RECORDED.glob("*.json")):
        run = read_portable(path.read_bytes(), path.name)
        start = run.entries[0].event
        assert isinstance(start, ev.RunStarted)
        found[start.run_id] = run
    return found


def stored_run(store: Store, run_id: str) -> RunState:
    """A run from the store, to which a recorded one is added the first time that it is asked for."""
    if not store.exists(run_id) and (run := _recorded().get(run_id)):
        return add_with_notes(store, run.entries, run.notes, run.inquiries)
    return store.state(run_id)
