"""The store's format. Its version, kept in `PRAGMA user_version`, is the number of migrations applied.

A released migration is never edited. Add a new one, and a frozen fixture of the format it makes.
"""

import sqlite3

from massgen_core.errors import StoreError
from massgen_core.store.search import searched

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # `runs` is an index for lists. Apart from `config_path` and `title`, it follows from `events`.
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY, started_at REAL NOT NULL, status TEXT NOT NULL, kind TEXT NOT NULL, branch_of TEXT,
            config_path TEXT, title TEXT NOT NULL DEFAULT '', summary TEXT NOT NULL, searchable TEXT NOT NULL
        )""",
        "CREATE INDEX runs_by_time ON runs (started_at)",
        "CREATE INDEX runs_by_origin ON runs (branch_of) WHERE branch_of IS NOT NULL",
        """CREATE TABLE events (
            run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, seq INTEGER NOT NULL, at REAL NOT NULL,
            body TEXT NOT NULL, PRIMARY KEY (run_id, seq)
        )""",
        # What a viewer has asked of a live run, whichever process runs it: stop, or go on without an agent.
        "CREATE TABLE signals (run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, body TEXT NOT NULL)",
        "CREATE TABLE files (sha256 TEXT PRIMARY KEY, content BLOB NOT NULL)",
    ),
    (
        """CREATE TABLE studies (
            id TEXT PRIMARY KEY, started_at REAL NOT NULL, title TEXT NOT NULL, progress TEXT NOT NULL,
            stop_wanted INTEGER NOT NULL DEFAULT 0
        )""",
        # Apart, since a plan can hold 100,000 questions and the progress is rewritten all the time.
        "CREATE TABLE plans (study_id TEXT PRIMARY KEY REFERENCES studies ON DELETE CASCADE, body TEXT NOT NULL)",
        # `settings` is a hash of all that affects the run's output, by which any study can reuse the run.
        """CREATE TABLE cells (
            study_id TEXT NOT NULL REFERENCES studies ON DELETE CASCADE,
            question INTEGER NOT NULL, repeat INTEGER NOT NULL, mix INTEGER NOT NULL, versus INTEGER NOT NULL,
            settings TEXT NOT NULL, run_id TEXT NOT NULL, result TEXT,
            PRIMARY KEY (study_id, question, repeat, mix, versus)
        )""",
        "CREATE INDEX cells_by_settings ON cells (settings)",
        "CREATE INDEX cells_by_run ON cells (run_id)",
        # A person's blind choice among runs. `among` is their sorted ids.
        "CREATE TABLE picks (among TEXT NOT NULL, at REAL NOT NULL, chosen TEXT NOT NULL)",
        "CREATE TABLE drafts (id TEXT PRIMARY KEY, saved_at REAL NOT NULL, body TEXT NOT NULL)",
        """CREATE TABLE room_votes (
            run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, viewer TEXT NOT NULL, agent TEXT NOT NULL,
            PRIMARY KEY (run_id, viewer)
        )""",
    ),
    (
        # Events written from here on refer to these by number. Earlier ones keep their own texts.
        """CREATE TABLE texts (
            run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, number INTEGER NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (run_id, number)
        )""",
        """CREATE TABLE derived (
            run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, kind TEXT NOT NULL, version INTEGER NOT NULL,
            body TEXT NOT NULL, PRIMARY KEY (run_id, kind, version)
        )""",
        # Runs that were put side by side. `among` is their sorted ids, and `columns` their order.
        """CREATE TABLE comparisons (
            among TEXT PRIMARY KEY, at REAL NOT NULL, columns TEXT NOT NULL, blind INTEGER NOT NULL
        )""",
        # Earlier formats hold only the beginnings of the prompt and of the final answer here.
        """UPDATE runs SET searchable = searched(searchable || char(10, 10) || coalesce((
            SELECT group_concat(coalesce(json_extract(body, '$.prompt'), json_extract(body, '$.text')), char(10, 10))
            FROM events WHERE run_id = id AND CASE WHEN json_valid(body) THEN json_extract(body, '$.type') END
                IN ('run_started', 'answer_submitted', 'final_answer_given')
        ), ''))""",
        # It has no foreign key, since a row can outlast its run. See `follow_ups.py`.
        "CREATE TABLE follow_ups (run_id TEXT PRIMARY KEY, follows TEXT NOT NULL)",
        """INSERT INTO follow_ups SELECT id, follows FROM (
            SELECT id, started_at, CASE WHEN json_valid(body) THEN json_extract(body, '$.follows') END AS follows
            FROM runs JOIN events ON run_id = id AND seq = 0
        ) WHERE follows IS NOT NULL ORDER BY started_at""",
    ),
    (
        # A talk's id is that of its run or its study, or those of several runs with spaces between them.
        "CREATE TABLE talks (id TEXT PRIMARY KEY, edits TEXT NOT NULL)",
        """CREATE TABLE poll_votes (
            talk TEXT NOT NULL, viewer TEXT NOT NULL, choice TEXT NOT NULL, PRIMARY KEY (talk, viewer)
        )""",
        "INSERT INTO poll_votes SELECT run_id, viewer, agent FROM room_votes",
        "DROP TABLE room_votes",
        """CREATE TRIGGER talks_of_a_run AFTER DELETE ON runs BEGIN
            DELETE FROM talks WHERE instr(' ' || id || ' ', ' ' || old.id || ' ');
            DELETE FROM poll_votes WHERE instr(' ' || talk || ' ', ' ' || old.id || ' ');
        END""",
        "CREATE TRIGGER talk_of_a_study AFTER DELETE ON studies BEGIN DELETE FROM talks WHERE id = old.id; END",
    ),
    (
        # Requests to stop are files. See `live.py`.
        "DROP TABLE signals",
        "ALTER TABLE studies DROP COLUMN stop_wanted",
        "DELETE FROM derived WHERE kind LIKE 'stop %'",
        # A word after a space is a run's id, and a run can be called "notes".
        "UPDATE derived SET kind = 'earlier-notes' WHERE kind = 'earlier notes'",
    ),
    (
        # Notes, requests to pause and people's turns, on their way into a run.
        """CREATE TABLE inbox (
            run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, id TEXT NOT NULL, body TEXT NOT NULL,
            UNIQUE (run_id, id)
        )""",
        # Interviews and probes.
        """CREATE TABLE inquiries (
            run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, id TEXT NOT NULL, status TEXT NOT NULL,
            body TEXT NOT NULL, UNIQUE (run_id, id)
        )""",
    ),
    (
        "CREATE TABLE collections (id TEXT PRIMARY KEY, saved_at REAL NOT NULL, body TEXT NOT NULL)",
        # A search now ignores accents. Each line is a paragraph, and has to stay one.
        """UPDATE runs SET searchable = searched(replace(searchable, char(10), char(10, 10)))
            WHERE length(searchable) != length(CAST(searchable AS BLOB))""",
        """UPDATE runs SET kind = 'housekeeping', summary = json_set(summary, '$.kind', 'housekeeping')
            WHERE kind = 'run' AND json_valid(summary) AND EXISTS (
                SELECT 1 FROM events WHERE run_id = id AND seq = 0
                AND instr(body, '"warnings":["This looks like a chat app''s own request for a title, tags or')
            )""",
    ),
)


def migrate(db: sqlite3.Connection) -> None:
    """Brings `db` to the current format, in one transaction."""
    if is_current(db):
        return
    if _version(db) == 0:
        db.execute("PRAGMA auto_vacuum = FULL")  # so that it shrinks; this has to come before the first table
    db.create_function("searched", 1, searched, deterministic=True)
    with db:
        db.execute("BEGIN IMMEDIATE")
        for statements in MIGRATIONS[_version(db) :]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def is_current(db: sqlite3.Connection) -> bool:
    return _version(db) == len(MIGRATIONS)


def _version(db: sqlite3.Connection) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StoreError(
            f"The stored runs are in format {version}, from a newer release; this one reads up to "
            f"{len(MIGRATIONS)}. Upgrade MassGen Dashboard. Nothing was changed."
        )
    return version
