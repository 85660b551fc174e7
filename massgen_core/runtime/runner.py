"""Drives one run to its end: asks the rules what comes next, starts those calls, and watches the limits."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import AsyncExitStack, suppress

from massgen_core import events as ev
from massgen_core.errors import InternalError, LocalModelError, MassGenError
from massgen_core.faults import fault_of
from massgen_core.logfile import log
from massgen_core.models.local.pool import LocalServer
from massgen_core.models.warmup import load_adapter
from massgen_core.protocol.inbox import Item, intake, is_due_for_a_look, waiting_turns
from massgen_core.protocol.rules import cut_short, next_move
from massgen_core.protocol.seat import SKIPPED
from massgen_core.protocol.state import RunState
from massgen_core.protocol.turns import Ask
from massgen_core.runtime.calls import CANCELLED, Caller
from massgen_core.runtime.journal import Journal, Watcher
from massgen_core.runtime.launch import Launch, Resumption
from massgen_core.runtime.recovery import Recovery
from massgen_core.runtime.resources import SharedResources
from massgen_core.runtime.taking_part import STOPPED
from massgen_core.store.budget import SideCosts, budget_left_usd, side_costs
from massgen_core.store.inbox import inbox_of
from massgen_core.store.live import Signal
from massgen_core.store.runs import Store
from massgen_core.system.threads import Returned, in_store_thread
from massgen_core.text.formats import count

_TICK_S, _UNWATCHED_TICK_S = 0.05, 0.5
_TENTATIVE_S = 10  # a call that has been silent for so long may be costing money
_INTERRUPTED = ev.Failure(kind="interrupted", message="The engine stopped during this call.")
_SLEPT = ev.Failure(kind="interrupted", message="The computer slept during this call.")


class Runner:
    """One live run. Making it puts the run in the store, and so blocks; `finish` carries it out."""

    def __init__(
        self, store: Store, launch: Launch, shared: SharedResources, watcher: Watcher | None, batched: bool
    ) -> None:
        self._store, self._shared, self._run_id = store, shared, launch.run_id
        self._launch = launch
        self._tasks: dict[Ask, asyncio.Task[None]] = {}
        self._store_wait_s, self._signals_read_at = 0.0, time.monotonic()
        self._side_costs = SideCosts()
        self._lock = store.claim(launch.run_id)
        try:
            self._journal = Journal(store, launch, watcher, batched)
            self._caller = Caller(self._journal, store, launch.keys, shared)
            self._recovery = Recovery(on_waking=lambda: self._journal.record(ev.RunResumed()))
            self._journal.review = self._recovery.reviewed
            if isinstance(launch, Resumption):
                self._recovery.after_a_break(self.state, leaves_out=launch.if_unreachable == "leave out")
                if not self._journal.was_paused:
                    self._journal.be_tentative()
            else:
                self._caller.reply_schema = launch.reply_schema
        except BaseException:
            store.release(self._lock)
            raise

    @property
    def state(self) -> RunState:
        return self._journal.state

    async def finish(self, *, resumable: bool = False) -> RunState:
        """Runs to the end or a pause. Cancelling it stops the run, or leaves it interrupted if it is `resumable`.

        Raises `StuckError` if an agent cannot be reached after a break (see `recovery`).
        """
        try:
            self._journal.show_stored()
            await self._carry_out(resumable)
        except MassGenError:
            raise
        except Exception as error:
            doing = f"carrying out run {self._run_id}"
            fault = await in_store_thread(fault_of, doing, error, self.state.private_texts)
            raise InternalError(fault.message) from error
        finally:
            await self._release()
        return self.state

    async def abandon(self, *, resumable: bool = False) -> None:
        """Ends a run that is cancelled before `finish` has begun, as cancelling that would."""
        try:
            self._journal.show_stored()
            if not resumable:
                await self._end_early(STOPPED)
        finally:
            await self._release()

    async def _carry_out(self, resumable: bool) -> None:
        async with AsyncExitStack() as models:
            try:
                with self._recovery.watching(lambda: self.state):
                    early = await self._get_ready(models) or await self._play()
            except asyncio.CancelledError:
                if not resumable:
                    await self._end_early(STOPPED)
                raise
            if early:
                await self._end_early(early)

    async def _release(self) -> None:
        """Releases the run's lock once its events are stored, since it would look interrupted until then."""
        try:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)
            await self._journal.stored()
            status = "interrupted" if self.state.shown_status == "running" else self.state.shown_status
            calls = count(self.state.spending.calls, "call")
            await in_store_thread(log, f"Run {self._run_id} is {status} after {calls}")
        finally:
            self._store.release(self._lock)

    async def _get_ready(self, models: AsyncExitStack) -> ev.RunEnded | None:
        """Loads LiteLLM, the local models and the tools. Time limits start afterwards, as a download can be slow."""
        self._settle_interrupted_calls()
        for agent in self.state.team.agents:
            if agent.backend.type == "local" and agent.id not in self.state.removed:
                self._caller.servers[agent.id] = await models.enter_async_context(self._shared.local.use(agent.backend))
        serving = map(self._serve, set(self._caller.servers.values()))
        loading = asyncio.gather(load_adapter(), self._open_tools(models), self._caller.composer.read_files(), *serving)
        try:
            while True:
                done, _ = await asyncio.wait([loading], timeout=_TICK_S)
                if done:
                    loading.result()
                    return None
                if any(signal.kind == "stop" for signal in self._take_signals()):
                    return STOPPED
        finally:
            loading.cancel()
            with suppress(asyncio.CancelledError):
                await loading

    async def _open_tools(self, held: AsyncExitStack) -> None:
        if not (
            self.state.team.has_tools
            or any(call.tool_uses for step in self.state.steps for call in step.calls.values())
        ):
            return
        from massgen_core.runtime.toolbox import Toolbox  # a run without tools imports none of this

        toolbox = self._caller.toolbox = Toolbox(self._journal, self._launch, self._shared)
        held.push_async_callback(toolbox.offers.close)
        await toolbox.offers.open()

    def _settle_interrupted_calls(self) -> None:
        for step in self.state.steps[-1:]:
            for call in step.calls.values():
                if call.ended_at is None:
                    ask = Ask(call.agent, call.purpose, call.about, call.continues)
                    self._caller.give_up(ask, _INTERRUPTED, retry_in_s=0)

    async def _serve(self, server: LocalServer) -> None:
        with suppress(LocalModelError):  # each of the model's agents fails with this cause when it is called
            await server.ready(self._journal.record)

    async def _play(self) -> ev.RunEnded | None:
        """Follows the rules until the run ends, or returns the reason to end it early."""
        budget_usd = self.state.team.orchestrator.max_cost_usd
        began_s = self._clock_s()
        while self.state.status == "running":
            if self.state.start.study is None and is_due_for_a_look(self.state):
                await self._take_from_people()
            if self.state.pause:
                break
            move = next_move(self.state)
            if not isinstance(move, list):
                if isinstance(move, ev.VoteWithheld):
                    await self._cancel([ask for ask in self._tasks if ask.agent == move.agent], CANCELLED)
                self._journal.record(move)
                continue
            reading_usd = self._shared.analysts_usd.get(self._run_id, self._side_costs.reading_usd)
            if budget_left_usd(self.state, self._side_costs._replace(reading_usd=reading_usd)) <= 0:
                note = f"The run used up its budget of ${budget_usd:g}. Raise max_cost_usd to let it finish."
                return ev.RunEnded(status="over_budget", note=note)
            self._reap()
            new = [ask for ask in move if ask not in self._tasks and ask.agent not in self._recovery.unreachable]
            if not new and not self._tasks:
                raise self._recovery.why_stuck(self.state)
            if new and self._journal.is_behind:
                # Nothing more is paid for until what has been paid for is safe. A reply can arrive meanwhile.
                await self._waiting_for_store(self._journal.stored())
                continue
            for ask in sorted(new, key=lambda ask: ask.about or ""):  # a local model then reads each answer once
                self._tasks[ask] = asyncio.create_task(self._caller.make(ask))
            if early := await self._until_a_call_ends(began_s):
                return early
        return None

    async def _take_from_people(self) -> None:
        """Enters what is in the inbox. The step's end is stored first, on which `taking_part.py` relies."""
        await self._waiting_for_store(self._journal.stored())
        inbox = await self._waiting_for_store(in_store_thread(self._read_inbox))
        while event := intake(self.state, inbox):
            self._journal.record(event)

    def _read_inbox(self) -> list[Item]:
        if self.state.team.orchestrator.max_cost_usd:
            self._side_costs = side_costs(self._store, self._run_id)
        return inbox_of(self._store, self._run_id)

    async def _until_a_call_ends(self, began_s: float) -> ev.RunEnded | None:
        limit_s = self.state.team.timeout_settings.orchestrator_timeout_seconds
        while not self._reap():
            tick_s = _TICK_S if self._caller.is_watched else _UNWATCHED_TICK_S
            await asyncio.wait(self._tasks.values(), timeout=tick_s, return_when=asyncio.FIRST_COMPLETED)
            self._journal.flush()
            if self._clock_s() - began_s > _TENTATIVE_S:
                self._journal.commit()
            if self._recovery.connections_are_stale:
                self._recovery.connections_are_stale = False
                await self._cancel(list(self._tasks), _SLEPT, retry_in_s=0)
            if time.monotonic() - self._signals_read_at >= tick_s and await self._obey_signals():
                return STOPPED
            if self._clock_s() - began_s > limit_s and not any(task.done() for task in self._tasks.values()):
                note = f"The run reached its time limit of {limit_s:g} s. Raise orchestrator_timeout_seconds."
                return ev.RunEnded(status="timed_out", note=note)
        return None

    def _clock_s(self) -> float:
        """Reads a clock that stops while the computer sleeps, and while the run waits for the store or in line."""
        self._recovery.notice_sleep(self.state)
        return time.monotonic() - self._store_wait_s - self._recovery.slept_s - self._caller.time_in_line.total_s

    async def _waiting_for_store(self, work: Awaitable[Returned]) -> Returned:
        began_s = self._clock_s()
        try:
            return await work
        finally:
            waited_s = self._clock_s() - began_s
            self._store_wait_s += waited_s

    def _take_signals(self) -> list[Signal]:
        """Returns the viewers' requests. A fault in storing the run's events is raised here too."""
        self._signals_read_at = time.monotonic()
        self._journal.raise_fault()
        return self._store.take_signals(self._run_id)

    def _reap(self) -> bool:
        """Forgets finished calls, and says whether there were any."""
        done = [ask for ask, task in self._tasks.items() if task.done()]
        for task in map(self._tasks.pop, done):
            if not task.cancelled():
                task.result()
        return bool(done)

    async def _obey_signals(self) -> bool:
        """Drops the agents that a viewer gave up on, and says whether one asked to stop."""
        signals = self._take_signals()
        step = self.state.steps[-1].index
        skipped = {signal.agent for signal in signals if signal.kind == "skip" and signal.step in (None, step)}
        await self._cancel([ask for ask in self._tasks if ask.agent in skipped], SKIPPED)
        return any(signal.kind == "stop" for signal in signals)

    async def _cancel(self, asks: list[Ask], why: ev.Failure, retry_in_s: float | None = None) -> None:
        """Cancels these calls' tasks, which closes their connections, and records why."""
        cancelled = [ask for ask in asks if self._tasks[ask].cancel()]
        await asyncio.gather(*(self._tasks[ask] for ask in cancelled), return_exceptions=True)
        for ask in cancelled:
            call = self.state.steps[-1].calls.get(ask.call)
            if call is None or not call.settled:
                self._caller.give_up(ask, why, retry_in_s=retry_in_s)

    async def _end_early(self, ending: ev.RunEnded) -> None:
        # A reply that arrived in the same instant still counts, and so does one that lacks only its position.
        await self._cancel([ask for ask in self._tasks if ask.purpose == "position"], CANCELLED)
        while True:
            move = next_move(self.state)
            if isinstance(move, ev.Outcome) or (isinstance(move, ev.FinalAnswerGiven) and move.presented):
                self._journal.record(move)
            elif isinstance(move, list) and (due := [ask for ask in move if ask.purpose == "position"]):
                self._caller.give_up(due[0], CANCELLED)
            else:
                break
        await self._cancel(list(self._tasks), CANCELLED)
        if self.state.team.has_person:
            for outcome in waiting_turns(self.state, await in_store_thread(self._read_inbox)):
                self._journal.record(outcome)
        for event in cut_short(self.state, ending.status, ending.note):
            self._journal.record(event)
