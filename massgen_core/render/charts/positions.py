"""Positions: each agent's path between the positions that its answers took, and where the final answer came down.

The vertical axis counts pixels. A row has a lane for each agent that was ever in it, so no marker hides another.
"""

import html
import textwrap
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from massgen_core.analysis.positions import Paths, Stop, paths_of, trajectories_of
from massgen_core.analysis.reading import Position, Quote, Reading
from massgen_core.findings.run.charts import UNKNOWN_POSITION, column_titles, paths_sentence
from massgen_core.protocol.state import RunState
from massgen_core.render.charts import style
from massgen_core.render.charts.style import OWN_SCALES, Chart, Figure, Scales, Theme

_MARKER_PX, _SMALL_MARKER_PX = 23, 19
_MOST_WITH_LARGE_MARKERS = 5
_LINE_PX, _ROW_PADDING_PX, _TITLES_PX = 17, 12, 34
_LEAST_SPAN_PX = 110
_LABEL_CHARS, _LABEL_LINES = 24, 3


@dataclass(frozen=True)
class _Row:
    label: list[str]
    top: float
    height: float
    lanes: dict[str, float]

    @property
    def middle(self) -> float:
        return self.top + self.height / 2


Rows = dict[Position | None, _Row]


def positions_chart(state: RunState, reading: Reading, theme: Theme, scales: Scales = OWN_SCALES) -> Chart:
    paths = paths_of(state, reading)
    figure = _figure(state, reading, theme, scales, paths) if paths.taken else None
    return Chart(paths_sentence(state, reading, paths), figure)


def _rows(paths: Paths, marker_px: int) -> Rows:
    visited = {agent: [stop.position for stop in path] for agent, path in paths.stops.items()}
    from_the_top = sorted(visited, key=lambda agent: paths.rows.index(visited[agent][0]))
    rows: Rows = {}
    top = 0.0
    for position in paths.rows:
        label = position.label if position else UNKNOWN_POSITION
        lines = textwrap.wrap(label, _LABEL_CHARS, max_lines=_LABEL_LINES, placeholder="…")
        agents = [agent for agent in from_the_top if position in visited[agent]]
        height = max(max(len(agents), 1) * marker_px, len(lines) * _LINE_PX) + _ROW_PADDING_PX
        first_lane = top + height / 2 - (len(agents) - 1) * marker_px / 2
        lanes = {agent: first_lane + lane * marker_px for lane, agent in enumerate(agents)}
        rows[position] = _Row(lines, top, height, lanes)
        top += height
    return rows


def _figure(state: RunState, reading: Reading, theme: Theme, scales: Scales, paths: Paths) -> Figure:
    marker_px = _MARKER_PX if len(state.names) <= _MOST_WITH_LARGE_MARKERS else _SMALL_MARKER_PX
    rows = _rows(paths, marker_px)
    total_px = sum(row.height for row in rows.values())
    spare_px = max(0, _LEAST_SPAN_PX - total_px) / 2
    colours = theme.colours(state)
    titles = column_titles(paths)
    lines = [_line(_places(agent, path, rows), colours[agent]) for agent, path in paths.stops.items()]
    markers = [_markers(state, theme, paths, rows, marker_px)]
    shapes = []
    last_column = max(len(paths.steps), scales.writing_steps)
    columns: list[float] = list(range(len(paths.steps)))
    if reading.conclusion:
        row = rows[reading.conclusion]
        columns.append(last_column)
        titles.append("Final")
        if state.winner and (winner := state.winner.agent) in paths.stops:
            winning = _places(winner, paths.stops[winner], rows)[-1]
            lines.append(_line([winning, (last_column, row.middle)], colours[winner]))
        markers.append(_final_marker(reading.conclusion, (last_column, row.middle), theme, marker_px))
        shapes.append(_highlight(row, theme))
    labels = [_label(position, row, theme) for position, row in rows.items()]
    return style.figure(
        theme,
        len(rows),
        [*lines, *markers],
        xaxis=style.labelled_axis(columns, style.column_titles(titles), side="top", range=[-0.35, last_column + 0.2]),
        yaxis=style.labelled_axis(
            [row.middle for row in rows.values()], labels, range=[total_px + spare_px, -spare_px]
        ),
        shapes=shapes,
        annotations=_remarks(state, reading, paths, rows, colours),
        height=max(style.LEAST_HEIGHT_PX, round(total_px) + _TITLES_PX),
    )


def _label(position: Position | None, row: _Row, theme: Theme) -> str:
    text = "<br>".join(html.escape(line, quote=False) for line in row.label)
    if position is None:
        return f"<i>{text}</i>"
    if position.final:
        text = f"<b>{text}</b>"
    return f'<span style="color:{theme.text}">{text}</span>'


def _places(agent: str, path: list[Stop], rows: Rows) -> list[tuple[float, float]]:
    return [(stop.column, rows[stop.position].lanes[agent]) for stop in path]


def _line(places: list[tuple[float, float]], colour: str) -> dict[str, Any]:
    points = places[:1]
    for start, end in pairwise(places):
        points += [end] if start[1] == end[1] else style.curve(*start, *end)
    return style.xy(points) | {
        "mode": "lines",
        "line": {"color": style.faded(colour, 0.7), "width": 4},
        "hoverinfo": "skip",
    }


def _markers(state: RunState, theme: Theme, paths: Paths, rows: Rows, size_px: int) -> dict[str, Any]:
    """Draws a marker for each version, and one at the end of each path."""
    colours, initials, names = theme.colours(state), style.initials(state), state.names
    markers = []
    for agent, path in paths.stops.items():
        for stop, (x, y) in zip(path, _places(agent, path, rows), strict=True):
            if stop.is_new or stop is path[-1]:
                text = html.escape(initials[agent], quote=False)
                hover = _hover(names[agent], agent, stop)
                markers.append({"x": x, "y": y, "text": f"<b>{text}</b>", "hovertext": hover, "fill": colours[agent]})
    columns = style.columns_of(markers)
    return _dots(columns.pop("fill"), theme, size_px) | columns


def _final_marker(conclusion: Position, place: tuple[float, float], theme: Theme, size_px: int) -> dict[str, Any]:
    hover = _with_quote(f"The final answer: {conclusion.label}", conclusion.final)
    return _dots([theme.text], theme, size_px) | style.xy([place]) | {"text": ["★"], "hovertext": [hover]}


def _dots(fills: list[str], theme: Theme, size_px: int) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers+text",
        "marker": {"color": fills, "size": size_px, "opacity": 1, "line": {"color": theme.surface, "width": 1.5}},
        "textfont": {"color": theme.surface, "size": size_px // 2 + 1},
        "hoverinfo": "text",
        "cliponaxis": False,
    }


def _hover(name: str, agent: str, stop: Stop) -> str:
    which = "first answer" if stop.version == 1 else f"version {stop.version}"
    if stop.position is None:
        return style.inert(f"{name}, {which}: its position is not known.")
    quote = stop.position.quote_in(agent, stop.version)
    return _with_quote(f"{name}, {which}: {stop.position.label}", quote)


def _with_quote(title: str, quote: Quote | None) -> str:
    if quote is None:
        return style.inert(title)
    return f"<b>{style.inert(title)}</b><br>{style.inert(f'“{quote.text}”')}"


def _highlight(row: _Row, theme: Theme) -> dict[str, Any]:
    return {
        "type": "rect",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": row.top + 1,
        "y1": row.top + row.height - 1,
        "fillcolor": style.faded(theme.muted, 0.12),
        "line": {"width": 0},
        "layer": "below",
    }


def _remarks(
    state: RunState, reading: Reading, paths: Paths, rows: Rows, colours: dict[str, str]
) -> list[dict[str, Any]]:
    """Puts a remark beside the end of a path. The winner's goes on to the final answer, and leaves no room."""
    remarks = []
    for agent, trajectory in trajectories_of(state, reading).items():
        has_won = state.winner is not None and state.winner.agent == agent
        if agent not in paths.stops or has_won:
            continue
        if trajectory.came_round:
            words = "came round"
        elif trajectory.held_out:
            words = "held out"
        else:
            continue
        x, y = _places(agent, paths.stops[agent], rows)[-1]
        remarks.append(style.note(x, y, words, colours[agent]) | {"xshift": 14})
    return remarks
