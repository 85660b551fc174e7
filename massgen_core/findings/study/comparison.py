"""Each team's score and each pair's difference, by accuracy, by a rubric or by a judge's preference."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, combinations
from statistics import fmean
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from massgen_core.findings.study import statistics
from massgen_core.findings.study.statistics import Difference, Interval
from massgen_core.store.studies import PairSlot, Slot
from massgen_core.studies.passing import pass_range
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result
from massgen_core.studies.subsets import Scores

Measure = Literal["accuracy", "preference", "rubric"]
Verdict = Literal["a_better", "b_better", "unclear"]


@dataclass(frozen=True)
class Score:
    share: float
    interval: Interval
    """The 95% interval, which allows for the unclear replies going either way."""
    questions: int = 0
    unclear: float = 0
    """The further share that would be right if every unclear reply were."""

    @property
    def spelled(self) -> str:
        """The share in words, such as "75%" or, with unclear replies, "75% to 90%"."""
        return " to ".join(dict.fromkeys([f"{self.share:.0%}", f"{self.share + self.unclear:.0%}"]))

    @property
    def spelled_interval(self) -> str:
        return f"{self.interval[0]:.0%} to {self.interval[1]:.0%}"


@dataclass(frozen=True)
class Pair:
    a: int
    b: int
    difference: Difference
    p_value: float
    """The p after correcting for the number of pairs."""
    wins: int
    losses: int
    """The questions on which `a` did better, and worse."""
    hangs_on_unclear: bool = False
    """There is no verdict, and marking the unclear replies could give one."""
    scores: dict[int, Score] = field(default_factory=dict)
    """By accuracy, each one's score on the questions that both have."""

    @property
    def verdict(self) -> Verdict:
        if self.p_value >= statistics.ALPHA:
            return "unclear"
        if self.difference.mean > 0:
            return "a_better"
        return "b_better"

    @property
    def better(self) -> int | None:
        return {"a_better": self.a, "b_better": self.b}.get(self.verdict)


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    names: list[str]
    scores: dict[int, Score]
    """The score of each team that has a result, by its position."""
    pairs: list[Pair]
    is_uneven: bool = False
    """Whether the scores rest on different questions. A pair never does."""

    def pair(self, one: int, other: int) -> Pair:
        return next(pair for pair in self.pairs if {pair.a, pair.b} == {one, other})

    def lead_of(self, mix: int) -> float:
        """Adds up a team's leads over the others, each on the questions that the two share."""
        ahead = sum(pair.difference.mean for pair in self.pairs if pair.a == mix)
        behind = sum(pair.difference.mean for pair in self.pairs if pair.b == mix)
        return round(ahead - behind, 9)


def by_accuracy(plan: Plan, results: Mapping[Slot, Result]) -> Comparison:
    """Compares by the keys. A run that fails by its team's own doing is wrong, and a disrupted one is left out."""
    keyed = {slot: pass_range(plan, slot, run) for slot, run in results.items() if plan.questions[slot.question].key}
    return _by_score("accuracy", plan, keyed, steps=1)


def by_passes(plan: Plan, results: Mapping[Slot, Result]) -> Comparison:
    """Compares by passing the rubric. A run that failed does not, and one that is disrupted or unscored is left out."""
    keyless = {slot: run for slot, run in results.items() if not plan.questions[slot.question].key}
    return _by_score("rubric", plan, {slot: pass_range(plan, slot, run) for slot, run in keyless.items()}, steps=1)


def by_rubric(plan: Plan, results: Mapping[Slot, Result]) -> Comparison:
    """Compares the same runs by their share of the rubric's marks."""
    asked = {slot: (plan.questions[slot.question], run) for slot, run in results.items()}
    marks = {slot: run.score_range(question) for slot, (question, run) in asked.items() if not question.key}
    return _by_score("rubric", plan, marks, plan.steps)


def _by_score(measure: Measure, plan: Plan, scores: Mapping[Slot, Interval | None], steps: int) -> Comparison:
    ranges: list[defaultdict[int, list[Interval]]] = [defaultdict(list) for _ in plan.mixes]
    for slot, scored in scores.items():
        if scored:
            ranges[slot.mix][slot.question].append(scored)
    finished = [{question for question, repeats in each.items() if len(repeats) == plan.repeats} for each in ranges]
    pairs = []
    for a, b in combinations(range(len(ranges)), 2):
        shared = sorted(finished[a] & finished[b])
        of_a, of_b = ([ranges[mix][question] for question in shared] for mix in (a, b))
        pairs.append(_pair_by_score(a, b, of_a, of_b, steps * plan.repeats))
    return _comparison(measure, plan, ranges, pairs)


def _pair_by_score(a: int, b: int, of_a: list[list[Interval]], of_b: list[list[Interval]], steps: int) -> Pair:
    ours, theirs = list(map(_averaged, of_a)), list(map(_averaged, of_b))
    _, least, most = _leads(ours, theirs, steps)
    difference = difference_within(ours, theirs, steps)
    wins, losses = sum(lead > 0 for lead in least), sum(lead < 0 for lead in most)
    scores = {a: score_within(of_a), b: score_within(of_b)} if ours else {}
    return Pair(a, b, difference, difference.p_value, wins, losses, scores=scores)


def _averaged(repeats: list[Interval]) -> Interval:
    if len(repeats) == 1:
        return repeats[0]
    return fmean(least for least, _ in repeats), fmean(most for _, most in repeats)


def difference_within(ours: Sequence[Interval], theirs: Sequence[Interval], steps: int) -> Difference:
    """Compares two teams, given the least and the most that each scored on each question: 0 to 1, in `steps`."""
    return statistics.paired_with_doubt(*_leads(ours, theirs, steps), steps)


def _leads(ours: Sequence[Interval], theirs: Sequence[Interval], steps: int) -> tuple[list[int], list[int], list[int]]:
    """Returns our lead on each question, in steps: as marked, and the least and the most that it could be."""
    marked, least, most = [], [], []
    for (our_least, our_most), (their_least, their_most) in zip(ours, theirs, strict=True):
        marked.append(round(steps * (our_least - their_least)))
        least.append(round(steps * (our_least - their_most)))
        most.append(round(steps * (our_most - their_least)))
    return marked, least, most


def by_preference(plan: Plan, judged_leads: Mapping[PairSlot, int]) -> Comparison:
    """Compares by the judge's choices. A pair with no winner in both orders is half a point each."""
    points: list[defaultdict[int, list[Interval]]] = [defaultdict(list) for _ in plan.mixes]
    leads: dict[tuple[int, int], defaultdict[int, list[int]]] = {
        pair: defaultdict(list) for pair in combinations(range(len(points)), 2)
    }
    for slot, lead in judged_leads.items():
        if slot.first < slot.second:
            leads[slot.first, slot.second][slot.question].append(lead)
            points[slot.first][slot.question].append(((1 + lead) / 2,) * 2)
            points[slot.second][slot.question].append(((1 - lead) / 2,) * 2)
    pairs = []
    for (a, b), by_question in leads.items():
        totals = [sum(repeats) for repeats in by_question.values() if len(repeats) == plan.repeats]
        difference = statistics.paired(totals, plan.repeats)
        wins, losses = sum(total > 0 for total in totals), sum(total < 0 for total in totals)
        pairs.append(Pair(a, b, difference, difference.p_value, wins, losses))
    return _comparison("preference", plan, points, pairs)


def score_within(by_question: Collection[Sequence[Interval]]) -> Score:
    """Scores runs that each have a least and a most, which differ where a reply is unclear."""
    sizes = np.fromiter(map(len, by_question), int)
    ranges = np.fromiter(chain.from_iterable(chain.from_iterable(by_question)), float).reshape(-1, 2)
    least, most = np.add.reduceat(ranges, sizes.cumsum() - sizes).T
    return _score(least, most, sizes)


def score_of(least: Scores, most: Scores) -> Score:
    """Scores runs that are given by question and repeat."""
    return _score(least.sum(axis=1), most.sum(axis=1), np.full(len(least), least.shape[1]))


def _score(least: Scores, most: Scores, sizes: NDArray[np.int_]) -> Score:
    low, high = statistics.share_interval(least, sizes)
    if (least != most).any():
        _, high = statistics.share_interval(most, sizes)
    share, at_best = (math.fsum(totals) / int(sizes.sum()) for totals in (least, most))
    return Score(share, (low, high), len(sizes), at_best - share)


def _comparison(
    measure: Measure, plan: Plan, by_mix: Sequence[Mapping[int, Sequence[Interval]]], pairs: list[Pair]
) -> Comparison:
    scores = {mix: score_within(each.values()) for mix, each in enumerate(by_mix) if each}
    tested = zip(pairs, statistics.corrected([pair.difference for pair in pairs]), strict=True)
    corrected = [replace(pair, p_value=p_value, hangs_on_unclear=hangs) for pair, (p_value, hangs) in tested]
    runs = [{question: len(repeats) for question, repeats in each.items()} for each in by_mix if each]
    is_uneven = any(each != runs[0] for each in runs)
    return Comparison(measure, [mix.name for mix in plan.mixes], scores, corrected, is_uneven)
