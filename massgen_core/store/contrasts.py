"""An analyst's notes on several runs' final answers, which it read together. Call these off the event loop.

They are kept among the derived results of whichever run has the lowest id.
"""

from collections.abc import Iterable
from hashlib import sha256

from filelock import BaseFileLock
from pydantic import ValidationError

from massgen_core.analysis.notes import Notes
from massgen_core.errors import InputError
from massgen_core.store import derived
from massgen_core.store.runs import Store

_VERSION = 1


class ContrastShelf:
    """The place of the notes on one set of runs, in whatever order they are given."""

    def __init__(self, store: Store, run_ids: Iterable[str]) -> None:
        self._store = store
        self._run_ids = sorted(set(run_ids))
        self._owner = self._run_ids[0]
        others = " ".join(self._run_ids[1:])
        self._notes, self._earlier = f"beside {others}", f"earlier {others}"
        self._lock_name = f"contrast+{sha256(' '.join(self._run_ids).encode()).hexdigest()[:16]}"

    def notes(self) -> Notes | None:
        """Unfinished notes that no process is working on are `interrupted`.

        A second reading that comes to nothing leaves the first, whose `trouble` then says what became of the second.
        """
        notes = self._stored(self._notes)
        if notes and notes.is_under_way and not self._store.is_live(self._lock_name):
            notes = self._stored(self._notes)  # they may have been finished in between
            if notes and notes.is_under_way:
                notes = notes.model_copy(update={"status": "interrupted"})
        if notes is None or notes.is_under_way or notes.status == "done":
            return notes
        if earlier := self._stored(self._earlier):
            trouble = f"{notes.analyst} did not finish reading them again, so the earlier reading stands."
            return earlier.model_copy(update={"trouble": f"{trouble} {notes.trouble}".strip()})
        return notes

    def claim(self, first_notes: Notes) -> BaseFileLock:
        """Begins a reading, of which there is only one at a time. Give the lock back with `store.release`."""
        try:
            lock = self._store.claim(self._lock_name)
        except InputError:
            raise InputError("An analyst is comparing these answers already. Wait for it, or stop it.") from None
        try:
            finished = self._stored(self._notes)
            if finished and finished.status == "done":
                derived.keep(self._store, self._owner, self._earlier, _VERSION, finished.model_dump_json())
            self.keep(first_notes)
        except BaseException:
            self._store.release(lock)
            raise
        return lock

    def keep(self, notes: Notes) -> None:
        derived.keep(self._store, self._owner, self._notes, _VERSION, notes.model_dump_json())

    def forget(self) -> None:
        derived.forget(self._store, self._owner, self._notes)

    def stop(self) -> None:
        """It reaches an analyst in any process."""
        self._store.ask_to_stop(self._lock_name)

    def is_told_to_stop(self) -> bool:
        has_lost_a_run = not all(map(self._store.exists, self._run_ids))
        return has_lost_a_run or self._store.is_asked_to_stop(self._lock_name)

    def _stored(self, kind: str) -> Notes | None:
        """Damaged notes count as none, since the answers can be read again."""
        body = derived.kept(self._store, self._owner, kind, _VERSION)
        try:
            return Notes.model_validate_json(body) if body else None
        except ValidationError:
            return None
