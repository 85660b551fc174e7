"""An analyst's notes on a run, which are kept among the derived results. Call these off the event loop."""

from collections.abc import Sequence

from filelock import BaseFileLock
from pydantic import ValidationError

from massgen_core.analysis.notes import Notes
from massgen_core.errors import InputError
from massgen_core.events import Entry
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.store import derived
from massgen_core.store.runs import Store

_NOTES, _EARLIER = "notes", "earlier-notes"
_VERSION = 1


def notes_on(store: Store, run_id: str) -> Notes | None:
    """`None` if no analyst has read the run. Unfinished notes that no process is working on are `interrupted`.

    A second reading that comes to nothing leaves the first, whose `trouble` then says what became of the second.
    """
    notes = _stored(store, run_id, _NOTES)
    if notes and notes.is_under_way and not is_being_read(store, run_id):
        notes = _stored(store, run_id, _NOTES)  # they may have been finished in between
        if notes and notes.is_under_way:
            notes = notes.model_copy(update={"status": "interrupted"})
    if notes is None or notes.is_under_way or notes.status == "done":
        return notes
    if earlier := _stored(store, run_id, _EARLIER):
        trouble = f"{notes.analyst} did not finish reading it again, so the earlier reading stands. {notes.trouble}"
        return earlier.model_copy(update={"trouble": trouble.strip()})
    return notes


def set_aside(store: Store, run_id: str) -> None:
    """Keeps a finished reading, in case the next comes to nothing."""
    notes = _stored(store, run_id, _NOTES)
    if notes and notes.status == "done":
        derived.keep(store, run_id, _EARLIER, _VERSION, notes.model_dump_json())


def keep_notes(store: Store, run_id: str, notes: Notes) -> None:
    derived.keep(store, run_id, _NOTES, _VERSION, notes.model_dump_json())


def add_with_notes(store: Store, entries: Sequence[Entry], notes: Notes | None) -> RunState:
    """`Store.add`, for a run that may have been read elsewhere. A reading that it has here already stays."""
    state = store.add(entries)
    if notes and state.answers == fold(entries).answers and notes_on(store, state.start.run_id) is None:
        keep_notes(store, state.start.run_id, notes)
    return state


def remove_notes(store: Store, run_id: str) -> None:
    derived.forget(store, run_id, _NOTES)
    derived.forget(store, run_id, _EARLIER)


def claim_reading(store: Store, run_id: str) -> BaseFileLock:
    """Only one analyst reads a run at a time. Give the lock back with `store.release`."""
    try:
        return store.claim(_lock_name(run_id))
    except InputError:
        raise InputError("An analyst is reading this run already. Wait for it, or stop it on the run's page.") from None


def is_being_read(store: Store, run_id: str) -> bool:
    return store.is_live(_lock_name(run_id))


def stop_reading(store: Store, run_id: str) -> None:
    """It reaches an analyst in any process."""
    store.ask_to_stop(_lock_name(run_id))


def is_told_to_stop(store: Store, run_id: str) -> bool:
    return store.is_asked_to_stop(_lock_name(run_id)) or not store.exists(run_id)


def _stored(store: Store, run_id: str, kind: str) -> Notes | None:
    """Damaged notes count as none, since a run can be read again."""
    body = derived.kept(store, run_id, kind, _VERSION)
    try:
        return Notes.model_validate_json(body) if body else None
    except ValidationError:
        return None


def _lock_name(run_id: str) -> str:
    return f"reading+{run_id}"
