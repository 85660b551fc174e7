"""Opens the store's SQLite file, and says why when it cannot be used."""

import errno
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout

from massgen_core.store.migrations import is_current, migrate
from massgen_core.system.paths import make_private_home

BUSY_TIMEOUT_S = 20

_LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_NOT_PERMITTED = (errno.EACCES, errno.EPERM, errno.EROFS)


def is_read_only(path: Path) -> bool:
    """Says whether the store cannot be written to. SQLite writes files beside its own, so the folder counts too."""
    return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def open_to_write(path: Path) -> sqlite3.Connection:
    make_private_home(path.parent)
    if not path.exists():
        path.touch(0o600)  # SQLite gives the files beside it the same permissions
    db = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, check_same_thread=False)
    # Switching to WAL does not wait for another process that is doing the same.
    with FileLock(path.parent / "live" / "opening", timeout=BUSY_TIMEOUT_S):
        migrate(db)
        db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute("PRAGMA foreign_keys = ON")
    return db


def open_to_read(path: Path) -> sqlite3.Connection:
    """Opens a store without changing it. One in an older format is brought up to date in a temporary copy."""
    # With no write-ahead log the file is whole, and only "immutable" keeps SQLite from trying to start one.
    has_log = path.with_name(f"{path.name}-wal").exists()
    address = path.absolute().as_uri() + ("?mode=ro" if has_log else "?immutable=1")
    db = sqlite3.connect(address, uri=True, timeout=BUSY_TIMEOUT_S, check_same_thread=False)
    if not is_current(db):
        with closing(db) as old:
            db = sqlite3.connect("", check_same_thread=False)
            old.backup(db)
        migrate(db)
    db.execute("PRAGMA query_only = ON")
    return db


def read_only_cause(path: Path) -> str:
    return (
        f"The data folder {path.parent} is read-only, so nothing can be started, stopped, saved or deleted. "
        "Make it writable, or set MASSGEN_HOME to another folder or to a copy of this one."
    )


def cause(path: Path, error: sqlite3.OperationalError | OSError) -> str:
    """Words what failed and what to do, for a store that is not damaged."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only refine it
    if code in _LOCKED or isinstance(error, Timeout):
        return (
            f"{path} is locked by another program, such as a database browser or a backup. "
            "Close that program or let it finish, then try again. What was stored is unchanged."
        )
    if os.access(path, os.F_OK) and not os.access(path, os.R_OK):
        return f"You have no permission to read {path}. Change that, or set MASSGEN_HOME to another folder."
    if code == sqlite3.SQLITE_READONLY or getattr(error, "errno", None) in _NOT_PERMITTED:
        return read_only_cause(path)
    return (
        f"Cannot use {path}: {error}. Check that the disk has free space and the folder can be "
        "written to, or set MASSGEN_HOME to another folder. What was stored is unchanged."
    )
