"""Everything that a study has found so far, for its page, its record and its report."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from massgen_core.findings.comparison import Comparison, by_accuracy, by_preference, by_rubric
from massgen_core.findings.judgements import JudgesWork, judges_work
from massgen_core.findings.mind_changes import MindChanges, changes_by_model
from massgen_core.findings.overlap import Overlap, overlap_of
from massgen_core.findings.recommendation import Recommendation, recommendation_of
from massgen_core.findings.statistics import Interval, mean_interval
from massgen_core.findings.teamwork import AgentScore, Ladder, agent_records, ladders
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot
from massgen_core.studies.gradebook import current_results
from massgen_core.studies.mixes import Mix
from massgen_core.studies.orders import judges_own_stake, stored_plan
from massgen_core.studies.plan import Plan
from massgen_core.studies.progress import Progress, progress_of, recounted
from massgen_core.studies.recording import RECORDED_ID
from massgen_core.studies.results import Result
from massgen_core.text.formats import count, listed

_UNFINISHED = "The study is unfinished. Stopping when a verdict first appears makes a false one likelier."
_ASSUMED_PRICES = "These small models ran locally, for nothing. Their prices are assumed, and go by their size."
_MOST_WARNINGS = 3
_UNEVEN = (
    "The mixes' scores rest on different questions, so they do not compare directly. The verdict and "
    "“Head to head” use only the questions that both mixes of a pair have."
)


@dataclass(frozen=True)
class Expense:
    """What an average run took, in dollars or seconds."""

    mean: float
    interval: Interval
    multiple: float | None
    """As a multiple of one agent's first answer."""


@dataclass(frozen=True)
class MixFindings:
    mix: Mix
    runs: int
    failed: int
    """The runs without a final answer, whoever was at fault."""
    correct: int
    cost_usd: Expense | None
    """`None` when a price is unknown."""
    duration_s: Expense | None
    ladder: Ladder | None
    agents: list[AgentScore]
    categories: dict[str, tuple[int, int]]
    """The right answers and the graded runs in each."""
    disrupted: int = 0
    """The runs that met a fault which was not the team's. They are left out of every other figure but `failed`."""
    own_failures: int = 0
    unclear: int = 0
    unclear_by_category: dict[str, int] = field(default_factory=dict)

    @property
    def scored(self) -> int:
        return self.runs - self.disrupted


class Doubt(NamedTuple):
    statement: str
    cause: str = ""
    """A failure's own message, which can name a path or a server."""


@dataclass(frozen=True)
class Findings:
    id: str
    plan: Plan
    progress: Progress
    results: dict[Slot, Result]
    comparisons: list[Comparison]
    """By accuracy if any question has a key, then by a rubric or by preference if there is a judge."""
    mixes: list[MixFindings]
    judge: JudgesWork | None = None
    recommendation: Recommendation | None = None
    """In a search for the best team. `comparisons` and `mixes` then rest only on the questions that it measures on."""

    @property
    def verdict(self) -> str:
        if self.progress.status == "failed":
            return "Every run failed, so there is nothing to compare."
        if not self.comparisons:
            return "With one mix and no keys, there is nothing to grade or compare."
        runs = [_runs_of(self.results, number) for number in range(len(self.mixes))]
        if lost := [mix.name for mix, its in zip(self.plan.mixes, runs, strict=True) if its and not _scored(its)]:
            return f"No verdict: every run of {listed(lost)} was disrupted, by a fault that was not the team's."
        return (self.recommendation or self.comparisons[0]).verdict

    @property
    def runs(self) -> int:
        """The mixes' own, on both halves of a search's questions."""
        return sum(slot.versus < 0 for slot in self.results)

    @property
    def note_on_prices(self) -> str:
        return _ASSUMED_PRICES if self.id == RECORDED_ID else ""

    @property
    def teams(self) -> list[int]:
        """The mixes that have several agents."""
        return [number for number, mix in enumerate(self.plan.mixes) if len(mix.team.agents) > 1]

    @cached_property
    def overlap(self) -> Overlap | None:
        return overlap_of(self.plan, self.results) if self.plan.search else None

    @cached_property
    def mind_changes(self) -> dict[str, MindChanges]:
        """By model."""
        return changes_by_model(self.plan, self.results)

    @property
    def caveats(self) -> list[str]:
        """The doubts, with their causes."""
        return [" ".join(doubt).strip() for doubt in self.doubts]

    @property
    def doubts(self) -> list[Doubt]:
        """What a reader should know before trusting the verdict."""
        doubts = []
        if self.progress.done < self.progress.total:
            doubts.append(Doubt(_UNFINISHED))
        if self.recommendation:
            doubts += map(Doubt, self.recommendation.caveats)
        if self.note_on_prices:
            doubts.append(Doubt(self.note_on_prices))
        for number, mix in enumerate(self.plan.mixes):
            doubts += _mishaps(mix, _runs_of(self.results, number).values())
        if any(comparison.is_uneven for comparison in self.comparisons):
            doubts.append(Doubt(_UNEVEN))
        doubts += map(Doubt, self._on_marks())
        doubts += self._on_judge()
        if twice := len(self.plan.questions) - len({question.text for question in self.plan.questions}):
            duplicates = count(twice, "duplicate question")
            doubts.append(Doubt(f"The set has {duplicates}, so the intervals are somewhat too narrow."))
        return doubts

    def _on_marks(self) -> list[str]:
        scored = [result for result in self.results.values() if not result.disruption]
        notes = []
        if any(mix.unclear for mix in self.mixes):
            notes.append(
                "A reply is unclear if the rules cannot tell what it answers. A score given as a range goes from none "
                "of them being right to all."
            )
        markers = Counter(result.final_marker for result in scored)
        if markers["user"]:
            notes.append(f"The study's owner set the mark of {count(markers['user'], 'final answer')}.")
        earlier = sum(len(result.user_marks) - (result.final_marker == "user") for result in scored)
        if earlier:
            notes.append(f"The study's owner set the mark of {count(earlier, 'earlier answer')}.")
        if markers["judge"]:
            notes.append(f"The mark of {count(markers['judge'], 'final answer')} rests on how the judge read it.")
        return notes

    def _on_judge(self) -> list[Doubt]:
        scored = [result for result in self.results.values() if not result.disruption]
        doubts = []
        if errors := [each.error for result in scored if result.failed_readings for each in result.readings.values()]:
            failures = count(sum(result.failed_readings for result in scored), "time")
            doubts.append(Doubt(f"The judge failed {failures} to read an unclear reply.", max(errors)))
        if errors := [result.scoring.error for result in scored if result.scoring and result.scoring.error]:
            doubts.append(Doubt(f"The judge failed to score {count(len(errors), 'answer')}, left out here.", errors[0]))
        if self.plan.judge and self.plan.needs_a_judge:
            kind = "an opinion" if self.plan.rubric else "a preference"
            caveat = f"Questions without a key were judged by {self.plan.judge.name}: {kind}, not a grade."
            doubts.append(Doubt(f"{caveat} {judges_own_stake(self.plan)}".strip()))
        doubts += _warned_of("The judge", [result for slot, result in self.results.items() if slot.versus >= 0])
        if errors := [result.error for slot, result in self.results.items() if slot.versus >= 0 and result.error]:
            doubts.append(Doubt(f"{count(len(errors), 'judgement')} failed, and those pairs are left out.", errors[0]))
        return doubts


def findings_of(store: Store, study_id: str) -> Findings:
    """Results from older rules are graded again first, with no call."""
    progress = progress_of(store, study_id)
    plan = stored_plan(store, study_id)
    results = current_results(store, study_id, plan)
    if progress.status != "running":
        progress = recounted(store, study_id, progress, results)
    recommendation, reported = None, results
    if plan.search:
        recommendation, to_measure_on = recommendation_of(plan, results), set(plan.to_measure_on)
        reported = {slot: result for slot, result in results.items() if slot.question in to_measure_on}
    comparisons = [_of_finalists(plan, recommendation)] if recommendation else _comparisons(plan, results)
    runs = [_runs_of(reported, number) for number in range(len(plan.mixes))]
    climbed = ladders(plan, [_scored(each) for each in runs])
    mixes = [_of_mix(plan, mix, runs[number], climbed.get(number)) for number, mix in enumerate(plan.mixes)]
    return Findings(study_id, plan, progress, results, comparisons, mixes, judges_work(plan, results), recommendation)


def _comparisons(plan: Plan, results: dict[Slot, Result]) -> list[Comparison]:
    comparisons = []
    if plan.keyed:
        comparisons.append(by_accuracy(plan, results))
    if plan.rubric:
        comparisons.append(by_rubric(plan, results))
    if plan.judgements:
        comparisons.append(by_preference(plan, results))
    return comparisons


def _of_finalists(plan: Plan, recommendation: Recommendation) -> Comparison:
    measured = {each.members: each.score for each in recommendation.measured}
    scores = {mix: measured[members] for mix, members in plan.finalists.items() if members in measured}
    return Comparison("rubric" if plan.rubric else "accuracy", [mix.name for mix in plan.mixes], scores, [])


def _runs_of(results: dict[Slot, Result], mix: int) -> dict[Slot, Result]:
    """One mix's own runs, without the judge's."""
    return {slot: result for slot, result in results.items() if slot.mix == mix and slot.versus < 0}


def _scored(runs: dict[Slot, Result]) -> dict[Slot, Result]:
    return {slot: result for slot, result in runs.items() if not result.disruption}


def _mishaps(mix: Mix, runs: Collection[Result]) -> list[Doubt]:
    name, of_all = mix.name, f"of {count(len(runs), 'run')}"
    scored = [run for run in runs if not run.disruption]
    doubts = []
    if disrupted := len(runs) - len(scored):
        cause = _commonest(run.disruption.message for run in runs if run.disruption)
        was, it_is = ("was", "it is") if disrupted == 1 else ("were", "they are")
        statement = (
            f"{name}: {disrupted:,} {of_all} {was} disrupted. That is not counted against the team: {it_is} "
            "left out until run again."
        )
        doubts.append(Doubt(statement, f"The usual cause: {cause}"))
    if own_failures := sum(bool(run.error) for run in scored):
        cause = _commonest(run.error for run in scored if run.error)
        failed = f"{own_failures:,} {of_all} failed"
        doubts.append(Doubt(f"{name}: {failed}, which counts against it.", f"The usual cause: {cause}"))
    short_handed = sum(0 < len(run.first) < len(mix.team.agents) for run in scored)
    if short_handed:
        doubts.append(Doubt(f"{name}: an agent dropped out of {count(short_handed, 'run')}."))
    return doubts + _warned_of(name, scored)


def _warned_of(name: str, runs: Collection[Result]) -> list[Doubt]:
    """A model that lost a setting or a tool is not quite the one that the study names."""
    warnings = Counter(text for run in runs for text in run.warnings)
    statement = f"{name}: {count(sum(bool(run.warnings) for run in runs), 'run')} had a warning about a model's calls."
    return [Doubt(statement, " ".join(text for text, _ in warnings.most_common(_MOST_WARNINGS)))] if warnings else []


def _commonest(causes: Iterable[str]) -> str:
    [(cause, _)] = Counter(causes).most_common(1)
    return cause


def _of_mix(plan: Plan, mix: Mix, runs: dict[Slot, Result], ladder: Ladder | None) -> MixFindings:
    scored = _scored(runs)
    graded = {slot: result for slot, result in scored.items() if plan.questions[slot.question].key}
    by_category: defaultdict[str, list[Result]] = defaultdict(list)
    for slot, result in graded.items():
        if category := plan.questions[slot.question].category:
            by_category[category].append(result)
    # A run that fails at once would make its mix look quick and cheap.
    answered = {slot: result for slot, result in scored.items() if not result.error}
    cost_usd = None
    if all(result.priced for result in answered.values()):
        cost_usd = _expense(answered, lambda run: run.known_cost_usd, lambda run: run.alone_cost_usd)
    return MixFindings(
        mix,
        runs=len(runs),
        failed=sum(bool(result.error) for result in runs.values()),
        correct=sum(result.final.right for result in graded.values()),
        cost_usd=cost_usd,
        duration_s=_expense(answered, lambda run: run.duration_s, lambda run: run.alone_s),
        ladder=ladder,
        agents=agent_records(mix.team.agents, list(scored.values())),
        categories={name: (sum(run.final.right for run in each), len(each)) for name, each in by_category.items()},
        disrupted=len(runs) - len(scored),
        own_failures=len(scored) - len(answered),
        unclear=sum(result.unclear for result in graded.values()),
        unclear_by_category={name: sum(run.unclear for run in each) for name, each in by_category.items()},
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
