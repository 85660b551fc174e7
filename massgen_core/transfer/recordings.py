"""The recorded runs that ship with the product: real runs of the local team, chosen as examples."""

from functools import cache

from massgen_core import events as ev
from massgen_core.analysis.notes import Notes
from massgen_core.config.examples import FOLDER
from massgen_core.protocol.state import RunState
from massgen_core.store.readings import add_with_notes
from massgen_core.store.runs import Store
from massgen_core.transfer.portable import read_with_notes

RECORDED = FOLDER / "recorded"


def recordings() -> dict[str, list[ev.Entry]]:
    """Each one's events, by run id."""
    return {run_id: entries for run_id, (entries, _) in _recorded().items()}


def recorded_notes(run_id: str) -> Notes | None:
    return _recorded()[run_id][1]


@cache
def _recorded() -> dict[str, tuple[list[ev.Entry], Notes | None]]:
    found = {}
    for path in sorted(RECORDED.glob("*.json")):
        (entries, _), notes = read_with_notes(path.read_bytes(), path.name)
        assert isinstance(entries[0].event, ev.RunStarted)
        found[entries[0].event.run_id] = (entries, notes)
    return found


def stored_run(store: Store, run_id: str) -> RunState:
    """A run from the store, to which a recorded one is added the first time that it is asked for."""
    if not store.exists(run_id) and run_id in _recorded():
        return add_with_notes(store, *_recorded()[run_id])
    return store.state(run_id)
