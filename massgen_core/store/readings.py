"""An analyst's notes on a run, or on the final answers of several, and what people have corrected in them.

Both are kept among the derived results, each in a row of its own, so that no analyst writes over a correction.

Call these off the event loop.
"""

from collections.abc import Callable, Collection, Sequence
from hashlib import sha256

from filelock import BaseFileLock
from pydantic import TypeAdapter, ValidationError

from massgen_core.analysis.corrections import MOST_CORRECTIONS, Correction, on_texts
from massgen_core.analysis.notes import Notes, texts_of, with_corrections
from massgen_core.errors import InputError, StoreError
from massgen_core.events import Entry
from massgen_core.protocol.inquiries import NO_INQUIRIES, Inquiries
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.store import derived
from massgen_core.store.runs import Store

_VERSION = 1
_CORRECTIONS = TypeAdapter(list[Correction])


class StoredReading:
    """The reading of one run, or of several in whatever order. That of several is kept with the lowest id."""

    def __init__(self, store: Store, *run_ids: str) -> None:
        self._store, self._run_ids = store, sorted(set(run_ids))
        self._owner, others = self._run_ids[0], " ".join(self._run_ids[1:])
        self._corrections_kind = "corrections" if len(run_ids) == 1 else f"corrected {others}"
        if len(run_ids) == 1:
            self._kind, self._backup_kind, self._what = "notes", "earlier-notes", "this run"
            self._lock_name = f"reading+{self._owner}"
        else:
            self._kind, self._backup_kind, self._what = f"beside {others}", f"earlier {others}", "these answers"
            self._lock_name = f"contrast+{sha256(' '.join(self._run_ids).encode()).hexdigest()[:16]}"

    def notes(self) -> Notes | None:
        """Returns the analyst's notes, if any. Unfinished ones that no process is working on are `interrupted`.

        A second reading that comes to nothing leaves the first, whose `trouble` then says what became of the second.
        """
        notes = self._stored(self._kind)
        if notes and notes.is_under_way and not self.is_under_way():
            notes = self._stored(self._kind)  # they may have been finished in between
            if notes and notes.is_under_way:
                notes = notes.model_copy(update={"status": "interrupted"})
        if notes is None or notes.is_under_way or notes.status == "done":
            return notes
        if backup := self._stored(self._backup_kind):
            trouble = f"{notes.analyst} did not finish reading {self._what} again, so the earlier reading stands."
            return backup.model_copy(update={"trouble": f"{trouble} {notes.trouble}".strip()})
        return notes

    def keep(self, notes: Notes) -> None:
        derived.keep(self._store, self._owner, self._kind, _VERSION, notes.model_dump_json())

    def forget(self) -> None:
        derived.forget(self._store, self._owner, self._kind)

    def corrections(self) -> list[Correction]:
        return _parsed(derived.kept(self._store, self._owner, self._corrections_kind, _VERSION))

    def corrected(self, notes: Notes | None) -> Notes | None:
        """Adds the corrections to an analyst's notes, or to none."""
        return with_corrections(notes, self.corrections())

    def correct(self, new: Sequence[Correction], check: Callable[[list[Correction]], None] = lambda _: None) -> None:
        """Adds the corrections that are not here yet, all or none. `check` sees the whole list first, and may raise."""

        def extended(stored: list[Correction]) -> list[Correction]:
            known = {each.id for each in stored}
            whole = stored + list({each.id: each for each in new if each.id not in known}.values())
            if len(whole) > MOST_CORRECTIONS:
                raise InputError(f"A reading can have {MOST_CORRECTIONS:,} corrections. Undo some first.")
            if len(whole) > len(stored):
                check(whole)
            return whole

        if new:
            self._change_corrections(extended)

    def undo(self, ids: Collection[str]) -> None:
        self._change_corrections(lambda stored: [each for each in stored if each.id not in ids])

    def _change_corrections(self, change: Callable[[list[Correction]], list[Correction]]) -> None:
        def changed(body: str) -> str:
            return _CORRECTIONS.dump_json(change(_parsed(body))).decode()

        derived.change(self._store, self._owner, self._corrections_kind, _VERSION, changed)

    def back_up(self) -> None:
        """Keeps a finished reading, in case the next comes to nothing."""
        notes = self._stored(self._kind)
        if notes and notes.status == "done":
            derived.keep(self._store, self._owner, self._backup_kind, _VERSION, notes.model_dump_json())

    def claim(self) -> BaseFileLock:
        """Takes the lock that lets only one analyst read at a time. Give it back with `store.release`."""
        try:
            return self._store.claim(self._lock_name)
        except InputError:
            raise InputError(f"An analyst is reading {self._what} already. Wait for it, or stop it.") from None

    def is_under_way(self) -> bool:
        return self._store.is_live(self._lock_name)

    def stop(self) -> None:
        """Asks the analyst to stop, in whichever process it is."""
        self._store.ask_to_stop(self._lock_name)

    def must_stop(self) -> bool:
        """Says whether somebody has asked for that, or has deleted one of the runs."""
        return self._store.is_asked_to_stop(self._lock_name) or not all(map(self._store.exists, self._run_ids))

    def _stored(self, kind: str) -> Notes | None:
        body = derived.kept(self._store, self._owner, kind, _VERSION)
        try:
            return Notes.model_validate_json(body) if body else None
        except ValidationError:  # damaged notes count as none, since the runs can be read again
            return None


def _parsed(body: str | None) -> list[Correction]:
    """Reads stored corrections. Damaged ones cannot be worked out again, so they are reported and not written over."""
    try:
        return _CORRECTIONS.validate_json(body or "[]")
    except ValidationError:
        raise StoreError(
            "The corrections to this reading are damaged, or come from a newer release. They have been left as they "
            "are. Upgrade MassGen Dashboard, or restore the data folder from a backup."
        ) from None


def notes_on(store: Store, *run_ids: str) -> Notes | None:
    """Returns an analyst's notes on one run, or on the final answers of several, with people's corrections."""
    reading = StoredReading(store, *run_ids)
    return reading.corrected(reading.notes())


def readings_stamp(store: Store, run_id: str) -> int:
    """Returns a number that changes with the notes on a run and its corrections, which are not parsed for it."""
    return hash(tuple(store.values("SELECT body FROM derived WHERE run_id = ? AND NOT instr(kind, ' ')", run_id)))


def add_with_notes(
    store: Store, entries: Sequence[Entry], notes: Notes | None, asked: Inquiries = NO_INQUIRIES
) -> RunState:
    """Stores a run that may have been read elsewhere. A reading that it has here stays, and gains the corrections."""
    state = store.add(entries, asked=asked)
    reading = StoredReading(store, state.start.run_id)
    if notes and state.answers == fold(entries).answers:
        if notes.is_read and reading.notes() is None:
            reading.keep(notes)
        reading.correct(notes.corrections)
    return state


def copy_corrections(store: Store, source_id: str, copy: RunState) -> None:
    """Gives a new what-if the corrections to the steps that it reuses."""
    shared = {text.key for text in texts_of(copy)}
    StoredReading(store, copy.start.run_id).correct(on_texts(StoredReading(store, source_id).corrections(), shared))
