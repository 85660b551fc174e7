"""Has one analyst read several runs' final answers together, once all the runs have ended."""

import asyncio
from collections.abc import Mapping
from typing import Self

from massgen_core.analysis.contrast import finals_to_read, obstacle_to_reading
from massgen_core.analysis.notes import Notes, Point, Text
from massgen_core.analyst.contrast_orders import ContrastOrder, lender_of_analyst
from massgen_core.analyst.note_taker import POLL_S, GivenUpError, NoteTaker
from massgen_core.analyst.orders import analyst_of, model_of
from massgen_core.config.schema import Agent
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.threads import in_store_thread
from massgen_core.store.contrasts import ContrastShelf
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store


class ContrastReader(NoteTaker):
    """`begin` makes the reading known in the store, and `finish` carries it out."""

    def __init__(self, runtime: Runtime, store: Store, order: ContrastOrder) -> None:
        self._runtime, self._store, self._order = runtime, store, order
        self._shelf = ContrastShelf(store, order.run_ids)
        self._is_called_off = False
        self._catch_up()
        self._notes = Notes(analyst=model_of(self._analyst))
        self._lock = self._shelf.claim(self._notes)

    @classmethod
    async def begin(cls, runtime: Runtime, order: ContrastOrder) -> Self:
        return await in_store_thread(cls, runtime, await runtime.store(), order)

    @property
    def _analyst(self) -> Agent:
        return self._order.analyst or analyst_of(self._state)

    @property
    def _keys(self) -> Mapping[str, str]:
        if self._order.analyst:
            return self._order.keys
        return self._order.keys_of_runs.get(self._state.start.run_id, {})

    @property
    def _texts(self) -> list[Text]:
        return finals_to_read(self._states)

    @property
    def _private_texts(self) -> list[str]:
        return [text for state in self._states for text in state.private_texts]

    def _store_notes(self) -> None:
        if self._is_called_off:
            self._shelf.forget()
        else:
            self._shelf.keep(self._notes)

    def _is_told_to_stop(self) -> bool:
        return self._shelf.is_told_to_stop()

    def _let_go(self) -> None:
        self._store.release(self._lock)

    def _catch_up(self) -> None:
        self._states = [self._store.state(run_id) for run_id in self._order.run_ids]
        self._state = lender_of_analyst(self._states)

    def _is_any_running(self) -> bool:
        return any(map(self._store.is_live, self._order.run_ids))

    async def _read_all(self) -> None:
        while await in_store_thread(self._is_any_running):
            await asyncio.sleep(POLL_S)
        await in_store_thread(self._catch_up)
        was_cut_short = any(state.status in ("stopped", "interrupted") for state in self._states)
        if obstacle_to_reading(self._states) or (was_cut_short and not self._order.is_asked_for):
            self._is_called_off = True
            return
        self._change(analyst=model_of(self._analyst))
        if not self._order.is_asked_for:
            await in_store_thread(self._keep_to_the_budget, self._state)
        await self._read(self._texts, with_positions=True)
        self._change(status="done")

    def _keep_to_the_budget(self, state: RunState) -> None:
        """That of the run whose model reads."""
        budget_usd = state.team.orchestrator.max_cost_usd
        own_notes = notes_on(self._store, state.start.run_id)
        spent_usd = state.spending.known_cost_usd
        if own_notes:
            spent_usd += own_notes.usage.cost_usd or 0
        if budget_usd is not None and spent_usd >= budget_usd:
            raise GivenUpError(f"Its run's budget of ${budget_usd:g} is used up, so it reads only if you ask.")

    async def _read_batch(self, batch: list[Text], with_positions: bool) -> None:
        """Where the answers do not fit in one call, nobody has looked for a later one's ideas in the earlier ones."""
        earlier = self._notes
        await super()._read_batch(batch, with_positions)
        new_ideas = range(len(earlier.ideas), len(self._notes.ideas))
        for key in earlier.by_text:
            note = self._notes.by_text[key]
            found = {point.idea for point in note.points}
            doubts = [Point(idea=idea, stance="unsure") for idea in new_ideas if idea not in found]
            self._notes = self._notes.with_note(note.model_copy(update={"points": (*note.points, *doubts)}))
