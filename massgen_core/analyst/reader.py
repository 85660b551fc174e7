"""Carries out one reading: of a run's every answer, as they come, or of several runs' final answers together.

It works from the store alone, so nothing that it finds can reach an agent.
"""

import asyncio
from typing import Self

from filelock import BaseFileLock

from massgen_core.analysis.contrast import finals_to_read, obstacle_to_reading
from massgen_core.analysis.notes import Notes, Text, texts_of
from massgen_core.analysis.reading import has_exact_positions
from massgen_core.analyst.material import DeclinedError, UnusableReplyError
from massgen_core.analyst.note_taker import Assignment, GivenUpError, NoteTaker
from massgen_core.analyst.orders import ReadingOrder, analyst_of, model_of, run_with_the_analyst, waits_for_the_team
from massgen_core.analyst.reuse import reused_notes
from massgen_core.config.schema import Agent
from massgen_core.faults import fault_of
from massgen_core.models.exchange import CallError
from massgen_core.models.prices import cost_usd
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.store.readings import StoredReading, notes_on
from massgen_core.store.runs import Store, as_seen
from massgen_core.system.threads import in_analysis_thread, in_store_thread

_POLL_S = 0.25


class RunReader:
    """One reading. `begin` makes it known in the store, and `finish` carries it out."""

    def __init__(self, runtime: Runtime, store: Store, order: ReadingOrder, lock: BaseFileLock) -> None:
        self._runtime, self._store, self._order, self._lock = runtime, store, order, lock
        self._stored = StoredReading(store, *order.run_ids)
        self._compares = len(order.run_ids) > 1
        self._is_called_off = False
        self._folded: dict[str, tuple[RunState, int]] = {}
        """Each run so far, with its number of events."""
        self._catch_up()
        self._taker = NoteTaker(runtime, self._first_notes(), self._check_budget, self._keep)
        self._stored.keep(self._taker.notes)

    @classmethod
    async def begin(cls, runtime: Runtime, order: ReadingOrder) -> Self:
        store = await runtime.store()
        lock = await in_store_thread(StoredReading(store, *order.run_ids).claim)
        try:
            return await in_store_thread(cls, runtime, store, order, lock)
        except BaseException:
            store.release(lock)
            raise

    async def finish(self) -> Notes:
        """Reads to the end, and returns notes that say how it ended. Cancelling this stops it."""
        work = asyncio.create_task(self._read_or_explain())
        try:
            while not work.done() and not await in_store_thread(self._stored.must_stop):
                await asyncio.wait([work], timeout=_POLL_S)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
            try:
                if self._taker.notes.is_under_way:
                    self._taker.change(status="stopped")
                await (in_store_thread(self._stored.forget) if self._is_called_off else self._keep())
            finally:
                if self._state.status != "running" and not self._compares:
                    self._runtime.shared.analysts_usd.pop(self._state.start.run_id, None)
                self._store.release(self._lock)
        return self._taker.notes

    @property
    def _analyst(self) -> Agent:
        return self._order.analyst or analyst_of(self._state)

    @property
    def _keys(self) -> dict[str, str]:
        return self._order.keys[self._state.start.run_id]

    def _catch_up(self) -> None:
        self._states = [self._latest(run_id) for run_id in self._order.run_ids]
        self._state = run_with_the_analyst(self._states)
        """The run that gives the task, the analyst, the time limits and the budget."""

    def _latest(self, run_id: str) -> RunState:
        earlier, count = self._folded.get(run_id, (None, 0))
        is_live = self._store.is_live(run_id)
        entries = self._store.entries(run_id, skip=count)
        state = fold(entries, earlier) if entries or earlier else self._store.state(run_id)  # which says it is gone
        self._folded[run_id] = state, count + len(entries)
        return as_seen(state, is_live)

    def _first_notes(self) -> Notes:
        earlier, model = self._stored.notes(), model_of(self._analyst)
        if earlier and earlier.analyst == model and not (self._order.is_requested or self._compares):
            return earlier.model_copy(update={"status": "waiting", "trouble": ""})
        self._stored.back_up()
        if self._compares or (earlier and earlier.status == "done"):
            return Notes(analyst=model)
        return reused_notes(self._store, self._state, model)

    async def _read_or_explain(self) -> None:
        try:
            await (self._compare_final_answers() if self._compares else self._follow_the_run())
        except DeclinedError as error:
            self._taker.change(status="declined", trouble=str(error))
        except (CallError, UnusableReplyError) as error:
            self._taker.change(status="failed", trouble=str(error))
        except TimeoutError:
            self._taker.change(status="failed", trouble="It took too long over one question.")
        except Exception as error:  # noqa: BLE001  (a reading ends here)
            private = [*(text for state in self._states for text in state.private_texts), *self._keys.values()]
            fault = await in_store_thread(fault_of, "reading a run", error, private)
            self._taker.change(status="failed", trouble=fault.message)

    async def _follow_the_run(self) -> None:
        """Reads the texts of each finished step, until the run has ended."""
        offered = set(self._taker.notes.by_text)
        while True:
            await in_store_thread(self._catch_up)
            texts = texts_of(self._state)
            if unread := [text for text in self._ready(texts) if text.key not in offered]:
                offered.update(text.key for text in unread)
                await self._read(texts, unread, not await in_analysis_thread(has_exact_positions, self._state))
            elif self._state.status == "running":
                await asyncio.sleep(_POLL_S)
            else:
                self._taker.change(status="interrupted" if self._state.status == "interrupted" else "done")
                return

    def _ready(self, texts: list[Text]) -> list[Text]:
        """Picks the texts that can be read now."""
        state = self._state
        if state.status != "running":
            return [] if state.status == "interrupted" else texts
        if waits_for_the_team(self._analyst, state.team):
            return []
        return [text for text in texts if text.step != len(state.steps) - 1 or not state.steps[-1].waiting_for]

    async def _compare_final_answers(self) -> None:
        """Reads the final answers together, once all the runs have ended."""
        while await in_store_thread(any, map(self._store.is_live, self._order.run_ids)):
            await asyncio.sleep(_POLL_S)
        await in_store_thread(self._catch_up)
        was_cut_short = any(state.status in ("stopped", "interrupted") for state in self._states)
        if obstacle_to_reading(self._states) or (was_cut_short and not self._order.is_requested):
            self._is_called_off = True
            return
        finals = finals_to_read(self._states)
        await self._read(finals, finals, with_positions=True)
        self._taker.change(status="done")

    async def _read(self, texts: list[Text], unread: list[Text], with_positions: bool) -> None:
        await self._taker.read(Assignment(self._analyst, self._keys, self._state, texts, unread, with_positions))

    async def _keep(self) -> None:
        if not self._compares:
            self._runtime.shared.analysts_usd[self._state.start.run_id] = self._taker.notes.usage.cost_usd or 0
        await in_store_thread(self._stored.keep, self._taker.notes)

    async def _check_budget(self) -> None:
        """Raises `GivenUpError` if the run's budget is used up. It covers all but a comparison that was asked for."""
        budget_usd = self._state.team.orchestrator.max_cost_usd
        is_exempt = self._compares and self._order.is_requested
        if budget_usd is None or is_exempt or not cost_usd(self._analyst.backend, 1, 1):
            return
        readings = [self._taker.notes]
        if self._compares and (own := await in_store_thread(notes_on, self._store, self._state.start.run_id)):
            readings.append(own)
        if self._state.spending.known_cost_usd + sum(each.usage.cost_usd or 0 for each in readings) >= budget_usd:
            advice = "It reads only if you ask." if self._compares else "A model with no price can read it."
            raise GivenUpError(f"The run's budget of ${budget_usd:g} is used up. {advice}")
