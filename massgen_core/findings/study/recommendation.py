"""What a search for the best team found: each candidate's figures, the pick, and how sure that is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from massgen_core.findings.study.comparison import Score, difference_within, score_within
from massgen_core.findings.study.statistics import Difference, Interval
from massgen_core.store.studies import Slot
from massgen_core.studies.mixes import Mix
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result
from massgen_core.studies.search import Resource, complete_rows, expense_of, ranking_basis, solo_answers, subsets_of
from massgen_core.studies.subsets import Members, Subset, pick_among


@dataclass(frozen=True)
class Candidate:
    members: Members
    mix: Mix
    score: Score
    cost_usd: float | None
    seconds: float | None
    """The cost and the time are for one question."""
    team: int | None
    """Its position among the study's teams, if it has been run."""
    measured: bool
    """Whether it was run on the second half. If not, its figures come from the solo answers to the first."""

    @property
    def name(self) -> str:
        return f"{self.mix.name} alone" if len(self.members) == 1 else self.mix.name

    @property
    def cost_per_1000_usd(self) -> float | None:
        return None if self.cost_usd is None else 1000 * self.cost_usd

    def expense(self, by: Resource) -> float | None:
        return self.cost_usd if by == "cost" else self.seconds


@dataclass(frozen=True)
class Recommendation:
    candidates: list[Candidate]
    """The measured ones first."""
    pick: Candidate | None
    leads: Mapping[Members, Difference]
    """Each finalist's lead over the pick."""
    ranked_by: Resource
    chosen_on: int
    measured_on: int
    """How many questions have a result for every model, and how many for every finalist."""
    singles: Sequence[Candidate] = ()
    """Every model alone, finalist or not, on the questions that chose the finalists. The best first."""

    @property
    def measured(self) -> list[Candidate]:
        return [each for each in self.candidates if each.measured]


def recommendation_of(plan: Plan, results: Mapping[Slot, Result]) -> Recommendation:
    assert plan.search
    by, _ = ranking_basis(plan)
    rows = complete_rows(plan, results, plan.to_measure_on, list(plan.finalists)) if plan.finalists else {}
    ranges, measured = {}, []
    for column, (team, members) in enumerate(plan.finalists.items() if rows else ()):
        runs = [row[column] for row in rows.values()]
        ranges[members] = _score_ranges(plan, rows, column)
        cost_usd = expense_of(runs, "cost") if all(run.priced for run in runs if not run.error) else None
        score, seconds = finalists_score(ranges[members]), expense_of(runs, "time")
        measured.append(Candidate(members, plan.mix_of(members), score, cost_usd, seconds, team, measured=True))
    measured.sort(key=lambda each: (len(each.members), each.members))
    pick = _pick(measured, by, plan.search.margin)
    leads = {each: difference_within(ranges[each], ranges[pick.members], plan.steps) for each in ranges if pick}
    solo_rows = solo_answers(plan, results)
    estimated = _estimated(plan, results, solo_rows)
    candidates = [*measured, *(each for each in estimated if each.members not in ranges)]
    singles = [each for each in estimated if len(each.members) == 1]
    return Recommendation(candidates, pick, leads, by, len(solo_rows), len(rows), singles)


def _score_ranges(plan: Plan, rows: Mapping[int, list[Result]], column: int) -> list[Interval]:
    return [runs[column].score_range(plan.questions[asked]) or (0, 0) for asked, runs in rows.items()]


def finalists_score(ranges: Sequence[Interval]) -> Score:
    return score_within([[each] for each in ranges])


def _pick(measured: Sequence[Candidate], by: Resource, margin: float) -> Candidate | None:
    """Picks the cheapest finalist within the margin. One that never answered has no expense, and is not picked."""
    expenses = {each.members: expense for each in measured if (expense := each.expense(by)) is not None}
    subsets = [
        Subset(each.members, each.score.share, expenses[each.members]) for each in measured if each.members in expenses
    ]
    if not subsets:
        return None
    picked = pick_among(subsets, margin)
    return next(each for each in measured if each.members == picked.members)


def _estimated(plan: Plan, results: Mapping[Slot, Result], solo_rows: Mapping[int, list[Result]]) -> list[Candidate]:
    unpriced = {slot.mix for slot, run in results.items() if not (run.priced or run.error)}
    candidates = []
    for by_cost, by_time in zip(subsets_of(plan, results, "cost"), subsets_of(plan, results, "time"), strict=True):
        members = by_cost.members
        score, team = Score(by_cost.score, (0, 1), len(solo_rows)), None
        if len(members) == 1:  # its unclear replies are known, and are not to be passed off as wrong
            score, team = finalists_score(_score_ranges(plan, solo_rows, members[0])), members[0]
        cost_usd = by_cost.expense if unpriced.isdisjoint(members) else None
        candidates.append(Candidate(members, plan.mix_of(members), score, cost_usd, by_time.expense, team, False))
    return sorted(candidates, key=lambda each: (-each.score.share, len(each.members)))
