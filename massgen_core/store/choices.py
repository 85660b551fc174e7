"""What people chose: runs to put side by side, a blind pick among runs, and a room's vote among one run's answers."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from massgen_core.analysis.summary import RunSummary
from massgen_core.store.runs import Store
from massgen_core.store.talks import poll_votes, record_poll_vote


class StoredComparison(NamedTuple):
    runs: list[RunSummary]
    blind: bool
    """Whether it was left before its names were shown."""
    picks: int


def record_comparison(store: Store, run_ids: Sequence[str], blind: bool) -> None:
    row = (json.dumps(sorted(run_ids)), time.time(), json.dumps(list(run_ids)), blind)
    with store.transaction() as db:
        db.execute("INSERT OR REPLACE INTO comparisons VALUES (?, ?, ?, ?)", row)


def comparisons(store: Store, most: int) -> list[StoredComparison]:
    """The latest first, without deleted runs. One that has grown is listed once, as it is now."""
    with store.transaction() as db:
        rows = db.execute(
            "SELECT columns, blind, at FROM comparisons UNION ALL SELECT among, 0, max(at) FROM picks "
            "WHERE among NOT IN (SELECT among FROM comparisons) GROUP BY among ORDER BY 3 DESC"
        ).fetchall()
    found: list[StoredComparison] = []
    for columns, blind, _ in rows:
        if len(found) == most:
            break
        runs = _summaries(store, json.loads(columns))
        run_ids = {run.id for run in runs}
        if len(run_ids) > 1 and not any(run_ids <= {run.id for run in later.runs} for later in found):
            total = sum(chosen.total() for chosen in picks_between(store, run_ids).values())
            found.append(StoredComparison(runs, bool(blind), total))
    return found


def _summaries(store: Store, run_ids: list[str]) -> list[RunSummary]:
    with store.transaction() as db:
        rows = (row for run_id in run_ids for row in db.execute("SELECT summary FROM runs WHERE id = ?", (run_id,)))
        return [RunSummary.model_validate_json(summary) for (summary,) in rows]


def record_pick(store: Store, among: Iterable[str], chosen: str) -> None:
    with store.transaction() as db:
        db.execute("INSERT INTO picks VALUES (?, ?, ?)", (json.dumps(sorted(among)), time.time(), chosen))


def picks(store: Store, among: Iterable[str]) -> Counter[str]:
    """How often each of these runs was picked from exactly these."""
    with store.transaction() as db:
        rows = db.execute("SELECT chosen FROM picks WHERE among = ?", (json.dumps(sorted(among)),))
        return Counter(chosen for (chosen,) in rows)


def picks_between(store: Store, run_ids: Iterable[str]) -> dict[frozenset[str], Counter[str]]:
    """The picks from each set of runs that held at least two of these, the earliest set first."""
    with store.transaction() as db:
        rows = db.execute(
            "SELECT among, chosen FROM picks WHERE "
            "(SELECT count(*) FROM json_each(among) WHERE value IN (SELECT value FROM json_each(?))) > 1 ORDER BY at",
            (json.dumps(list(run_ids)),),
        ).fetchall()
    found: dict[frozenset[str], Counter[str]] = {}
    for among, chosen in rows:
        found.setdefault(frozenset(json.loads(among)), Counter())[chosen] += 1
    return found


def record_room_vote(store: Store, run_id: str, viewer: str, agent: str) -> None:
    """In the poll of that run's talk."""
    if store.exists(run_id):
        record_poll_vote(store, run_id, viewer, agent)


def room_votes(store: Store, run_id: str) -> dict[str, str]:
    """Each viewer's favourite agent."""
    return poll_votes(store, run_id)
