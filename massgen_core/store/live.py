"""Which runs, studies and readings are under way in any process, and what has been asked of them.

Both are files in the data folder's `live`. A request to stop is an empty file, so it gets through while the database
is locked or the disk is full.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, ValidationError

_TURN_WAIT_S = 5


class Signal(BaseModel):
    """A viewer's request to a live run."""

    kind: Literal["stop", "skip"]
    agent: str | None = None
    step: int | None = None


class LiveWork:
    """The work under way in one data folder, each piece by its name. Methods raise `OSError`."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "live"

    def claim(self, name: str) -> BaseFileLock | None:
        """Takes the work's lock, which the system frees if this process dies. `None` if another holds it."""
        lock = FileLock(self._path(name, ".lock"), thread_local=False)
        with self._turn():
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return None
            _clear_signals(lock)  # they were meant for a process that died
        return lock

    def release(self, lock: BaseFileLock) -> None:
        try:
            with suppress(OSError), self._turn():
                lock.release()
                _clear_signals(lock)
                Path(lock.lock_file).unlink()
        finally:
            lock.release()

    def is_live(self, name: str) -> bool:
        path = self._path(name, ".lock")
        if not path.exists():
            return False
        with self._turn():
            try:
                with FileLock(path, blocking=False):
                    return False
            except Timeout:
                return True

    def is_any_live(self) -> bool:
        return any(self.is_live(lock.stem) for lock in self._folder.glob("*.lock"))

    def send(self, name: str, signal: Signal) -> None:
        """Passes a request to the work, if it is under way."""
        if not self.is_live(name):
            return
        if signal.kind == "stop":
            self._path(name, ".stop").touch()
            return
        with self._turn(), self._path(name, ".skip").open("a", encoding="utf-8") as skips:
            skips.write(f"\n{signal.model_dump_json()}")

    def take_signals(self, name: str) -> list[Signal]:
        """Returns each request to skip once, and a request to stop until the work has ended."""
        signals = [Signal(kind="stop")] if self.is_asked_to_stop(name) else []
        skips = self._path(name, ".skip")
        if skips.exists():
            with self._turn():
                lines = skips.read_bytes().splitlines()
                skips.unlink()
            for line in lines:
                with suppress(ValidationError):  # empty, or cut off by a full disk
                    signals.append(Signal.model_validate_json(line))
        return signals

    def is_asked_to_stop(self, name: str) -> bool:
        return self._path(name, ".stop").exists()

    def _turn(self) -> BaseFileLock:
        """Lets one process at a time take, try or delete a lock, so that none is deleted just as it is taken."""
        return FileLock(self._folder / "claiming", timeout=_TURN_WAIT_S)

    def _path(self, name: str, suffix: str) -> Path:
        return self._folder / (re.sub(r"[^a-z0-9+-]", "_", name[:100]) + suffix)


def _clear_signals(lock: BaseFileLock) -> None:
    for suffix in (".stop", ".skip"):
        Path(lock.lock_file).with_suffix(suffix).unlink(missing_ok=True)
