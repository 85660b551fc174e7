"""Fills one cell of a study: with a run that exists already if there is one, else with a new one."""

import asyncio
import secrets
import zlib
from collections.abc import Callable

from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import Launch, Resumption, new_run
from massgen_core.store.runs import Store
from massgen_core.store.studies import AnySlot, PairSlot, ReplySlot, Slot, Studies
from massgen_core.studies.disruptions import disruption_of
from massgen_core.studies.earlier_rules import rests_on_a_guess
from massgen_core.studies.executors import Executor
from massgen_core.studies.gradebook import amend, repriced
from massgen_core.studies.grader import Grader
from massgen_core.studies.judge import (
    judge_prompt,
    judgement_of,
    reading_of,
    reading_prompt,
    scoring_of,
    scoring_prompt,
)
from massgen_core.studies.mixes import digest, limits, rules_of
from massgen_core.studies.orders import StudyOrder
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import (
    JudgeRun,
    Reply,
    Result,
    graded,
    replies_of,
    result_of,
    spending_of,
    unclear_replies,
)
from massgen_core.studies.spending import Reuse, paid_so_far_usd
from massgen_core.system.threads import in_analysis_thread, in_store_thread

_WAIT_FOR_OTHERS_S = 0.5
_NOT_OVER = ("running", "interrupted", "stopped")


class Cells:
    """The cells of one study. Each method gives `None` if its run was stopped or deleted, and is left for next time."""

    def __init__(
        self,
        store: Store,
        plan: Plan,
        order: StudyOrder,
        executor: Executor,
        reuse: Reuse,
        grader: Grader | None,
    ) -> None:
        self._store, self._studies, self._plan, self._order = store, Studies(store), plan, order
        self._executor, self._reuse, self._grader = executor, reuse, grader
        self.made = 0
        """How many runs were made, as opposed to found."""
        self.may_call = True
        """Once it is false, only a run that exists already can fill a cell."""

    async def run(self, slot: Slot) -> Result | None:
        question, settings = self._plan.questions[slot.question], self._plan.settings_of(slot)
        state = await self._ended_run(slot, settings, question.text, lambda state: state.final is None)
        if state is None:
            return None
        if self._grader:
            result = await self._grader.result_of(state, question)
        else:
            result = await in_analysis_thread(result_of, state, question, self._store)
        mix = self._plan.mix_at(slot)
        if mix.prices or any(agent.backend.price for agent in state.team.agents):
            result = repriced(result, state, mix)
        if not self._is_own(state):
            for body in await in_store_thread(self._studies.results_of_run, result.run_id):
                result.user_marks |= Result.model_validate_json(body).user_marks
        if result.user_marks:
            result = await in_analysis_thread(graded, result, state, question)
        return await self._keep(slot, settings, result)

    async def judge(self, slot: PairSlot, first_run: str, second_run: str) -> Result | None:
        """Has the judge choose between two answers. No call is needed if a run went wrong, or if they are the same."""
        sides = [await in_store_thread(self._studies.result, self._order.study_id, side) for side in slot.sides]
        if None in sides:
            return None
        first = await in_store_thread(self._store.final_answer, first_run)
        second = await in_store_thread(self._store.final_answer, second_run)
        if first == second or any(Result.model_validate_json(side).disruption for side in sides if side):
            return await self._keep(slot, "", Result())
        if not (first and second):
            return await self._keep(slot, "", Result(preferred=slot.first if first else slot.second))
        judge = self._plan.mix_at(slot)
        prompt = judge_prompt(judge, self._plan.questions[slot.question].text, first, second)
        settings = digest(
            [judge.settings, prompt, first_run, second_run, *rules_of(judge.team), *self._plan.shared_texts]
        )
        state = await self._ended_run(slot, settings, prompt, lambda state: bool(judgement_of(state, slot).error))
        if state is None:
            return None
        return await self._keep(slot, settings, judgement_of(state, slot))

    async def read(self, slot: Slot, result: Result) -> Result | None:
        """Has the judge read each unclear reply of a finished run."""
        question = self._plan.questions[slot.question]
        if not await in_store_thread(self._store.exists, result.run_id):
            return None
        state = await in_store_thread(self._store.state, result.run_id)
        every_reply = list(replies_of(state).values())
        for reply_id, reply in unclear_replies(result, state, question).items():
            earlier = result.readings.get(reply_id)
            if earlier and not (earlier.error and self._order.retry_failed):
                continue
            reading = await self._reading(ReplySlot(slot, every_reply.index(reply)), reply, result.run_id)
            if reading is None:
                return None
            result = await in_analysis_thread(self._add_reading, slot, reply_id, reading)
        return result

    async def score(self, slot: Slot, result: Result) -> Result | None:
        """Has the judge score a finished run by the rubric."""
        if not await in_store_thread(self._store.exists, result.run_id):
            return None
        answer = await in_store_thread(self._store.final_answer, result.run_id)
        cell, rubric = ReplySlot(slot, 0), self._plan.rubric
        judge = self._plan.mix_at(cell)
        prompt = scoring_prompt(judge, self._plan.questions[slot.question].text, answer, rubric)
        settings = digest([judge.settings, prompt, result.run_id, *rules_of(judge.team)])
        state = await self._ended_run(cell, settings, prompt, lambda state: not scoring_of(state, judge, rubric).scores)
        if state is None:
            return None
        await self._keep(cell, settings, spending_of(state))
        result.scoring = scoring_of(state, judge, rubric)
        return await self._keep(slot, self._plan.settings_of(slot), result)

    async def _reading(self, slot: ReplySlot, reply: Reply, run_id: str) -> JudgeRun | None:
        judge = self._plan.mix_at(slot)
        prompt = reading_prompt(judge, self._plan.questions[slot.question], reply)
        settings = digest([judge.settings, prompt, run_id, *rules_of(judge.team)])
        state = await self._ended_run(slot, settings, prompt, lambda state: bool(reading_of(state, judge).error))
        if state is None:
            return None
        await self._keep(slot, settings, spending_of(state))
        return reading_of(state, judge)

    def _add_reading(self, slot: Slot, reply_id: str, reading: JudgeRun) -> Result:
        def add(result: Result) -> None:
            result.readings[reply_id] = reading

        return amend(self._store, self._order.study_id, slot, self._plan.questions[slot.question], add)

    async def _keep(self, slot: AnySlot, settings: str, result: Result) -> Result:
        study_id = self._order.study_id
        await in_store_thread(self._studies.put_cell, study_id, slot, settings, result.run_id, result.as_stored())
        return result

    async def _ended_run(
        self, slot: AnySlot, settings: str, prompt: str, has_failed: Callable[[RunState], bool]
    ) -> RunState | None:
        mix = self._plan.mix_at(slot)
        keys = self._order.keys_at(self._plan, slot)
        unfinished = None
        for run_id in await in_store_thread(self._runs_for, slot, settings):
            while await in_store_thread(self._store.is_live, run_id):  # another study has the same cell under way
                await asyncio.sleep(_WAIT_FOR_OTHERS_S)
            state = await in_store_thread(self._store.state, run_id)
            went_badly = disruption_of(state) or (state.status not in _NOT_OVER and has_failed(state))
            if went_badly and (self._order.retry_failed or not self._is_own(state)):
                continue
            if state.status not in _NOT_OVER and await in_analysis_thread(rests_on_a_guess, state):
                continue
            if not self._is_own(state):
                self._reuse.run_ids.add(run_id)
            has_same_limits = limits(state.team) == limits(mix.team)
            met_a_limit = state.status in ("timed_out", "over_budget")
            if state.status not in _NOT_OVER and (has_same_limits or not met_a_limit):
                return state
            if state.status == "interrupted" and self._executor.resumes and has_same_limits:
                unfinished = unfinished or state
        if not self.may_call:
            return None
        if unfinished:
            launch: Launch = Resumption(run_id=unfinished.start.run_id, keys=keys)
            if not self._is_own(unfinished):
                self._reuse.resumed_at_usd.setdefault(launch.run_id, paid_so_far_usd(unfinished))
        else:
            launch = self._new_launch(slot, settings, prompt, keys)
        await in_store_thread(self._studies.put_cell, self._order.study_id, slot, settings, launch.run_id)
        state = await self._executor.run(launch)
        self.made += 1
        return None if state.status in _NOT_OVER else state

    def _runs_for(self, slot: AnySlot, settings: str) -> list[str]:
        reusable = self._plan.reusable_settings(slot) if isinstance(slot, Slot) else [settings]
        return [run_id for each in reusable for run_id in self._studies.runs_with(each)]

    def _new_launch(self, slot: AnySlot, settings: str, prompt: str, keys: dict[str, str]) -> Launch:
        mix, is_the_judges = self._plan.mix_at(slot), not isinstance(slot, Slot)
        # A team's own seed would give every draw in the study to the same agent.
        seed = zlib.crc32(settings.encode()) >> 1
        if is_the_judges and self._order.retry_failed:
            seed = secrets.randbelow(2**31)  # or a local judge would give the same unusable reply again
        only_reads = is_the_judges and self._plan.questions[slot.question].key
        return new_run(
            prompt,
            mix.team,
            keys,
            seed=seed,
            warnings=mix.warnings,
            attachments=() if only_reads else self._plan.documents,
            study=self._order.study_id,
            answer_form="" if is_the_judges else self._plan.form_for(slot.question),
            config_path=mix.config_path,
        )

    def _is_own(self, state: RunState) -> bool:
        return state.start.study == self._order.study_id
