"""How the answers evolved: a box with its author's own words for each answer, in lanes or on paths between positions.

A column and a lane are each one unit. Only the browser knows how wide a box is, so the words are sent whole, in
`layout.meta`, and `boxes.js` wraps them and makes the lanes high enough.
"""

import html
import textwrap
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from massgen_core.analysis.borrowing import Borrowing
from massgen_core.analysis.evolution import Evolution, Stop, evolution_of
from massgen_core.analysis.notes import FINAL
from massgen_core.analysis.own_words import OwnWords
from massgen_core.analysis.reading import CORRECTED, Position, Reading
from massgen_core.findings.run.charts import (
    column_titles,
    evolution_sentence,
    lane_label,
    loans_sentence,
    stop_title,
)
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.render.charts import style
from massgen_core.render.charts.style import OWN_SCALES, Chart, Figure, Scales, Theme
from massgen_core.text.formats import clipped

_BOX_WIDTH, _FINAL_WIDTH, _BOX_HEIGHT = 0.8, 0.6, 0.9
_FIRST_INDENT = 0.2
"""A first answer has no reason to show, so its box gives this much room to the later ones."""
_REMARKS_WIDTH = 0.2
_ALL_BANDS_HEIGHT = 0.72
_LEAST_LABELLED_SHARE = 0.25
_FEW_AGENTS, _FEW_LANES = 5, 4
_LABEL_CHARS, _LABEL_LINES, _LABEL_LINE_PX = 16, 5, 17
_ROW_PADDING = 0.2
_MOST_BOX_CHARS = 240

Point = tuple[float, float]


class _Row(NamedTuple):
    label: str
    middle: float
    height: float = 1


@dataclass(frozen=True)
class _Plan:
    """Where everything goes."""

    rows: list[_Row]
    lanes: dict[tuple[str, Position | None], float]
    """The middle of each agent's lane: in each position that it took or, without paths, under `None`."""
    final: _Row | None
    width: float
    """The width of an answer's box, or 0 if it has only a marker."""
    final_width: float
    least_lane_px: int
    most_lines: int


def evolution_chart(
    state: RunState, reading: Reading, borrowing: Borrowing, theme: Theme, scales: Scales = OWN_SCALES
) -> Chart:
    evolution = evolution_of(state, reading, borrowing)
    figure = _Drawing(state, evolution, theme, scales).figure() if evolution.stops else None
    return Chart(evolution_sentence(state, reading, evolution), figure)


def _lanes(state: RunState, evolution: Evolution, theme: Theme) -> _Plan:
    """Gives each agent a lane. The final answer's box is narrower, and so takes two."""
    rows = [_Row(label, number) for number, label in enumerate(style.name_labels(state, theme, 12).values())]
    lanes: dict[tuple[str, Position | None], float] = {(agent, None): at for at, agent in enumerate(state.names)}
    final = None
    if evolution.final:
        spare = (min(len(rows), 2) - 1) / 2
        middle = min(max(lanes[evolution.final.agent, None], spare), len(rows) - 1 - spare)
        final = _Row("", middle, _BOX_HEIGHT + 2 * spare)
    final_width = _FINAL_WIDTH if len(evolution.steps) <= 2 else _BOX_WIDTH
    return _Plan(rows, lanes, final, _BOX_WIDTH, final_width, 36, 5 if len(rows) <= _FEW_LANES else 3)


def _paths(state: RunState, evolution: Evolution, theme: Theme) -> _Plan:
    """Gives each position a row, with a lane for each agent that was ever in it, so that no marker hides another."""
    visited = {agent: [stop.position for stop in path] for agent, path in evolution.stops.items()}
    from_the_top = sorted(visited, key=lambda agent: evolution.rows.index(visited[agent][0]))
    stops = [stop for path in evolution.stops.values() for stop in path]
    is_few = len(state.names) <= _FEW_AGENTS
    has_boxes = is_few and any(stop.reason or _adds_to_label(stop) for stop in stops)
    lane_px = 34 if has_boxes else 25 if is_few else 20
    lanes: dict[tuple[str, Position | None], float] = {}
    rows, final, top = [], None, -0.5
    for position in evolution.rows:
        label = lane_label(position)
        lines = textwrap.wrap(label.removesuffix(CORRECTED), _LABEL_CHARS, max_lines=_LABEL_LINES, placeholder="…")
        lines += [CORRECTED.strip()] * label.endswith(CORRECTED)
        agents = [agent for agent in from_the_top if position in visited[agent]]
        height = max(len(agents), 1, len(lines) * _LABEL_LINE_PX / lane_px) + _ROW_PADDING
        middle = round(top + height / 2, 3)
        lanes |= {(agent, position): middle + at - (len(agents) - 1) / 2 for at, agent in enumerate(agents)}
        rows.append(_Row(_row_label(position, lines, theme), middle, height))
        if evolution.final and evolution.final.position is position:
            final = rows[-1]
        top += height
    width = 0.78 if has_boxes else 0
    return _Plan(rows, lanes, final, width, 0, lane_px, 3 if len(lanes) <= _FEW_LANES + 1 else 2)


def _row_label(position: Position | None, lines: list[str], theme: Theme) -> str:
    text = "<br>".join(html.escape(line, quote=False) for line in lines)
    if position is None:
        return f"<i>{text}</i>"
    return f'<span style="color:{theme.text}">{f"<b>{text}</b>" if position.final else text}</span>'


def _adds_to_label(stop: Stop) -> bool:
    return bool(stop.words) and not (stop.position and stop.words.repeats(OwnWords(stop.position.name)))


@dataclass
class _Marks:
    """What is drawn for some stops. Lines and bands are SVG paths: one for each agent and dash, and for each lender."""

    boxes: list[dict[str, Any]] = field(default_factory=list)
    texts: list[dict[str, Any]] = field(default_factory=list)
    hovers: list[str] = field(default_factory=list)
    lines: defaultdict[tuple[str, str], str] = field(default_factory=lambda: defaultdict(str))
    bands: defaultdict[str, str] = field(default_factory=lambda: defaultdict(str))

    def add(self, more: "_Marks") -> None:
        self.boxes += more.boxes
        self.texts += more.texts
        self.hovers += more.hovers
        for key, path in more.lines.items():
            self.lines[key] += path
        for lender, path in more.bands.items():
            self.bands[lender] += path


@per_step
def _column(_: RunState, __: Step, _look: Hashable, *, drawing: "_Drawing", stops: list[Stop]) -> _Marks:
    """Draws a step's stops once for each `_look`, which is all that they depend on beyond the step."""
    return drawing.marks(stops)


class _Drawing:
    def __init__(self, state: RunState, evolution: Evolution, theme: Theme, scales: Scales) -> None:
        self.state, self.evolution, self.theme = state, evolution, theme
        self.colours, self.initials = theme.colours(state), style.initials(state)
        self.plan = (_paths if evolution.has_paths else _lanes)(state, evolution, theme)
        last_column = max(len(evolution.steps), scales.writing_steps)
        self.final_x = last_column + _REMARKS_WIDTH * (evolution.has_paths and bool(self.plan.width))
        self.indent = _FIRST_INDENT * (not evolution.has_paths and len(evolution.steps) == last_column == 2)
        self.columns: list[list[Stop]] = [[] for _ in evolution.steps]
        for path in evolution.stops.values():
            for stop in path:
                self.columns[stop.column].append(stop)

    def figure(self) -> Figure:
        plan, evolution, marks = self.plan, self.evolution, self._every_mark()
        data, shapes = [_bars(marks.boxes)] if marks.boxes else [], self._lines_and_bands(marks)
        meta: dict[str, Any] = {"leastLanePx": plan.least_lane_px, "mostLines": plan.most_lines}
        if evolution.has_paths:
            data.append(self._markers(marks.hovers))
            shapes = [*self._highlight(), *shapes]
            meta["boxes"] = marks.texts + self._remarks()
        else:
            meta["boxes"] = marks.texts + self._absences()
            meta["shortLabels"] = [self._in_colour(agent) for agent in self.state.names]
        span = [plan.rows[-1].middle + plan.rows[-1].height / 2, -0.5]
        yaxis = style.labelled_axis([row.middle for row in plan.rows], [row.label for row in plan.rows], range=span)
        layout = {"xaxis": self._xaxis(), "yaxis": yaxis, "shapes": shapes, "barmode": "overlay", "meta": meta}
        return style.figure(self.theme, len(plan.rows), data, **layout)

    def _every_mark(self) -> _Marks:
        evolution, marks = self.evolution, _Marks()
        # Without a position anywhere, nothing in a column can change but the form, the indent and a what-if's loans.
        is_plain = evolution.rows == [None] and not evolution.has_paths
        form = (self.theme, self.indent, bool(self.state.change), self.state.status == "running")
        for step, stops in zip(evolution.steps, self.columns, strict=True):
            if is_plain and not any(stop.is_regrouped for stop in stops):
                marks.add(_column(self.state, step, form, drawing=self, stops=stops))
            else:
                marks.add(self.marks(stops))
        if evolution.final:
            marks.add(self.marks([evolution.final]))
        return marks

    def marks(self, stops: list[Stop]) -> _Marks:
        marks = _Marks()
        for stop in stops:
            marks.hovers.append(self._hover(stop))
            if self._width(stop):
                self._add_box(marks, stop)
            self._add_line(marks, stop)
            if not self.evolution.has_paths:
                self._add_bands(marks, stop)
        return marks

    def _xaxis(self) -> dict[str, Any]:
        plan, titles = self.plan, column_titles(self.evolution)
        places = [column + (plan.width + self.indent * (column == 0)) / 2 for column in range(len(titles))]
        if plan.final:
            places.append(self.final_x + plan.final_width / 2)
            titles.append("Final")
        # The final answer's room is kept from the start, so that nothing moves when it comes.
        edge = (0.08 if plan.width else 0.3) * self.evolution.has_paths
        span = [self.indent - edge, self.final_x + (plan.final_width or edge)]
        return style.labelled_axis(places, style.column_titles(titles), side="top", range=span)

    def _in_colour(self, agent: str) -> str:
        initial = html.escape(self.initials[agent], quote=False)
        return f'<span style="color:{self.colours[agent]}"><b>{initial}</b></span>'

    def _place(self, stop: Stop) -> Point:
        """Gives the middle of the left side of a stop's box."""
        if stop.version == FINAL:
            assert self.plan.final
            return self.final_x, self.plan.final.middle
        lane = self.plan.lanes[stop.agent, stop.position if self.evolution.has_paths else None]
        return stop.column or self.indent, lane

    def _width(self, stop: Stop) -> float:
        return self.plan.final_width if stop.version == FINAL else self.plan.width - self.indent * (stop.column == 0)

    def _add_box(self, marks: _Marks, stop: Stop) -> None:
        """Draws an answer's box, with its author's words and its reason."""
        theme, (x, y), width = self.theme, self._place(stop), self._width(stop)
        text: dict[str, Any] = {"x": x, "y": y, "width": width, "height": _BOX_HEIGHT}
        if stop.version == FINAL and self.plan.final:
            author = {"text": f"★ {clipped(self.state.names[stop.agent], 14)}", "colour": theme.surface, "tag": "b"}
            parts, fill = [author, _words(stop.words, theme.surface)], theme.text
            text |= {"height": self.plan.final.height, "fills": len(self.plan.rows) > 1}
        else:
            tint = 0.25 if theme is style.DARK else 0.15
            fill = style.mixed(self.colours[stop.agent], theme.surface, tint if stop.is_new else tint / 2.5)
            parts = [
                _words(stop.words, theme.text) if stop.is_new else {"text": "Kept its answer", "colour": theme.muted}
            ]
            text["inset"] = 10 * self.evolution.has_paths  # for the marker
        if stop.reason:
            parts.append(
                {"text": f"Reason: “{clipped(stop.reason, _MOST_BOX_CHARS)}”", "colour": theme.muted, "tag": "i"}
            )
        marks.texts.append(text | {"parts": parts})
        bar = {"base": x, "x": width, "y": y, "width": text["height"]}
        marks.boxes.append(bar | {"fill": fill, "hovertext": marks.hovers[-1]})

    def _absences(self) -> list[dict[str, Any]]:
        return [
            {
                **{"x": column or self.indent, "y": self.plan.lanes[agent, None], "width": 0.6, "height": _BOX_HEIGHT},
                "parts": [{"text": why.capitalize(), "colour": self.theme.muted}],
            }
            for agent, (column, why) in self.evolution.gone.items()
            if column < len(self.evolution.steps)
        ]

    def _remarks(self) -> list[dict[str, Any]]:
        """Puts a remark beside the end of a path. The winner's goes on to the final answer, and leaves no room."""
        notes, winner = [], self.state.winner
        for agent, remark in self.evolution.remarks.items():
            if winner and agent != winner.agent:
                last = self.evolution.stops[agent][-1]
                x, y = self._place(last)
                x += self._width(last)
                room = {
                    "x": x,
                    "y": y,
                    "width": self.final_x - x - 0.06,
                    "height": 1,
                    "inset": 12 * (not self.plan.width),
                }
                notes.append(
                    room | {"parts": [{"text": remark, "colour": self.colours[agent]}], "note": "middle right"}
                )
        return notes

    def _hover(self, stop: Stop) -> str:
        lines = [f"<b>{style.inert(stop_title(self.state, stop), 46)}</b>"]
        if stop.words:
            lines.append(style.inert(f"{'It opens: ' * (stop.words.kind == 'opening')}“{stop.words.text}”", 46, 4))
        if stop.reason:
            lines.append(style.inert(f"Its reason: “{stop.reason}”", 46, 5))
        if stop.loans:
            lines.append(style.inert(loans_sentence(self.state, stop), 46, 2))
        return "<br>".join(lines)

    def _markers(self, hovers: list[str]) -> dict[str, Any]:
        """Draws a marker for each version, one at the end of each path, and a star for the final answer."""
        stops = [stop for stop in chain(*self.columns, [self.evolution.final]) if stop]
        markers = []
        for stop, hover in zip(stops, hovers, strict=True):
            if not (stop.is_new or self.plan.width or stop is self.evolution.stops[stop.agent][-1]):
                continue
            x, y = self._place(stop)
            text, fill = f"<b>{html.escape(self.initials[stop.agent], quote=False)}</b>", self.colours[stop.agent]
            if stop.version == FINAL:
                text, fill = "★", self.theme.text
            look = {"fill": fill, "symbol": "diamond" if stop.is_regrouped else "circle"}
            markers.append({"x": x, "y": y, "text": text, "hovertext": hover, **look})
        columns, size_px = style.columns_of(markers), min(23, self.plan.least_lane_px - 1)
        paint = {"color": columns.pop("fill"), "symbol": columns.pop("symbol")}
        return {
            "type": "scatter",
            "mode": "markers+text",
            "marker": {**paint, "size": size_px, "opacity": 1, "line": {"color": self.theme.surface, "width": 1.5}},
            "textfont": {"color": self.theme.surface, "size": size_px // 2 + 1},
            "hoverinfo": "text",
            "cliponaxis": False,
            **columns,
        }

    def _add_line(self, marks: _Marks, stop: Stop) -> None:
        """Joins a stop to the one before. It is dotted where one position is not known, since that is no known move."""
        has_paths, winner = self.evolution.has_paths, self.state.winner
        agent = winner.agent if winner and has_paths and stop.version == FINAL else stop.agent
        before = next(
            (each for each in reversed(self.evolution.stops.get(agent, ())) if each.column < stop.column), None
        )
        if before is None or (not has_paths and any(loan.agent == agent for loan in stop.loans)):  # a band joins those
            return
        x, y = self._place(before)
        start = (x + self._width(before), y)
        dash = "dot" if has_paths and (before.position is None) != (stop.position is None) else "solid"
        marks.lines[agent, dash] += f"M{start[0]:.3f},{y:.3f}{_curve(start, self._place(stop))}"

    def _add_bands(self, marks: _Marks, stop: Stop) -> None:
        """Draws the wording that an answer took, and writes the larger shares from other agents on it."""
        (x1, y1), x0 = self._place(stop), stop.column - 1 + _BOX_WIDTH
        top = y1 - sum(loan.share for loan in stop.loans) * _ALL_BANDS_HEIGHT / 2
        for y0, loan in sorted((self.plan.lanes[loan.agent, None], loan) for loan in stop.loans):
            height = loan.share * _ALL_BANDS_HEIGHT
            # A band leaves from the side of its source that faces where it is going.
            side = max(-1, min(1, y1 - y0))
            leaves = y0 - height / 2 + side * (_ALL_BANDS_HEIGHT - height) / 2 if side else top
            upper, lower = _curve((x0, leaves), (x1, top)), _curve((x1, top + height), (x0, leaves + height))
            marks.bands[loan.agent] += f"M{x0:.3f},{leaves:.3f}{upper}L{x1:.3f},{top + height:.3f}{lower}Z"
            if loan.share >= _LEAST_LABELLED_SHARE and loan.agent != stop.agent:
                room = {
                    "x": x1,
                    "y": top + height / 2,
                    "width": 1 - _BOX_WIDTH,
                    "height": height,
                    "note": "middle left",
                }
                marks.texts.append(room | {"parts": [{"text": f"{loan.share:.0%}", "colour": self.theme.text}]})
            top += height

    def _lines_and_bands(self, marks: _Marks) -> list[dict[str, Any]]:
        opacity, width = (0.7, 4) if self.evolution.has_paths else (0.45, 1.5)
        lines = [
            _shape(path, line={"color": style.faded(self.colours[agent], opacity), "width": width, "dash": dash})
            for (agent, dash), path in marks.lines.items()
        ]
        return lines + [
            _shape(path, fillcolor=style.faded(self.colours[lender], 0.36), fillrule="nonzero", line={"width": 0})
            for lender, path in marks.bands.items()
        ]

    def _highlight(self) -> list[dict[str, Any]]:
        """Shades the row of the final answer's position, and rules off the others."""
        final, shapes = self.evolution.final, []
        for row in self.plan.rows:
            top = row.middle - row.height / 2
            across = {"xref": "paper", "x0": 0, "x1": 1, "y0": top, "layer": "below"}
            if row is self.plan.final and final and final.position:
                shade = {"fillcolor": style.faded(self.theme.muted, 0.12), "line": {"width": 0}}
                shapes.append(across | shade | {"type": "rect", "y1": top + row.height})
            elif row is not self.plan.rows[0]:
                shapes.append(across | {"type": "line", "y1": top, "line": {"color": self.theme.line, "width": 1}})
        return shapes


def _bars(boxes: list[dict[str, Any]]) -> dict[str, Any]:
    columns = style.columns_of(boxes)
    marker = {"color": columns.pop("fill"), "cornerradius": 7, "line": {"width": 0}}
    return {"type": "bar", "orientation": "h", "hoverinfo": "text", "marker": marker, **columns}


def _words(words: OwnWords, colour: str) -> dict[str, str]:
    text = clipped(words.text, _MOST_BOX_CHARS)
    if words.kind == "opening":
        text = f"Opens: “{text}”"
    return {"text": text, "colour": colour}


def _curve(start: Point, end: Point) -> str:
    """Continues an SVG path with an S that leaves and arrives level."""
    (x0, y0), (x1, y1) = start, end
    middle = (x0 + x1) / 2
    return f"C{middle:.3f},{y0:.3f} {middle:.3f},{y1:.3f} {x1:.3f},{y1:.3f}"


def _shape(path: str, **look: Any) -> dict[str, Any]:
    return {"type": "path", "path": path, "layer": "below", **look}
