"""How the answers evolved: a box with its author's own words for each answer, in lanes or on paths between positions.

Only the browser knows how wide a box is, so the words are sent whole, in `layout.meta`, and `boxes.js` wraps them and
makes the lanes high enough.
"""

import html
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from massgen_core.analysis.borrowing import Borrowing
from massgen_core.analysis.evolution import Evolution, Stop, evolution_of
from massgen_core.analysis.notes import FINAL
from massgen_core.analysis.own_words import OwnWords
from massgen_core.analysis.reading import Reading
from massgen_core.findings.run.charts import (
    THE_ROOM,
    column_titles,
    evolution_sentence,
    loans_sentence,
    note_labels,
    stop_title,
)
from massgen_core.findings.run.notes import note_title
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.render.charts import style
from massgen_core.render.charts.evolution_plan import BOX_HEIGHT, BOX_WIDTH, ROOM, plan_of
from massgen_core.render.charts.style import OWN_SCALES, Chart, Figure, Scales, Theme
from massgen_core.text.formats import clipped

_FIRST_INDENT = 0.2
"""A first answer has no reason to show, so its box gives this much room to the later ones."""
_REMARKS_WIDTH = 0.2
_ALL_BANDS_HEIGHT = 0.72
_LEAST_LABELLED_SHARE = 0.25
_MOST_BOX_CHARS = 240

Point = tuple[float, float]


def evolution_chart(
    state: RunState,
    reading: Reading,
    borrowing: Borrowing,
    theme: Theme,
    scales: Scales = OWN_SCALES,
    with_words: bool = True,
) -> Chart:
    evolution = evolution_of(state, reading, borrowing)
    figure = _Drawing(state, evolution, theme, scales, with_words).figure() if evolution.stops else None
    return Chart(evolution_sentence(state, reading, evolution), figure)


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
    def __init__(self, state: RunState, evolution: Evolution, theme: Theme, scales: Scales, with_words: bool) -> None:
        self.state, self.evolution, self.theme = state, evolution, theme
        self.colours, self.initials = theme.colours(state), style.initials(state)
        self.plan = plan_of(state, evolution, theme, with_words)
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
            if evolution.room:
                data.append(self._room())
        else:
            meta["boxes"] = marks.texts + self._absences()
            meta["shortLabels"] = [self._in_colour(agent) for agent in self.state.names]
        span = [plan.rows[-1].middle + plan.rows[-1].height / 2, -0.5]
        yaxis = style.labelled_axis([row.middle for row in plan.rows], [row.label for row in plan.rows], range=span)
        layout = {"xaxis": self._xaxis(), "yaxis": yaxis, "shapes": shapes, "barmode": "overlay", "meta": meta}
        if evolution.notes:
            lines, layout["annotations"] = map(list, zip(*map(self._note_mark, evolution.notes), strict=True))
            layout["shapes"] = shapes + lines
        return style.figure(self.theme, len(plan.rows), data, **layout)

    def _note_mark(self, column: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """Draws a line through the gap before a column, and the label at its foot."""
        theme, notes, x = self.theme, self.evolution.notes[column], column - (1 - self.plan.width) / 2
        dotted = {"color": theme.text, "width": 1.5, "dash": "dot"}
        hover = (style.inert(f"{note_title(self.state, note.given)}: “{note.given.text}”", 46, 4) for note in notes)
        label = {"text": f"<b>{note_labels(self.evolution)[column]}</b>", "hovertext": "<br>".join(hover)}
        look = {"bgcolor": theme.text, "font": {"color": theme.surface, "size": 11}, "borderpad": 1, "showarrow": False}
        line = {"type": "line", "yref": "paper", "x0": x, "x1": x, "y0": 0, "y1": 1, "line": dotted, "layer": "below"}
        return line, {"x": x, "yref": "paper", "y": 0, "yanchor": "bottom", "yshift": -6, **label, **look}

    def _room(self) -> dict[str, Any]:
        """Draws the room's path, from the position that it chose at first to the one that it chose later."""
        stops = [(float(column), self.plan.lanes[ROOM, position]) for column, position in self.evolution.room.items()]
        path = style.curve(*stops[0], *stops[-1]) if len(stops) > 1 else stops
        ends = [point in (path[0], path[-1]) for point in path]
        return style.xy(path) | {
            "mode": "lines+markers+text",
            "line": {"color": self.theme.muted, "width": 3, "dash": "dot"},
            "marker": {"color": self.theme.muted, "symbol": "square", "size": [13 * end for end in ends], "opacity": 1},
            "text": [f" {THE_ROOM}" * (point == path[-1]) for point in path],
            "textposition": "middle right",
            "textfont": {"color": self.theme.muted},
            "hoverinfo": "skip",
            "cliponaxis": False,
        }

    def _every_mark(self) -> _Marks:
        evolution, marks = self.evolution, _Marks()
        # Without a position anywhere, nothing in a column can change but the form and the indent.
        is_plain = evolution.rows == [None] and not evolution.has_paths
        form = (self.theme, self.indent, self.state.status == "running")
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
        text: dict[str, Any] = {"x": x, "y": y, "width": width, "height": BOX_HEIGHT}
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
                **{"x": column or self.indent, "y": self.plan.lanes[agent, None], "width": 0.6, "height": BOX_HEIGHT},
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
        (x1, y1), x0 = self._place(stop), stop.column - 1 + BOX_WIDTH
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
                    "width": 1 - BOX_WIDTH,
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
