"""The table of collections, which go in and out as JSON."""

import time
from collections.abc import Callable

from massgen_core.store.runs import Store


def add_collection(store: Store, collection_id: str, body: str) -> None:
    """Stores a collection, unless one has that id."""
    store.change("INSERT OR IGNORE INTO collections VALUES (?, ?, ?)", collection_id, time.time(), body)


def stored_collections(store: Store, collection_id: str | None = None) -> list[str]:
    """Returns every collection, the last changed first, or only the one with that id."""
    query = "SELECT body FROM collections WHERE id = coalesce(?, id) ORDER BY saved_at DESC"
    return store.values(query, collection_id)


def change_stored_collection(store: Store, collection_id: str, change: Callable[[str], str]) -> None:
    """Changes a collection in one transaction, so that two windows lose nothing of each other's."""
    with store.transaction() as db:
        for (body,) in db.execute("SELECT body FROM collections WHERE id = ?", (collection_id,)).fetchall():
            update = "UPDATE collections SET saved_at = ?, body = ? WHERE id = ?"
            db.execute(update, (time.time(), change(body), collection_id))


def delete_collection(store: Store, collection_id: str) -> None:
    """Deletes a collection and the edits to its talk. Its runs, studies and case studies stay."""
    with store.transaction() as db:
        db.execute("DELETE FROM collections WHERE id = ?", (collection_id,))
        db.execute("DELETE FROM talks WHERE id = ?", (collection_id,))
