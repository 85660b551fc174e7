"""The tables for studies. A study's runs are in the log like any others; a cell points to one and keeps its grade."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from massgen_core.errors import InputError
from massgen_core.store.runs import Store, delete_runs

_AT_SLOT = "(study_id, question, repeat, mix, versus) = (?, ?, ?, ?, ?)"
_FINISHED = "result IS NOT NULL AND (run_id = '' OR run_id IN (SELECT id FROM runs))"
"""A cell whose run has been deleted is missing again."""


class Slot(NamedTuple):
    """The place in a study of one team's run on one question, by positions from 0."""

    question: int
    repeat: int
    mix: int


class PairSlot(NamedTuple):
    """The place of the judge's choice between two teams' answers, which it is shown in this order."""

    question: int
    repeat: int
    first: int
    second: int

    @property
    def sides(self) -> tuple[Slot, Slot]:
        """The runs whose answers are compared."""
        return Slot(self.question, self.repeat, self.first), Slot(self.question, self.repeat, self.second)

    @property
    def swapped(self) -> "PairSlot":
        return self._replace(first=self.second, second=self.first)


class ReplySlot(NamedTuple):
    """The place of the judge's run on one reply of a team. What it finds is kept in the result of the team's run."""

    run: Slot
    reply: int

    @property
    def question(self) -> int:
        return self.run.question


class ChoreSlot(NamedTuple):
    """The place of a judge's run that belongs to no question: a part of its exam, or a grouping of its reasons."""

    chore: int
    number: int


AnySlot = Slot | PairSlot | ReplySlot | ChoreSlot


def _columns(slot: AnySlot) -> tuple[int, int, int, int]:
    """Encodes the kind of slot in the stored column `versus`: -1 for a run, 0 and up for a pair, less for the rest."""
    if isinstance(slot, Slot):
        return (*slot, -1)
    if isinstance(slot, ReplySlot):
        return (*slot.run, -2 - slot.reply)
    if isinstance(slot, ChoreSlot):
        return (-1, *slot, -2)
    return slot


class StudyRow(NamedTuple):
    id: str
    started_at: float
    title: str
    progress: str


class Studies:
    """The stored studies, whose plans, progress and results go in and out as JSON."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def save(self, study_id: str, title: str, plan: str) -> None:
        with self._store.transaction() as db:
            db.execute(
                "INSERT INTO studies VALUES (?, ?, ?, '{}') ON CONFLICT (id) DO UPDATE SET title = excluded.title",
                (study_id, time.time(), title),
            )
            db.execute("INSERT OR REPLACE INTO plans VALUES (?, ?)", (study_id, plan))

    def rows(self, study_id: str | None = None) -> list[StudyRow]:
        """Returns every study, newest first, or only the one with that id."""
        query = "SELECT id, started_at, title, progress FROM studies WHERE id = coalesce(?, id)"
        return list(map(StudyRow._make, self._store.rows(f"{query} ORDER BY started_at DESC", study_id)))

    def plan(self, study_id: str) -> str:
        for body in self._store.values("SELECT body FROM plans WHERE study_id = ?", study_id):
            return str(body)
        raise InputError(f"There is no study “{study_id}”. The dashboard's Compare page lists them.")

    def save_progress(self, study_id: str, progress: str) -> None:
        self._store.change("UPDATE studies SET progress = ? WHERE id = ?", progress, study_id)

    def correct_progress(self, study_id: str, old: str, new: str) -> None:
        """Replaces the stored progress, unless the study has been continued meanwhile."""
        self._store.change("UPDATE studies SET progress = ? WHERE id = ? AND progress = ?", new, study_id, old)

    def put_cell(self, study_id: str, slot: AnySlot, settings: str, run_id: str, result: str | None = None) -> None:
        """Stores a cell in place of any other in its slot, so that one that is delivered twice counts once."""
        cell = (study_id, *_columns(slot), settings, run_id, result)
        self._store.change("INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *cell)

    def results(self, study_id: str) -> dict[Slot | PairSlot, str]:
        """Returns the results of the teams' runs and of the judged pairs."""
        rows = self._store.rows(
            "SELECT question, repeat, mix, versus, result FROM cells "
            f"WHERE study_id = ? AND versus >= -1 AND {_FINISHED} ORDER BY question, repeat, mix, versus",
            study_id,
        )
        return {Slot._make(row[:3]) if row[3] == -1 else PairSlot._make(row[:4]): row[4] for row in rows}

    def chores(self, study_id: str) -> list[str]:
        """Returns what each of the judges' chores spent."""
        return self._store.values(
            f"SELECT result FROM cells WHERE (study_id, question) = (?, -1) AND {_FINISHED}", study_id
        )

    def result(self, study_id: str, slot: Slot) -> str | None:
        query = f"SELECT result FROM cells WHERE {_AT_SLOT} AND {_FINISHED}"
        return next(iter(self._store.values(query, study_id, *_columns(slot))), None)

    def results_of_run(self, run_id: str) -> list[str]:
        """Returns a run's result in each study that uses it."""
        return self._store.values("SELECT result FROM cells WHERE run_id = ? AND result IS NOT NULL", run_id)

    def replace_results(self, study_id: str, changes: Iterable[tuple[Slot | PairSlot, str, str]]) -> int:
        """Puts each new result in place of the old, if that is still there. Returns how many it replaced."""
        with self._store.transaction() as db:
            rows = [(new, study_id, *_columns(slot), old) for slot, old, new in changes]
            return db.executemany(f"UPDATE cells SET result = ? WHERE {_AT_SLOT} AND result = ?", rows).rowcount

    def costs(self, study_id: str) -> dict[str, float | None]:
        """The known dollars for each cell's run, or `None` for one without a result."""
        cost = "iif(result IS NULL, NULL, coalesce(json_extract(result, '$.known_cost_usd'), 0))"
        return dict(self._store.rows(f"SELECT run_id, {cost} FROM cells WHERE study_id = ?", study_id))

    def reused_runs(self, study_id: str) -> set[str]:
        """The runs of its cells that another study began."""
        begun_elsewhere = "seq = 0 AND json_extract(body, '$.study') IS NOT study_id"
        query = f"SELECT run_id FROM cells JOIN events USING (run_id) WHERE study_id = ? AND {begun_elsewhere}"
        return set(self._store.values(query, study_id))

    def runs_from_before(self, study_id: str, seconds: float) -> tuple[int, float | None]:
        """Counts the teams' runs that are more than `seconds` older than the study, and gives the oldest one's time."""
        query = (
            "SELECT count(*), min(runs.started_at) FROM cells JOIN runs ON runs.id = run_id JOIN studies ON "
            "studies.id = study_id WHERE study_id = ? AND versus = -1 AND runs.started_at < studies.started_at - ?"
        )
        [(number, oldest_at)] = self._store.rows(query, study_id, seconds)
        return number, oldest_at

    def mixes_with_a_result(self, study_id: str, question: int, repeat: int) -> list[int]:
        query = f"SELECT mix FROM cells WHERE (study_id, question, repeat, versus) = (?, ?, ?, -1) AND {_FINISHED}"
        return self._store.values(query, study_id, question, repeat)

    def reopen(self, study_id: str, slots: Iterable[Slot | PairSlot]) -> None:
        """Empties the cells in these slots, so that they are run again."""
        with self._store.transaction() as db:
            db.executemany(f"DELETE FROM cells WHERE {_AT_SLOT}", [(study_id, *_columns(slot)) for slot in slots])

    def finished_settings(self) -> set[str]:
        """The settings of every cell that has an undisrupted answer."""
        flaws = ", ".join(f"json_extract(result, '$.{name}')" for name in ("error", "disruption", "guessed_agreement"))
        return set(self._store.values(f"SELECT settings FROM cells WHERE {_FINISHED} AND coalesce({flaws}) IS NULL"))

    def settings_before(self, version: int) -> list[tuple[str, str]]:
        """The study and the settings of each run whose result is in an older version."""
        is_older = "coalesce(json_extract(result, '$.version'), 0) < ?"
        query = f"SELECT study_id, settings FROM cells WHERE versus = -1 AND {_FINISHED} AND {is_older}"
        return self._store.rows(query, version)

    def runs_with(self, settings: str) -> list[str]:
        """The runs that any study has made with these settings, newest first."""
        query = "SELECT id FROM runs WHERE id IN (SELECT run_id FROM cells WHERE settings = ?) ORDER BY started_at DESC"
        return self._store.values(query, settings)

    def delete(self, study_id: str) -> None:
        """Removes a study, and those of its runs that no other study uses, the ones replaced by a retry included."""
        with self._store.transaction() as db:
            its_own = db.execute(
                "SELECT run_id FROM cells WHERE study_id = :id "
                "UNION SELECT id FROM runs JOIN events ON run_id = id AND seq = 0 "
                "WHERE kind = 'cell' AND json_extract(body, '$.study') = :id "
                "EXCEPT SELECT run_id FROM cells WHERE study_id != :id",
                {"id": study_id},
            )
            delete_runs(db, {run_id for (run_id,) in its_own})
            db.execute("DELETE FROM studies WHERE id = ?", (study_id,))
        self._store.shrink()
