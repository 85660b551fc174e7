"""Carries out one interview or probe, and keeps it in the store as it goes. The run itself is only read."""

import asyncio
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Self

from filelock import BaseFileLock

from massgen_core import events as ev
from massgen_core.analysis.probes import Move, notes_before, step_of
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.config.schema import Team
from massgen_core.errors import InputError
from massgen_core.faults import fault_of
from massgen_core.inquiry.orders import InquiryOrder, check_budget, state_before
from massgen_core.inquiry.sorting import SCHEMA, moved_by_analyst, moved_by_rule, sorting_prompt
from massgen_core.models.routing import route
from massgen_core.protocol.inquiries import Condition, Inquiry, Interview, Probe
from massgen_core.protocol.interview import interview_start
from massgen_core.protocol.orders import shuffled
from massgen_core.protocol.state import RunState
from massgen_core.runtime.composer import TRIMMED
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.side_turn import SideTurn, first_step
from massgen_core.store.inquiries import lock_name
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.system.threads import in_analysis_thread, in_store_thread

_KEEP_EVERY_S = 0.08
_NO_RETRY_HELPS = ("key", "local", "rejected", "too_long")


class Inquirer:
    """One inquiry. `begin` makes it known in the store, and `finish` carries it out."""

    def __init__(self, runtime: Runtime, store: Store, order: InquiryOrder, lock: BaseFileLock) -> None:
        self._runtime, self._store, self._order, self._lock = runtime, store, order, lock
        self._state = store.state(order.run_id)
        self._inquiry: Inquiry = order.inquiry
        self._turns: list[SideTurn] = []
        self._failures: list[ev.Failure] = []
        store.keep_inquiry(order.run_id, order.inquiry)

    @classmethod
    async def begin(cls, runtime: Runtime, order: InquiryOrder) -> Self:
        store = await runtime.store()
        lock = await in_store_thread(store.claim, lock_name(order.run_id, order.inquiry.id))
        try:
            return await in_store_thread(cls, runtime, store, order, lock)
        except BaseException:
            store.release(lock)
            raise

    async def finish(self, watcher: Callable[[Inquiry], None] = lambda _: None) -> Inquiry:
        """Returns the inquiry, which says how it ended. Cancelling this stops it. `watcher` sees it grow."""
        work, kept = asyncio.create_task(self._work_or_explain()), self._inquiry
        try:
            while not work.done() and not await in_store_thread(self._must_stop):
                await asyncio.wait([work], timeout=_KEEP_EVERY_S)
                if not work.done() and (latest := self._latest()) != kept:
                    await in_store_thread(self._store.keep_inquiry, self._order.run_id, kept := latest)
                    watcher(kept)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
            try:
                if self._inquiry.status == "asking":
                    self._change(status="stopped")
                await in_store_thread(self._store.keep_inquiry, self._order.run_id, self._latest())
            finally:
                self._store.release(self._lock)
        return self._latest()

    def _must_stop(self) -> bool:
        run_id = self._order.run_id
        return self._store.is_asked_to_stop(lock_name(run_id, self._inquiry.id)) or not self._store.exists(run_id)

    def _change(self, **changes: object) -> None:
        self._inquiry = self._inquiry.model_copy(update=changes)

    def _latest(self) -> Inquiry:
        usage = ev.TotalUsage()
        for turn in self._turns:
            usage = usage.plus(turn.usage)
        return self._inquiry.model_copy(update={"usage": usage})

    async def _work_or_explain(self) -> None:
        try:
            asked = self._inquiry
            await (self._interview(asked) if isinstance(asked, Interview) else self._probe(asked))
            self._change(status="done")
        except Exception as error:  # noqa: BLE001  (an inquiry ends here)
            cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            private = [*self._state.private_texts, *self._order.keys.values(), getattr(asked, "question", "")]
            fault = await in_store_thread(fault_of, "asking an agent", cause, private)
            self._change(status="failed", trouble=fault.message)

    def _turn(self, state: RunState) -> SideTurn:
        self._turns.append(SideTurn(state, self._order.keys, self._store, self._runtime.shared))
        return self._turns[-1]

    async def _interview(self, asked: Interview) -> None:
        turn = self._turn(first_step(interview_start(self._state, asked.agent, asked.question)))
        outcome = await turn.take(lambda: self._change(reply=turn.text))
        if isinstance(outcome, ev.AgentDropped):
            raise InputError(outcome.failure.message)
        assert isinstance(outcome, ev.AnswerSubmitted)
        was_trimmed = any(TRIMMED in warning for warning in turn.state.warnings)
        self._change(reply=outcome.text, hit_length_limit=outcome.hit_length_limit, was_trimmed=was_trimmed)

    async def _probe(self, probe: Probe) -> None:
        """Makes as many repeats at once as the provider takes. A local model takes them in turn, from its cache."""
        state, store = self._state, self._store
        move = Move(probe.agent, probe.version, step_of(state, probe.agent, probe.version))
        before = await in_store_thread(state_before, store, self._order.run_id, move)
        reading = await in_analysis_thread(
            reading_of, state, await in_store_thread(notes_on, store, state.start.run_id)
        )
        member = before.team.agent(probe.agent)
        at_once = asyncio.Semaphore(1 if member.backend.type == "local" else route(member.backend).concurrency)

        async def repeat(which: int, number: int) -> None:
            async with at_once:
                await in_store_thread(check_budget, store, state, member)
                asked = _asked_again(state, before, move, probe.conditions[which], f"{probe.id} {which} {number}")
                answer = self._as_answer(await self._turn(asked).take(), move)
                self._count(which, await self._has_moved(answer, reading, move, number % 2 == 0) if answer else None)

        async with asyncio.TaskGroup() as repeats:
            for which in range(len(probe.conditions)):
                for number in range(probe.repeats):
                    repeats.create_task(repeat(which, number))
        assert isinstance(self._inquiry, Probe)
        if self._failures and not any(each.of for each in self._inquiry.conditions):
            raise InputError(self._failures[0].message)

    def _as_answer(self, outcome: ev.Outcome, move: Move) -> ev.AnswerSubmitted | None:
        """Gives what a repeat said. One that only repeats a standing answer says what that does."""
        if isinstance(outcome, ev.AnswerSubmitted):
            return outcome
        if failure := getattr(outcome, "failure", None):
            if failure.kind in _NO_RETRY_HELPS:
                raise InputError(failure.message)
            self._failures.append(failure)
        return move.step.standing.get(getattr(outcome, "repeats", None) or "")

    async def _has_moved(self, answer: ev.AnswerSubmitted, reading: Reading, move: Move, new_is_p: bool) -> bool | None:
        analyst, state = self._order.analyst, self._state
        if analyst is None:
            return await in_analysis_thread(moved_by_rule, state, move, answer)
        await in_store_thread(check_budget, self._store, state, analyst)
        prompt = sorting_prompt(state, reading, move, answer, new_is_p)
        team = Team(agents=(analyst,), timeout_settings=state.team.timeout_settings)
        turn = self._turn(first_step(ev.RunStarted(run_id=self._order.run_id, prompt=prompt, team=team, seed=0)))
        turn.hold_replies_to(SCHEMA)
        said = self._as_answer(await turn.take(), move)
        return moved_by_analyst(said.text, new_is_p) if said else None

    def _count(self, which: int, has_moved: bool | None) -> None:
        assert isinstance(self._inquiry, Probe)
        conditions = list(self._inquiry.conditions)
        was = conditions[which]
        more = {"unclear": was.unclear + 1} if has_moved is None else {"moved": was.moved + has_moved, "of": was.of + 1}
        conditions[which] = was.model_copy(update=more)
        self._change(conditions=tuple(conditions))


def _asked_again(state: RunState, before: RunState, move: Move, condition: Condition, occasion: str) -> RunState:
    """Gives the run at the start of the revision, for that agent alone, without what the condition leaves out."""
    agent, step = move.agent, before.steps[-1]
    gone = set(state.names) - {agent} if condition.without == "all" else {condition.author}
    shown = tuple(author for author in step.shown[agent] if author not in gone)
    if before.team.agent(agent).backend.temperature == 0:  # or its repeats would all be one
        shown = shuffled(state.start.seed, occasion, shown)
    unheard = notes_before(state, agent, move.version) if condition.without in ("note", "all") else []
    return replace(
        before,
        start=before.start.model_copy(update={"seed": zlib.crc32(occasion.encode())}),
        steps=(*before.steps[:-1], replace(step, shown={agent: shown})),
        notes=tuple(note for note in before.notes if note not in unheard),
    )
