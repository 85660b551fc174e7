"""The figures of a study, each worked out from its cells when it is first needed. Nothing here is worded."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from massgen_core.findings.study.baselines import Baseline, baselines
from massgen_core.findings.study.comparison import Comparison, by_accuracy, by_passes, by_preference, by_rubric
from massgen_core.findings.study.judgements import JudgesWork, judges_work
from massgen_core.findings.study.ladder import Ladder, ladders
from massgen_core.findings.study.mind_changes import MindChanges, changes_by_agent, changes_by_model
from massgen_core.findings.study.recommendation import Candidate, Recommendation, recommendation_of
from massgen_core.findings.study.tallies import Tally, Trend, categories_of, tally_of, trends_of
from massgen_core.store.studies import PairSlot, Slot
from massgen_core.studies.mixes import Mix
from massgen_core.studies.passing import PassTable, pass_table, table_of
from massgen_core.studies.plan import Plan
from massgen_core.studies.progress import Progress
from massgen_core.studies.results import Result


@dataclass(frozen=True)
class Expense:
    """What an average run took, in dollars or seconds."""

    mean: float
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
    rubric_ladder: Ladder | None

    @property
    def disrupted(self) -> int:
        return self.runs - len(self.scored)

    @property
    def cost_per_1000_usd(self) -> float | None:
        return 1000 * self.cost_usd.mean if self.cost_usd else None


class Edition(NamedTuple):
    """The earlier edition that a study is set against."""

    started_at: float
    plan: Plan
    results: dict[Slot, Result]


@dataclass(frozen=True)
class Study:
    """A study as it stood when it was read."""

    id: str
    home: Path
    """The data folder that holds its runs."""
    plan: Plan
    progress: Progress
    results: dict[Slot, Result]
    pairs: dict[PairSlot, Result]
    chores: Sequence[Result] = ()
    """What the judges' exams and their grouping of reasons took."""
    earlier: Edition | None = None
    old_runs: tuple[int, float | None] = (0, None)
    """How many of its runs were made days before it, for other studies, and when the first of those was."""

    @property
    def runs(self) -> int:
        return len(self.results)

    @cached_property
    def runs_by_team(self) -> list[dict[Slot, Result]]:
        runs: list[dict[Slot, Result]] = [{} for _ in self.plan.mixes]
        for slot, result in self.results.items():
            runs[slot.mix][slot] = result
        return runs

    @property
    def is_finished(self) -> bool:
        return self.progress.done >= self.progress.total

    @property
    def has_passes(self) -> bool:
        """Whether replies can pass or fail. Without a key or a rubric they are only preferred or not."""
        return bool(self.plan.keyed or self.plan.rubric)

    @cached_property
    def passes(self) -> PassTable:
        return pass_table(self.plan, self.results)

    @cached_property
    def tallies(self) -> list[Tally]:
        return [tally_of(self.passes, mix) for mix in range(len(self.plan.mixes))]

    @cached_property
    def categories(self) -> dict[str, list[int]]:
        return categories_of(self.plan)

    @cached_property
    def trends(self) -> list[Trend]:
        if not self.earlier:
            return []
        _, plan, results = self.earlier
        # The user's word then and the judge's now could differ on the very same reply.
        checked = {slot for slot, run in self.results.items() if run.is_checked}
        alike = {slot: run for slot, run in results.items() if not run.is_overruled or slot in checked}
        return trends_of(self.plan, self.passes, plan, pass_table(plan, alike))

    @cached_property
    def baselines(self) -> dict[int, Baseline]:
        return baselines(self.plan, self.runs_by_team, self.passes)

    @cached_property
    def recommendation(self) -> Recommendation:
        return recommendation_of(self.plan, self.results, self._scores, self.is_finished)

    @property
    def scorable(self) -> int:
        """How many questions the pick can rest on. Where some have a key, a judge's preferences are not among them."""
        return self.plan.keyed if self.plan.keyed and not self.plan.rubric else len(self.plan.questions)

    @cached_property
    def unscored(self) -> list[int]:
        """The positions of the teams that have run, and have not one score to show for it."""
        scored = self._scores.mixes_with_a_score()
        return [number for number, runs in enumerate(self.runs_by_team) if runs and number not in scored]

    @property
    def left_out(self) -> list[int]:
        """The positions of the teams that have too few scores to be among those that the pick is made from."""
        compared = {each.team for each in self.recommendation.candidates}
        return [number for number in range(len(self.plan.mixes)) if number not in compared]

    @cached_property
    def pick(self) -> Candidate | None:
        """The recommended team, unless faults have left too little to go by."""
        found = self.recommendation
        is_too_little = self.is_finished and 2 * len(found.questions) < self.scorable
        is_too_little |= bool(self.unscored) and len(found.measured) < 2
        return None if is_too_little or not (found.pick and found.pick.score.share) else found.pick

    @cached_property
    def _scores(self) -> PassTable:
        """What the pick goes by: passes, or else each run's share of its meetings, with half for a draw."""
        if self.has_passes:
            return self.passes
        points: defaultdict[Slot, list[float]] = defaultdict(list)
        for slot, lead in self.judged_leads.items():
            points[slot.sides[0]].append((1 + lead) / 2)
        rivals = len(self.plan.mixes) - 1
        return table_of(self.plan, {slot: (fmean(each),) * 2 for slot, each in points.items() if len(each) == rivals})

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """The teams compared by accuracy if any question has a key, and then by the judge if any has none."""
        plan = self.plan
        comparisons = [by_accuracy(plan, self.results)] if plan.keyed else []
        if plan.rubric:
            comparisons.append(by_passes(plan, self.results))
        if plan.judgements:
            comparisons.append(by_preference(plan, self.judged_leads))
        return comparisons

    @cached_property
    def by_marks(self) -> list[Comparison]:
        """The same, but by the share of a rubric's marks in place of passing or failing by it."""
        return [by_rubric(self.plan, self.results) if each.measure == "rubric" else each for each in self.comparisons]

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
        plan = self.plan
        scored = [{slot: run for slot, run in runs.items() if not run.disruption} for runs in self.runs_by_team]
        by_keys, by_rubric = ladders(plan, scored), ladders(plan, scored, by_rubric=True)
        return [
            _figures(plan, mix, self.runs_by_team[n], scored[n], by_keys.get(n), by_rubric.get(n))
            for n, mix in enumerate(plan.mixes)
        ]

    @property
    def groups(self) -> list[int]:
        """The positions of the teams that have several agents."""
        return [number for number, mix in enumerate(self.plan.mixes) if len(mix.team.agents) > 1]

    @cached_property
    def judge(self) -> JudgesWork | None:
        return judges_work(self.plan, self.results, self.pairs, self.chores)

    @cached_property
    def mind_changes_by_agent(self) -> dict[tuple[int, str], MindChanges]:
        return changes_by_agent(self.plan, self.results)

    @cached_property
    def mind_changes(self) -> dict[str, MindChanges]:
        return changes_by_model(self.plan, self.mind_changes_by_agent)


def _figures(
    plan: Plan,
    mix: Mix,
    runs: dict[Slot, Result],
    scored: dict[Slot, Result],
    ladder: Ladder | None,
    rubric_ladder: Ladder | None,
) -> TeamFigures:
    graded = [result for slot, result in scored.items() if plan.questions[slot.question].key]
    # A run that fails at once would make its team look quick and cheap.
    answered = {slot: result for slot, result in scored.items() if not result.error}
    cost_usd = None
    if all(result.priced for result in answered.values()):
        cost_usd = _expense(answered, lambda run: run.whole_cost_usd, lambda run: run.alone_cost_usd)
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
        rubric_ladder=rubric_ladder,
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
    return Expense(fmean(means), multiple)
