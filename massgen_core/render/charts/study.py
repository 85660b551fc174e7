"""A study's charts: quality against cost and against time, and each mix's ladder."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from massgen_core.config.schema import Agent
from massgen_core.findings.comparison import QUALITIES, Score
from massgen_core.findings.overview import Expense, Findings, MixFindings
from massgen_core.findings.teamwork import Ladder
from massgen_core.render.charts import style
from massgen_core.render.charts.frontier import frontier_chart
from massgen_core.render.charts.style import Chart, Theme
from massgen_core.text.formats import basename, dollars, duration, in_words

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down")


class _ExpenseAxis(NamedTuple):
    """What quality is drawn against."""

    title: str
    of: Callable[[MixFindings], Expense | None]
    spelled: Callable[[float], str]
    least: str
    """What is said of the mix that took least."""
    ticks: dict[str, str]


def _cost_of_1000(mix: MixFindings) -> Expense | None:
    if mix.cost_usd is None:
        return None
    low, high = mix.cost_usd.interval
    return replace(mix.cost_usd, mean=1000 * mix.cost_usd.mean, interval=(1000 * low, 1000 * high))


_COST = _ExpenseAxis(
    "Cost of 1,000 questions",
    _cost_of_1000,
    lambda usd: f"{dollars(usd)} for 1,000 questions",
    "cost least",
    {"tickprefix": "$", "tickformat": ",~r"},
)
_TIME = _ExpenseAxis(
    "Time of a run",
    lambda mix: mix.duration_s,
    lambda seconds: f"{duration(seconds)} a run",
    "was quickest",
    {"ticksuffix": " s"},
)


class _Rung(NamedTuple):
    label: str
    hover_label: str
    score: Score
    colour: str


def study_charts(found: Findings, theme: Theme) -> dict[str, Chart]:
    charts = {"cost": _quality_against(_COST, found, theme), "time": _quality_against(_TIME, found, theme)}
    if found.recommendation:
        charts["frontier"] = frontier_chart(found.plan, found.recommendation, theme)
    for number, mix in enumerate(found.mixes):
        if mix.ladder:
            charts[f"ladder-{number}"] = _ladder_chart(mix.ladder, mix.mix.team.agents, theme.colour_of(number), theme)
    return charts


def _quality_against(measure: _ExpenseAxis, found: Findings, theme: Theme) -> Chart:
    scores = found.comparisons[0].scores if found.comparisons else {}
    if not any(found.mixes[number].duration_s for number in scores):
        return Chart("It is drawn once there are results.")
    expenses = {number: measure.of(found.mixes[number]) for number in scores}
    known = {number: expense for number, expense in expenses.items() if expense}
    if not known:
        return Chart("No price is known for these models, so their cost cannot be drawn.")
    if measure is _COST and not any(expense.mean for expense in known.values()):
        return Chart("Models on this computer cost nothing, so there is no cost to draw.")

    names = [mix.mix.name for mix in found.mixes]
    lowest = measure.spelled(min(expense.mean for expense in known.values()))
    least = [number for number, expense in known.items() if measure.spelled(expense.mean) == lowest]
    best = max(known, key=lambda number: scores[number].share)
    level = sum(math.isclose(scores[number].share, scores[best].share) for number in known)
    caption = f"{names[least[0]]} {measure.least}, at {lowest}"
    if len(least) > 1:
        caption = f"{in_words(len(least)).capitalize()} mixes are level, at {lowest}"
    is_open = any(scores[other].share + scores[other].unclear > scores[best].share for other in known if other != best)
    if found.comparisons[0].is_uneven:
        caption += ". The scores rest on different questions."
    elif is_open:
        caption += ". Unclear replies leave open which scored highest."
    elif level > 1:
        caption += f"; {in_words(level)} mixes share the highest score."
    elif [best] == least:
        caption += ", and scored highest."
    else:
        caption += f"; {names[best]} scored highest."
    caption += " Lines are 95% intervals."
    if any(scores[number].unclear for number in known):
        caption += " A point counts only the replies that are clearly right."
    if measure is _COST and len(known) < len(scores):
        caption += " A mix with no known price is left out."

    points = [
        _point(names[number], number, scores[number], expense, measure.spelled(expense.mean), theme)
        for number, expense in known.items()
    ]
    most = max(expense.interval[1] for expense in known.values())
    quality = QUALITIES[found.comparisons[0].measure]
    return Chart(caption, style.figure(theme, 0, points, **_quality_layout(measure, most, quality, theme)))


def _quality_layout(measure: _ExpenseAxis, most: float, quality: str, theme: Theme) -> dict[str, Any]:
    grid = {"showgrid": True, "gridcolor": theme.line, "fixedrange": True}
    return {
        "height": 300,
        "xaxis": style.axis(title={"text": measure.title}, range=[0, 1.15 * most], **grid, **measure.ticks),
        "yaxis": style.axis(title={"text": quality}, range=[-0.04, 1.04], tickformat=".0%", **grid),
        "showlegend": True,
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "font": {"color": theme.text}},
    }


def _point(name: str, number: int, score: Score, expense: Expense, spent: str, theme: Theme) -> dict[str, Any]:
    colour = theme.colour_of(number)
    return style.xy([(expense.mean, score.share)]) | {
        "mode": "markers",
        "name": style.short(name, 34),
        "marker": {"size": 13, "color": colour, "symbol": _SYMBOLS[number % len(_SYMBOLS)]},
        "error_x": style.whiskers([(expense.mean, expense.interval)], colour),
        "error_y": style.whiskers([(score.share, score.interval)], colour),
        "hoverinfo": "text",
        "hovertext": style.inert(f"{name}: {_spelled(score)}, at {spent}."),
    }


def _ladder_chart(ladder: Ladder, agents: tuple[Agent, ...], colour: str, theme: Theme) -> Chart:
    rungs = _rungs(ladder, agents, colour)
    scores = [rung.score for rung in rungs]
    rows = list(range(len(rungs)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "width": 0.62,
        "x": [score.share for score in scores],
        "y": rows,
        "error_x": style.whiskers([(score.share, score.interval) for score in scores], theme.muted),
        "marker": {"color": [rung.colour for rung in rungs]},
        "hoverinfo": "text",
        "hovertext": [style.inert(f"{rung.hover_label}: {_spelled(rung.score)}.") for rung in rungs],
    }
    notes = [style.note(score.interval[1] + 0.01, row, score.spelled, theme.text) for row, score in enumerate(scores)]
    ticks = {"tickvals": [0, 0.25, 0.5, 0.75, 1], "tickformat": ".0%", "showgrid": True, "gridcolor": theme.line}
    room_for_notes = 0.3 if any(score.unclear for score in scores) else 0.13
    xaxis = style.axis(range=[0, 1 + room_for_notes], fixedrange=True, **ticks)
    yaxis = style.labelled_axis(list(rows), [rung.label for rung in rungs], range=[len(rows) - 0.5, -0.5])
    return Chart(ladder.verdict, style.figure(theme, len(rows), [bars], xaxis=xaxis, yaxis=yaxis, annotations=notes))


def _rungs(ladder: Ladder, agents: tuple[Agent, ...], colour: str) -> list[_Rung]:
    """The colour deepens from the first answers to the final one."""
    pale = style.faded(colour, 0.35)
    alone = [
        _Rung(f"{style.short(agent.name)} alone", basename(agent.backend.model), ladder.first[agent.id], pale)
        for agent in agents
    ]
    return [
        *alone,
        _Rung("Majority of first answers", "Majority of first answers", ladder.majority, pale),
        _Rung("Winning answer", "Winning answer", ladder.winning, style.faded(colour, 0.65)),
        _Rung("Final answer", "Final answer", ladder.final, colour),
    ]


def _spelled(score: Score) -> str:
    return f"{score.spelled} (probably {score.interval[0]:.0%} to {score.interval[1]:.0%})"
