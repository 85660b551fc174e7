"""The table that lists and finds runs without reading their events."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from massgen_core.analysis.summary import RunKind, RunSummary, searchable, summarise
from massgen_core.events import Status
from massgen_core.protocol.state import RunState
from massgen_core.store import follow_ups
from massgen_core.store.search import searched, terms

UNLISTED: tuple[RunKind, ...] = ("example", "cell")


@dataclass(frozen=True)
class Filter:
    """Which runs to list. Recorded examples and the cells of studies are listed only when asked for by kind."""

    text: str = ""
    """The words, and phrases in quotation marks, that must all occur, with any letter case and accents."""
    status: Status | None = None
    kind: RunKind | None = None
    branch_of: str | None = None
    among: tuple[str, ...] = ()
    """The ids of the only runs to list, if there are any."""
    without: tuple[RunKind, ...] = ()
    """More kinds to leave out, unless one is asked for."""


EVERY_RUN = Filter()


def update(db: sqlite3.Connection, state: RunState, config_path: Path | None) -> None:
    run = summarise(state)
    path = str(config_path) if config_path else None
    text = searched(searchable(state))
    db.execute(
        "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, '', ?, ?) ON CONFLICT (id) DO UPDATE "
        "SET status = excluded.status, summary = excluded.summary, searchable = excluded.searchable",
        (run.id, run.started_at, run.status, run.kind, run.branch_of, path, run.model_dump_json(), text),
    )
    if state.start.follows:
        follow_ups.link(db, run.id, state.start.follows)


def search(db: sqlite3.Connection, wanted: Filter, limit: int) -> list[RunSummary]:
    where, values = _where(wanted)
    rows = db.execute(
        f"SELECT summary, title FROM runs WHERE {where} ORDER BY started_at DESC LIMIT ?", [*values, limit]
    )
    return _summaries(rows)


def look_up(db: sqlite3.Connection, run_ids: Sequence[str]) -> list[RunSummary]:
    """Returns those of these runs that are stored, in the order given."""
    query = "SELECT summary, title FROM json_each(?) AS asked JOIN runs ON runs.id = asked.value ORDER BY asked.key"
    return _summaries(db.execute(query, [json.dumps(run_ids)]))


def outline(db: sqlite3.Connection, kind: RunKind | None) -> list[tuple[str, str, str, str]]:
    """Lists each run's id, stored status and name and, while it is going, the summary that changes with each step."""
    where, values = _where(Filter(kind=kind))
    going = "CASE status WHEN 'running' THEN summary ELSE '' END"
    return db.execute(f"SELECT id, status, title, {going} FROM runs WHERE {where}", values).fetchall()


def count(db: sqlite3.Connection, wanted: Filter) -> int:
    """Counts runs. It cannot tell running ones from interrupted ones."""
    where, values = _where(wanted)
    return int(db.execute(f"SELECT count(*) FROM runs WHERE {where}", values).fetchone()[0])


def _summaries(rows: Iterable[tuple[str, str]]) -> list[RunSummary]:
    return [RunSummary.model_validate_json(summary).model_copy(update={"title": title}) for summary, title in rows]


def _where(wanted: Filter) -> tuple[str, list[str]]:
    tests: list[tuple[str, str]] = []
    if wanted.kind:
        tests.append(("kind = ?", wanted.kind))
    else:
        tests += [("kind != ?", kind) for kind in (*UNLISTED, *wanted.without)]
    if wanted.status:
        tests.append(("status = ?", "running" if wanted.status == "interrupted" else wanted.status))
    if wanted.branch_of:
        tests.append(("branch_of = ?", wanted.branch_of))
    if wanted.among:
        tests.append(("id IN (SELECT value FROM json_each(?))", json.dumps(wanted.among)))
    for term in terms(wanted.text):
        tests.append(("instr(searched(title) || char(10) || searchable, ?)", term))
    return " AND ".join(test for test, _ in tests), [value for _, value in tests]
