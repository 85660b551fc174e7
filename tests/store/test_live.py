"""Which work is under way, and asking it to stop."""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from massgen_core import arun
from massgen_core.errors import InputError
from massgen_core.store.live import Signal
from massgen_core.store.runs import Store
from tests.support.processes import wait_until
from tests.support.wire import Say


def test_a_run_that_is_claimed_as_another_lets_go_is_live_and_has_one_owner():
    owners = threading.Lock()

    def take_turns(_):
        seen = []
        with Store() as store:
            while len(seen) < 100:
                with suppress(InputError):
                    lock = store.claim("contested")
                    seen.append(owners.acquire(blocking=False) and store.is_live("contested"))
                    owners.release()
                    store.release(lock)
        return all(seen)

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(take_turns, range(3)))


def test_requests_reach_only_the_work_that_was_under_way(home):
    skip = Signal(kind="skip", agent="a/b\n", step=1)
    with Store() as store:
        store.ask_to_stop("one")
        with store.claim("one"), store.claim("o-ne"):  # their process then dies
            assert store.take_signals("one") == []
            store.send_signal("one", skip)
            assert (store.take_signals("one"), store.take_signals("one")) == ([skip], [])
            store.ask_to_stop("one")
            assert store.is_asked_to_stop("one") and not store.is_asked_to_stop("o-ne")
        lock = store.claim("one")
        assert store.take_signals("one") == []
        store.ask_to_stop("one")
        store.release(lock)
    assert list(home.glob("live/one*")) == []


def test_stop_ends_the_calls_while_another_program_has_the_store_locked(server, home):
    server.script = lambda _: Say(wait_s=120)

    def stop_behind_a_lock():
        wait_until(lambda: len(server.seen) == 2)
        with Store() as store, closing(sqlite3.connect(home / "runs.db")) as other:
            (run,) = store.summaries()
            other.execute("BEGIN EXCLUSIVE")
            store.send_signal(run.id, Signal(kind="stop"))
            wait_until(lambda: all(seen.hung_up for seen in server.seen))

    async def scene():
        return await asyncio.gather(arun("Hi", server.team("one", "two")), asyncio.to_thread(stop_behind_a_lock))

    assert asyncio.run(scene())[0].status == "stopped"


# Permissions do not bind root, so the presenter gives that up once its modules are loaded.
PRESENTER = """
import json, os, sys
from pathlib import Path
from dashboard import services
from dashboard.live.feed import _MESSAGE, _pass_on

if os.getuid() == 0:
    os.setuid(65534)
os.environ["MASSGEN_HOME"] = sys.argv[1]
store = services.store()
with store.claim("one"), store.claim("reading+one"):
    (store.home / "live").chmod(0o500)
    requests = [{"kind": "stop"}, {"kind": "skip", "agent": "a"}, {"kind": "stop reading"}]
    said = [_pass_on(_MESSAGE.validate_python(each), ["one"]) for each in requests]
    (store.home / "live").chmod(0o700)
    print(json.dumps([said, _pass_on(_MESSAGE.validate_python(requests[0]), ["one"]), store.is_asked_to_stop("one")]))
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows does not make a folder read-only in this way")
def test_stop_says_why_while_the_folder_cannot_be_written_to_and_works_once_it_can():
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        done = subprocess.run(
            [sys.executable, "-c", PRESENTER, f"{folder}/home"], capture_output=True, text=True, check=False
        )
    assert done.returncode == 0, done.stderr
    said, said_afterwards, is_asked = json.loads(done.stdout)
    assert len(said) == 3 and all("could not be passed on" in each and "Make it writable" in each for each in said)
    assert (said_afterwards, is_asked) == ("", True)
