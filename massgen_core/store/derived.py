"""The table of derived results: what has been worked out from a run.

A result never changes its run or the run's usage. Raise a kind's `version` when the way of working it out changes.
People's corrections to a reading are here too, and those must never be thrown away. Call these off the event loop.
"""

from collections.abc import Callable

from massgen_core.store.runs import Store


def derived(store: Store, run_id: str, kind: str, version: int, work_out: Callable[[], str]) -> str:
    """Returns the kept result for a run that has ended, as JSON, and works it out first if there is none."""
    body = kept(store, run_id, kind, version)
    if body is None:
        body = work_out()
        if not store.is_read_only:
            keep(store, run_id, kind, version, body)
    return body


def kept(store: Store, run_id: str, kind: str, version: int) -> str | None:
    bodies = store.values("SELECT body FROM derived WHERE (run_id, kind, version) = (?, ?, ?)", run_id, kind, version)
    return str(bodies[0]) if bodies else None


def keep(store: Store, run_id: str, kind: str, version: int, body: str) -> None:
    """Stores a result in place of any other of its kind. Nothing is kept for a run that has been deleted."""
    with store.transaction() as db:
        db.execute("DELETE FROM derived WHERE (run_id, kind) = (?, ?)", (run_id, kind))
        db.execute("INSERT INTO derived SELECT id, ?, ?, ? FROM runs WHERE id = ?", (kind, version, body, run_id))


def change(store: Store, run_id: str, kind: str, version: int, changed: Callable[[str], str]) -> None:
    """Changes a result, at first empty, in one transaction, so that two writers lose nothing of each other's."""
    key, where = (run_id, kind, version), "WHERE (run_id, kind, version) = (?, ?, ?)"
    with store.transaction() as db:
        db.execute("INSERT OR IGNORE INTO derived SELECT id, ?, ?, '' FROM runs WHERE id = ?", (kind, version, run_id))
        for (body,) in db.execute(f"SELECT body FROM derived {where}", key).fetchall():
            db.execute(f"UPDATE derived SET body = ? {where}", (changed(body), *key))


def forget(store: Store, run_id: str, kind: str) -> None:
    store.change("DELETE FROM derived WHERE (run_id, kind) = (?, ?)", run_id, kind)
