"""The table that says which run follows which. Runs that it joins are a thread.

A deleted run's row stays for as long as a later run hangs on it, so a thread is not cut in two by a deletion.
"""

import sqlite3
from collections import defaultdict


def link(db: sqlite3.Connection, run_id: str, follows: str) -> None:
    db.execute(
        "INSERT INTO follow_ups VALUES (?, ?) ON CONFLICT (run_id) DO UPDATE SET follows = excluded.follows",
        (run_id, follows),
    )


def drop_loose_ends(db: sqlite3.Connection) -> None:
    """Removes the rows of deleted runs that no stored run comes after."""
    db.execute(
        """WITH RECURSIVE needed (id) AS (
            SELECT run_id FROM follow_ups JOIN runs ON id = run_id
            UNION SELECT follows FROM follow_ups JOIN needed ON run_id = needed.id
        ) DELETE FROM follow_ups WHERE run_id NOT IN needed"""
    )


class Links:
    """The whole table of follow-ups, in memory. An id in it need not be that of a stored run."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.parents: dict[str, str] = dict(db.execute("SELECT run_id, follows FROM follow_ups ORDER BY rowid"))
        self._children = defaultdict(list)
        for run_id, parent in self.parents.items():
            self._children[parent].append(run_id)

    def before(self, run_id: str) -> list[str]:
        """Lists the runs that led to this one, nearest first, as far back as is known."""
        line = {run_id: None}
        # Imported files could name each other in a ring.
        while run_id in self.parents and self.parents[run_id] not in line:
            run_id = self.parents[run_id]
            line[run_id] = None
        return list(line)[1:]

    def first(self, run_id: str) -> str:
        """Returns the run that began this one's thread."""
        return [run_id, *self.before(run_id)][-1]

    def onward(self, run_id: str) -> list[str]:
        """Lists the run and all that came of it, in reading order: each branch is whole before the next begins."""
        found: dict[str, None] = {}
        waiting = [run_id]
        while waiting:
            current = waiting.pop()
            if current not in found:
                found[current] = None
                waiting += reversed(self._children.get(current, ()))
        return list(found)
