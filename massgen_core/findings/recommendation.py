"""What a search for the best team found: each candidate's figures, the pick, and how sure that is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from massgen_core.findings.comparison import Score, difference_within, score_within
from massgen_core.findings.statistics import ALPHA, Difference, Interval
from massgen_core.store.studies import Slot
from massgen_core.studies.mixes import Mix
from massgen_core.studies.plan import Plan
from massgen_core.studies.prospects import Members, Prospect, pick_among
from massgen_core.studies.results import Result
from massgen_core.studies.search import (
    Yardstick,
    complete_rows,
    expense_of,
    is_enough_to_choose,
    lone_answers,
    prospects_of,
    yardstick,
)
from massgen_core.text.formats import count, dollars, duration, in_words, listed

_LOSS_THAT_LEAVES_IT_OPEN = 0.1


@dataclass(frozen=True)
class Candidate:
    members: Members
    mix: Mix
    score: Score
    cost_usd: float | None
    seconds: float | None
    """Both for one question."""
    measured: bool
    """If not, its figures are worked out from the lone answers on which the finalists were chosen."""

    @property
    def name(self) -> str:
        return f"{self.mix.name} alone" if len(self.members) == 1 else self.mix.name

    @property
    def cost_per_1000_usd(self) -> float | None:
        return None if self.cost_usd is None else 1000 * self.cost_usd

    def expense(self, by: Yardstick) -> float | None:
        return self.cost_usd if by == "cost" else self.seconds


@dataclass(frozen=True)
class Recommendation:
    candidates: list[Candidate]
    """The measured ones first."""
    pick: Candidate | None
    verdict: str
    caveats: list[str]
    ranked_by: Yardstick
    chosen_on: int
    measured_on: int
    """Both are numbers of questions."""
    singles: Sequence[Candidate] = ()
    """Every model alone, finalist or not, on the questions that chose the finalists. The best first."""

    @property
    def measured(self) -> list[Candidate]:
        return [each for each in self.candidates if each.measured]


def recommendation_of(plan: Plan, results: Mapping[Slot, Result]) -> Recommendation:
    assert plan.search
    by, why_by_time = yardstick(plan)
    rows = complete_rows(plan, results, plan.to_measure_on, list(plan.finalists)) if plan.finalists else {}
    merits, measured = {}, []
    for column, members in enumerate(plan.finalists.values() if rows else ()):
        runs = [row[column] for row in rows.values()]
        merits[members] = _merits(plan, rows, column)
        cost_usd = expense_of(runs, "cost") if all(run.priced for run in runs if not run.error) else None
        score = finalists_score(merits[members])
        measured.append(Candidate(members, plan.mix_of(members), score, cost_usd, expense_of(runs, "time"), True))
    measured.sort(key=lambda each: (len(each.members), each.members))
    pick = _pick(measured, by, plan.search.margin)
    verdict = "Too few questions to tell yet: the finalists have no result on one that they share."
    lone_rows = lone_answers(plan, results)
    chosen_on = len(lone_rows)
    if not plan.finalists:
        verdict = _before_the_finalists(plan, results, chosen_on)
    if pick:
        leads = {
            each.members: difference_within(merits[each.members], merits[pick.members], plan.steps) for each in measured
        }
        verdict = _verdict(plan, pick, measured, leads, by)
    estimated = _estimated(plan, results, lone_rows)
    candidates = [*measured, *(each for each in estimated if each.members not in merits)]
    singles = [each for each in estimated if len(each.members) == 1]
    caveats = [why_by_time] if why_by_time else []
    if plan.finalists:
        caveats += _caveats(plan, measured, chosen_on)
    return Recommendation(candidates, pick, verdict, caveats, by, chosen_on, len(rows), singles)


def _before_the_finalists(plan: Plan, results: Mapping[Slot, Result], usable: int) -> str:
    if not is_enough_to_choose(plan, usable) and all(slot in results for slot in plan.slots()):
        asked = count(len(plan.to_choose_on), "question")
        return f"No verdict: only {usable:,} of {asked} could be scored for every model."
    return "Too few questions to tell yet: each model answers alone first, and then the finalists are chosen."


def _merits(plan: Plan, rows: Mapping[int, list[Result]], column: int) -> list[Interval]:
    """One mix's, on each question of `rows`."""
    return [runs[column].merit(plan.questions[asked]) or (0, 0) for asked, runs in rows.items()]


def finalists_score(merits: Sequence[Interval]) -> Score:
    return score_within([[merit] for merit in merits])


def _pick(measured: Sequence[Candidate], by: Yardstick, margin: float) -> Candidate | None:
    """One that never answered has no expense, and is not picked."""
    expenses = {each.members: expense for each in measured if (expense := each.expense(by)) is not None}
    prospects = [
        Prospect(each.members, each.score.share, expenses[each.members])
        for each in measured
        if each.members in expenses
    ]
    if not prospects:
        return None
    picked = pick_among(prospects, margin)
    return next(each for each in measured if each.members == picked.members)


def _estimated(plan: Plan, results: Mapping[Slot, Result], lone_rows: Mapping[int, list[Result]]) -> list[Candidate]:
    unpriced = {slot.mix for slot, run in results.items() if slot.versus < 0 and not (run.priced or run.error)}
    candidates = []
    for by_cost, by_time in zip(prospects_of(plan, results, "cost"), prospects_of(plan, results, "time"), strict=True):
        members = by_cost.members
        score = Score(by_cost.merit, (0, 1), len(lone_rows))
        if len(members) == 1:  # its unclear replies are known, and are not to be passed off as wrong
            score = finalists_score(_merits(plan, lone_rows, members[0]))
        cost_usd = by_cost.expense if unpriced.isdisjoint(members) else None
        candidates.append(Candidate(members, plan.mix_of(members), score, cost_usd, by_time.expense, False))
    return sorted(candidates, key=lambda each: (-each.score.share, len(each.members)))


def _verdict(
    plan: Plan, pick: Candidate, measured: Sequence[Candidate], leads: Mapping[Members, Difference], by: Yardstick
) -> str:
    """`leads` has each finalist's over the pick."""
    assert plan.search
    figures = f"{pick.name} {_scored(plan, pick)} on {count(pick.score.questions, 'question')}, {_expense(pick, by)}"
    rivals = [each for each in measured if each is not pick]
    if not rivals or not pick.score.share:
        return f"Nothing can be recommended with confidence: {figures}."
    threat = max(rivals, key=lambda each: leads[each.members].interval[1])
    loss = leads[threat.members].interval[1]
    at_worst = "it is unlikely to be behind any other finalist"  # an interval that ends at 0 shows no lead
    if loss > 0:
        at_worst = f"it could be up to {_points(loss)} behind {threat.name}"
    if len(pick.members) == 1:
        if loss > max(plan.search.margin, _LOSS_THAT_LEAVES_IT_OPEN):
            return f"Too few questions to tell whether one model alone will do: {figures}, but {at_worst}."
        return f"One model alone is enough: {figures}, and {at_worst}."
    singles = [each for each in rivals if len(each.members) == 1]
    single = max(singles, key=lambda each: each.score.share)
    against = f"{figures}, against {single.score.spelled} for {single.name}, {_expense(single, by)}"
    teams = len(measured) - len(singles)  # each had its chance to come out ahead by luck
    if teams * leads[single.members].p_value >= ALPHA or leads[single.members].mean > 0:
        return f"Too few questions to tell whether a team is worth it: {against}; {at_worst}."
    return f"A team of {in_words(len(pick.members))} does better than one model: {against}; {at_worst}."


def _scored(plan: Plan, candidate: Candidate) -> str:
    if plan.rubric:
        return f"scored {candidate.score.spelled}"
    return f"was right {candidate.score.spelled} of the time"


def _expense(candidate: Candidate, by: Yardstick) -> str:
    if candidate.expense(by) is None:
        return "with no answer"
    if by == "time":
        return f"in {duration(candidate.seconds or 0)} each"
    return f"at {dollars(candidate.cost_per_1000_usd)} per 1,000 questions" if candidate.cost_usd else "at no cost"


def _points(share: float) -> str:
    """Rounded up, since it is a bound."""
    return count(math.ceil(round(100 * share, 6)), "point")


def _caveats(plan: Plan, measured: Sequence[Candidate], chosen_on: int) -> list[str]:
    caveats = []
    if lacking := len(plan.to_choose_on) - chosen_on:
        caveats.append(f"{count(lacking, 'question')} had no score for some model, and did not count in the choosing.")
    if doubtful := [each.name for each in measured if each.score.unclear]:
        caveats.append(
            f"The pick counts the unclear replies of {listed(doubtful)} as wrong. Marking them can change it."
        )
    return caveats
