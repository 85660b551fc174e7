"""The verdict of a study or of a search: which team did best, and whether the questions are enough to tell."""

import math
from collections.abc import Iterator, Sequence

from massgen_core.findings.study import statistics
from massgen_core.findings.study.comparison import Comparison
from massgen_core.findings.study.evidence import ScoreBar, ScoreBars, StudyFinding, finding
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.recommendation import Candidate, Recommendation
from massgen_core.studies.plan import Plan
from massgen_core.studies.search import Resource, is_enough_to_choose
from massgen_core.text.formats import count, dollars, duration, in_words, listed

_GAP_WORTH_FINDING = 0.1
_LOSS_THAT_LEAVES_IT_OPEN = 0.1
_QUALITIES = {"accuracy": "Right answers", "preference": "Preferred by the judge", "rubric": "Score by the rubric"}
_BETTER = {"accuracy": "is more accurate than", "preference": "is preferred to", "rubric": "scores higher than"}


def verdicts(study: Study) -> Iterator[StudyFinding]:
    """Yields the verdict and, if only some questions have a key, a second one on the others."""
    if not study.comparisons:
        nothing = ["With one team and no keys, there is nothing to grade or compare."]
        yield finding("verdict", "Verdict", *(_why_there_is_none(study) or nothing))
    unclear = [team.unclear for team in study.mixes]
    for number, comparison in enumerate(study.comparisons):
        if number and not study.results:
            break
        if number:
            headline, *detail = _of_comparison(comparison)
            if not headline.startswith(tuple(comparison.names)):
                headline = headline[0].lower() + headline[1:]
            said = [f"On the questions without a key, {headline}", *detail]
        elif study.recommendation:
            said = _why_there_is_none(study) or _of_search(study, study.recommendation)
        else:
            said = _why_there_is_none(study) or _of_comparison(comparison, keyed_scope(study), unclear)
        best_first = sorted(comparison.scores.items(), key=lambda scored: -scored[1].share)
        bars = [ScoreBar(comparison.names[team], score, team) for team, score in best_first]
        chart = ScoreBars(quality_of(study, comparison), bars) if bars else None
        yield finding("verdict", "Verdict", *said, part=comparison.measure, chart=chart)


def quality_of(study: Study, comparison: Comparison) -> str:
    """Names what a comparison measures. A search has one score for the questions with a key and those without."""
    if study.plan.search and study.plan.rubric and study.plan.keyed:
        return "Score by keys and rubric"
    return _QUALITIES[comparison.measure]


def keyed_scope(study: Study) -> str:
    """Returns the words that say which questions the first comparison rests on, if there is a second."""
    return " with a key" if len(study.comparisons) > 1 else ""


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


def _why_there_is_none(study: Study) -> list[str]:
    if study.progress.status == "failed":
        return ["Every run failed, so there is nothing to compare."]
    if not study.results:
        return ["No run has finished yet."]
    teams = zip(study.plan.mixes, study.runs_by_team, strict=True)
    lost = [mix.name for mix, runs in teams if runs and all(run.disruption for run in runs.values())]
    if lost and study.comparisons:
        return ["No verdict:", f"every run of {listed(lost)} was disrupted, by a fault that was not the team's."]
    return []


def _of_comparison(comparison: Comparison, scope: str = "", unclear: Sequence[int] = ()) -> list[str]:
    """Returns the headline, and then the sentences of the detail."""
    names, scores = comparison.names, comparison.scores
    if len(scores) < len(names) or not all(pair.difference.questions for pair in comparison.pairs):
        return ["Too few questions to tell:", f"none{scope} has a result for every team."]
    best, *others = sorted(scores, key=lambda team: -comparison.lead_of(team))
    if others:
        said = _standing(comparison, best, others, scope, any(unclear))
    elif comparison.measure == "rubric":
        said = [f"{names[best]} got {scores[best].spelled} of the rubric's marks."]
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
    of_what = "right" if comparison.measure == "accuracy" else "of the marks"
    shares = f"{pair.scores[best].spelled} {of_what} against {pair.scores[rival].spelled}"
    if len(names) > 2:
        shares += f" for {names[rival]}"
    return f"{shares}, on {questions}."


def _of_search(study: Study, found: Recommendation) -> list[str]:
    plan = study.plan
    if found.pick:
        return _of_pick(plan, found, found.pick)
    if plan.finalists:
        return ["Too few questions to tell yet:", "the finalists have no result on one that they share."]
    if not is_enough_to_choose(plan, found.chosen_on) and all(slot in study.results for slot in plan.slots()):
        asked = count(len(plan.to_choose_on), "question")
        return ["No verdict:", f"only {found.chosen_on:,} of {asked} could be scored for every model."]
    return ["Too few questions to tell yet:", "each model answers alone first, and then the finalists are chosen."]


def _of_pick(plan: Plan, found: Recommendation, pick: Candidate) -> list[str]:
    assert plan.search
    scored = f"scored {pick.score.spelled}" if plan.rubric else f"was right {pick.score.spelled} of the time"
    figures = f"{pick.name} {scored} on {count(pick.score.questions, 'question')}, {_expense(pick, found.ranked_by)}"
    rivals = [each for each in found.measured if each is not pick]
    if not rivals or not pick.score.share:
        return ["Nothing can be recommended with confidence:", f"{figures}."]
    threat = max(rivals, key=lambda each: found.leads[each.members].interval[1])
    loss = found.leads[threat.members].interval[1]
    at_worst = "it is unlikely to be behind any other finalist"  # an interval that ends at 0 shows no lead
    if loss > 0:
        at_worst = f"it could be up to {count(math.ceil(round(100 * loss, 6)), 'point')} behind {threat.name}"
    if len(pick.members) == 1:
        if loss > max(plan.search.margin, _LOSS_THAT_LEAVES_IT_OPEN):
            return ["Too few questions to tell whether one model alone will do:", f"{figures}, but {at_worst}."]
        return ["One model alone is enough:", f"{figures}, and {at_worst}."]
    singles = [each for each in rivals if len(each.members) == 1]
    single = max(singles, key=lambda each: each.score.share)
    against = f"against {single.score.spelled} for {single.name}, {_expense(single, found.ranked_by)}"
    detail, lead = f"{figures}, {against}; {at_worst}.", found.leads[single.members]
    teams = len(found.measured) - len(singles)  # each had its chance to come out ahead by luck
    if teams * lead.p_value >= statistics.ALPHA or lead.mean > 0:
        return ["Too few questions to tell whether a team is worth it:", detail]
    return [f"A team of {in_words(len(pick.members))} does better than one model:", detail]


def _expense(candidate: Candidate, by: Resource) -> str:
    if candidate.expense(by) is None:
        return "with no answer"
    if by == "time":
        return f"in {duration(candidate.seconds or 0)} each"
    return f"at {dollars(candidate.cost_per_1000_usd)} per 1,000 questions" if candidate.cost_usd else "at no cost"
