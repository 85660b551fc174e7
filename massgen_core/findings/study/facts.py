"""The figures of a study, each worked out from its cells when it is first needed. Nothing here is worded."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

from massgen_core.findings.study.comparison import Comparison, by_accuracy, by_preference, by_rubric
from massgen_core.findings.study.judgements import JudgesWork, judges_work
from massgen_core.findings.study.ladder import Ladder, ladders
from massgen_core.findings.study.mind_changes import MindChanges, changes_by_agent, changes_by_model
from massgen_core.findings.study.recommendation import Recommendation, recommendation_of
from massgen_core.findings.study.statistics import Interval, mean_interval
from massgen_core.store.studies import PairSlot, Slot
from massgen_core.studies.mixes import Mix
from massgen_core.studies.plan import Plan
from massgen_core.studies.progress import Progress
from massgen_core.studies.results import Result


@dataclass(frozen=True)
class Expense:
    """What an average run took, in dollars or seconds."""

    mean: float
    interval: Interval
    multiple: float | None
    """The same as a multiple of one agent's first answer."""


@dataclass(frozen=True)
class TeamFigures:
    mix: Mix
    runs: int
    failed: int
    """The runs without a final answer, whoever was at fault."""
    scored: dict[Slot, Result]
    """The runs that were not disrupted. Only these count in the figures below."""
    own_failures: int
    correct: int
    unclear: int
    cost_usd: Expense | None
    """`None` when a price is unknown."""
    duration_s: Expense | None
    ladder: Ladder | None

    @property
    def disrupted(self) -> int:
        return self.runs - len(self.scored)

    @property
    def cost_per_1000_usd(self) -> float | None:
        return 1000 * self.cost_usd.mean if self.cost_usd else None


@dataclass(frozen=True)
class Study:
    """A study or a search as it stood when it was read."""

    id: str
    home: Path
    """The data folder that holds its runs."""
    plan: Plan
    progress: Progress
    results: dict[Slot, Result]
    pairs: dict[PairSlot, Result]

    @property
    def runs(self) -> int:
        return len(self.results)

    @cached_property
    def runs_by_team(self) -> list[dict[Slot, Result]]:
        runs: list[dict[Slot, Result]] = [{} for _ in self.plan.mixes]
        for slot, result in self.results.items():
            runs[slot.mix][slot] = result
        return runs

    @cached_property
    def recommendation(self) -> Recommendation | None:
        return recommendation_of(self.plan, self.results) if self.plan.search else None

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """The teams compared by accuracy if any question has a key, and then by the judge if any has none."""
        plan = self.plan
        if self.recommendation:
            scores = {each.team: each.score for each in self.recommendation.measured if each.team is not None}
            return [Comparison("rubric" if plan.rubric else "accuracy", [mix.name for mix in plan.mixes], scores, [])]
        comparisons = [by_accuracy(plan, self.results)] if plan.keyed else []
        if plan.rubric:
            comparisons.append(by_rubric(plan, self.results))
        if plan.judgements:
            comparisons.append(by_preference(plan, self.judged_leads))
        return comparisons

    @cached_property
    def judged_leads(self) -> dict[PairSlot, int]:
        """For each pair that is judged in both orders: 1 if its first answer won both times, -1 if it lost, or 0."""
        leads = {}
        for slot, one in self.pairs.items():
            other = self.pairs.get(slot.swapped)
            if other and not (one.error or other.error or any(self.results[side].disruption for side in slot.sides)):
                chosen = one.preferred if one.preferred == other.preferred else None
                leads[slot] = (chosen == slot.first) - (chosen == slot.second)
        return leads

    @cached_property
    def mixes(self) -> list[TeamFigures]:
        """Each team's figures. In a search they rest only on the questions that it measures on."""
        plan, reported = self.plan, self.runs_by_team
        if plan.search:
            measured = set(plan.to_measure_on)
            reported = [{slot: run for slot, run in runs.items() if slot.question in measured} for runs in reported]
        scored = [{slot: run for slot, run in runs.items() if not run.disruption} for runs in reported]
        climbed = ladders(plan, scored)
        return [_figures(plan, mix, reported[n], scored[n], climbed.get(n)) for n, mix in enumerate(plan.mixes)]

    @property
    def groups(self) -> list[int]:
        """The positions of the teams that have several agents."""
        return [number for number, mix in enumerate(self.plan.mixes) if len(mix.team.agents) > 1]

    @cached_property
    def judge(self) -> JudgesWork | None:
        return judges_work(self.plan, self.results, self.pairs)

    @cached_property
    def mind_changes_by_agent(self) -> dict[tuple[int, str], MindChanges]:
        return changes_by_agent(self.plan, self.results)

    @cached_property
    def mind_changes(self) -> dict[str, MindChanges]:
        return changes_by_model(self.plan, self.mind_changes_by_agent)


def _figures(
    plan: Plan, mix: Mix, runs: dict[Slot, Result], scored: dict[Slot, Result], ladder: Ladder | None
) -> TeamFigures:
    graded = [result for slot, result in scored.items() if plan.questions[slot.question].key]
    # A run that fails at once would make its team look quick and cheap.
    answered = {slot: result for slot, result in scored.items() if not result.error}
    cost_usd = None
    if all(result.priced for result in answered.values()):
        cost_usd = _expense(answered, lambda run: run.known_cost_usd, lambda run: run.alone_cost_usd)
    return TeamFigures(
        mix,
        runs=len(runs),
        failed=sum(bool(result.error) for result in runs.values()),
        scored=scored,
        own_failures=len(scored) - len(answered),
        correct=sum(result.final.right for result in graded),
        unclear=sum(result.unclear for result in graded),
        cost_usd=cost_usd,
        duration_s=_expense(answered, lambda run: run.duration_s, lambda run: run.alone_s),
        ladder=ladder,
    )


def _expense(
    runs: dict[Slot, Result], whole: Callable[[Result], float], alone: Callable[[Result], float]
) -> Expense | None:
    if not runs:
        return None
    by_question: defaultdict[int, list[float]] = defaultdict(list)
    for slot, result in runs.items():
        by_question[slot.question].append(whole(result))
    means = [sum(each) / len(each) for each in by_question.values()]
    by_team = sum(map(whole, runs.values()))
    by_one_agent = sum(map(alone, runs.values()))
    multiple = by_team / by_one_agent if by_one_agent else None
    return Expense(fmean(means), mean_interval(means), multiple)
