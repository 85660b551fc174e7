"""The tables of talks: what each presenter has changed, as JSON, and the room's votes in its poll."""

from collections.abc import Callable, Iterable

from massgen_core.store.runs import Store

_UNCHANGED = "{}"


def talk_id(subject_ids: Iterable[str]) -> str:
    """Makes a talk's id from that of a run or a study, or those of several runs. It is deleted with any of them."""
    return " ".join(sorted(set(subject_ids)))


def stored_edits(store: Store, talk: str) -> str:
    return "".join(store.values("SELECT edits FROM talks WHERE id = ?", talk)) or _UNCHANGED


def change_edits(store: Store, talk: str, change: Callable[[str], str]) -> None:
    """Changes a talk's edits in one transaction, so that two windows lose nothing of each other's."""
    with store.transaction() as db:
        db.execute("INSERT OR IGNORE INTO talks VALUES (?, ?)", (talk, _UNCHANGED))
        (edits,) = db.execute("SELECT edits FROM talks WHERE id = ?", (talk,)).fetchone()
        db.execute("UPDATE talks SET edits = ? WHERE id = ?", (change(edits), talk))


def record_poll_vote(store: Store, talk: str, viewer: str, choice: str) -> None:
    """Stores a viewer's vote, in place of their earlier one."""
    store.change("INSERT OR REPLACE INTO poll_votes VALUES (?, ?, ?)", talk, viewer, choice)


def poll_votes(store: Store, talk: str) -> dict[str, str]:
    """Returns each viewer's choice: an agent's id or, in a comparison, a run's."""
    return dict(store.rows("SELECT viewer, choice FROM poll_votes WHERE talk = ?", talk))


def reset_poll(store: Store, talk: str) -> None:
    store.change("DELETE FROM poll_votes WHERE talk = ?", talk)
