"""Drives a study to its end: keeps as many cells going as there is room and budget for, until done or stopped."""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

from massgen_core.errors import InternalError, MassGenError, StuckError
from massgen_core.events import Status
from massgen_core.faults import fault_of
from massgen_core.logfile import log_fault
from massgen_core.models.caching import LEAST_CACHED_CHARS
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.resources import SharedResources
from massgen_core.store.runs import Store
from massgen_core.store.studies import PairSlot, Slot, Studies
from massgen_core.studies import grouping
from massgen_core.studies.cells import Cells
from massgen_core.studies.executors import Executor, LocalExecutor
from massgen_core.studies.gradebook import current_results, needs_scoring, to_run_again
from massgen_core.studies.grader import Grader
from massgen_core.studies.judging import Judging
from massgen_core.studies.orders import StudyOrder, save_plan, stored_plan
from massgen_core.studies.panel import Panel
from massgen_core.studies.progress import Progress, progress_of
from massgen_core.studies.results import JudgeRun, Result
from massgen_core.studies.search import TOO_FEW_TO_CHOOSE, teams_to_try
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
        self._warmed_up: set[int] = set()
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
                self._executor() as executor,
                Grader(self._store) as grader,
            ):
                try:
                    at_once = self._order.at_once or executor.at_once
                    busy = min(at_once, progress.total - progress.done) >= _AT_ONCE_FOR_A_GRADER
                    cells = Cells(
                        self._store,
                        self._order,
                        executor,
                        self._reuse,
                        grader if busy else None,
                        self._plan.edition == 1,
                    )
                    progress.status = await self._carry_out(cells, at_once)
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

    def _executor(self) -> AbstractAsyncContextManager[Executor]:
        if self._order.cluster is None:
            return nullcontext(LocalExecutor(self._store, self._shared, self._plan))
        from massgen_core.studies.cluster import connect

        return connect(self._store, self._order.cluster)

    async def _carry_out(self, cells: Cells, at_once: int) -> Status:
        panel = Panel(self._plan, self._order, cells, self._progress.exams, self._pay)
        if self._progress.done < self._progress.total:
            try:
                if not await self._unless_stopped(panel.assemble()):
                    return "stopped"
            except StuckError as error:
                self._progress.note = str(error)
                return "interrupted" if self._answered else "failed"
        status = await self._work(cells, panel, at_once, self._plan.given)
        if self._plan.search and self._has_finished(self._plan.given):
            await in_store_thread(self._choose_teams)
            status = await self._work(cells, panel, at_once, list(self._plan.made))
        if status == "completed":
            await self._unless_stopped(self._group_reasons(cells, panel))
        return status

    async def _unless_stopped(self, work: Coroutine[None, None, None]) -> bool:
        """Does some work of the judges', and says whether it ended before the user asked to stop."""
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=_TICK_S))[0]:
                if self._store.is_asked_to_stop(self._order.study_id):
                    return False
        finally:
            task.cancel()
            await asyncio.wait([task])
        task.result()
        return True

    def _has_finished(self, mixes: Collection[int]) -> bool:
        return all(slot in self._run_ids for slot in self._plan.slots() if slot.mix in mixes)

    def _choose_teams(self) -> None:
        """Adds the teams that a search is to try, and stores them."""
        teams = teams_to_try(self._plan, current_results(self._store, self._order.study_id, self._plan).runs)
        if teams is None:
            self._why_stuck = TOO_FEW_TO_CHOOSE
        else:
            self._plan = self._plan.with_teams(teams)
            self._progress.total = self._plan.runs
            save_plan(self._store, self._plan, self._order.study_id)

    async def _group_reasons(self, cells: Cells, panel: Panel) -> None:
        """Has the new reasons grouped. Any that are not, for a fault or the budget, are listed by their criteria."""
        if not self._plan.rubric:
            return
        runs = (await in_store_thread(current_results, self._store, self._order.study_id, self._plan)).runs
        reasons, known = grouping.ungrouped(self._plan, runs), grouping.labels_in(runs)
        judging = Judging(self._store, self._plan, self._order, cells, panel)
        for start in range(0, len(reasons), grouping.AT_A_TIME):
            await in_store_thread(self._progress.count_spending, self._store, self._order.study_id)
            cells.may_call = self._progress.known_cost_usd < (self._plan.budget_usd or math.inf)
            labels = None
            with suppress(StuckError):
                labels = await judging.group(reasons[start : start + grouping.AT_A_TIME], known)
            if labels is None:
                return
            known = list(dict.fromkeys([*known, *filter(None, labels)]))

    def _count_finished_cells(self) -> None:
        study_id = self._order.study_id
        results = current_results(self._store, study_id, self._plan)
        again = to_run_again(self._plan, results, self._order.retry_failed)
        again |= self._studies.results(study_id).keys() - dict(results.cells).keys()  # the judgements of deleted runs
        earlier = progress_of(self._store, study_id)
        self._progress.resumed_at_usd, self._progress.exams = earlier.resumed_at_usd, earlier.exams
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
        paid: list[Result | JudgeRun] = [result, *(each for each in result.judges_runs if each.calls)]
        for each in paid:
            self._pay(each)
        if result.calls and not result.error:  # a run that fails early says nothing of what one costs
            cost_usd = sum(each.known_cost_usd for each in paid)
            self._costliest_usd[_payer(slot)] = max(self._costliest_usd.get(_payer(slot), 0), cost_usd)
        if isinstance(slot, Slot) and self._plan.judgements and not self._plan.questions[slot.question].key:
            for other in range(len(self._plan.mixes)):
                if other != slot.mix and slot._replace(mix=other) in self._run_ids:
                    pair = PairSlot(*slot, other)
                    self._to_judge += [pair, pair.swapped]

    def _pay(self, run: Result | JudgeRun) -> None:
        own_usd = self._reuse.own_usd(run.run_id, run.known_cost_usd)
        self._progress.known_cost_usd += own_usd - self._progress.replaced_usd.pop(run.run_id, 0)

    async def _work(self, cells: Cells, panel: Panel, at_once: int, mixes: Collection[int]) -> Status:
        """Fills those mixes' cells, and says how the whole study then stands."""
        judging = Judging(self._store, self._plan, self._order, cells, panel)
        progress, began, reported, cells.made = self._progress, time.monotonic(), 0.0, 0
        waiting = (slot for slot in self._plan.slots() if slot.mix in mixes and self._is_due(slot))
        upcoming: _Cell | None = None
        while True:
            while len(self._tasks) < at_once:
                upcoming = upcoming or self._next_judgement() or next(waiting, None)
                if upcoming is None or self._awaits_the_cache(upcoming):
                    break
                if cells.may_call and not self._affordable(upcoming):
                    if self._tasks:
                        break
                    cells.may_call = False  # the budget is used up, but runs that exist already cost nothing
                self._tasks[asyncio.create_task(self._fill(cells, judging, upcoming))] = upcoming
                upcoming = None
            if not self._tasks:
                break
            ended, _ = await asyncio.wait(self._tasks, timeout=_TICK_S, return_when=asyncio.FIRST_COMPLETED)
            for task in ended:
                self._warmed_up.add(_payer(self._tasks[task]))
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

    def _awaits_the_cache(self, slot: _Cell) -> bool:
        """Holds a team's runs back until its first has ended, and so has put long documents in the cache."""
        if self._plan.shared_chars < LEAST_CACHED_CHARS or _payer(slot) in self._warmed_up:
            return False
        return any(_payer(each) == _payer(slot) for each in self._tasks.values())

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
                name = self._plan.mixes[payer].name if isinstance(slot, Slot) else "the judge"
                self._held_back[payer] = f"No more runs of {name} were started, since so many met this: {fault.message}"
        elif result.run_id:
            self._faults_in_a_row[payer] = 0

    async def _fill(self, cells: Cells, judging: Judging, slot: _Cell) -> Result | None:
        try:
            if isinstance(slot, PairSlot):
                return await judging.compare(slot)
            result = self._to_read.pop(slot, None) or await cells.run(self._plan, slot)
            if result and self._needs_reading(result):
                return await judging.read(slot, result)
            if result and self._needs_scoring(slot, result):
                return await judging.score(slot, result)
            return result
        except StuckError as error:  # its run is left to be resumed
            self._why_stuck = str(error)
            return None

    def _needs_reading(self, result: Result) -> bool:
        return self._plan.judge_reads and bool(result.unread or (result.failed_readings and self._order.retry_failed))

    def _needs_scoring(self, slot: Slot, result: Result) -> bool:
        return needs_scoring(self._plan, slot, result, self._order.retry_failed)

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
    """Returns the position of the mix that makes a cell's run, or -1 for a judge."""
    return slot.mix if isinstance(slot, Slot) else -1
