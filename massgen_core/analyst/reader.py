"""Has an analyst read one run, during it or afterwards. It works from the store alone, so it never reaches an agent."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from typing import Self

from filelock import BaseFileLock

from massgen_core.analysis.notes import Notes, Text, texts_of
from massgen_core.analysis.reading import has_exact_positions
from massgen_core.analyst.note_taker import POLL_S, GivenUpError, NoteTaker
from massgen_core.analyst.orders import ReadingOrder, analyst_of, model_of, waits_for_the_team
from massgen_core.config.schema import Agent
from massgen_core.models.prices import cost_usd
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.threads import in_analysis_thread, in_store_thread
from massgen_core.store import readings
from massgen_core.store.runs import Store, as_seen


class Reader(NoteTaker):
    """One reading of one run. `begin` makes it known in the store, and `finish` carries it out."""

    def __init__(self, runtime: Runtime, store: Store, order: ReadingOrder, lock: BaseFileLock) -> None:
        self._runtime, self._store, self._order, self._lock = runtime, store, order, lock
        self._events_read = 0
        self._folded: RunState | None = None
        self._offered: set[tuple[str, int]] = set()
        self._state = self._caught_up()
        self._notes = self._first_notes()
        readings.keep_notes(store, order.run_id, self._notes)

    @classmethod
    async def begin(cls, runtime: Runtime, order: ReadingOrder) -> Self:
        store = await runtime.store()
        lock = await in_store_thread(readings.claim_reading, store, order.run_id)
        try:
            return await in_store_thread(cls, runtime, store, order, lock)
        except BaseException:
            store.release(lock)
            raise

    @property
    def _run_id(self) -> str:
        return self._order.run_id

    @property
    def _analyst(self) -> Agent:
        return self._order.analyst or analyst_of(self._state)

    @property
    def _keys(self) -> Mapping[str, str]:
        return self._order.keys

    @property
    def _texts(self) -> list[Text]:
        return texts_of(self._state)

    @property
    def _private_texts(self) -> list[str]:
        return self._state.private_texts

    def _first_notes(self) -> Notes:
        earlier = readings.notes_on(self._store, self._run_id)
        if earlier and self._order.analyst is None and earlier.analyst == model_of(self._analyst):
            self._offered = set(earlier.by_text)
            return earlier.model_copy(update={"status": "waiting", "trouble": ""})
        readings.set_aside(self._store, self._run_id)
        return Notes(analyst=model_of(self._analyst))

    def _store_notes(self) -> None:
        readings.keep_notes(self._store, self._run_id, self._notes)

    def _is_told_to_stop(self) -> bool:
        return readings.is_told_to_stop(self._store, self._run_id)

    def _let_go(self) -> None:
        if self._state.status != "running":
            self._runtime.shared.analysts_usd.pop(self._run_id, None)
        self._store.release(self._lock)

    async def _read_all(self) -> None:
        async for texts in self._texts_as_they_come():
            await self._read(texts, not await in_analysis_thread(has_exact_positions, self._state))
        self._change(status="interrupted" if self._state.status == "interrupted" else "done")

    def _caught_up(self) -> RunState:
        is_live = self._store.is_live(self._run_id)
        entries = self._store.entries(self._run_id, skip=self._events_read)
        self._events_read += len(entries)
        self._folded = fold(entries, self._folded)
        return as_seen(self._folded, is_live)

    async def _texts_as_they_come(self) -> AsyncIterator[list[Text]]:
        """Those of finished steps, until the run has ended."""
        while True:
            self._state = state = await in_store_thread(self._caught_up)
            is_running = state.status == "running"
            texts = [text for text in texts_of(state) if text.key not in self._offered]
            if is_running and waits_for_the_team(self._analyst, state.team):
                texts = []
            elif is_running and state.steps and state.steps[-1].waiting_for:
                texts = [text for text in texts if text.step < state.steps[-1].index]
            if texts and state.status != "interrupted":
                self._offered.update(text.key for text in texts)
                yield texts
            elif is_running:
                await asyncio.sleep(POLL_S)
            else:
                return

    async def _reply_to(self, prompt: str) -> str:
        self._keep_to_the_budget()
        try:
            return await super()._reply_to(prompt)
        finally:
            self._runtime.shared.analysts_usd[self._run_id] = self._notes.usage.cost_usd or 0

    def _keep_to_the_budget(self) -> None:
        budget_usd = self._state.team.orchestrator.max_cost_usd
        spent_usd = self._state.spending.known_cost_usd + (self._notes.usage.cost_usd or 0)
        if budget_usd is not None and spent_usd >= budget_usd and cost_usd(self._analyst.backend, 1, 1):
            raise GivenUpError(f"The run's budget of ${budget_usd:g} is used up. A model with no price can read it.")
