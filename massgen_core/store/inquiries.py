"""The rows that hold a run's interviews, probes and polls. `Store` is the way to them."""

import sqlite3
from collections.abc import Callable

from pydantic import TypeAdapter

from massgen_core.protocol.inquiries import NO_INQUIRIES, Inquiries, Inquiry, PollName

_INQUIRY: TypeAdapter[Inquiry] = TypeAdapter(Inquiry)


def poll_id(talk: str, name: PollName) -> str:
    """Gives what a poll's votes are stored under. No id has an @, and a talk's rows go with any word of its id."""
    return f"{talk} @first" if name == "first" else talk


def lock_name(run_id: str, inquiry_id: str) -> str:
    """Names the lock that is held while an inquiry is under way, and through which it is stopped."""
    return f"inquiry+{run_id}+{inquiry_id}"


def read(db: sqlite3.Connection, run_id: str, is_live: Callable[[str], bool]) -> Inquiries:
    """Reads a run's inquiries. One that is unfinished, and that no process is working on, counts as stopped."""
    left = {each.id for each in _asked(db, run_id, "asking") if not is_live(lock_name(run_id, each.id))}
    asked = [  # read again, since one may have been finished in between
        each.model_copy(update={"status": "stopped"}) if each.status == "asking" and each.id in left else each
        for each in _asked(db, run_id, "%")
    ]
    counting = "SELECT choice, count(*) FROM poll_votes WHERE talk = ? GROUP BY choice"
    names: tuple[PollName, ...] = ("first", "latest")
    polls = {name: votes for name in names if (votes := dict(db.execute(counting, (poll_id(run_id, name),))))}
    return Inquiries(asked=tuple(asked), polls=polls) if asked or polls else NO_INQUIRIES


def _asked(db: sqlite3.Connection, run_id: str, status: str) -> list[Inquiry]:
    query = "SELECT body FROM inquiries WHERE run_id = ? AND status LIKE ? ORDER BY rowid"
    return [_INQUIRY.validate_json(body) for (body,) in db.execute(query, (run_id, status)).fetchall()]


def keep(db: sqlite3.Connection, run_id: str, inquiry: Inquiry) -> None:
    """Stores an inquiry as it now stands. Nothing is kept for a run that has been deleted."""
    db.execute(
        "INSERT INTO inquiries SELECT id, ?, ?, ? FROM runs WHERE id = ? "
        "ON CONFLICT DO UPDATE SET status = excluded.status, body = excluded.body",
        (inquiry.id, inquiry.status, inquiry.model_dump_json(), run_id),
    )


def add(db: sqlite3.Connection, run_id: str, inquiries: Inquiries) -> None:
    """Stores those of a run from elsewhere, whose voters are not known apart."""
    for inquiry in inquiries.asked:
        keep(db, run_id, inquiry)
    for name, votes in inquiries.polls.items():
        choices = (choice for choice, times in votes.items() for _ in range(times))
        rows = [(poll_id(run_id, name), f"imported {number}", choice) for number, choice in enumerate(choices)]
        db.executemany("INSERT OR REPLACE INTO poll_votes VALUES (?, ?, ?)", rows)
