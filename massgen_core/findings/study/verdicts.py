"""Whether the questions are enough to show that one team did better than the others."""

from collections.abc import Iterator, Sequence

from massgen_core.findings.study import statistics
from massgen_core.findings.study.comparison import Comparison
from massgen_core.findings.study.evidence import ScoreBar, ScoreBars, StudyFinding, finding
from massgen_core.findings.study.facts import Study
from massgen_core.text.formats import count, listed

_GAP_WORTH_FINDING = 0.1
_QUALITIES = {"accuracy": "Right answers", "preference": "Preferred by the judge", "rubric": "Replies that passed"}
_BETTER = {"accuracy": "is more accurate than", "preference": "is preferred to", "rubric": "passes more often than"}


def verdicts(study: Study) -> Iterator[StudyFinding]:
    """Yields the standing and, if only some questions have a key, a second one on the others."""
    if not study.results or study.progress.status == "failed":
        return
    unclear = [team.unclear for team in study.mixes]
    for number, comparison in enumerate(study.comparisons):
        if number:
            headline, *detail = _of_comparison(comparison)
            if not headline.startswith(tuple(comparison.names)):
                headline = headline[0].lower() + headline[1:]
            said = [f"On the questions without a key, {headline}", *detail]
        else:
            said = _of_comparison(comparison, keyed_scope(study), unclear)
        best_first = sorted(comparison.scores.items(), key=lambda scored: -scored[1].share)
        bars = [ScoreBar(comparison.names[team], score, team) for team, score in best_first]
        chart = ScoreBars(_QUALITIES[comparison.measure], bars) if bars else None
        yield finding("verdict", "Is the difference real?", *said, part=comparison.measure, chart=chart)


def keyed_scope(study: Study) -> str:
    """Returns the words that say which questions the first comparison rests on, if there is a second."""
    return " with a key" if study.plan.keyed and study.plan.needs_a_judge else ""


def would_take(difference: statistics.Difference, tests: int) -> str:
    """Says how many questions it would take to tell, unless unclear replies hide the size of the gap."""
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


def _of_comparison(comparison: Comparison, scope: str = "", unclear: Sequence[int] = ()) -> list[str]:
    """Returns the headline, and then the sentences of the detail."""
    names, scores = comparison.names, comparison.scores
    if len(scores) < len(names) or not all(pair.difference.questions for pair in comparison.pairs):
        return ["Too few questions to tell:", f"none{scope} has a result for every team."]
    best, *others = sorted(scores, key=lambda team: -comparison.lead_of(team))
    if others:
        said = _standing(comparison, best, others, scope, any(unclear))
    elif comparison.measure == "rubric":
        said = [f"{names[best]} passed {scores[best].spelled} of the time."]
    else:
        said = [f"{names[best]} was right {scores[best].spelled} of the time."]
    if any(unclear):
        counts = [f"{number:,} for {name}" for number, name in zip(unclear, names, strict=True)]
        said.append(f"Unclear replies: {listed(counts)}.")
    return said


def _standing(comparison: Comparison, best: int, others: list[int], scope: str, has_unclear: bool) -> list[str]:
    names = comparison.names

    def beats(team: int, beaten: list[int]) -> str:
        return f"{names[team]} {_BETTER[comparison.measure]} {listed([names[each] for each in beaten])}"

    beaten = [team for team in others if comparison.pair(best, team).better == best]
    if beaten == others:
        robust = ", however the unclear replies are marked" if has_unclear else ""
        return [f"{beats(best, beaten)}{robust}:", _figures(comparison, best, others[0], scope)]
    rivals = [team for team in others if team not in beaten]
    rival = max(rivals, key=lambda team: comparison.pair(best, team).hangs_on_unclear)
    pair, figures = comparison.pair(best, rival), _figures(comparison, best, rival, scope)
    if pair.better == rival:  # possible only where each pair has other questions
        said = [f"{beats(rival, [best])}:", _figures(comparison, rival, best, scope)]
    elif pair.hangs_on_unclear:
        said = [f"Unclear replies could overturn any verdict between {names[best]} and {names[rival]}:", figures]
    else:
        needed = would_take(pair.difference, len(comparison.pairs))
        said = [f"Too few questions to tell {names[best]} from {names[rival]}:", figures, needed]
    return [*said, f"{beats(best, beaten)}."] if beaten else said


def _figures(comparison: Comparison, best: int, rival: int, scope: str) -> str:
    names, pair = comparison.names, comparison.pair(best, rival)
    questions = count(pair.difference.questions, "question") + scope
    if comparison.measure == "preference":
        wins, losses = (pair.wins, pair.losses) if best == pair.a else (pair.losses, pair.wins)
        return f"the judge preferred {names[best]} on {wins:,} of {questions}, and {names[rival]} on {losses:,}."
    of_what = "right" if comparison.measure == "accuracy" else "passed"
    shares = f"{pair.scores[best].spelled} {of_what} against {pair.scores[rival].spelled}"
    if len(names) > 2:
        shares += f" for {names[rival]}"
    return f"{shares}, on {questions}."
