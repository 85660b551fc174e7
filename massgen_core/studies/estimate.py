"""The calls that a study or a run will make, and roughly what they will cost, before any is made."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from massgen_core.analysis.planned_calls import PlannedCall, planned_steps
from massgen_core.config.schema import Agent, Team
from massgen_core.models.prices import cost_usd
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from massgen_core.studies.gradebook import current_results, to_run_again
from massgen_core.studies.orders import as_planned, stored_plan
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import RESULTS_VERSION
from massgen_core.studies.subsets import MOST_SINGLES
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
    chosen_on: int = 0
    """In a search, the number of questions on which the finalists are chosen."""

    @property
    def sentence(self) -> str:
        runs = f"{'Up to ' if self.is_a_bound else ''}{count(self.runs, 'run')}"
        if self.chosen_on:
            runs = (
                f"The finalists are chosen on {count(self.chosen_on, 'question')}, and measured on the others. {runs}"
            )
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
    fewest: list[_Batch] = []
    most: list[_Batch] = []
    for number, runs in left.items():
        team = plan.mixes[number].team
        fewest.append((runs, _fewest_calls(team)))
        most.append((runs, _most_calls(team)))
    if plan.search and not plan.finalists:
        fewest += _finals(plan, is_least=True)
        most += _finals(plan, is_least=False)
    if plan.judge and plan.rubric:
        scoring = [(plan.judge.team.agents[0], 1, _BALLOT_TOKENS * len(plan.rubric))]
        keyless = 1 - plan.keyed / len(plan.questions)
        unscored = [slot for slot in slots if slot not in done or not done[slot].scoring]
        for batches in (fewest, most):
            finals = sum(times for times, _ in batches) - left.total()
            batches.append((round(keyless * (len(unscored) + finals)), scoring))
    to_judge = plan.judgements - len(results.pairs.keys() - again)
    if plan.judge_reads:
        to_judge += sum(result.unread + retry_failed * result.failed_readings for result in done.values())
    if plan.judge and to_judge:
        judging = (to_judge, [(plan.judge.team.agents[0], 2, _BALLOT_TOKENS)])
        fewest.append(judging)
        most.append(judging)
    question_tokens = round(fmean(len(question.text) for question in plan.questions) / 4)
    question_tokens += sum(len(each.text) for each in plan.documents) // 4
    unpriced = {
        agent.backend.model for _, calls in most for agent, _, _ in calls if cost_usd(agent.backend, 1, 1) is None
    }
    return Estimate(
        runs=plan.runs,
        finished=len(slots) - left.total(),
        calls=(_count(fewest), _count(most)),
        cost_usd=(_cost_usd(fewest, question_tokens), _cost_usd(most, question_tokens)),
        unpriced=sorted(unpriced),
        is_a_bound=len(slots) < plan.runs,
        chosen_on=len(plan.to_choose_on) if plan.search else 0,
    )


def _finals(plan: Plan, is_least: bool) -> list[_Batch]:
    """What a search's second half takes with the cheapest finalists that it could have, or with the costliest."""
    by_price = sorted(range(len(plan.models)), key=lambda n: cost_usd(plan.mixes[n].team.agents[0].backend, 1, 1) or 0)
    if is_least:
        calls = [_fewest_calls(plan.mix_of(tuple(by_price[:size])).team) for size in (1, 2)]
    else:
        calls = [_most_calls(plan.mixes[number].team) for number in by_price[-MOST_SINGLES:]]
        calls += plan.most_teams * [_most_calls(plan.mix_of(tuple(by_price)).team)]
    return [(len(plan.to_measure_on), each) for each in calls]


def run_cost_usd(team: Team, prompt_chars: int) -> tuple[float, float]:
    """One run's cost, from short answers and the fewest rounds to long answers and the most.

    A model with no known price counts for nothing.
    """
    question_tokens = round(prompt_chars / 4)
    fewest, most = _fewest_calls(team), _most_calls(team, _LONG_ANSWER_TOKENS)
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


def _fewest_calls(team: Team) -> _Calls:
    return _with_tokens(planned_steps(team, shortest=True), _ANSWER_TOKENS)


def _most_calls(team: Team, answer_tokens: int = _ANSWER_TOKENS) -> _Calls:
    return _with_tokens(planned_steps(team), answer_tokens)


def _with_tokens(steps: list[list[PlannedCall]], answer_tokens: int) -> _Calls:
    written = {"ballot": _BALLOT_TOKENS, "reason": _BALLOT_TOKENS, "score": 1}
    return [
        (call.agent, call.answers_read, written.get(call.purpose) or _answer_tokens(call.agent, answer_tokens))
        for step in steps
        for call in step
    ]


def _answer_tokens(agent: Agent, usual: int) -> int:
    return min(agent.backend.max_tokens or usual, usual)
