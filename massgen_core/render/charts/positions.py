"""Positions: each agent's path between the positions that its answers took, and where the final answer came down.

The vertical axis counts pixels. A row has a lane for each agent that was ever in it, so no marker hides another.
"""

import html
import textwrap
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from massgen_core.analysis.captions import step_title
from massgen_core.analysis.reading import Position, Quote, Reading
from massgen_core.analysis.stands import stands_of
from massgen_core.protocol.state import RunState, Step
from massgen_core.render.charts import style
from massgen_core.render.charts.style import OWN_SCALES, Chart, Figure, Scales, Theme
from massgen_core.text.formats import in_words

_MARKER_PX, _SMALL_MARKER_PX = 23, 19
_MOST_WITH_LARGE_MARKERS = 5
_LINE_PX, _ROW_PADDING_PX, _TITLES_PX = 17, 12, 34
_LEAST_SPAN_PX = 110
_LABEL_CHARS, _LABEL_LINES = 24, 3
_MOST_TITLED_COLUMNS = 6
_UNKNOWN = "Not known"


@dataclass(frozen=True)
class _Stop:
    """Where an agent stood after a step."""

    column: int
    version: int
    position: Position | None
    is_new: bool
    """Whether it wrote that version in this step."""


@dataclass(frozen=True)
class _Row:
    label: list[str]
    top: float
    height: float
    lanes: dict[str, float]

    @property
    def middle(self) -> float:
        return self.top + self.height / 2


Paths = dict[str, list[_Stop]]
Rows = dict[Position | None, _Row]


def positions_chart(state: RunState, reading: Reading, theme: Theme, scales: Scales = OWN_SCALES) -> Chart:
    steps = [step for step in state.steps if step.answers]
    paths = paths_of(state, reading, steps)
    if not any(stop.position for path in paths.values() for stop in path):
        return Chart(_why_none(state, reading))
    return Chart(_caption(state, paths), _figure(state, reading, theme, scales, steps, paths))


def _why_none(state: RunState, reading: Reading) -> str:
    if not state.answers and state.status == "running":
        return "Each answer's position appears here once it is known."
    if not state.answers:
        return "No agent answered, so there are no positions."
    if reading.notes is None:
        return "These answers' positions are not known until an analyst has read them."
    if reading.notes.is_under_way:
        return "The positions appear here as the analyst reads the answers."
    return "The analyst found no position that it was sure of."


def paths_of(state: RunState, reading: Reading, steps: list[Step]) -> Paths:
    """An answer that the analyst has yet to reach is left out, and not drawn as unknown."""
    notes = reading.notes
    is_being_read = notes is not None and notes.is_under_way and not reading.positions_by_rule
    read = notes.by_text if notes else {}
    paths: Paths = {}
    for column, step in enumerate(steps):
        written = {answer.agent: answer for answer in step.answers}
        is_under_way = step is state.steps[-1] and state.status == "running"
        for agent in state.names:
            answer = written.get(agent) or step.standing.get(agent)
            if answer is None or (is_under_way and agent in step.waiting_for):
                continue
            if is_being_read and (agent, answer.version) not in read:
                continue
            stop = _Stop(column, answer.version, reading.position_of(agent, answer.version), agent in written)
            paths.setdefault(agent, []).append(stop)
    return {agent: paths[agent] for agent in state.names if agent in paths}


def _caption(state: RunState, paths: Paths) -> str:
    firsts = [path[0].position for path in paths.values()]
    lasts = [path[-1].position for path in paths.values()]
    known = [position for position in lasts if position]
    taken = {stop.position for path in paths.values() for stop in path} - {None}
    drawn = {(agent, stop.version) for agent, path in paths.items() for stop in path}
    if any((answer.agent, answer.version) not in drawn for answer in state.answers):
        return f"{_positions(len(taken)).capitalize()} so far. Some answers have yet to be read."
    if None in firsts or None in lasts:
        return f"{_positions(len(taken)).capitalize()} could be made out. Some answers' positions are not known."
    changed = sum(len({stop.position for stop in path} - {None}) > 1 for path in paths.values())
    before, after = len(set(firsts)), len(set(known))
    if before != after:
        return f"{_positions(before).capitalize()} became {in_words(after)}."
    if changed:
        who = "one agent" if changed == 1 else f"{in_words(changed)} agents"
        return f"{_positions(after).capitalize()} at first and at the end, but {who} moved."
    count = f"{_positions(after).capitalize()} among {in_words(len(paths))} agents"
    if len(paths) == 1:
        count = "One agent, one position"
    has_revised = any(path[-1].version > 1 for path in paths.values())
    is_all_known = all(stop.position for path in paths.values() for stop in path)
    if has_revised and is_all_known:
        return f"{count}, and no revision changed one."
    return f"{count}."


def _positions(count: int) -> str:
    return "one position" if count == 1 else f"{in_words(count)} positions"


def _rows(reading: Reading, paths: Paths, marker_px: int) -> Rows:
    """In the order in which the positions first appear, which tells nothing of how the run ends."""
    visited = {agent: [stop.position for stop in path] for agent, path in paths.items()}
    shown: list[Position | None] = []
    for position in (*reading.positions, None):
        is_final = position is not None and position.final is not None
        if is_final or any(position in each for each in visited.values()):
            shown.append(position)
    from_the_top = sorted(paths, key=lambda agent: shown.index(visited[agent][0]))
    rows: Rows = {}
    top = 0.0
    for position in shown:
        label = position.label if position else _UNKNOWN
        lines = textwrap.wrap(label, _LABEL_CHARS, max_lines=_LABEL_LINES, placeholder="…")
        agents = [agent for agent in from_the_top if position in visited[agent]]
        height = max(max(len(agents), 1) * marker_px, len(lines) * _LINE_PX) + _ROW_PADDING_PX
        first_lane = top + height / 2 - (len(agents) - 1) * marker_px / 2
        lanes = {agent: first_lane + lane * marker_px for lane, agent in enumerate(agents)}
        rows[position] = _Row(lines, top, height, lanes)
        top += height
    return rows


def _figure(state: RunState, reading: Reading, theme: Theme, scales: Scales, steps: list[Step], paths: Paths) -> Figure:
    marker_px = _MARKER_PX if len(state.names) <= _MOST_WITH_LARGE_MARKERS else _SMALL_MARKER_PX
    rows = _rows(reading, paths, marker_px)
    total_px = sum(row.height for row in rows.values())
    spare_px = max(0, _LEAST_SPAN_PX - total_px) / 2
    colours = theme.colours(state)
    titles = _titles(steps)
    lines = [_line(_places(agent, path, rows), colours[agent]) for agent, path in paths.items()]
    markers = [_markers(state, theme, paths, rows, marker_px)]
    shapes = []
    last_column = max(len(steps), scales.writing_steps)
    columns: list[float] = list(range(len(steps)))
    if reading.conclusion:
        row = rows[reading.conclusion]
        columns.append(last_column)
        titles.append("Final")
        lines += _line_to_final(state, paths, rows, (last_column, row.middle), colours)
        markers.append(_final_marker(reading.conclusion, (last_column, row.middle), theme, marker_px))
        shapes.append(_highlight(row, theme))
    labels = [_label(position, row, theme) for position, row in rows.items()]
    figure = style.figure(
        theme,
        len(rows),
        [*lines, *markers],
        xaxis=style.labelled_axis(columns, style.column_titles(titles), side="top", range=[-0.35, last_column + 0.2]),
        yaxis=style.labelled_axis(
            [row.middle for row in rows.values()], labels, range=[total_px + spare_px, -spare_px]
        ),
        shapes=shapes,
        annotations=_remarks(state, reading, paths, rows, colours),
    )
    figure["layout"]["height"] = max(style.LEAST_HEIGHT_PX, round(total_px) + _TITLES_PX)
    return figure


def _titles(steps: list[Step]) -> list[str]:
    if len(steps) <= _MOST_TITLED_COLUMNS:
        return [step_title(step) for step in steps]
    return ["Start", *(str(number) for number in range(2, len(steps) + 1))]


def _label(position: Position | None, row: _Row, theme: Theme) -> str:
    text = "<br>".join(html.escape(line, quote=False) for line in row.label)
    if position is None:
        return f"<i>{text}</i>"
    if position.final:
        text = f"<b>{text}</b>"
    return f'<span style="color:{theme.text}">{text}</span>'


def _places(agent: str, path: list[_Stop], rows: Rows) -> list[tuple[float, float]]:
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


def _line_to_final(
    state: RunState, paths: Paths, rows: Rows, end: tuple[float, float], colours: dict[str, str]
) -> list[dict[str, Any]]:
    """From the winning answer."""
    if state.winner is None or state.winner.agent not in paths:
        return []
    agent = state.winner.agent
    return [_line([_places(agent, paths[agent], rows)[-1], end], colours[agent])]


def _markers(state: RunState, theme: Theme, paths: Paths, rows: Rows, size_px: int) -> dict[str, Any]:
    """One for each version, and one at the end of each path."""
    colours, initials, names = theme.colours(state), style.initials(state), state.names
    markers = []
    for agent, path in paths.items():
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


def _hover(name: str, agent: str, stop: _Stop) -> str:
    which = "first answer" if stop.version == 1 else f"version {stop.version}"
    if stop.position is None:
        return style.inert(f"{name}, {which}: its position is not known.")
    quote = next(quote for quote in stop.position.held_by if quote.key == (agent, stop.version))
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
    """Beside the end of a path. The winner's goes on to the final answer, and leaves no room."""
    remarks = []
    for agent, stand in stands_of(state, reading).items():
        has_won = state.winner is not None and state.winner.agent == agent
        if agent not in paths or has_won:
            continue
        if stand.came_round:
            words = "came round"
        elif stand.dissent == "held out" and not stand.before:
            words = "held out"
        else:
            continue
        x, y = _places(agent, paths[agent], rows)[-1]
        remarks.append(style.note(x, y, words, colours[agent]) | {"xshift": 14})
    return remarks
