"""A data folder that is read-only, locked, or has had runs deleted."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from massgen_core.errors import StoreError
from massgen_core.store import connection
from massgen_core.store.runs import Store
from tests.store.test_index import add
from tests.store.test_log import FIXTURES, restored
from tests.support.table import Table

LONG = "\n\n".join(f"Paragraph {number} says very little, at some length." for number in range(400))

# Permissions do not bind root, so the reader gives that up once its modules are loaded.
READER = """
import json, os, sys
from pathlib import Path
from massgen_core.errors import StoreError
from massgen_core.store.derived import derived
from massgen_core.store.index import Filter
from massgen_core.store.runs import Store

if os.getuid() == 0:
    os.setuid(65534)
store, refusals = Store(Path(sys.argv[1])), []
runs = store.summaries()
first = runs[0].id
entries = store.entries(first)
for change in (store.delete, store.claim, lambda run: store.rename(run, "New"), lambda _: store.add(entries)):
    try:
        change(first)
    except StoreError as error:
        refusals.append(str(error))
found = [run.id for run in store.summaries(wanted=Filter(first))]
seen = {run.id: store.state(run.id).status for run in runs}
print(json.dumps([seen, found == [first], derived(store, first, "new", 1, lambda: "1"), refusals]))
"""


def read_without_writing(folder):
    for path in [*folder.rglob("*"), folder]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    before = {path: path.read_bytes() for path in folder.glob("runs.db")}
    done = subprocess.run([sys.executable, "-c", READER, folder], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    seen, is_found, worked_out, refusals = json.loads(done.stdout)
    assert (is_found, worked_out, len(refusals)) == (True, "1", 4)
    assert all("is read-only" in refusal and "free space" not in refusal for refusal in refusals)
    assert before == {path: path.read_bytes() for path in before}
    return seen


@pytest.fixture
def folder():
    """One that every user can reach, with a name that an address has to escape."""
    if os.name != "posix":
        pytest.skip("It sets POSIX permissions")
    with TemporaryDirectory(suffix=" 100%?") as name:
        yield Path(name)


@pytest.mark.parametrize("was_closed", [True, False])
def test_the_runs_in_a_read_only_folder_open_and_a_change_names_the_cause(folder, was_closed):
    with Store(folder) as store:
        add(store, "tea", Table("a", "Tea?").say(a="Oolong"))
        add(store, "cut", Table("c", "Cocoa"))
        (folder / "live" / "cut.lock").touch()
        if was_closed:
            store.close()
        assert read_without_writing(folder) == {"tea": "completed", "cut": "interrupted"}


def test_a_read_only_store_of_the_released_format_opens_and_is_not_changed(folder):
    with closing(sqlite3.connect(folder / "runs.db")) as db:
        db.executescript((FIXTURES / "store-v2.sql").read_text(encoding="utf-8"))
        db.execute("PRAGMA journal_mode = WAL")
    frozen = json.loads((FIXTURES / "store-v2.json").read_bytes())
    assert read_without_writing(folder) == {run["id"]: run["status"] for run in frozen}


def test_a_store_that_another_program_has_locked_is_read_and_a_change_names_the_cause(home, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_TIMEOUT_S", 0.05)
    with Store() as store:
        add(store, "tea", Table("a", "Tea?").say(a="Oolong"))
    with closing(sqlite3.connect(home / "runs.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with Store() as store:
            assert store.state("tea").final.text == "Oolong"
            with pytest.raises(StoreError, match="is locked by another program"):
                store.delete("tea")
        other.rollback()
        other.execute("PRAGMA locking_mode = EXCLUSIVE")
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreError, match="is locked by another program"):
            Store()


@pytest.mark.parametrize("is_from_the_release", [False, True])
def test_deleting_runs_gives_the_space_back_while_another_process_has_the_store_open(home, is_from_the_release):
    def size():
        return sum(path.stat().st_size for path in home.glob("runs.db*"))

    with restored(2, home) if is_from_the_release else Store() as store, Store() as other:
        for number in range(30):
            add(store, f"run{number}", Table("a").say(a=LONG))
        full = size()
        for number in range(29):
            store.delete(f"run{number}")
        assert size() < min(full / 5, 400_000) and other.state("run29").final.text == LONG


def test_in_a_folder_with_other_things_only_our_files_are_closed(folder):
    folder.chmod(0o755)
    for name in ("notes.txt", "prices.json", "study-form-files.json", "exams"):
        (folder / name).touch()
        (folder / name).chmod(0o644)
    Store(folder).close()
    assert [each.name for each in folder.iterdir() if each.stat().st_mode & 0o077] == ["notes.txt"]
