"""Borrowing: every version of every answer, with bands for the wording it took from earlier ones."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from massgen_core.analysis.borrowing import Borrowing, Traced
from massgen_core.analysis.captions import step_title
from massgen_core.events import AgentDropped, RevisionDropped
from massgen_core.findings.run.charts import largest_loan
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.render.charts import style
from massgen_core.render.charts.style import OWN_SCALES, Chart, Scales, Theme
from massgen_core.text.formats import count

_HALF_WIDTH = 0.035
_TALLEST = 0.74
_MOST_SEPARATE_AREAS = 40
_MOST_STEPS_WITH_FULL_NOTES = 4
_THINNEST_IN_A_CROWD = 0.03
_SCALE_STEP_IN_A_CROWD = 1.2
"""The scale grows by this factor. A new scale means drawing everything again, so it does not follow each answer."""


class _Edge(NamedTuple):
    x: float
    top: float
    bottom: float


class _Area(NamedTuple):
    """A version's box, or a band between two."""

    left: _Edge
    right: _Edge
    colour: str
    text: str


class _Crowd(NamedTuple):
    """Many areas as one path for each colour, with a point in each for its text. A trace each would take seconds."""

    paths: dict[str, str]
    points: style.Columns


class _Look(NamedTuple):
    theme: Theme
    longest: float
    """The number of words that the tallest box could hold."""
    crowded: bool


@dataclass(frozen=True)
class _Canvas:
    names: dict[str, str]
    rows: dict[str, int]
    columns: dict[int, int]
    """The column of each writing step, by its index."""
    colours: dict[str, str]
    borrowing: Borrowing
    look: _Look

    def areas(self, traced: Traced, column: int) -> list[_Area]:
        """Gives the bands that lead into one answer, and its box."""
        box = self._edge(traced, column)
        areas = []
        arrived = 0.0
        sources = [(self.borrowing.answers[version], words) for version, words in traced.taken.items()]
        for source, words in sorted(sources, key=lambda each: self.rows[each[0].agent]):
            if self.look.crowded and words < _THINNEST_IN_A_CROWD * traced.words:
                continue
            height = words * _TALLEST / self.look.longest
            left = self._departure(source, traced, box, height)
            right = _Edge(column - _HALF_WIDTH, box.top + arrived, box.top + arrived + height)
            text = f"{self._title(traced)} took {words / traced.words:.0%} of its wording from {self._title(source)}."
            areas.append(_Area(left, right, style.faded(self.colours[source.agent], 0.33), text))
            arrived += height
        left = box._replace(x=column - _HALF_WIDTH)
        right = box._replace(x=column + _HALF_WIDTH)
        text = f"{self._title(traced)}: {count(traced.words, 'word')}."
        return [*areas, _Area(left, right, self.colours[traced.agent], text)]

    def _departure(self, source: Traced, taker: Traced, takers_box: _Edge, height: float) -> _Edge:
        """Places a band's start on the side of its source that faces where it is going."""
        box = self._edge(source, self.columns[source.step])
        height = min(height, box.bottom - box.top)
        spare = box.bottom - box.top - height
        top = box.top
        if source.agent == taker.agent:
            top += spare / 2
        elif takers_box.top > box.top:
            top += spare
        return _Edge(box.x + _HALF_WIDTH, top, top + height)

    def _edge(self, traced: Traced, column: int) -> _Edge:
        half = max(traced.words * _TALLEST / self.look.longest, 0.08) / 2
        return _Edge(column, self.rows[traced.agent] - half, self.rows[traced.agent] + half)

    def _title(self, traced: Traced) -> str:
        return f"{self.names[traced.agent]}, version {traced.version}" if traced.version else "The final answer"


def borrowing_chart(state: RunState, borrowing: Borrowing, theme: Theme, scales: Scales = OWN_SCALES) -> Chart:
    if not borrowing.answers:
        return Chart(largest_loan(state, borrowing))
    writing = [step for step in state.steps if step.gives_answers]
    rows = {agent: row for row, agent in enumerate(state.names)}
    columns = {step.index: column for column, step in enumerate(writing)}
    last = max(len(writing), scales.writing_steps)
    look = _look(borrowing, theme, scales)
    canvas = _Canvas(state.names, rows, columns, theme.colours(state), borrowing, look)
    terse = last > _MOST_STEPS_WITH_FULL_NOTES
    notes = [note for step in writing for note in _notes(state, step, columns[step.index], theme, terse)]
    ending = []
    if final := borrowing.final:
        ending = canvas.areas(final, last)
        star = style.star(state, final.agent).strip()
        notes.append(style.note(last + 0.07, rows[final.agent], star, canvas.colours[final.agent]))
    if look.crowded:
        crowds = [_crowd_in(state, step, look, canvas=canvas) for step in writing]
        data, shapes = _merged([*crowds, _crowd(ending)])
    else:
        areas = [area for step in writing for area in _areas_in(step, canvas)] + ending
        data = [_trace(area) for area in sorted(areas, key=lambda area: _is_solid(area.colour))]
        shapes = []
    titles = style.column_titles([*map(step_title, writing), "Final answer"])
    xaxis = style.labelled_axis([*range(len(writing)), last], titles, side="top", range=[-0.1, last + 0.25])
    figure = style.by_agent(state, theme, scales, data, xaxis=xaxis, annotations=notes, shapes=shapes)
    return Chart(f"A band is wording carried into a later answer. {largest_loan(state, borrowing)}".strip(), figure)


def _look(borrowing: Borrowing, theme: Theme, scales: Scales) -> _Look:
    everything = [traced for traced in (*borrowing.answers.values(), borrowing.final) if traced]
    longest = max(1, scales.words, *(traced.words for traced in everything))
    if sum(len(traced.taken) + 1 for traced in everything) <= _MOST_SEPARATE_AREAS:
        return _Look(theme, longest, crowded=False)
    scale_steps = math.ceil(math.log(longest, _SCALE_STEP_IN_A_CROWD))
    return _Look(theme, _SCALE_STEP_IN_A_CROWD**scale_steps, crowded=True)


@per_step
def _notes(state: RunState, step: Step, column: int, theme: Theme, terse: bool) -> list[dict[str, Any]]:
    """Notes who dropped out or kept its answer. A narrow page shows a note's name instead of its text."""
    notes = []
    for row, agent in enumerate(state.names):
        outcome = step.outcomes.get(agent)
        if isinstance(outcome, AgentDropped) and agent not in step.standing:
            notes.append(style.note(column - _HALF_WIDTH, row, "dropped out", theme.muted))
        elif agent in step.standing and (agent not in step.shown or isinstance(outcome, RevisionDropped)):
            kept = style.note(column, row, "kept" if terse else "kept its answer", theme.muted, "center")
            notes.append(kept | {"name": "kept", "bgcolor": style.faded(theme.surface, 0.7)})
    return notes


def _areas_in(step: Step, canvas: _Canvas) -> list[_Area]:
    written = (canvas.borrowing.answers[answer.agent, answer.version] for answer in step.answers)
    return [area for traced in written for area in canvas.areas(traced, canvas.columns[step.index])]


@per_step
def _crowd_in(_: RunState, step: Step, __: _Look, *, canvas: _Canvas) -> _Crowd:
    return _crowd(_areas_in(step, canvas))


def _crowd(areas: list[_Area]) -> _Crowd:
    paths: defaultdict[str, str] = defaultdict(str)
    for area in areas:
        paths[area.colour] += _path(area.left, area.right)
    x = [round((area.left.x + area.right.x) / 2, 3) for area in areas]
    y = [round((area.left.top + area.right.bottom) / 2, 3) for area in areas]
    return _Crowd(paths, {"x": x, "y": y, "hovertext": [style.inert(area.text) for area in areas]})


def _path(left: _Edge, right: _Edge) -> str:
    """Gives the outline that `_trace` draws, as an SVG path."""
    x0, x1, x2, x3 = (round(left.x + (right.x - left.x) * third / 3, 3) for third in range(4))
    a, b, c, d = (round(y, 3) for y in (left.top, right.top, right.bottom, left.bottom))
    return f"M{x0},{a}C{x1},{a} {x2},{b} {x3},{b}L{x3},{c}C{x2},{c} {x1},{d} {x0},{d}Z"


def _merged(crowds: list[_Crowd]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Gives the one trace that answers the pointer, and the shapes."""
    paths: defaultdict[str, str] = defaultdict(str)
    for crowd in crowds:
        for colour, path in crowd.paths.items():
            paths[colour] += path
    points = {"type": "scatter", "mode": "none", "hoverinfo": "text", **style.joined(each.points for each in crowds)}
    shape = {"type": "path", "fillrule": "nonzero", "line": {"width": 0}}
    return [points], [
        shape | {"path": path, "fillcolor": colour, "layer": "between" if _is_solid(colour) else "below"}
        for colour, path in paths.items()
    ]


def _trace(area: _Area) -> dict[str, Any]:
    left, right = area.left, area.right
    points = 1 if _is_solid(area.colour) else 20
    upper = style.curve(left.x, left.top, right.x, right.top, points)
    lower = style.curve(right.x, right.bottom, left.x, left.bottom, points)
    filled = {"mode": "lines", "fill": "toself", "fillcolor": area.colour, "line": {"width": 0, "simplify": False}}
    return style.xy(upper + lower) | filled | {"hoveron": "fills", "hoverinfo": "text", "text": style.inert(area.text)}


def _is_solid(colour: str) -> bool:
    """Tells a box, which is solid and goes on top, from a band."""
    return colour.startswith("#")
