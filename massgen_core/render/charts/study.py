"""Draws the charts of a study's findings: scores as bars, quality against cost or time, and passes by category."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from massgen_core.findings.study.comparison import Score
from massgen_core.findings.study.evidence import HeatMap, ScoreBars, StudyFinding, Tradeoff, TradeoffPoint
from massgen_core.findings.study.scales import Scale
from massgen_core.render.charts import style
from massgen_core.render.charts.point_labels import ACROSS, labels_of, tick_texts
from massgen_core.render.charts.style import Chart, Figure, Theme

_FAILING, _DOUBTFUL, _PASSING = "#b3261e", "#e08a1e", "#1a9c63"

_POSITIONS = {
    **{"right": "middle right", "left": "middle left", "above": "top center", "below": "bottom center"},
    **{
        "above-left": "top left",
        "above-right": "top right",
        "below-left": "bottom left",
        "below-right": "bottom right",
    },
}


def study_charts(findings: Iterable[StudyFinding], theme: Theme) -> dict[str, Chart]:
    """Draws the chart of each finding that has one, under the finding's key."""
    charts = {}
    for each in findings:
        match each.facts.chart:
            case ScoreBars() as bars:
                charts[each.facts.key] = Chart(bars.caption, _bars(bars, theme))
            case Tradeoff() as tradeoff:
                charts[each.facts.key] = Chart(tradeoff.caption, _tradeoff(tradeoff, theme))
            case HeatMap() as heat_map:
                charts[each.facts.key] = Chart(heat_map.caption, _heat_map(heat_map, theme))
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


def _tradeoff(chart: Tradeoff, theme: Theme) -> Figure:
    data = []
    if len(chart.frontier) > 1:
        line = {"mode": "lines", "line": {"color": theme.muted, "dash": "dot", "width": 1.2}, "hoverinfo": "skip"}
        data.append(style.xy(list(chart.frontier)) | line)
    if chart.estimates:
        data.append(_estimates(chart.estimates, theme))
    data += [_point(point, *label, theme) for point, label in zip(chart.named, labels_of(chart), strict=True)]
    across = _axis(chart.across, ACROSS[chart.resource], theme) | {"ticktext": tick_texts(chart), "showgrid": False}
    up = _axis(chart.up, chart.quality, theme) | {"tickformat": ".0%"}
    is_crowded = len(chart.named) > 5
    room = {"margin": {"l": 4, "r": 4, "t": 22, "b": 4}, "meta": {"leastWidth": 560 * is_crowded}}
    return style.figure(theme, 0, data, height=380 if is_crowded else 310, xaxis=across, yaxis=up, **room)


def _axis(scale: Scale, title: str, theme: Theme) -> dict[str, Any]:
    ends = [math.log10(end) if scale.is_logarithmic else end for end in (scale.low, scale.high)]
    kind = "log" if scale.is_logarithmic else "linear"
    named = {"text": title, "standoff": 8, "font": {"size": 13}}
    return style.axis(type=kind, range=ends, tickvals=list(scale.ticks), title=named, **_grid(theme))


def _point(point: TradeoffPoint, label: str, side: str, theme: Theme) -> dict[str, Any]:
    colour, score = theme.muted if point.team is None else theme.colour_of(point.team), point.score
    name = style.inert(label)
    trace = style.xy([(point.amount, score.share)]) | {
        "mode": "markers+text",
        "text": [f"<b>{name}</b>" if point.is_picked else name],
        "textposition": _POSITIONS[side],
        "textfont": {"color": theme.text},
        "cliponaxis": False,
        "marker": {"size": 18 if point.is_picked else 11, "color": colour},
        "hoverinfo": "text",
        "hovertext": style.inert(f"{point.name}{', the pick' * point.is_picked}: {_spelled(score)}, at {point.text}."),
    }
    whiskers = style.whiskers([(score.share, score.interval)], style.faded(colour, 0.45)) | {"width": 0}
    return trace if point.team is None else trace | {"error_y": whiskers}


def _estimates(estimates: Sequence[TradeoffPoint], theme: Theme) -> dict[str, Any]:
    return style.xy([(each.amount, each.score.share) for each in estimates]) | {
        "mode": "markers",
        "marker": {"size": 7, "symbol": "circle-open", "color": theme.muted},
        "hoverinfo": "text",
        "hovertext": [
            style.inert(f"{each.name}: {each.score.spelled}, at {each.text}; estimated.") for each in estimates
        ],
    }


def _heat_map(chart: HeatMap, theme: Theme) -> Figure:
    """Each cell's `customdata` has its category and its team, for a page to open its replies."""
    rows = list(zip(chart.categories, chart.tallies, strict=True))
    stops = [(0, _FAILING, 1), (0.4, _FAILING, 0.85)]  # then a step, past the shades on which no text can be read
    stops += [(0.401, _FAILING, 0.4), (0.62, _FAILING, 0.26), (0.8, _DOUBTFUL, 0.25), (1, _PASSING, 0.2)]
    cells = {
        "type": "heatmap",
        "z": [
            [None if each.unclear == each.of else each.passed / (each.of - each.unclear) for each in row]
            for _, row in rows
        ],
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[at, style.mixed(colour, theme.surface, share)] for at, colour, share in stops],
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "text": [[each.spelled_share for each in row] for _, row in rows],
        "texttemplate": "%{text}",
        "textfont": {"size": 13},
        "customdata": [[{"category": name, "team": team.team} for team in chart.teams] for name, _ in rows],
        "hoverinfo": "text",
        "hovertext": [
            [
                style.inert(f"{team.text} in {name}: passed {each.spelled}.")
                for team, each in zip(chart.teams, row, strict=True)
            ]
            for name, row in rows
        ],
    }
    width = max(11, 56 // len(chart.teams))
    titles = [
        f'<span style="color:{theme.colour_of(each.team or 0)}">{style.inert(each.text, width, 3)}</span>'
        for each in chart.teams
    ]
    labels = [
        f"{style.short(name, 22)} ({size:,})" for name, size in zip(chart.categories, chart.questions, strict=True)
    ]
    xaxis = style.labelled_axis(list(range(len(titles))), titles, side="top", range=[-0.5, len(titles) - 0.5])
    height = max(min(300, 70 + 50 * len(rows)), 60 + 28 * len(rows))
    return style.figure(
        theme,
        0,
        [cells],
        height=height,
        xaxis=xaxis,
        yaxis=style.row_axis(labels),
        meta={"leastWidth": 130 + 68 * len(titles)},
    )


def _grid(theme: Theme) -> dict[str, Any]:
    return {"showgrid": True, "gridcolor": theme.line, "fixedrange": True}


def _spelled(score: Score) -> str:
    return f"{score.spelled} (probably {score.spelled_interval})"
