"""Fills one cell of a study: with a run that exists already if there is one, else with a new one."""

import asyncio
import secrets
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from massgen_core.events import Attachment
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import NewRun, Resumption, new_run
from massgen_core.store.runs import Store
from massgen_core.store.studies import AnySlot, ChoreSlot, Slot, Studies
from massgen_core.studies.disruptions import disruption_of
from massgen_core.studies.earlier_rules import rests_on_a_guess
from massgen_core.studies.executors import Executor
from massgen_core.studies.first_answers import begun_with, can_be_borrowed
from massgen_core.studies.gradebook import repriced
from massgen_core.studies.grader import Grader
from massgen_core.studies.marking import graded, result_of
from massgen_core.studies.mixes import Mix, digest, limits
from massgen_core.studies.orders import StudyOrder
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result
from massgen_core.studies.spending import Reuse, paid_so_far_usd
from massgen_core.system.threads import in_analysis_thread, in_store_thread

_WAIT_FOR_OTHERS_S = 0.5
_NOT_OVER = ("running", "interrupted", "stopped")


@dataclass(frozen=True)
class WantedRun:
    """The run that a cell needs."""

    slot: AnySlot
    mix: Mix
    keys: dict[str, str]
    prompt: str
    settings: Sequence[str]
    """Its hash, and then any others under which such a run can be found."""
    has_failed: Callable[[RunState], bool]
    documents: tuple[Attachment, ...] = ()
    answer_form: str = ""
    first_answers: Sequence[RunState] = ()


class Cells:
    """The cells of one study. Each method gives `None` if its run was stopped or deleted, and is left for next time."""

    def __init__(
        self, store: Store, order: StudyOrder, executor: Executor, reuse: Reuse, grader: Grader | None, reuses: bool
    ) -> None:
        """Unless it `reuses` them, other studies' runs fill no cell. They can still take this one's, as the newest."""
        self._reuses = reuses
        self._store, self._studies, self._order = store, Studies(store), order
        self._executor, self._reuse, self._grader = executor, reuse, grader
        self.made = 0
        """How many runs were made, as opposed to found."""
        self.may_call = True
        """Once it is false, only a run that exists already can fill a cell."""

    async def run(self, plan: Plan, slot: Slot) -> Result | None:
        """Fills a team's cell."""
        question, mix = plan.questions[slot.question], plan.instructed[slot.mix]
        settings = plan.reusable_settings(slot)
        alone = await in_store_thread(self._lone_runs, plan, slot) if slot.mix in plan.made else []
        if alone:
            settings = [digest([settings[0], *(run.start.run_id for run in alone)])]
        keys, form = self._order.keys_of(plan, slot.mix), plan.form_for(slot.question)
        state = await self.ended_run(
            WantedRun(slot, mix, keys, question.text, settings, lambda run: not run.final, plan.documents, form, alone)
        )
        if state is None:
            return None
        if self._grader:
            result = await self._grader.result_of(state, question)
        else:
            result = await in_analysis_thread(result_of, state, question, self._store)
        if mix.prices or any(agent.backend.price for agent in state.team.agents):
            result = repriced(result, state, mix)
        if not self.is_own(state):
            for body in await in_store_thread(self._studies.results_of_run, result.run_id):
                result.user_marks |= Result.model_validate_json(body).user_marks
        if result.user_marks:
            result = await in_analysis_thread(graded, result, state, question)
        return await self.keep(slot, settings[0], result)

    async def keep(self, slot: AnySlot, settings: str, result: Result) -> Result:
        study_id = self._order.study_id
        await in_store_thread(self._studies.put_cell, study_id, slot, settings, result.run_id, result.as_stored())
        return result

    async def ended_run(self, wanted: WantedRun) -> RunState | None:
        unfinished = None
        for run_id in await in_store_thread(self._runs_for, wanted):
            while await in_store_thread(self._store.is_live, run_id):  # another study has the same cell under way
                await asyncio.sleep(_WAIT_FOR_OTHERS_S)
            state = await in_store_thread(self._store.state, run_id)
            is_disrupted = bool(disruption_of(state))
            went_badly = is_disrupted or (state.status not in _NOT_OVER and wanted.has_failed(state))
            tries_again = self._order.retry_failed or (is_disrupted and isinstance(wanted.slot, ChoreSlot))
            if went_badly and (tries_again or not self.is_own(state)):
                continue
            if state.status not in _NOT_OVER and await in_analysis_thread(rests_on_a_guess, state):
                continue
            if not self.is_own(state):
                self._reuse.run_ids.add(run_id)
            has_same_limits = limits(state.team) == limits(wanted.mix.team)
            met_a_limit = state.status in ("timed_out", "over_budget")
            if state.status not in _NOT_OVER and (has_same_limits or not met_a_limit):
                return state
            if state.status == "interrupted" and self._executor.resumes and has_same_limits:
                unfinished = unfinished or state
        if not self.may_call:
            return None
        state = await self._carry_out(wanted, unfinished)
        self.made += 1
        return None if state.status in _NOT_OVER else state

    def is_own(self, state: RunState) -> bool:
        return state.start.study == self._order.study_id

    async def _carry_out(self, wanted: WantedRun, unfinished: RunState | None) -> RunState:
        launch = Resumption(run_id=unfinished.start.run_id, keys=wanted.keys) if unfinished else self._new_run(wanted)
        if unfinished and not self.is_own(unfinished):
            self._reuse.resumed_at_usd.setdefault(launch.run_id, paid_so_far_usd(unfinished))
        study_id = self._order.study_id
        await in_store_thread(self._studies.put_cell, study_id, wanted.slot, wanted.settings[0], launch.run_id)
        if wanted.first_answers and isinstance(launch, NewRun):
            return await self._executor.run(launch, begun_with(launch.start, wanted.first_answers))
        return await self._executor.run(launch)

    def _runs_for(self, wanted: WantedRun) -> list[str]:
        found = [run_id for each in wanted.settings for run_id in self._studies.runs_with(each)]
        starts = (self._store.start(run_id) for run_id in found)
        return (
            found if self._reuses else [each.run_id for each in starts if each and each.study == self._order.study_id]
        )

    def _lone_runs(self, plan: Plan, slot: Slot) -> list[RunState]:
        bodies = [self._studies.result(self._order.study_id, slot._replace(mix=each)) for each in plan.made[slot.mix]]
        runs = [self._store.state(Result.model_validate_json(body).run_id) for body in bodies if body]
        return list(filter(can_be_borrowed, runs))

    def _new_run(self, wanted: WantedRun) -> NewRun:
        # A team's own seed would give every draw in the study to the same agent.
        seed = zlib.crc32(wanted.settings[0].encode()) >> 1
        if self._order.retry_failed and not isinstance(wanted.slot, Slot):
            seed = secrets.randbelow(2**31)  # or a local judge would give the same unusable reply again
        return new_run(
            wanted.prompt,
            wanted.mix.team,
            wanted.keys,
            seed=seed,
            warnings=wanted.mix.warnings,
            attachments=wanted.documents,
            study=self._order.study_id,
            answer_form=wanted.answer_form,
            config_path=wanted.mix.config_path,
        )
