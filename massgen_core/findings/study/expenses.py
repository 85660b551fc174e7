"""The findings on what the teams' scores cost, in money and in time."""

import math
from collections.abc import Iterator, Sequence

from massgen_core.findings.least import multiple, took_least
from massgen_core.findings.study.comparison import Score
from massgen_core.findings.study.evidence import StudyFinding, Tradeoff, TradeoffPoint, finding
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.recommendation import Candidate, Recommendation
from massgen_core.findings.study.short_names import short_name, short_names_explained
from massgen_core.studies.search import Resource
from massgen_core.text.formats import dollars, duration, in_words, listed
from massgen_core.text.formats import points as spelled_points

_MOST_TEAMS_ESTIMATED = 60
_NOISE_IN_A_TIME = 0.1
_SCALES = {"cost": 1000, "time": 1}
_SPELLED = {"cost": dollars, "time": duration}
_UNITS = {"cost": "for 1,000 questions", "time": "for an average question"}


def expenses(study: Study) -> Iterator[StudyFinding]:
    """Yields quality against cost and against time, first the one that the pick goes by."""
    found = study.recommendation
    resources: list[Resource] = ["cost", "time"] if found.ranked_by == "cost" else ["time", "cost"]
    for resource in resources:
        chart = _tradeoff(study, found, resource)
        if chart.points and (resource == "time" or any(point.amount for point in chart.points)):
            left_out = [each.mix.name for each in found.measured if each.expense(resource) is None]
            said = _who_took_least(study, resource, chart.points, left_out)
            worth = [_what_more_buys(chart)] if resource == found.ranked_by and not left_out else []
            yield finding(resource, f"Quality against {resource}", *filter(None, [*worth, *said]), chart=chart)


def _what_more_buys(chart: Tradeoff) -> str:
    """Says what there is to gain beyond the pick, unless unclear replies hide that."""
    pick = next((each for each in chart.points if each.is_picked), None)
    if pick is None or len(chart.points) < 2 or any(each.score.unclear for each in chart.points):
        return ""
    more = "paying more" if chart.resource == "cost" else "waiting longer"
    gains = [100 * (each.score.share - pick.score.share) for each in chart.points if each.amount > pick.amount]
    if not gains:
        return f"Up to {pick.name}, {more} bought a better score." if len(chart.frontier) > 1 else ""
    bought = f"{spelled_points(round(max(gains), 1))} at most" if max(gains) > 1e-6 else "nothing"
    return f"Past {pick.name}, {more} bought {bought}."


def _who_took_least(
    study: Study, resource: Resource, points: Sequence[TradeoffPoint], left_out: list[str]
) -> list[str]:
    """Returns a headline and its detail. A superlative says among whom it holds, and is not used of one alone."""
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
    compared = f"{in_words(len(points))} teams"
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
    scores = {point.name: point.score for point in points}
    scope = " on the questions with a key" if study.plan.keyed and study.plan.judgements else ""
    best = max(scores, key=lambda name: scores[name].share)
    if any(each.unclear and each.share + each.unclear > scores[best].share for n, each in scores.items() if n != best):
        return f"Unclear replies leave open which scored highest{scope}."
    level = sum(math.isclose(each.share, scores[best].share) for each in scores.values())
    if level > 1:
        return f"{in_words(level).capitalize()} share the highest score{scope}."
    return f"{best} scored highest{scope}."


def _tradeoff(study: Study, found: Recommendation, resource: Resource) -> Tradeoff:
    def point(name: str, team: int | None, score: Score, expense: float, is_picked: bool = False) -> TradeoffPoint:
        amount = _SCALES[resource] * expense
        return TradeoffPoint(
            name,
            team,
            score,
            amount,
            _SPELLED[resource](amount),
            is_picked,
            "" if team is None else short_name(study, team),
        )

    def points(candidates: Sequence[Candidate]) -> list[TradeoffPoint]:
        known = [(each, expense) for each in candidates if (expense := each.expense(resource)) is not None]
        return [point(each.mix.name, each.team, each.score, expense, each is study.pick) for each, expense in known]

    baselines = {
        each.mix.name: point(each.mix.name, None, each.score, each.cost_usd)
        for each in (study.baselines.values() if resource == "cost" and study.plan.repeats > 1 else ())
        if each.score and each.cost_usd is not None
    }
    estimates = points([each for each in found.candidates if not each.measured and each.chance is not None])
    caption = "Up and to the left is better. The lines are 95% intervals."
    if estimates or baselines:
        caption += " Any grey mark was worked out from lone answers, and not run."
    return Tradeoff(
        quality_of(study),
        resource,
        points(found.measured),
        f"{caption} {short_names_explained(study)}".strip(),
        list(baselines.values()),
        estimates[:_MOST_TEAMS_ESTIMATED],
        [(each.amount, each.score.share) for each in points(found.frontier) if resource == found.ranked_by],
    )


def quality_of(study: Study) -> str:
    if study.plan.rubric:
        return "Replies that passed"
    return "Right answers" if study.plan.keyed else "Preferred by the judge"
