"""Which work is under way, and asking it to stop."""

import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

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
