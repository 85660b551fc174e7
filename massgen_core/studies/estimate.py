"""The calls that a study or a run will make, and roughly what they will cost, before any is made."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from massgen_core.analysis.planned_calls import planned_steps
from massgen_core.config.schema import Agent, Team
from massgen_core.models.prices import cost_usd
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from massgen_core.studies.gradebook import current_results, to_run_again
from massgen_core.studies.orders import as_planned, stored_plan
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import RESULTS_VERSION
from massgen_core.studies.subsets import MOST_SINGLES
from massgen_core.teams.warnings import is_unpriced
from massgen_core.text.formats import count, dollars, listed, plural

_ANSWER_TOKENS, _BALLOT_TOKENS, _INSTRUCTION_TOKENS = 400, 60, 100
_LONG_ANSWER_TOKENS = 2000  # 1,500 words

_Calls = list[tuple[Agent, int, int]]
"""Each call's agent, the number of answers it reads, and the tokens it writes."""
_Batch = tuple[int, _Calls]
"""How many times those calls are made."""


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
    """Whether there can be fewer runs, as in a search whose finalists are not known."""
    method: str = ""
    """In a search, how its questions are split."""

    @property
    def sentence(self) -> str:
        runs = f"{self.method} {'Up to ' if self.is_a_bound else ''}{count(self.runs, 'run')}".strip()
        if self.finished:
            runs += f", of which {self.finished:,} {plural(self.finished, 'is', 'are')} done"
        if not self.calls[1]:
            return f"{runs}. No call is needed."
        calls = " to ".join(f"{number:,}" for number in dict.fromkeys(self.calls))
        return f"{runs}: about {calls} calls to make. {self._cost}"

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
    left = Counter(slot.mix for slot in _not_reusable(store, plan, [slot for slot in slots if slot not in done]))
    unscored = sum(slot not in done or not done[slot].scoring for slot in slots)
    to_judge = plan.judgements - len(results.pairs.keys() - again)
    if plan.judge_reads:
        to_judge += sum(result.unread + retry_failed * result.failed_readings for result in done.values())

    def batches(shortest: bool) -> list[_Batch]:
        runs = [(times, _calls(plan.mixes[number].team, shortest)) for number, times in left.items()]
        finals = _finals(plan, shortest) if plan.search and not plan.finalists else []
        if not plan.judge:
            return runs + finals
        judge, keyless = plan.judge.team.agents[0], 1 - plan.keyed / len(plan.questions)
        to_score = round(keyless * (unscored + sum(times for times, _ in finals))) if plan.rubric else 0
        judging = [
            (to_score, [(judge, 1, _BALLOT_TOKENS * len(plan.rubric))]),
            (to_judge, [(judge, 2, _BALLOT_TOKENS)]),
        ]
        return runs + finals + [batch for batch in judging if batch[0]]

    fewest, most = batches(shortest=True), batches(shortest=False)
    question_tokens = round(fmean(len(question.text) for question in plan.questions) / 4)
    question_tokens += sum(len(each.text) for each in plan.documents) // 4
    chosen_on = plan.search and count(len(plan.to_choose_on), "question")
    return Estimate(
        runs=plan.runs,
        finished=len(slots) - left.total(),
        calls=(_count(fewest), _count(most)),
        cost_usd=(_cost_usd(fewest, question_tokens), _cost_usd(most, question_tokens)),
        unpriced=sorted({agent.backend.model for _, calls in most for agent, _, _ in calls if is_unpriced(agent)}),
        is_a_bound=len(slots) < plan.runs,
        method=f"The finalists are chosen on {chosen_on}, and measured on the others." if chosen_on else "",
    )


def _finals(plan: Plan, is_least: bool) -> list[_Batch]:
    """What a search's second half takes with the cheapest finalists that it could have, or with the costliest."""
    by_price = sorted(range(len(plan.models)), key=lambda n: cost_usd(plan.mixes[n].team.agents[0].backend, 1, 1) or 0)
    teams = [by_price[:1], by_price[:2]]
    if not is_least:
        teams = [[number] for number in by_price[-MOST_SINGLES:]] + plan.most_teams * [by_price]
    return [(len(plan.to_measure_on), _calls(plan.mix_of(tuple(each)).team, is_least)) for each in teams]


def run_cost_usd(team: Team, prompt_chars: int) -> tuple[float, float]:
    """One run's cost, from short answers and the fewest rounds to long answers and the most.

    A model with no known price counts for nothing.
    """
    question_tokens = round(prompt_chars / 4)
    fewest, most = _calls(team, shortest=True), _calls(team, shortest=False, answer_tokens=_LONG_ANSWER_TOKENS)
    return _cost_usd([(1, fewest)], question_tokens), _cost_usd([(1, most)], question_tokens, _LONG_ANSWER_TOKENS)


def _not_reusable(store: Store, plan: Plan, slots: list[Slot]) -> list[Slot]:
    """Returns the slots that no other study has run."""
    studies = Studies(store)
    if not any(row.id != plan.id for row in studies.rows()):
        return slots
    wanted = {settings: slot for slot in slots for settings in plan.reusable_settings(slot)}
    # An older result does not say whether its run was disrupted, or rests on a guess.
    for study_id in {study_id for study_id, settings in studies.settings_before(RESULTS_VERSION) if settings in wanted}:
        current_results(store, study_id, stored_plan(store, study_id))
    finished = studies.finished_settings()
    reusable = {slot for settings, slot in wanted.items() if settings in finished}
    return [slot for slot in slots if slot not in reusable]


def _count(batches: list[_Batch]) -> int:
    return sum(times * len(calls) for times, calls in batches)


def _cost_usd(batches: list[_Batch], question_tokens: int, answer_tokens: int = _ANSWER_TOKENS) -> float:
    total = 0.0
    for times, calls in batches:
        for agent, answers_read, written in calls:
            sent = question_tokens + _INSTRUCTION_TOKENS + answers_read * _answer_tokens(agent, answer_tokens)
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
