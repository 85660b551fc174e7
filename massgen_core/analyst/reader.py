"""Carries out one reading: of a run's every answer, as they come, or of several runs' final answers together.

It works from the store alone, so nothing that it finds can reach an agent.
"""

import asyncio
import time
from typing import Self

from filelock import BaseFileLock

from massgen_core.analysis.contrast import finals_to_read, obstacle_to_reading
from massgen_core.analysis.notes import AnswerId, Notes, Text, texts_of
from massgen_core.analyst.note_taker import GivenUpError, NoteTaker, Terms
from massgen_core.analyst.orders import Candidate, ReadingOrder, candidates_of, model_of, waits_for_the_team
from massgen_core.analyst.replies import UnusableReplyError
from massgen_core.analyst.reuse import reused_notes
from massgen_core.analyst.sources import sources_for_all, sources_of
from massgen_core.errors import ConfigError
from massgen_core.faults import fault_of
from massgen_core.models.prices import cost_usd
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.store.budget import budget_left_usd, side_costs
from massgen_core.store.readings import StoredReading
from massgen_core.store.runs import Store, as_seen
from massgen_core.system.threads import in_store_thread

_POLL_S = 0.25
_MOST_PAUSE_S = 600  # a longer pause may never end, and resuming the run starts a new reader


class RunReader:
    """One reading. `begin` makes it known in the store, and `finish` carries it out."""

    def __init__(self, runtime: Runtime, store: Store, order: ReadingOrder, lock: BaseFileLock) -> None:
        self._runtime, self._store, self._order, self._lock = runtime, store, order, lock
        self._stored = StoredReading(store, *order.run_ids)
        self._compares = len(order.run_ids) > 1
        self._is_called_off = False
        self._folded: dict[str, tuple[RunState, int]] = {}
        """Each run so far, with its number of events."""
        self._is_chosen = False
        self._passed_over: list[Candidate] = []
        self._obstacle = ""
        """Why the first candidate that could not sit the exam could not."""
        self._catch_up()
        self._earlier = self._stored.notes()
        notes = self._first_notes(self._candidates[0]) if self._candidates else Notes(analyst="", status="declined")
        self._taker = NoteTaker(runtime, notes, self._check_budget, self._keep)
        if self._candidates:
            self._stored.keep(notes)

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
        """Reads to the end, and returns notes that say how it ended. Cancelling this stops it.

        If every candidate was known to fail the exam, there is no call and nothing is stored.
        """
        if not self._candidates:
            self._store.release(self._lock)
            return self._taker.notes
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
                if self._state.shown_status != "running" and not self._compares:
                    self._runtime.shared.analysts_usd.pop(self._state.start.run_id, None)
                self._store.release(self._lock)
        return self._taker.notes

    @property
    def _terms(self) -> Terms:
        """The terms of the first candidate, which stays first once it has been chosen."""
        candidate = self._candidates[0]
        return Terms(candidate.analyst, self._order.keys[candidate.run_id], self._state.team.timeout_settings)

    @property
    def _state(self) -> RunState:
        """The run that gives the task, the time limits and the budget."""
        return self._states[self._order.run_ids.index(self._candidates[0].run_id) if self._candidates else 0]

    def _catch_up(self) -> None:
        self._states = [self._latest(run_id) for run_id in self._order.run_ids]
        if not self._is_chosen:
            candidates = self._order.candidates
            if candidates is None:
                candidates = candidates_of(self._store, [(state, state.team) for state in self._states])
            self._candidates: list[Candidate] = [each for each in candidates if each not in self._passed_over]

    def _latest(self, run_id: str) -> RunState:
        earlier, count = self._folded.get(run_id, (None, 0))
        is_live = self._store.is_live(run_id)
        entries = self._store.entries(run_id, skip=count)
        state = fold(entries, earlier) if entries or earlier else self._store.state(run_id)  # which says it is gone
        self._folded[run_id] = state, count + len(entries)
        return as_seen(state, is_live)

    def _first_notes(self, candidate: Candidate) -> Notes:
        earlier, model = self._earlier, model_of(candidate.analyst)
        goes_on = earlier and earlier.analyst == model and earlier.unseen is not None
        if earlier and goes_on and not (self._order.is_requested or self._compares):
            return earlier.model_copy(update={"status": "waiting", "trouble": ""})
        self._stored.back_up()
        if self._compares or (earlier and earlier.status == "done"):
            return Notes(analyst=model, unseen=())
        own = candidates_of(self._store, [(self._state, self._state.team)])
        return reused_notes(self._store, self._state, model, model in (model_of(each.analyst) for each in own))

    async def _read_or_explain(self) -> None:
        try:
            await (self._compare_final_answers() if self._compares else self._follow_the_run())
        except UnusableReplyError as error:
            self._taker.change(status="failed", trouble=str(error))
        except Exception as error:  # noqa: BLE001  (a reading ends here)
            private = [text for state in self._states for text in state.private_texts]
            private += [key for keys in self._order.keys.values() for key in keys.values()]
            fault = await in_store_thread(fault_of, "reading a run", error, private)
            self._taker.change(status="failed", trouble=fault.message)

    async def _follow_the_run(self) -> None:
        """Reads the texts of each finished step, until the run has ended or has been left paused."""
        offered: set[AnswerId] = set()
        most_pause_s, active_at = 0 if self._order.is_requested else _MOST_PAUSE_S, time.monotonic()
        while True:
            await in_store_thread(self._catch_up)
            if not self._candidates:
                return self._do_without()
            texts, state = texts_of(self._state), self._state
            if not state.pause:
                active_at = time.monotonic()
            is_left = state.pause is not None and time.monotonic() - active_at >= most_pause_s
            done = offered.union(self._taker.notes.by_text)
            unread = [text for text in self._ready(texts) if text.key not in done]
            if not self._is_chosen and (unread or (texts and state.has_ended)):
                await self._try_the_next_candidate()
            elif unread:
                offered.update(text.key for text in unread)
                await self._taker.read(self._terms, texts, unread, sources_of(state))
            elif state.status == "running" and not is_left:
                await asyncio.sleep(_POLL_S)
            elif not state.has_ended:
                return self._taker.change(status="interrupted")
            else:
                return await self._finish_with_a_second_look(texts)

    async def _try_the_next_candidate(self) -> None:
        """Chooses the first candidate if it passes the exam or was named, and otherwise passes it over."""
        candidate = self._candidates[0]
        if model_of(candidate.analyst) != self._taker.notes.analyst:
            notes = await in_store_thread(self._first_notes, candidate)
            self._taker.notes = notes.model_copy(update={"usage": self._taker.notes.usage})
        try:
            has_passed = await self._taker.passes_the_exam(self._terms)
        except (GivenUpError, ConfigError) as error:
            self._obstacle = self._obstacle or str(error)
        else:
            self._is_chosen = has_passed or candidate.is_named
            self._taker.change(failed_exam=candidate.is_named and not has_passed)
        if not self._is_chosen:
            self._passed_over.append(candidate)
            self._taker.change(status="waiting")
        await self._keep()

    def _do_without(self) -> None:
        """Ends a reading that has no candidate left, and keeps nothing of it but what the exams cost."""
        notes = self._taker.notes
        if self._obstacle:
            self._taker.change(status="failed", trouble=self._obstacle)
        else:
            self._taker.notes = Notes(analyst=notes.analyst, status="declined", unseen=(), usage=notes.usage)

    async def _finish_with_a_second_look(self, texts: list[Text]) -> None:
        await self._taker.look_again(self._terms, texts)
        self._taker.change(status="done")

    def _ready(self, texts: list[Text]) -> list[Text]:
        """Picks the texts that can be read now."""
        state = self._state
        if state.status != "running":
            return [] if state.status == "interrupted" else texts
        if waits_for_the_team(self._terms.analyst, state.team) and not (state.pause and self._order.is_requested):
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
        while self._candidates and not self._is_chosen:
            await self._try_the_next_candidate()
            await in_store_thread(self._catch_up)
        if not self._candidates:
            self._do_without()
            return
        finals = finals_to_read(self._states)
        await self._taker.read(self._terms, finals, finals, sources_for_all(self._state))
        await self._finish_with_a_second_look(finals)

    async def _keep(self) -> None:
        if not self._compares:
            self._runtime.shared.analysts_usd[self._state.start.run_id] = self._taker.notes.usage.cost_usd or 0
        await in_store_thread(self._stored.keep, self._taker.notes)

    async def _check_budget(self) -> None:
        """Raises `GivenUpError` if the run's budget is used up. It covers all but a comparison that was asked for."""
        budget_usd = self._state.team.orchestrator.max_cost_usd
        is_exempt = self._compares and self._order.is_requested
        if budget_usd is None or is_exempt or not cost_usd(self._terms.analyst.backend, 1, 1):
            return
        stored = await in_store_thread(side_costs, self._store, self._state.start.run_id)
        reading_usd = (self._taker.notes.usage.cost_usd or 0) + (stored.reading_usd if self._compares else 0)
        if budget_left_usd(self._state, stored._replace(reading_usd=reading_usd)) <= 0:
            advice = "It reads only if you ask." if self._compares else "A model with no price can read it."
            raise GivenUpError(f"The run's budget of ${budget_usd:g} is used up. {advice}")
