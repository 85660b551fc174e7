"""Runs that were cut off, and a server that checks its key."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from massgen_core import events as ev
from massgen_core.api.runs import carry_out
from massgen_core.config.loading import load_config
from massgen_core.runtime.launch import prepare
from massgen_core.store.runs import Store
from tests.support.loopback import agree
from tests.support.wire import Say

KEY = "sk-planted-0123456789"


def checking_the_key(seen):
    return agree(seen) if seen.headers.get("authorization") == f"Bearer {KEY}" else Say(status=401, error="Bad key")


def keyed(server, *models, key=KEY):
    team = server.team(*models)
    for agent in team["agents"]:
        agent["backend"]["api_key"] = key
    return team


def interrupted(team, finished_calls=0):
    """The id of a stored run whose log breaks off, with a call under way, once that many have finished."""
    with Store() as store, ThreadPoolExecutor(1) as thread:  # a browser test's own thread has a loop
        launch = prepare(store, "Hi", load_config(team))
        entries = thread.submit(_entries_elsewhere, launch).result()
        ends = [at for at, entry in enumerate(entries) if isinstance(entry.event, ev.CallFinished)]
        return store.add(entries[: ends[finished_calls]]).start.run_id


def _entries_elsewhere(launch):
    with TemporaryDirectory() as folder, Store(Path(folder)) as other:
        asyncio.run(carry_out(other, launch))
        return other.entries(launch.run_id)
