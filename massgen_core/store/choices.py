"""What people chose: which runs to put side by side, and which of them to pick blind."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from massgen_core.analysis.summary import RunSummary
from massgen_core.store.runs import Store


class StoredComparison(NamedTuple):
    runs: list[RunSummary]
    blind: bool
    """Whether it was left before its names were shown."""
    picks: int


def record_comparison(store: Store, run_ids: Sequence[str], blind: bool) -> None:
    row = (json.dumps(sorted(run_ids)), time.time(), json.dumps(list(run_ids)), blind)
    store.change("INSERT OR REPLACE INTO comparisons VALUES (?, ?, ?, ?)", *row)


def comparisons(store: Store, most: int) -> list[StoredComparison]:
    """Lists the latest comparisons first, without deleted runs. One that has grown is listed once, as it is now."""
    rows = store.rows(
        "SELECT columns, blind, at FROM comparisons UNION ALL SELECT among, 0, max(at) FROM picks "
        "WHERE among NOT IN (SELECT among FROM comparisons) GROUP BY among ORDER BY 3 DESC"
    )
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


def _summaries(store: Store, run_ids: Iterable[str]) -> list[RunSummary]:
    found = (each for run_id in run_ids for each in store.values("SELECT summary FROM runs WHERE id = ?", run_id))
    return list(map(RunSummary.model_validate_json, found))


def record_pick(store: Store, among: Iterable[str], chosen: str) -> None:
    store.change("INSERT INTO picks VALUES (?, ?, ?)", json.dumps(sorted(among)), time.time(), chosen)


def picks_between(store: Store, run_ids: Iterable[str]) -> dict[frozenset[str], Counter[str]]:
    """Counts the picks from each set of runs that held at least two of these, the earliest set first.

    Older releases stored a pick even where only one run had an answer. That was no choice, so it is left out.
    """
    rows = store.rows(
        "SELECT among, chosen FROM picks WHERE "
        "(SELECT count(*) FROM json_each(among) WHERE value IN (SELECT value FROM json_each(?))) > 1 ORDER BY at",
        json.dumps(list(run_ids)),
    )
    found: dict[frozenset[str], Counter[str]] = {}
    for among, chosen in rows:
        found.setdefault(frozenset(json.loads(among)), Counter())[chosen] += 1
    return {among: chosen for among, chosen in found.items() if _had_a_choice(store, among)}


def _had_a_choice(store: Store, among: frozenset[str]) -> bool:
    unanswered = sum(run.winner_name is None for run in _summaries(store, among))
    return len(among) - unanswered > 1
