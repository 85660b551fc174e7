"""The long-lived object that a program opens once to carry out runs."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from massgen_core.protocol.state import RunState
from massgen_core.runtime.journal import Watcher
from massgen_core.runtime.launch import Launch, NewRun
from massgen_core.runtime.resources import SharedResources
from massgen_core.runtime.runner import Runner
from massgen_core.store.runs import Store
from massgen_core.system.threads import in_store_thread


class Runtime:
    """Holds the store, and what all runs share: the local models and each provider's limit on calls at once."""

    def __init__(self, store: Store | None = None, shared: SharedResources | None = None) -> None:
        """Uses what it is given, and opens the rest. Leaving its `async with` closes only what it opened."""
        self._owned = AsyncExitStack()
        self._store = store
        self.shared = shared or self._owned.push_async_exit(SharedResources())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._owned.aclose()

    async def store(self) -> Store:
        """Returns the store, which is opened on first use so that a damaged one stops only the work that needs it."""
        if self._store is None:
            opened = await in_store_thread(Store)
            self._owned.push_async_callback(in_store_thread, opened.close)
            self._store = self._store or opened
        return self._store

    async def start(
        self, launch: Launch, watcher: Watcher | None = None, *, resumable: bool = False, batched: bool = False
    ) -> Runner:
        """Puts the run in the store. The runner's `finish` carries it out, and says what `resumable` means.

        A watcher finds the store just as far on as the event that it is shown, which takes a write for each event.
        If the writes are `batched`, the store can be ahead.
        """
        store = await self.store()
        making = asyncio.create_task(in_store_thread(Runner, store, launch, self.shared, watcher, batched))
        try:
            return await asyncio.shield(making)
        except asyncio.CancelledError:
            runner = await making
            await runner.abandon(resumable=resumable)
            raise

    async def run(
        self, launch: Launch, watcher: Watcher | None = None, *, resumable: bool = False, batched: bool = False
    ) -> RunState:
        """Starts a run, and carries it out."""
        runner = await self.start(launch, watcher, resumable=resumable, batched=batched)
        return await runner.finish(resumable=resumable)

    async def run_unstored(self, launch: NewRun) -> RunState:
        """Carries out a run in a store that is then thrown away."""
        with TemporaryDirectory() as folder:
            store = await in_store_thread(Store, Path(folder))
            try:
                return await Runtime(store, self.shared).run(launch)
            finally:
                await in_store_thread(store.close)
