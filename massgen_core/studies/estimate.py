"""The calls that a study or a run will make, and roughly what they will cost, before any is made."""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from massgen_core.analysis.planned_calls import planned_steps
from massgen_core.config.schema import Agent, Team
from massgen_core.models.caching import saved_usd
from massgen_core.models.prices import cost_usd
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from massgen_core.studies import exam, grouping
from massgen_core.studies.gradebook import current_results, needs_scoring, to_run_again
from massgen_core.studies.orders import as_planned, stored_plan
from massgen_core.studies.plan import Plan
from massgen_core.studies.progress import progress_of
from massgen_core.studies.results import RESULTS_VERSION
from massgen_core.studies.search import MOST_TEAMS
from massgen_core.teams.warnings import is_unpriced
from massgen_core.text.formats import count, dollars, listed, plural

_ANSWER_TOKENS, _BALLOT_TOKENS, _INSTRUCTION_TOKENS = 400, 60, 100
_SCORE_TOKENS, _ANSWERS_IN_A_GROUPING = 80, 8
_LONG_ANSWER_TOKENS = 2000  # 1,500 words

_Calls = list[tuple[Agent, int, int]]
"""Each call's agent, the number of answers it reads, and the tokens it writes."""


class _Batch(NamedTuple):
    times: int
    calls: _Calls
    has_documents: bool = True


@dataclass(frozen=True)
class Estimate:
    """What is left of a study. Each range goes from teams that agree at once to teams that use every round."""

    runs: int
    finished: int
    """Of those, the ones that were run before and are reused."""
    calls: tuple[int, int]
    cost_usd: tuple[float, float]
    unpriced: list[str]
    is_a_bound: bool = False
    """Whether there can be fewer runs, as in a search whose teams are not known."""

    @property
    def sentence(self) -> str:
        runs = f"{'Up to ' if self.is_a_bound else ''}{count(self.runs, 'run')}"
        if self.finished:
            runs += f", of which {self.finished:,} {plural(self.finished, 'is', 'are')} done"
        return f"{runs}: {self.to_come}" if self.calls[1] else f"{runs}. No call is needed."

    @property
    def to_come(self) -> str:
        calls = " to ".join(f"{number:,}" for number in dict.fromkeys(self.calls))
        return f"about {calls} {plural(self.calls[1], 'call')} to make. {self._cost}"

    @property
    def _cost(self) -> str:
        unknown = f"no price is known for {listed(self.unpriced)}"
        if not self.cost_usd[1]:
            return f"Cost unknown: {unknown}." if self.unpriced else "No cost."
        cost = " to ".join(dict.fromkeys(map(dollars, self.cost_usd)))
        if self.unpriced:
            cost += f", and more, since {unknown}"
        return f"Estimated cost: {cost}. That assumes answers of up to {_ANSWER_TOKENS} tokens, and no thinking."


def estimate(store: Store, plan: Plan, retry_failed: bool = False) -> Estimate:
    plan = as_planned(store, plan)
    results = current_results(store, plan.id, plan)
    again = to_run_again(plan, results, retry_failed)
    done = {slot: result for slot, result in results.runs.items() if slot not in again}
    slots = list(plan.slots())
    missing = [slot for slot in slots if slot not in done]
    left = Counter(slot.mix for slot in _not_reusable(store, plan, missing))
    has_teams_to_choose = bool(plan.search) and any(slot.mix not in plan.made for slot in missing)
    unscored = [
        slot
        for slot in (slots if plan.rubric else ())
        if not plan.questions[slot.question].key
        and (slot not in done or needs_scoring(plan, slot, done[slot], retry_failed))
    ]
    to_score = sum(_scorings_for(plan, slot.mix) for slot in unscored)
    to_judge = plan.judgements - len(results.pairs.keys() - again)
    if plan.judge_reads:
        to_judge += sum(result.unread + retry_failed * result.failed_readings for result in done.values())
    has_sat = Studies(store).rows(plan.id) and progress_of(store, plan.id).exams
    to_sit = len(exam.PAPERS) if plan.needs_a_judge and (to_score or to_judge) and not has_sat else 0

    def batches(shortest: bool) -> list[_Batch]:
        runs = [_Batch(times, _calls_of(plan, number, shortest)) for number, times in left.items()]
        teams = _teams_to_come(plan, shortest) if has_teams_to_choose else []
        if not plan.judge:
            return runs + teams
        judge, keyless = plan.judge.team.agents[0], 1 - plan.keyed / len(plan.questions)
        scorings = to_score + round(keyless * sum(each.times for each in teams)) if plan.rubric else 0
        groupings = 0 if shortest else math.ceil(scorings * len(plan.rubric) / grouping.AT_A_TIME)
        judging = [
            _Batch(scorings, [(judge, 1, _SCORE_TOKENS * len(plan.rubric))]),
            _Batch(to_judge, [(judge, 2, _BALLOT_TOKENS)]),
            _Batch(to_sit, [(judge, 1, _SCORE_TOKENS * len(exam.RUBRIC))], has_documents=False),
            _Batch(groupings, [(judge, _ANSWERS_IN_A_GROUPING, _ANSWER_TOKENS)], has_documents=False),
        ]
        return runs + teams + [batch for batch in judging if batch.times]

    fewest, most = batches(shortest=True), batches(shortest=False)
    question_tokens = round(fmean(len(question.text) for question in plan.questions) / 4)
    shared_tokens = plan.shared_chars // 4
    return Estimate(
        runs=plan.runs + (sum(each.times for each in _teams_to_come(plan, False)) if has_teams_to_choose else 0),
        finished=len(slots) - left.total(),
        calls=(_count(fewest), _count(most)),
        cost_usd=(
            _cost_usd(fewest, question_tokens + shared_tokens) - _saved_by_caching_usd(fewest, shared_tokens),
            _cost_usd(most, question_tokens + shared_tokens),
        ),
        unpriced=sorted({agent.backend.model for each in most for agent, _, _ in each.calls if is_unpriced(agent)}),
        is_a_bound=has_teams_to_choose,
    )


def _scorings_for(plan: Plan, mix: int) -> int:
    """Counts the answers that are scored in one run. Those that a search's team begins with have been already."""
    agents = len(plan.mixes[mix].team.agents)
    return 1 if agents == 1 or mix in plan.made else 1 + agents


def _calls_of(plan: Plan, mix: int, shortest: bool) -> _Calls:
    calls = _calls(plan.mixes[mix].team, shortest)
    return _after_first_answers(calls) if mix in plan.made else calls


def _after_first_answers(calls: _Calls) -> _Calls:
    return [call for call in calls if call[1]]


def _teams_to_come(plan: Plan, is_least: bool) -> list[_Batch]:
    """What a search's teams take if it tries the cheapest that it could, or the costliest."""
    by_price = sorted(plan.models, key=lambda place: cost_usd(plan.mixes[place].team.agents[0].backend, 1, 1) or 0)
    teams = [by_price[:2] if is_least else by_price] * (
        MOST_TEAMS if len(by_price) > 2 and plan.keyed < len(plan.questions) else 1
    )
    runs = len(plan.questions) * plan.repeats
    return [_Batch(runs, _after_first_answers(_calls(plan.mix_of(tuple(each)).team, is_least))) for each in teams]


def _saved_by_caching_usd(batches: list[_Batch], shared_tokens: int) -> float:
    """What is saved if each call but the first of its kind finds the documents in its provider's cache."""
    repeated = [(each.times - 1, agent) for each in batches if each.has_documents for agent, _, _ in each.calls]
    return sum(times * saved_usd(agent.backend, shared_tokens) for times, agent in repeated)


def run_cost_usd(team: Team, prompt_chars: int) -> tuple[float, float]:
    """One run's cost, from short answers and the fewest rounds to long answers and the most.

    A model with no known price counts for nothing.
    """
    question_tokens = round(prompt_chars / 4)
    fewest, most = _calls(team, shortest=True), _calls(team, shortest=False, answer_tokens=_LONG_ANSWER_TOKENS)
    least_usd = _cost_usd([_Batch(1, fewest)], question_tokens)
    return least_usd, _cost_usd([_Batch(1, most)], question_tokens, _LONG_ANSWER_TOKENS)


def _not_reusable(store: Store, plan: Plan, slots: list[Slot]) -> list[Slot]:
    """Returns the slots that no other study has run."""
    studies = Studies(store)
    if plan.edition > 1 or not any(row.id != plan.id for row in studies.rows()):
        return slots
    wanted = {settings: slot for slot in slots for settings in plan.reusable_settings(slot)}
    # An older result does not say whether its run was disrupted, or rests on a guess.
    for study_id in {study_id for study_id, settings in studies.settings_before(RESULTS_VERSION) if settings in wanted}:
        current_results(store, study_id, stored_plan(store, study_id))
    finished = studies.finished_settings()
    reusable = {slot for settings, slot in wanted.items() if settings in finished}
    return [slot for slot in slots if slot not in reusable]


def _count(batches: list[_Batch]) -> int:
    return sum(each.times * len(each.calls) for each in batches)


def _cost_usd(batches: list[_Batch], question_tokens: int, answer_tokens: int = _ANSWER_TOKENS) -> float:
    total = 0.0
    for times, calls, has_documents in batches:
        for agent, answers_read, written in calls:
            sent = has_documents * question_tokens + _INSTRUCTION_TOKENS
            sent += answers_read * _answer_tokens(agent, answer_tokens)
            total += times * (cost_usd(agent.backend, sent, written) or 0)
    return total


def _calls(team: Team, shortest: bool, answer_tokens: int = _ANSWER_TOKENS) -> _Calls:
    written = {"ballot": _BALLOT_TOKENS, "reason": _BALLOT_TOKENS, "score": 1}
    return [
        (call.agent, call.answers_read, written.get(call.purpose) or _answer_tokens(call.agent, answer_tokens))
        for step in planned_steps(team, shortest=shortest)
        for call in step
    ]


def _answer_tokens(agent: Agent, usual: int) -> int:
    return min(agent.backend.max_tokens or usual, usual)
