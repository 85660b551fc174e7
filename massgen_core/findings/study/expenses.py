"""The findings on what the teams' scores cost, in money and in time."""

import math
from collections.abc import Iterator, Sequence

from massgen_core.findings.least import multiple, took_least
from massgen_core.findings.study.evidence import StudyFinding, Tradeoff, TradeoffPoint, finding
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.recommendation import Candidate, Recommendation
from massgen_core.findings.study.verdicts import keyed_scope, quality_of
from massgen_core.studies.search import Resource
from massgen_core.studies.subsets import Subset, frontier
from massgen_core.text.formats import count, dollars, duration, in_words, listed

_MOST_TEAMS_ESTIMATED = 60
_NOISE_IN_A_TIME = 0.1
_SCALES = {"cost": 1000, "time": 1}
_SPELLED = {"cost": dollars, "time": duration}
_UNITS = {"cost": "for 1,000 questions", "time": "for an average question"}


def expenses(study: Study) -> Iterator[StudyFinding]:
    """Yields quality against cost and against time or, in a search, against the one that it ranks by."""
    if found := study.recommendation:
        charts, names = [_of_search(study, found)], [each.name for each in found.measured]
    else:
        charts = [_of_study(study, "cost"), _of_study(study, "time")] if study.comparisons else []
        names = [mix.name for mix in study.plan.mixes]
    for chart in charts:
        drawn = [*chart.points, *chart.estimates]
        if drawn and (found or chart.resource == "time" or any(point.amount for point in drawn)):
            left_out = [name for name in names if name not in {point.name for point in chart.points}]
            said = _who_took_least(study, chart.resource, chart.points, left_out)
            yield finding(chart.resource, f"Quality against {chart.resource}", *said, chart=chart)


def _who_took_least(
    study: Study, resource: Resource, points: Sequence[TradeoffPoint], left_out: list[str]
) -> list[str]:
    """Returns a headline and its detail. A superlative says among whom it holds, and is not used of one alone."""
    if not points:
        return ["No finalist has been measured yet."]
    least = min(points, key=lambda point: point.amount)
    amount = f"{least.text} {_UNITS[resource]}." if least.amount or resource == "time" else "nothing at all."
    unknown = f"The {resource} of {listed(left_out)} is not known." if left_out else ""
    if len(points) == 1:
        return [f"The {resource} of {least.name}:", amount, unknown]
    noise = _NOISE_IN_A_TIME * least.amount if resource == "time" else 0
    lowest = [point for point in points if point.text == least.text or point.amount - least.amount <= noise]
    level = len(lowest)
    if any(point.text != least.text for point in lowest):
        amount = f"about {amount}"
    compared = f"{in_words(len(points))} {'finalists' if study.plan.search else 'teams'}"
    if left_out:
        compared += f" whose {resource} is known"
    headline = f"Of the {compared}, {listed([point.name for point in lowest])} {took_least(resource, level)}:"
    most = max(point.amount for point in points)
    return [
        headline if level < len(points) else f"The {compared} were level on {resource}:",
        amount,
        multiple(resource, least.amount, most) if level < len(points) else "",
        unknown or _who_scored_highest(study, points),
    ]


def _who_scored_highest(study: Study, points: Sequence[TradeoffPoint]) -> str:
    scores = {point.name: point.score for point in points if point.score}
    if len(scores) < len(points):
        return ""
    if study.comparisons[0].is_uneven:
        return "The scores rest on different questions."
    scope = keyed_scope(study) and " on the questions with a key"
    best = max(scores, key=lambda name: scores[name].share)
    if any(each.unclear and each.share + each.unclear > scores[best].share for n, each in scores.items() if n != best):
        return f"Unclear replies leave open which scored highest{scope}."
    level = sum(math.isclose(each.share, scores[best].share) for each in scores.values())
    if level > 1:
        return f"{in_words(level).capitalize()} share the highest score{scope}."
    return f"{best} scored highest{scope}."


def _of_study(study: Study, resource: Resource) -> Tradeoff:
    comparison, scale, points = study.comparisons[0], _SCALES[resource], []
    for number, team in enumerate(study.mixes):
        if expense := team.cost_usd if resource == "cost" else team.duration_s:
            amount, low, high = (scale * each for each in (expense.mean, *expense.interval))
            score, text = comparison.scores.get(number), _SPELLED[resource](amount)
            points.append(TradeoffPoint(team.mix.name, number, score, amount, text, (low, high)))
    caption = "Lines are 95% intervals."
    if any(point.score and point.score.unclear for point in points):
        caption += " A point counts only the replies that are clearly right."
    return Tradeoff(quality_of(study, comparison), resource, points, caption)


def _of_search(study: Study, found: Recommendation) -> Tradeoff:
    resource = found.ranked_by
    amounts = {
        each.members: _SCALES[resource] * expense
        for each in found.candidates
        if (expense := each.expense(resource)) is not None
    }

    def point(each: Candidate) -> TradeoffPoint:
        amount = amounts[each.members]
        text = _SPELLED[resource](amount)
        return TradeoffPoint(each.name, each.team, each.score, amount, text, is_picked=each is found.pick)

    def unbeaten(candidates: list[Candidate]) -> list[Subset]:
        return frontier([Subset(each.members, each.score.share, amounts[each.members]) for each in candidates])

    measured = [each for each in found.measured if each.members in amounts]
    estimated = [each for each in found.candidates if not each.measured and each.members in amounts]
    singles = [each for each in estimated if len(each.members) == 1]
    teams = [each for each in estimated if len(each.members) > 1]
    promising = {each.members for each in unbeaten(teams)}
    teams.sort(key=lambda each: each.members not in promising)
    return Tradeoff(
        quality_of(study, study.comparisons[0]),
        resource,
        points=list(map(point, measured)),
        caption=_search_caption(found, len(teams)),
        estimates=list(map(point, [*singles, *teams[:_MOST_TEAMS_ESTIMATED]])),
        frontier=[(each.expense, each.score) for each in unbeaten(measured)],
    )


def _search_caption(found: Recommendation, teams: int) -> str:
    rings = "teams" if teams <= _MOST_TEAMS_ESTIMATED else f"{_MOST_TEAMS_ESTIMATED} promising teams of {teams}"
    basis = f"each model's answers to {count(found.chosen_on, 'question')}"
    estimates = f"Hollow marks are estimates from {basis}: diamonds for single models, and rings for {rings}."
    if not found.measured_on:
        return estimates
    lesser = "cheaper" if found.ranked_by == "cost" else "quicker"
    return (
        f"{estimates} Solid marks were run for real on {found.measured_on:,} others, and have 95% intervals. Up and to "
        f"the left is better; the frontier joins those that nothing {lesser} matched."
    )
