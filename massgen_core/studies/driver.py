"""Drives a study to its end: keeps as many cells going as there is room and budget for, until done or stopped."""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import Callable
from functools import partial

from massgen_core.errors import InternalError, MassGenError, StuckError
from massgen_core.events import Status
from massgen_core.faults import fault_of
from massgen_core.logfile import log_fault
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.resources import SharedResources
from massgen_core.store.runs import Store
from massgen_core.store.studies import PairSlot, Slot, Studies
from massgen_core.studies.cells import Cells
from massgen_core.studies.executors import Executor, executor_for
from massgen_core.studies.gradebook import current_results, to_run_again
from massgen_core.studies.grader import Grader
from massgen_core.studies.orders import StudyOrder, stored_plan
from massgen_core.studies.progress import Progress, progress_of
from massgen_core.studies.results import Result
from massgen_core.studies.search import TOO_FEW_TO_CHOOSE, with_finalists_chosen
from massgen_core.studies.spending import Reuse, paid_by_run
from massgen_core.system.threads import in_store_thread

_TICK_S = 0.25
_AT_ONCE_FOR_A_GRADER = 24
_FAULTS_TO_HOLD_BACK = 10

_Cell = Slot | PairSlot


class Driver:
    """One attempt to finish a study. Making it marks the study as running, and so blocks; `finish` carries it out."""

    def __init__(
        self,
        store: Store,
        order: StudyOrder,
        shared: SharedResources,
        watcher: Callable[[Progress], None] | None = None,
    ) -> None:
        self._store, self._studies, self._order = store, Studies(store), order
        self._shared, self._watcher = shared, watcher
        self._plan = stored_plan(store, order.study_id)
        runs, judgements = self._plan.runs, self._plan.judgements
        self._progress = Progress(total=runs + judgements, judgements=judgements, on_cluster=bool(order.cluster))
        self._run_ids: dict[_Cell, str] = {}
        self._costliest_usd: dict[int, float] = {}
        self._to_judge: deque[PairSlot] = deque()
        self._to_read: dict[Slot, Result] = {}
        self._faults_in_a_row: Counter[int] = Counter()
        self._held_back: dict[int, str] = {}
        self._tasks: dict[asyncio.Task[Result | None], _Cell] = {}
        self._why_stuck = ""
        self._answered = False
        self._lock = store.claim(order.study_id)
        try:
            self._count_finished_cells()
        except BaseException:
            store.release(self._lock)
            raise

    async def finish(self) -> Progress:
        """Runs the study. Cancelling stops it, and leaves its runs to be resumed, so no finished call is repeated."""
        progress = self._progress
        try:
            self._show_progress()
            async with (
                executor_for(self._store, self._shared, self._plan, self._order.cluster) as executor,
                Grader(self._store) as grader,
            ):
                try:
                    at_once = self._order.at_once or executor.at_once
                    busy = min(at_once, progress.total - progress.done) >= _AT_ONCE_FOR_A_GRADER
                    work = partial(self._work, executor, grader if busy else None, at_once)
                    status = await work()
                    if self._is_time_for_finalists():
                        await in_store_thread(self._choose_finalists)
                        status = await work()
                    progress.status = status
                finally:
                    for task in self._tasks:
                        task.cancel()
                    await asyncio.gather(*self._tasks, return_exceptions=True)
        except asyncio.CancelledError:
            progress.status = "stopped"
            raise
        except Exception as error:
            progress.status, progress.note = "interrupted", fault_of("driving a study", error).message
            if isinstance(error, MassGenError):
                raise
            raise InternalError(progress.note) from error
        finally:
            try:
                await in_store_thread(progress.count_spending, self._store, self._order.study_id)
                await self._report()
            finally:
                self._store.release(self._lock)
        return progress

    def _is_time_for_finalists(self) -> bool:
        plan = self._plan
        return bool(plan.search and not plan.finalists) and all(slot in self._run_ids for slot in plan.slots())

    def _choose_finalists(self) -> None:
        """Chooses a search's finalists and stores them, so that no later mark changes who is measured."""
        results = current_results(self._store, self._order.study_id, self._plan)
        plan = with_finalists_chosen(self._plan, results.runs)
        if plan is None:
            self._why_stuck = TOO_FEW_TO_CHOOSE
        else:
            self._studies.replace_plan(self._order.study_id, plan.model_dump_json())
            self._plan, self._progress.total = plan, plan.runs

    def _count_finished_cells(self) -> None:
        study_id = self._order.study_id
        results = current_results(self._store, study_id, self._plan)
        again = to_run_again(self._plan, results, self._order.retry_failed)
        again |= self._studies.results(study_id).keys() - dict(results.cells).keys()  # the judgements of deleted runs
        earlier = progress_of(self._store, study_id)
        self._progress.resumed_at_usd = earlier.resumed_at_usd
        self._reuse = Reuse(self._studies.reused_runs(study_id), self._progress.resumed_at_usd)
        # All that was paid for begins as replaced, and stops being so once a result is counted that stands for it.
        self._progress.replaced_usd = earlier.replaced_usd | paid_by_run(self._store, study_id, earlier.resumed_at_usd)
        self._progress.known_cost_usd = math.fsum(self._progress.replaced_usd.values())
        for slot, result in results.cells:
            if slot in again:
                continue
            if isinstance(slot, Slot) and (self._needs_reading(result) or self._needs_scoring(slot, result)):
                self._to_read[slot] = result
            else:
                self._count(slot, result)
        self._studies.save_progress(study_id, self._progress.model_dump_json())
        self._studies.reopen(study_id, again)

    def _count(self, slot: _Cell, result: Result) -> None:
        progress = self._progress
        self._run_ids[slot] = result.run_id
        progress.count(slot, result)
        self._answered |= isinstance(slot, Slot) and not result.error
        paid = {reading.run_id: reading.known_cost_usd for reading in result.judges_runs}
        paid[result.run_id] = result.known_cost_usd
        for run_id, cost_usd in paid.items():
            progress.known_cost_usd += self._reuse.own_usd(run_id, cost_usd) - progress.replaced_usd.pop(run_id, 0)
        if result.calls and not result.error:  # a run that fails early says nothing of what one costs
            self._costliest_usd[_payer(slot)] = max(self._costliest_usd.get(_payer(slot), 0), sum(paid.values()))
        if isinstance(slot, Slot) and self._plan.judgements and not self._plan.questions[slot.question].key:
            for other in range(len(self._plan.mixes)):
                if other != slot.mix and slot._replace(mix=other) in self._run_ids:
                    pair = PairSlot(*slot, other)
                    self._to_judge += [pair, pair.swapped]

    async def _work(self, executor: Executor, grader: Grader | None, at_once: int) -> Status:
        cells = Cells(self._store, self._plan, self._order, executor, self._reuse, grader)
        progress, began, reported = self._progress, time.monotonic(), 0.0
        waiting = (slot for slot in self._plan.slots() if self._is_due(slot))
        upcoming: _Cell | None = None
        while True:
            while len(self._tasks) < at_once:
                upcoming = upcoming or self._next_judgement() or next(waiting, None)
                if upcoming is None:
                    break
                if cells.may_call and not self._affordable(upcoming):
                    if self._tasks:
                        break
                    cells.may_call = False  # the budget is used up, but runs that exist already cost nothing
                self._tasks[asyncio.create_task(self._fill(cells, upcoming))] = upcoming
                upcoming = None
            if not self._tasks:
                break
            ended, _ = await asyncio.wait(self._tasks, timeout=_TICK_S, return_when=asyncio.FIRST_COMPLETED)
            for task in ended:
                if result := task.result():
                    self._count(self._tasks[task], result)
                    self._watch_for_lasting_faults(self._tasks[task], result, at_once)
                del self._tasks[task]
            if not cells.made and ended:
                began = time.monotonic()  # cells that were only found say nothing about the pace
            elif ended:
                progress.left_s = (progress.total - progress.done) * (time.monotonic() - began) / cells.made
            if time.monotonic() - reported >= _TICK_S:
                reported = time.monotonic()
                await self._report()
                if self._store.is_asked_to_stop(self._order.study_id):
                    return "stopped"
        if not cells.may_call and progress.done < progress.total:
            progress.note = f"The study used up its budget of ${self._plan.budget_usd:g}. Raise it to go on."
            return "over_budget"
        if progress.done < progress.total and self._held_back:
            progress.note = " ".join(self._held_back.values())
            return "interrupted" if self._answered else "failed"
        if self._why_stuck:
            progress.note = self._why_stuck
            return "failed" if self._plan.search and not self._answered else "interrupted"
        if progress.done < progress.total:
            return "stopped"
        return "completed" if self._answered else "failed"

    def _next_judgement(self) -> PairSlot | None:
        while self._to_judge:
            if self._is_due(slot := self._to_judge.popleft()):
                return slot
        return None

    def _is_due(self, slot: _Cell) -> bool:
        return slot not in self._run_ids and _payer(slot) not in self._held_back

    def _watch_for_lasting_faults(self, slot: _Cell, result: Result, at_once: int) -> None:
        """Holds back a team that keeps being disrupted. With one dead key it would pay for runs that never count."""
        payer, fault = _payer(slot), result.disruption
        if fault:
            self._faults_in_a_row[payer] += 1
            # A short outage can take every run that is under way.
            if self._faults_in_a_row[payer] >= max(_FAULTS_TO_HOLD_BACK, 2 * at_once):
                name = self._plan.teams[payer].name
                self._held_back[payer] = f"No more runs of {name} were started, since so many met this: {fault.message}"
        elif result.run_id:
            self._faults_in_a_row[payer] = 0

    async def _fill(self, cells: Cells, slot: _Cell) -> Result | None:
        try:
            if isinstance(slot, PairSlot):
                return await cells.judge(slot, *(self._run_ids[side] for side in slot.sides))
            result = self._to_read.pop(slot, None) or await cells.run(slot)
            if result and self._needs_reading(result):
                return await cells.read(slot, result)
            if result and self._needs_scoring(slot, result):
                return await cells.score(slot, result)
            return result
        except StuckError as error:  # its run is left to be resumed
            self._why_stuck = str(error)
            return None

    def _needs_reading(self, result: Result) -> bool:
        return self._plan.judge_reads and bool(result.unread or (result.failed_readings and self._order.retry_failed))

    def _needs_scoring(self, slot: Slot, result: Result) -> bool:
        if not self._plan.rubric or self._plan.questions[slot.question].key or result.error or result.disruption:
            return False
        return result.scoring is None or (result.scoring_failed and self._order.retry_failed)

    def _affordable(self, slot: _Cell) -> bool:
        """Whether the budget covers one more cell, if each under way costs as much as the costliest so far."""
        if self._plan.budget_usd is None:
            return True
        room_usd = self._plan.budget_usd - self._progress.known_cost_usd
        held_usd = sum(self._costliest_usd.get(_payer(each), math.inf) for each in (*self._tasks.values(), slot))
        return room_usd > 0 and (not self._tasks or held_usd <= room_usd)

    async def _report(self) -> None:
        self._show_progress()
        await in_store_thread(self._studies.save_progress, self._order.study_id, self._progress.model_dump_json())

    def _show_progress(self) -> None:
        try:
            if self._watcher:
                self._watcher(self._progress)
        except Exception as error:  # noqa: BLE001  (a watcher is someone else's code, and must not end the study)
            log_fault(f"calling the watcher of study {self._order.study_id}, which is not called again", error)
            self._watcher = None


async def start_study(runtime: Runtime, order: StudyOrder, watcher: Callable[[Progress], None] | None = None) -> Driver:
    """Marks the study as running. The driver's `finish` carries it out."""
    return await in_store_thread(Driver, await runtime.store(), order, runtime.shared, watcher)


def _payer(slot: _Cell) -> int:
    """Returns the position in `Plan.teams` of whoever makes a cell's run. The judge is the last."""
    return slot.mix if isinstance(slot, Slot) else -1
