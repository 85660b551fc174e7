"""The table of case-study drafts, which go in and out as JSON."""

import time

from massgen_core.store.runs import Store


def save_draft(store: Store, draft_id: str, body: str) -> None:
    store.change("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?)", draft_id, time.time(), body)


def replace_draft(store: Store, draft_id: str, before: str, body: str) -> bool:
    """Replaces a draft only if it is still stored as `before`, and says whether it was."""
    update = "UPDATE drafts SET saved_at = ?, body = ? WHERE (id, body) = (?, ?)"
    return store.change(update, time.time(), body, draft_id, before) > 0


def all_drafts(store: Store, draft_id: str | None = None) -> list[str]:
    """Returns every draft, the last saved first, or only the one with that id."""
    return store.values("SELECT body FROM drafts WHERE id = coalesce(?, id) ORDER BY saved_at DESC", draft_id)


def delete_draft(store: Store, draft_id: str) -> None:
    store.change("DELETE FROM drafts WHERE id = ?", draft_id)
