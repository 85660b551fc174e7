"""Draws the charts of a study's findings: scores as bars, and quality against cost or time."""

from collections.abc import Sequence
from typing import Any

from massgen_core.findings.overview import Findings
from massgen_core.findings.study.comparison import Score
from massgen_core.findings.study.evidence import ScoreBars, Tradeoff, TradeoffPoint
from massgen_core.render.charts import style
from massgen_core.render.charts.style import Chart, Figure, Theme

_SYMBOLS = ("circle", "square", "triangle-up", "cross", "x", "hexagon", "triangle-down", "pentagon")
_ACROSS: dict[str, dict[str, Any]] = {
    "cost": {"title": {"text": "Cost of 1,000 questions"}, "tickprefix": "$", "tickformat": ",~r"},
    "time": {"title": {"text": "Time for one question"}, "ticksuffix": " s"},
}


def study_charts(found: Findings, theme: Theme) -> dict[str, Chart]:
    """Draws the chart of each finding that has one, under the finding's key."""
    charts = {}
    for each in found.in_order:
        if chart := each.facts.chart:
            figure = _bars(chart, theme) if isinstance(chart, ScoreBars) else _tradeoff(chart, theme)
            charts[each.facts.key] = Chart(chart.caption, figure)
    return charts


def _bars(chart: ScoreBars, theme: Theme) -> Figure:
    scores = [bar.score for bar in chart.bars]
    rows = list(range(len(scores)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "width": 0.62,
        "x": [score.share for score in scores],
        "y": rows,
        "error_x": style.whiskers([(score.share, score.interval) for score in scores], theme.text),
        "marker": {"color": [style.faded(theme.colour_of(bar.team), bar.strength) for bar in chart.bars]},
        "hoverinfo": "text",
        "hovertext": [style.inert(f"{bar.model or bar.label}: {_spelled(bar.score)}.") for bar in chart.bars],
    }
    notes = [style.note(score.interval[1] + 0.01, row, score.spelled, theme.text) for row, score in enumerate(scores)]
    room_for_notes = 0.3 if any(score.unclear for score in scores) else 0.13
    xaxis = style.axis(
        range=[0, 1 + room_for_notes], tickvals=[0, 0.25, 0.5, 0.75, 1], tickformat=".0%", **_grid(theme)
    )
    yaxis = style.row_axis([style.short(bar.label, 26) for bar in chart.bars])
    return style.figure(theme, len(rows), [bars], xaxis=xaxis, yaxis=yaxis, annotations=notes)


def _tradeoff(chart: Tradeoff, theme: Theme) -> Figure | None:
    points = [_point(point, point.score, theme) for point in chart.points if point.score]
    if not (points or chart.estimates):
        return None
    data = []
    if len(chart.frontier) > 1:
        line = {"mode": "lines", "name": "Frontier", "line": {"color": theme.muted, "dash": "dash"}}
        data.append(style.xy(list(chart.frontier)) | line | {"hoverinfo": "skip"})
    if chart.estimates:
        data.append(_estimates(chart.estimates, theme))
    most = max(point.interval[1] if point.interval else point.amount for point in (*chart.points, *chart.estimates))
    return style.figure(
        theme,
        0,
        [*data, *points],
        height=260 + 20 * max(3, len(data) + len(points)),  # the legend can take a line for each
        xaxis=style.axis(range=[-0.02 * most, 1.12 * most or 1], **_grid(theme), **_ACROSS[chart.resource]),
        yaxis=style.axis(title={"text": chart.quality}, range=[-0.04, 1.06], tickformat=".0%", **_grid(theme)),
        showlegend=True,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "font": {"color": theme.text}},
    )


def _point(point: TradeoffPoint, score: Score, theme: Theme) -> dict[str, Any]:
    team = point.team or 0
    colour, symbol = theme.colour_of(team), "star" if point.is_picked else _SYMBOLS[team % len(_SYMBOLS)]
    trace = style.xy([(point.amount, score.share)]) | {
        "mode": "markers",
        "name": style.short(point.name, 44) + (" (the pick)" if point.is_picked else ""),
        "marker": {"size": 22 if point.is_picked else 13, "color": colour, "symbol": symbol},
        "error_y": style.whiskers([(score.share, score.interval)], colour),
        "hoverinfo": "text",
        "hovertext": style.inert(f"{point.name}: {_spelled(score)}, at {point.text}."),
    }
    return trace | {"error_x": style.whiskers([(point.amount, point.interval)], colour)} if point.interval else trace


def _estimates(estimates: Sequence[TradeoffPoint], theme: Theme) -> dict[str, Any]:
    scored = [(each, each.score) for each in estimates if each.score]
    symbols = ["circle-open" if each.team is None else "diamond-open" for each, _ in scored]
    return style.xy([(each.amount, score.share) for each, score in scored]) | {
        "mode": "markers",
        "name": "Estimated, not measured",
        "marker": {"size": 9, "symbol": symbols, "color": theme.muted},
        "hoverinfo": "text",
        "hovertext": [
            style.inert(f"{each.name}: {score.spelled}, at {each.text}; estimated.") for each, score in scored
        ],
    }


def _grid(theme: Theme) -> dict[str, Any]:
    return {"showgrid": True, "gridcolor": theme.line, "fixedrange": True}


def _spelled(score: Score) -> str:
    return f"{score.spelled} (probably {score.spelled_interval})"
