"""Appends events to runs and reads them back. Any number of processes may share one store."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from filelock import BaseFileLock, FileLock
from pydantic import ValidationError
from pydantic_core import to_json

from massgen_core import events as ev
from massgen_core.analysis.summary import RunKind, RunSummary, summarise
from massgen_core.errors import InputError, StoreError
from massgen_core.logfile import log_fault
from massgen_core.protocol.inquiries import NO_INQUIRIES, Inquiries, Inquiry
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.store import connection, follow_ups, index, inquiries
from massgen_core.store.live import LiveWork, Signal
from massgen_core.store.search import searched
from massgen_core.store.texts import Texts, unpack_json
from massgen_core.system.paths import data_home

_CHANGES_SUMMARY = (ev.RunStarted, ev.StepStarted, ev.RunPaused, ev.RunResumed, ev.WinnerDecided, ev.RunEnded)


class Store:
    """The runs in one data folder. Safe to share between threads."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home or data_home()
        self.path = self.home / "runs.db"
        self._guard = threading.RLock()
        self._live = LiveWork(self.home)
        with self._explained():
            self.is_read_only = connection.is_read_only(self.path)
            if self.is_read_only:
                self._db = connection.open_to_read(self.path)
            else:
                self._db = connection.open_to_write(self.path)
            self._db.create_function("searched", 1, searched, deterministic=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._guard:
            self._db.close()

    def append(
        self, state: RunState, *entries: ev.Entry, config_path: Path | None = None, texts: Texts | None = None
    ) -> None:
        """Stores `entries`, which led to `state`: all of them or none.

        A writer that appends often passes the run's `texts` each time, and must not use them again after a failure.
        """
        run_id = state.start.run_id
        texts = texts or self.texts(run_id)
        first_new = len(texts.all)
        events = [{"run": run_id, "at": each.at, "body": to_json(texts.pack(each.event)).decode()} for each in entries]
        new_texts = [(run_id, number, texts.all[number]) for number in range(first_new, len(texts.all))]
        # Every run's notes are in its inbox, even if they were copied, so that `delete` can find their files.
        given = [each.event for each in entries if isinstance(each.event, ev.NoteGiven)]
        notes = [(run_id, note.id, note.model_dump_json()) for note in given]
        with self.transaction() as db:
            if any(isinstance(entry.event, _CHANGES_SUMMARY) for entry in entries):
                index.update(db, state, config_path)
            db.executemany("INSERT OR IGNORE INTO inbox VALUES (?, ?, ?)", notes)
            db.executemany("INSERT INTO texts VALUES (?, ?, ?)", new_texts)
            db.executemany(
                "INSERT INTO events "
                "SELECT :run, coalesce(max(seq), -1) + 1, :at, :body FROM events WHERE run_id = :run",
                events,
            )

    def texts(self, run_id: str) -> Texts:
        return Texts(self.values("SELECT body FROM texts WHERE run_id = ? ORDER BY number", run_id))

    def add(
        self, entries: Sequence[ev.Entry], config_path: Path | None = None, asked: Inquiries = NO_INQUIRIES
    ) -> RunState:
        """Stores a whole run made elsewhere, unless one with its id is here already. Returns the stored run."""
        state = fold(entries)
        with self._explained(), FileLock(self.home / "live" / "adding"):
            if not self.exists(state.start.run_id):
                self.append(state, *entries, config_path=config_path)
                with self.transaction() as db:
                    inquiries.add(db, state.start.run_id, asked)
        return self.state(state.start.run_id)

    def entries(self, run_id: str, skip: int = 0) -> list[ev.Entry]:
        """Returns a run's events, after the first `skip`."""
        return self._entries(run_id, "AND seq >= ? ORDER BY seq", skip)

    def state(self, run_id: str) -> RunState:
        """Returns a run as it is now, or raises `InputError` if there is none with that id."""
        live = self.is_live(run_id)  # asked first: a run that ends in between has its last event read below
        entries = self.entries(run_id)
        if not entries:
            if self.values("SELECT 1 FROM studies WHERE id = ?", run_id):
                advice = f"That is a study. For its report: massgen export {run_id} -o report.html"
            else:
                advice = "See the list with: massgen runs"
            raise InputError(f"There is no run “{run_id}”. {advice}")
        return as_seen(replace(fold(entries), inquiries=self.inquiries(run_id)), live)

    def moment(self, run_id: str) -> int:
        """Counts a run's events."""
        return int(self.values("SELECT count(*) FROM events WHERE run_id = ?", run_id)[0])

    def inquiries(self, run_id: str) -> Inquiries:
        with self._explained():
            return inquiries.read(self._db, run_id, self.is_live)

    def keep_inquiry(self, run_id: str, inquiry: Inquiry) -> None:
        with self.transaction() as db:
            inquiries.keep(db, run_id, inquiry)

    def start(self, run_id: str) -> ev.RunStarted | None:
        """Returns a run's first event without reading the rest, or `None` if there is no such run."""
        first = [entry.event for entry in self._entries(run_id, "AND seq = 0")]
        return next((event for event in first if isinstance(event, ev.RunStarted)), None)

    def final_answer(self, run_id: str) -> str:
        """Returns an ended run's final answer, or "", without reading the rest of the run."""
        last = [entry.event for entry in self._entries(run_id, "ORDER BY seq DESC LIMIT 4")]
        return next((event.text for event in last if isinstance(event, ev.FinalAnswerGiven)), "")

    def exists(self, run_id: str) -> bool:
        return bool(self.values("SELECT 1 FROM runs WHERE id = ?", run_id))

    def summaries(self, limit: int = -1, wanted: index.Filter = index.EVERY_RUN) -> list[RunSummary]:
        """Lists runs, newest first."""
        # The index cannot tell running from interrupted, so those are filtered here, and before the limit.
        filtered_here = wanted.status in ("running", "interrupted")
        with self._explained():
            found = index.search(self._db, wanted, -1 if filtered_here else limit)
        runs = [run for run in map(self._up_to_date, found) if wanted.status in (None, run.status)]
        return runs if limit < 0 else runs[:limit]

    def count(self, wanted: index.Filter) -> int:
        if wanted.status in ("running", "interrupted"):
            return len(self.summaries(wanted=wanted))
        with self._explained():
            return index.count(self._db, wanted)

    def summaries_of(self, run_ids: Sequence[str]) -> list[RunSummary]:
        """Lists those of these runs that are stored, of whatever kind, in the order given."""
        with self._explained():
            found = index.look_up(self._db, run_ids)
        return [self._up_to_date(run) for run in found]

    def fingerprint(self, kind: RunKind | None) -> int:
        """Returns a number that changes when a run of that kind is added, renamed or deleted, or moves on."""
        with self._explained():
            rows = index.outline(self._db, kind)
        live = [self.is_live(run_id) for run_id, status, *_ in rows if status == "running"]
        return hash((*rows, *live))

    def rename(self, run_id: str, title: str) -> None:
        """Gives a run a name. An empty one brings the prompt back."""
        self.change("UPDATE runs SET title = ? WHERE id = ?", " ".join(title.split()), run_id)

    def title(self, run_id: str) -> str:
        """Returns the name that a run was given, if any."""
        return "".join(self.values("SELECT title FROM runs WHERE id = ?", run_id))

    def delete(self, run_id: str) -> None:
        """Removes a run, and the attached files that no other run has. Its follow-ups and what-ifs stay whole."""
        if self.is_live(run_id):
            raise InputError("This run is still going. Stop it first.")
        digests = [file.sha256 for file in self.state(run_id).attachments if file.sha256]
        with self.transaction() as db:
            delete_runs(db, {run_id})
            db.executemany(
                "DELETE FROM files WHERE sha256 = :digest AND NOT EXISTS "
                "(SELECT 1 FROM runs JOIN events ON run_id = id AND seq = 0 WHERE instr(body, :digest)) AND NOT EXISTS "
                "(SELECT 1 FROM inbox WHERE instr(body, :digest))",
                [{"digest": digest} for digest in digests],
            )
        self.shrink()

    def shrink(self) -> None:
        """Gives the disk back the space of what was deleted. If that cannot be done now, the next deletion does it."""
        with self._guard, suppress(sqlite3.OperationalError):
            (shrinks_by_itself,) = self._db.execute("PRAGMA auto_vacuum").fetchone()
            # A store from an earlier release has to be rewritten once, which would hold up whatever is running.
            if not shrinks_by_itself and not self._live.is_any_live():
                self._db.execute("PRAGMA auto_vacuum = FULL")
                self._db.execute("VACUUM")
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def config_path(self, run_id: str) -> Path | None:
        """Returns the file that a run's team came from, where a key that it held can be read again."""
        paths = self.values("SELECT config_path FROM runs WHERE id = ?", run_id)
        return Path(paths[0]) if any(paths) else None

    def keep_file(self, sha256: str, content: bytes) -> None:
        self.change("INSERT OR IGNORE INTO files VALUES (?, ?)", sha256, content)

    def file(self, sha256: str) -> bytes:
        return bytes(self.values("SELECT content FROM files WHERE sha256 = ?", sha256)[0])

    def send_signal(self, name: str, signal: Signal) -> None:
        """Passes a request to a run, a study or a reading in any process. It never waits for the database."""
        with self._faults_explained():
            self._live.send(name, signal)

    def take_signals(self, name: str) -> list[Signal]:
        with self._faults_explained():
            return self._live.take_signals(name)

    def ask_to_stop(self, name: str) -> None:
        self.send_signal(name, Signal(kind="stop"))

    def is_asked_to_stop(self, name: str) -> bool:
        with self._faults_explained():
            return self._live.is_asked_to_stop(name)

    def claim(self, run_id: str) -> BaseFileLock:
        """Marks a run as live until the lock is released, which the system does if this process dies."""
        with self._faults_explained():
            lock = self._live.claim(run_id)
        if lock is None:
            raise InputError(f"Run {run_id} is still going. Open it with: massgen show {run_id}")
        return lock

    def release(self, lock: BaseFileLock) -> None:
        self._live.release(lock)

    def is_live(self, run_id: str) -> bool:
        """Says whether some process is carrying out this run. In a read-only folder, none is."""
        with self._faults_explained():
            return not self.is_read_only and self._live.is_live(run_id)

    def values(self, query: str, *given: object) -> list[Any]:
        """Returns the one column that a query selects."""
        return [value for (value,) in self.rows(query, *given)]

    def rows(self, query: str, *given: object) -> list[Any]:
        with self._explained():
            return self._db.execute(query, given).fetchall()

    def change(self, statement: str, *given: object) -> int:
        """Carries out one statement, and returns the number of rows that it changed."""
        with self.transaction() as db:
            return db.execute(statement, given).rowcount

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Opens a transaction for the tables beside the log, each of which has its own module in this package."""
        with self._explained(), self._db:
            yield self._db

    def _up_to_date(self, run: RunSummary) -> RunSummary:
        if run.status != "running":
            return run
        return summarise(self.state(run.id)).model_copy(update={"title": run.title})

    def _entries(self, run_id: str, which: str, *given: object) -> list[ev.Entry]:
        @cache
        def text_at(number: int) -> str:
            query = "SELECT body FROM texts WHERE (run_id, number) = (?, ?)"
            for (body,) in self._db.execute(query, (run_id, number)).fetchall():
                return str(body)
            raise sqlite3.DatabaseError(f"text {number} is missing")

        with self._explained():
            rows = self._db.execute(f"SELECT at, body FROM events WHERE run_id = ? {which}", (run_id, *given))
            try:
                return [ev.Entry(at, unpack_json(body, text_at)) for at, body in rows.fetchall()]
            except ValueError as error:
                raise sqlite3.DatabaseError("an event cannot be read") from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._guard, self._faults_explained():
            yield

    @contextmanager
    def _faults_explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise  # a wrong call, which says nothing about the file
        except (sqlite3.OperationalError, OSError) as error:
            raise StoreError(connection.cause(self.path, error)) from error
        except (sqlite3.DatabaseError, ValidationError) as error:
            where = log_fault("reading the store", error)
            raise StoreError(
                f"{self.path} is damaged, and has been left as it is. Restore it from a backup, move it away "
                f"to start afresh, or set MASSGEN_HOME to another folder. {where}"
            ) from error


def as_seen(state: RunState, live: bool) -> RunState:
    """Marks a run as interrupted if it has neither ended nor paused, and no process holds it."""
    return replace(state, status="interrupted") if state.shown_status == "running" and not live else state


def delete_runs(db: sqlite3.Connection, run_ids: set[str]) -> None:
    """Deletes runs, with all that is kept about them.

    Only notes on several runs have a kind with spaces, which stand before the other runs' ids.
    """
    db.executemany("DELETE FROM runs WHERE id = ?", [(run_id,) for run_id in run_ids])
    on_several = db.execute("SELECT run_id, kind FROM derived WHERE instr(kind, ' ')")
    orphans = [(owner, kind) for owner, kind in on_several if not run_ids.isdisjoint(kind.split()[1:])]
    db.executemany("DELETE FROM derived WHERE (run_id, kind) = (?, ?)", orphans)
    follow_ups.drop_loose_ends(db)
