"""Which mix? Each mix's score and each pair's difference, by accuracy, by a rubric or by a judge's preference."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import fmean
from typing import Literal

from massgen_core.findings import statistics
from massgen_core.findings.statistics import Difference, Interval
from massgen_core.store.studies import Slot
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result
from massgen_core.text.formats import count, listed

Measure = Literal["accuracy", "preference", "rubric"]
Verdict = Literal["a_better", "b_better", "unclear"]

QUALITIES = {"accuracy": "Right answers", "preference": "Preferred by the judge", "rubric": "Score by the rubric"}

_GAP_WORTH_FINDING = 0.1
_BETTER: dict[Measure, str] = {
    "accuracy": "is more accurate than",
    "preference": "is preferred to",
    "rubric": "scores higher than",
}


@dataclass(frozen=True)
class Score:
    share: float
    interval: Interval
    """It allows for the unclear replies going either way."""
    questions: int = 0
    unclear: float = 0
    """The further share that would be right if every unclear reply were."""

    @property
    def spelled(self) -> str:
        """For example "75%" or, with unclear replies, "75% to 90%"."""
        return " to ".join(dict.fromkeys([f"{self.share:.0%}", f"{self.share + self.unclear:.0%}"]))


@dataclass(frozen=True)
class Pair:
    a: int
    b: int
    difference: Difference
    p_value: float
    """Corrected for the number of pairs."""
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

    def wins_and_losses(self, mix: int) -> tuple[int, int]:
        """As one of its two mixes sees them."""
        if mix == self.a:
            return self.wins, self.losses
        return self.losses, self.wins


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    names: list[str]
    scores: dict[int, Score]
    """By mix, once it has a result."""
    pairs: list[Pair]
    unclear: dict[int, int] = field(default_factory=dict)
    """How many final answers are unclear, for each mix that has any."""
    is_uneven: bool = False
    """Whether the scores rest on different questions. A pair never does."""

    def pair(self, one: int, other: int) -> Pair:
        return next(pair for pair in self.pairs if {pair.a, pair.b} == {one, other})

    @property
    def verdict(self) -> str:
        if len(self.scores) < len(self.names) or not all(pair.difference.questions for pair in self.pairs):
            return "Too few questions to tell: none has a result for every mix."
        best, *others = sorted(self.scores, key=lambda mix: -self._lead_of(mix))
        if others:
            sentences = self._standing_of(best, others)
        elif self.measure == "rubric":
            sentences = [f"{self.names[best]} got {self.scores[best].spelled} of the rubric's marks."]
        else:
            sentences = [f"{self.names[best]} was right {self.scores[best].spelled} of the time."]
        if self.unclear:
            counts = [f"{self.unclear.get(mix, 0):,} for {name}" for mix, name in enumerate(self.names)]
            sentences.append(f"Unclear replies: {listed(counts)}.")
        return " ".join(filter(None, sentences))

    def _lead_of(self, mix: int) -> float:
        """Over all the others, each on the questions that the two share."""
        ahead = sum(pair.difference.mean for pair in self.pairs if pair.a == mix)
        behind = sum(pair.difference.mean for pair in self.pairs if pair.b == mix)
        return round(ahead - behind, 9)

    def _standing_of(self, best: int, others: list[int]) -> list[str]:
        beaten = [mix for mix in others if self.pair(best, mix).better == best]
        if beaten == others:
            robust = ", however the unclear replies are marked" if self.unclear else ""
            return [f"{self._beats(best, beaten)}{robust}: {self._figures(best, others[0])}."]
        rivals = [mix for mix in others if mix not in beaten]
        rival = max(rivals, key=lambda mix: self.pair(best, mix).hangs_on_unclear)
        pair, figures = self.pair(best, rival), self._figures(best, rival)
        if pair.better == rival:  # possible only where each pair has other questions
            sentences = [f"{self._beats(rival, [best])}: {self._figures(rival, best)}."]
        elif pair.hangs_on_unclear:
            between = f"{self.names[best]} and {self.names[rival]}"
            sentences = [f"Unclear replies could overturn any verdict between {between}: {figures}."]
        else:
            sentences = [f"Too few questions to tell {self.names[best]} from {self.names[rival]}: {figures}."]
            sentences.append(would_take(pair.difference, len(self.pairs)))
        if beaten:
            sentences.append(f"{self._beats(best, beaten)}.")
        return sentences

    def _beats(self, mix: int, beaten: list[int]) -> str:
        return f"{self.names[mix]} {_BETTER[self.measure]} {listed([self.names[each] for each in beaten])}"

    def _figures(self, best: int, rival: int) -> str:
        pair = self.pair(best, rival)
        questions = count(pair.difference.questions, "question")
        if self.measure != "preference":
            of_what = "right" if self.measure == "accuracy" else "of the marks"
            shares = f"{pair.scores[best].spelled} {of_what} against {pair.scores[rival].spelled}"
            if len(self.names) > 2:
                shares += f" for {self.names[rival]}"
            return f"{shares}, on {questions}"
        wins, losses = pair.wins_and_losses(best)
        return (
            f"the judge preferred {self.names[best]} on {wins:,} of {questions}, and {self.names[rival]} on {losses:,}"
        )


def would_take(difference: Difference, tests: int) -> str:
    """How many questions it would take to tell. Nothing, if unclear replies hide the size of the gap."""
    gap = abs(difference.mean)
    if sum(difference.doubt) > gap / 2:
        return ""
    if gap >= 0.005:
        needed = statistics.questions_needed(difference, gap, tests)
        return f"It would take about {needed:,} questions to confirm a gap this size."
    widest_likely_gap = round(max(map(abs, difference.interval)), 2)
    gap = max(0.01, min(_GAP_WORTH_FINDING, widest_likely_gap))
    needed = statistics.questions_needed(difference, gap, tests)
    return f"It would take about {needed:,} questions to find a gap of {count(round(100 * gap), 'point')}."


def by_accuracy(plan: Plan, results: Mapping[Slot, Result]) -> Comparison:
    """A run that fails by its team's own doing is wrong. A disrupted one is left out."""
    keyed = {slot: result for slot, result in results.items() if plan.questions[slot.question].key}
    return _by_merit("accuracy", plan, keyed, steps=1)


def by_rubric(plan: Plan, results: Mapping[Slot, Result]) -> Comparison:
    """Likewise. An answer that the judge has not scored is left out too."""
    keyless = {slot: result for slot, result in results.items() if not plan.questions[slot.question].key}
    return _by_merit("rubric", plan, keyless, plan.steps)


def _by_merit(measure: Measure, plan: Plan, results: Mapping[Slot, Result], steps: int) -> Comparison:
    merits: list[defaultdict[int, list[Interval]]] = [defaultdict(list) for _ in plan.mixes]
    unclear: Counter[int] = Counter()
    for slot, result in results.items():
        if slot.versus < 0 and (merit := result.merit(plan.questions[slot.question])):
            merits[slot.mix][slot.question].append(merit)
            unclear[slot.mix] += merit[0] != merit[1]
    finished = [{question for question, repeats in each.items() if len(repeats) == plan.repeats} for each in merits]
    pairs = []
    for a, b in combinations(range(len(merits)), 2):
        shared = sorted(finished[a] & finished[b])
        of_a, of_b = ([merits[mix][question] for question in shared] for mix in (a, b))
        pairs.append(_pair_by_merit(a, b, of_a, of_b, steps * plan.repeats))
    scores = {mix: score_within(list(each.values())) for mix, each in enumerate(merits) if each}
    names = [mix.name for mix in plan.mixes]
    return Comparison(measure, names, scores, _corrected(pairs), +unclear, _is_uneven(merits))


def _pair_by_merit(a: int, b: int, of_a: list[list[Interval]], of_b: list[list[Interval]], steps: int) -> Pair:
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
    """Each has, for the same questions, the least and the most that it scored: from 0 to 1, in that many `steps`."""
    return statistics.paired_with_doubt(*_leads(ours, theirs, steps), steps)


def _leads(ours: Sequence[Interval], theirs: Sequence[Interval], steps: int) -> tuple[list[int], list[int], list[int]]:
    """In steps: as marked, and the least and the most that each could be."""
    marked, least, most = [], [], []
    for (our_least, our_most), (their_least, their_most) in zip(ours, theirs, strict=True):
        marked.append(round(steps * (our_least - their_least)))
        least.append(round(steps * (our_least - their_most)))
        most.append(round(steps * (our_most - their_least)))
    return marked, least, most


def accuracy_of(by_question: Collection[list[Result]]) -> Score:
    return score_within([[run.range_at("final") for run in repeats] for repeats in by_question])


def by_preference(plan: Plan, results: Mapping[Slot, Result]) -> Comparison:
    """An answer wins only if the judge preferred it in both orders. Anything else is half a point each."""
    points: list[defaultdict[int, list[float]]] = [defaultdict(list) for _ in plan.mixes]
    leads: dict[tuple[int, int], defaultdict[int, list[int]]] = {
        pair: defaultdict(list) for pair in combinations(range(len(points)), 2)
    }
    for slot in results:
        if slot.mix >= slot.versus:  # a run, or the other order of a pair
            continue
        lead = judged_lead(results, slot)
        if lead is not None:
            leads[slot.mix, slot.versus][slot.question].append(lead)
            points[slot.mix][slot.question].append((1 + lead) / 2)
            points[slot.versus][slot.question].append((1 - lead) / 2)
    pairs = []
    for (a, b), by_question in leads.items():
        totals = [sum(repeats) for repeats in by_question.values() if len(repeats) == plan.repeats]
        difference = statistics.paired(totals, plan.repeats)
        wins, losses = sum(total > 0 for total in totals), sum(total < 0 for total in totals)
        pairs.append(Pair(a, b, difference, difference.p_value, wins, losses))
    scores = {mix: score_of(each.values()) for mix, each in enumerate(points) if each}
    names = [mix.name for mix in plan.mixes]
    return Comparison("preference", names, scores, _corrected(pairs), is_uneven=_is_uneven(points))


def judged_lead(results: Mapping[Slot, Result], slot: Slot) -> int | None:
    """1 if `slot.mix` won against `slot.versus`, -1 if it lost, 0 for neither, `None` unless both orders are judged."""
    one = results.get(slot)
    other = results.get(slot._replace(mix=slot.versus, versus=slot.mix))
    if one is None or other is None or one.error or other.error:
        return None
    if any(side in results and results[side].disruption for side in slot.sides):
        return None
    if one.preferred is None or one.preferred != other.preferred:
        return 0
    if one.preferred == slot.mix:
        return 1
    return -1


def score_of(by_question: Iterable[list[float]]) -> Score:
    scores = list(by_question)
    share = sum(map(sum, scores)) / sum(map(len, scores))
    return Score(share, statistics.share_interval(scores), len(scores))


def score_within(by_question: Sequence[Sequence[Interval]]) -> Score:
    """For runs that each scored from a least to a most, which differ where a reply is unclear."""
    least = [[low for low, _ in repeats] for repeats in by_question]
    most = [[high for _, high in repeats] for repeats in by_question]
    score = score_of(least)
    if least == most:
        return score
    at_best = score_of(most)
    return replace(score, interval=(score.interval[0], at_best.interval[1]), unclear=at_best.share - score.share)


def _corrected(pairs: list[Pair]) -> list[Pair]:
    tested = statistics.corrected([pair.difference for pair in pairs])
    return [
        replace(pair, p_value=p_value, hangs_on_unclear=hangs)
        for pair, (p_value, hangs) in zip(pairs, tested, strict=True)
    ]


def _is_uneven(by_mix: Sequence[Mapping[int, Sized]]) -> bool:
    runs = [{question: len(repeats) for question, repeats in each.items()} for each in by_mix if each]
    return any(each != runs[0] for each in runs)
