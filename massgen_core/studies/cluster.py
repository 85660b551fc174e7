"""Runs a study's cells on Dask workers.

A worker is sent a run's first event, uses its own keys, and returns the run's events. Only this side writes to the
store, so a cell that Dask runs again after losing a worker is still stored and counted once. This side also keeps to
each provider's limit on calls at once, since a worker knows only its own calls.
"""

import asyncio
import logging
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from massgen_core import events as ev
from massgen_core.config.schema import Team
from massgen_core.errors import ConfigError, EngineError, InputError, MassGenError
from massgen_core.models.routing import load_dotenv, route
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import Launch, NewRun
from massgen_core.store.runs import Store
from massgen_core.studies.executors import carry_out
from massgen_core.system.threads import in_store_thread
from massgen_core.teams.keys import keys_for

try:
    from distributed import Client, Event, Future, get_worker
except ImportError:
    raise InputError(
        'A cluster needs Dask. Install it here and on the workers: pip install "dask[distributed]"'
    ) from None

_CONNECT_S, _FIRST_WORKER_S, _STOP_S = 5, 30, 10
_TICK_S = 0.25
_FEWEST_AT_ONCE = 16

_Rows = list[tuple[float, str]]


class _CallLimits:
    """Lets a run go to a worker once its providers have room for the most calls that it can make at once."""

    def __init__(self) -> None:
        self._taken: Counter[str] = Counter()
        self._first_in_line, self._freed = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def room_for(self, team: Team) -> AsyncIterator[None]:
        needed, limits = _calls_at_once(team)
        async with self._first_in_line:
            while any(self._taken[endpoint] + calls > limits[endpoint] for endpoint, calls in needed.items()):
                self._freed.clear()
                await self._freed.wait()
            self._taken += needed
        try:
            yield
        finally:
            self._taken -= needed
            self._freed.set()


def _calls_at_once(team: Team) -> tuple[Counter[str], Counter[str]]:
    """The most that one run makes at each provider, and that provider's limit. A local model is each worker's own."""
    calls: Counter[str] = Counter()
    limits: Counter[str] = Counter()
    for agent in team.agents:
        if agent.backend.type != "local":
            where = route(agent.backend)
            calls[where.endpoint] += len(team.agents) if team.ballot_of(agent) == "score" else 1
            limits[where.endpoint] = min(where.concurrency, limits.get(where.endpoint, where.concurrency))
    return calls & limits, limits


class Cluster:
    """An `executors.Executor` on Dask. Cancelling one of its runs stops them all."""

    resumes = False

    def __init__(self, store: Store, client: Client, threads: int) -> None:
        self._store, self._client, self._limits = store, client, _CallLimits()
        self._stop = Event(f"massgen-stop-{secrets.token_hex(8)}", client)
        self.at_once = max(_FEWEST_AT_ONCE, 2 * threads)

    async def run(self, launch: Launch, begun: Sequence[ev.Entry] = ()) -> RunState:
        assert isinstance(launch, NewRun)
        async with self._limits.room_for(launch.start.team):
            order = (launch.start.model_dump_json(), self._stop.name, _rows_of(begun))
            future = self._client.submit(run_on_worker, *order, key=_task_of(launch.run_id))
            try:
                rows = await future
            except asyncio.CancelledError:
                await self._recall(future, launch)
                raise
            except MassGenError:
                raise
            except Exception as error:
                raise EngineError(
                    f"The cluster could not finish a run ({type(error).__name__}: {error}). Check that the scheduler "
                    "is up and that it and the workers have this version of MassGen Dashboard, then continue the study."
                ) from error
            finally:
                future.release()
        return await in_store_thread(self._add, rows, launch)

    async def _recall(self, future: "Future[Any]", launch: NewRun) -> None:
        """Stores the run as far as it came, so that what it spent is counted."""
        with suppress(Exception):  # a worker that is not heard from stops once its task is released
            async with asyncio.timeout(_STOP_S):
                await self._stop.set()
                rows = await future
            if rows:
                await in_store_thread(self._add, rows, launch)

    def _add(self, rows: _Rows, launch: NewRun) -> RunState:
        return self._store.add(_entries_of(rows), launch.config_path)


def _rows_of(entries: Sequence[ev.Entry]) -> _Rows:
    return [(entry.at, entry.event.model_dump_json()) for entry in entries]


def _entries_of(rows: _Rows) -> list[ev.Entry]:
    return [ev.Entry(at, ev.EVENT.validate_json(body)) for at, body in rows]


@asynccontextmanager
async def connect(store: Store, address: str) -> AsyncIterator[Cluster]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its faults reach people as our own errors
    try:
        client = await Client(address, asynchronous=True, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with “dask scheduler”, and give the address that it "
            "prints, such as tcp://127.0.0.1:8786."
        ) from None
    try:
        try:
            await asyncio.wait_for(client.wait_for_workers(1), _FIRST_WORKER_S)
        except TimeoutError:
            raise InputError(f"The scheduler has no workers. Start one with: dask worker {address}") from None
        yield Cluster(store, client, sum((await client.nthreads()).values()))
    finally:
        await client.close()


async def run_on_worker(start_json: str, stop_event: str, begun: _Rows) -> _Rows:
    """Carries out one run, until Dask's event of that name is set. Returns each of the run's events with its time."""
    start, shared = ev.RunStarted.model_validate_json(start_json), _workers_runtime().shared
    try:
        launch = NewRun(start=start, keys=keys_for(start.team, {}))
    except ConfigError as error:
        raise ConfigError(f"A worker lacks a key, and workers use their own. {error}") from None
    if await _is_called_off(start.run_id, stop_event):
        return []
    with TemporaryDirectory() as folder:
        store = await in_store_thread(Store, Path(folder))
        running = asyncio.create_task(carry_out(Runtime(store, shared), launch, _entries_of(begun)))
        try:
            while not running.done() and not await _is_called_off(start.run_id, stop_event):
                await asyncio.wait([running], timeout=_TICK_S)
        finally:
            running.cancel()
            await asyncio.wait([running])
            entries = await in_store_thread(store.entries, start.run_id)
            await in_store_thread(store.close)
    if not running.cancelled():
        running.result()
    return _rows_of(entries)


async def _is_called_off(run_id: str, stop_event: str) -> bool:
    """Whether the study has stopped or was killed. Dask only marks a running task that nobody waits for any more."""
    worker = get_worker()
    task = worker.state.tasks.get(_task_of(run_id))
    return task is None or task.state == "cancelled" or bool(await worker.scheduler.event_is_set(name=stop_event))


def _task_of(run_id: str) -> str:
    return f"massgen-{run_id}"


@cache
def _workers_runtime() -> Runtime:
    load_dotenv()
    return Runtime()
