"""Carries out the judges' jobs in a study, and keeps what they find with the runs that it is about."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from massgen_core.errors import InputError
from massgen_core.protocol.state import RunState
from massgen_core.store.runs import Store
from massgen_core.store.studies import ChoreSlot, PairSlot, ReplySlot, Slot, Studies
from massgen_core.studies import grouping
from massgen_core.studies.cells import Cells, WantedRun
from massgen_core.studies.gradebook import amend
from massgen_core.studies.judge import (
    judge_prompt,
    judgement_of,
    reading_of,
    reading_prompt,
    scoring_of,
    scoring_prompt,
    task_of,
)
from massgen_core.studies.judges import model_of
from massgen_core.studies.marking import replies_of, spending_of, unclear_replies
from massgen_core.studies.orders import StudyOrder
from massgen_core.studies.panel import Panel
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import JudgeRun, Result, Scoring
from massgen_core.system.threads import in_analysis_thread, in_store_thread

_GROUPING = -1
"""The chore of grouping reasons. The others are the exams, by their judges' places."""
_FOR_NOTHING = {"calls": 0, "known_cost_usd": 0, "input_tokens": 0, "output_tokens": 0, "groups": {}}


class Judging:
    """Each method gives `None` if a run was stopped or deleted, and its job is left for next time."""

    def __init__(self, store: Store, plan: Plan, order: StudyOrder, cells: Cells, panel: Panel) -> None:
        self._store, self._studies, self._plan, self._order = store, Studies(store), plan, order
        self._cells, self._panel = cells, panel

    async def compare(self, slot: PairSlot) -> Result | None:
        """Has a judge choose between two answers. No call is needed if a run went wrong, or if they are the same."""
        sides = [result for side in slot.sides if (result := await self._result_at(side))]
        if len(sides) < 2:
            return None
        runs = [await in_store_thread(self._store.state, side.run_id) for side in sides]
        first, second = (run.final.text if run.final else "" for run in runs)
        if first == second or any(side.disruption for side in sides):
            return await self._cells.keep(slot, "", Result())
        if not (first and second):
            return await self._cells.keep(slot, "", Result(preferred=slot.first if first else slot.second))
        judge = await self._panel.judge_for([_final_author(run) for run in runs], _models_in(*runs))
        prompt = judge_prompt(self._plan.judges[judge], task_of(self._plan, slot.question), first, second)
        about = [side.run_id for side in sides]
        wanted = self._panel.wanted(judge, slot, prompt, about, lambda run: bool(judgement_of(run, slot).error))
        state = await self._cells.ended_run(replace(wanted, documents=self._plan.documents))
        return await self._cells.keep(slot, wanted.settings[0], judgement_of(state, slot)) if state else None

    async def read(self, slot: Slot, result: Result) -> Result | None:
        """Has a judge read each unclear reply of a finished run."""
        question = self._plan.questions[slot.question]
        if not (run := await self._run_of(result)):
            return None
        every_reply, judge = list(replies_of(run).values()), await self._panel.judge_for(teammates=_models_in(run))
        mix = self._plan.judges[judge]
        for reply_id, reply in unclear_replies(result, run, question).items():
            earlier = result.readings.get(reply_id)
            if earlier and not (earlier.error and self._order.retry_failed):
                continue
            cell, prompt = ReplySlot(slot, every_reply.index(reply)), reading_prompt(mix, question, reply)
            wanted = self._panel.wanted(
                judge, cell, prompt, [result.run_id], lambda at: bool(reading_of(at, mix).error)
            )
            if not (state := await self._judged(wanted)):
                return None
            if not (amended := await self._amend(slot, partial(_add_reading, reply_id, reading_of(state, mix)))):
                return None
            result = amended
        return result

    async def score(self, slot: Slot, result: Result) -> Result | None:
        """Has a judge score a finished run's final answer by the rubric and, in a team, each first answer."""
        if not (run := await self._run_of(result)):
            return None
        assert run.final
        final = self._if_it_stands(result.scoring) or await self._scoring(
            slot, 0, run, _final_author(run), run.final.text
        )
        if final is None:
            return None
        first: dict[str, Scoring] = {}
        by_text = {run.final.text: final}
        for number, answer in enumerate(run.steps[0].answers if len(run.names) > 1 else (), 1):
            agent, scoring = answer.agent, self._if_it_stands(result.first_scorings.get(answer.agent))
            if not scoring and (same := by_text.get(answer.text) or await self._lone_scoring(slot, run, agent)):
                scoring = same.model_copy(update=_FOR_NOTHING)
            scoring = scoring or await self._scoring(slot, number, run, model_of(run.team.agent(agent)), answer.text)
            if scoring is None:
                return None
            first[agent] = by_text[answer.text] = scoring

        def keep(kept: Result) -> None:
            kept.scoring, kept.first_scorings = self._if_it_stands(kept.scoring) or final, first

        return await self._amend(slot, keep)

    async def group(self, reasons: Sequence[grouping.Reason], known: Sequence[str]) -> list[str] | None:
        """Has a judge group some reasons, and returns their labels."""

        def labels_in(state: RunState) -> list[str] | None:
            return grouping.groups_in(state.final.text, len(reasons)) if state.final else None

        prompt = grouping.grouping_prompt(self._plan, reasons, known)
        judge = await self._panel.judge_for()
        wanted = self._panel.wanted(judge, ChoreSlot(_GROUPING, 0), prompt, [], lambda state: not labels_in(state))
        wanted = replace(wanted, slot=ChoreSlot(_GROUPING, int(wanted.settings[0][:12], 16)))
        labels = labels_in(state) if (state := await self._judged(wanted)) else None
        for reason, label in zip(reasons, labels or (), strict=False):
            await self._amend(reason.slot, partial(_put_in_group, reason.criterion, label))
        return labels

    async def _scoring(self, slot: Slot, number: int, run: RunState, author: str, answer: str) -> Scoring | None:
        judge, rubric = await self._panel.judge_for([author], _models_in(run)), self._plan.rubric
        mix = self._plan.judges[judge]
        prompt = scoring_prompt(mix, task_of(self._plan, slot.question), answer, rubric)

        def read(state: RunState) -> Scoring:
            return scoring_of(state, mix, answer, rubric)

        wanted = self._panel.wanted(
            judge, ReplySlot(slot, number), prompt, [run.start.run_id], lambda at: not read(at).scores
        )
        if not (state := await self._judged(replace(wanted, documents=self._plan.documents))):
            return None
        scoring = read(state)
        if not self._cells.is_own(state):  # the user may have checked it in the study that it comes from
            for body in await in_store_thread(self._studies.results_of_run, run.start.run_id):
                for earlier in Result.model_validate_json(body).scorings:
                    if earlier.run_id == scoring.run_id and earlier.checked:
                        scoring.checked = earlier.checked
        return scoring

    async def _lone_scoring(self, slot: Slot, run: RunState, agent: str) -> Scoring | None:
        """Finds the scores of a first answer that a search's team took from that model's own run."""
        for member in self._plan.made.get(slot.mix, ()):
            alone = await self._result_at(slot._replace(mix=member))
            if alone and alone.run_id == run.start.first_answers_from.get(agent) and not alone.scoring_failed:
                return alone.scoring
        return None

    def _if_it_stands(self, scoring: Scoring | None) -> Scoring | None:
        return None if scoring and scoring.error and self._order.retry_failed else scoring

    async def _judged(self, wanted: WantedRun) -> RunState | None:
        if state := await self._cells.ended_run(wanted):
            await self._cells.keep(wanted.slot, wanted.settings[0], spending_of(state))
        return state

    async def _result_at(self, slot: Slot) -> Result | None:
        body = await in_store_thread(self._studies.result, self._order.study_id, slot)
        return Result.model_validate_json(body) if body else None

    async def _run_of(self, result: Result) -> RunState | None:
        if not await in_store_thread(self._store.exists, result.run_id):
            return None
        return await in_store_thread(self._store.state, result.run_id)

    async def _amend(self, slot: Slot, change: Callable[[Result], None]) -> Result | None:
        question = self._plan.questions[slot.question]
        with suppress(InputError):  # its run was deleted while the judge was at work
            return await in_analysis_thread(amend, self._store, self._order.study_id, slot, question, change)
        return None


def _add_reading(reply_id: str, reading: JudgeRun, result: Result) -> None:
    result.readings[reply_id] = reading


def _put_in_group(criterion: int, label: str, result: Result) -> None:
    if result.scoring:
        result.scoring.groups[criterion] = label


def _final_author(run: RunState) -> str:
    """Names the model that wrote a run's final answer: its presenter's, or else its winner's."""
    assert run.final and run.winner
    presenters = run.steps[-1].shown if run.final.presented else ()
    return model_of(run.team.agent(next(iter(presenters), run.winner.agent)))


def _models_in(*runs: RunState) -> set[str]:
    return {model_of(agent) for run in runs for agent in run.team.agents}
