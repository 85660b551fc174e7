"""How they ranked: a row for each answer, with the place that every other agent gave it, and its points."""

from typing import Any

from massgen_core import events as ev
from massgen_core.analysis.votes import reason_text
from massgen_core.findings.run.charts import missing_rankings
from massgen_core.protocol.state import RunState, Step
from massgen_core.render.charts import style
from massgen_core.render.charts.style import Chart, Scales, Theme

_MOST_WITH_WORDS = 5
_MOST_WITH_NUMBERS = 16
_POINTS_SHARE = 0.3
"""The width of the column of points, beside that of all the rankers."""


def rankings_chart(state: RunState, step: Step, theme: Theme, scales: Scales) -> Chart:
    rankers = [agent for agent in state.names if agent in step.shown]
    tiles = [
        _tile(state, step, ranker, author, theme) | {"base": column + 0.03, "y": row}
        for column, ranker in enumerate(rankers)
        for row, author in enumerate(state.names)
        if author in step.standing
    ]
    data = [style.tiles(style.columns_of(tiles), width=0.94)]
    names = style.name_labels(state, theme)
    titles = [f"by {names[ranker]}" if len(rankers) <= _MOST_WITH_WORDS else names[ranker] for ranker in rankers]
    positions = [column + 0.5 for column in range(len(rankers))]
    points_width = max(1, _POINTS_SHARE * len(rankers))
    caption = "Each row is an answer, with the place that each other agent gave it."
    is_open = bool(step.waiting_for) and state.status == "running"
    if step.votes and not is_open:
        data.append(_point_bars(state, step, len(rankers) + 0.08, 0.55 * points_width, theme))
        titles.append("Points")
        positions.append(len(rankers) + points_width / 2)
        caption = f"{caption} It gets a point for every answer ranked below it. {missing_rankings(step)}".strip()
    xaxis = style.labelled_axis(positions, titles, side="top", range=[0, len(rankers) + points_width])
    left_out = [
        style.note(0.03, row, "removed" if agent in state.removed else "gave no answer", theme.muted)
        for row, agent in enumerate(state.names)
        if agent not in step.standing
    ]
    figure = style.by_agent(state, theme, scales, data, barmode="overlay", xaxis=xaxis, annotations=left_out)
    return Chart(caption, figure)


def _tile(state: RunState, step: Step, ranker: str, author: str, theme: Theme) -> dict[str, Any]:
    outcome, name = step.outcomes.get(ranker), state.names[ranker]
    if ranker == author:
        return _blank(step, "its own", "", "No agent ranks its own answer.", theme) | {"fill": "rgba(0,0,0,0)"}
    if isinstance(outcome, ev.VoteWithheld):
        return _blank(step, "abstained", "–", f"{name} abstained. {outcome.failure.message}", theme)
    if not isinstance(outcome, ev.VoteCast):
        if state.status == "running":
            return _blank(step, "ranking…", "…", f"{name} is ranking.", theme)
        return _blank(step, "not ranked", "–", f"{name} gave no ranking.", theme)
    place, places = outcome.ranking.index(author) + 1, len(outcome.ranking)
    colour = theme.colours(state)[author]
    hover = f"{name} put {state.names[author]}'s answer {_nth(place)} of {places}."
    tile = {"text": _fitting(step, _nth(place), str(place)), "fill": colour, "ink": theme.surface}
    if place > 1:
        tile |= {"fill": style.faded(colour, round(0.1 + 0.35 * (places - place) / places, 2)), "ink": theme.text}
    elif outcome.reason:
        hover += f" “{reason_text(state, outcome)}”"
    return tile | {"hovertext": style.inert(hover)}


def _blank(step: Step, words: str, sign: str, hover: str, theme: Theme) -> dict[str, Any]:
    text, fill = _fitting(step, words, sign), style.faded(theme.line, 0.5)
    return {"text": text, "hovertext": style.inert(hover), "fill": fill, "ink": theme.muted}


def _fitting(step: Step, words: str, sign: str) -> str:
    if len(step.shown) <= _MOST_WITH_WORDS:
        return words
    return sign if len(step.shown) <= _MOST_WITH_NUMBERS else ""


def _nth(place: int) -> str:
    if place % 100 in (11, 12, 13):
        return f"{place}th"
    return str(place) + {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")


def _point_bars(state: RunState, step: Step, left: float, width: float, theme: Theme) -> dict[str, Any]:
    most = max(step.points.values()) or 1
    lengths = {agent: width * earned / most for agent, earned in step.points.items()}
    return style.result_bars(state, theme, left, lengths, {agent: f"{n:g}" for agent, n in step.points.items()})
