"""The agents' paths as a small SVG picture with no words, which needs neither Plotly nor a style sheet.

Paths run side by side only where their answers are known to take one position. All others keep apart.
"""

from collections import Counter
from collections.abc import Hashable
from html import escape

from massgen_core.analysis.evolution import Evolution, Stop
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.style import DARK, LIGHT, initials, mixed

WIDTH, HEIGHT = 280, 96

_LEFT, _RIGHT, _STAR_X, _MARGIN = 30, 232, 260, 7
_GAP = 0.55
"""The room between two rows, in lanes."""
_MOST_RADIUS, _LEAST_LETTERED_RADIUS = 10.5, 6.5
_MOST_DOTS = 24
_STAR = "l2.4 5.3 5.7.6-4.3 3.9 1.2 5.6-5-2.9-5 2.9 1.2-5.6-4.3-3.9 5.7-.6z"


def framed(description: str, shapes: str) -> str:
    """Makes a picture of `WIDTH` by `HEIGHT` from SVG shapes. It brings its own ground, light or dark as the page."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'aria-label="{escape(description)}" font-family="system-ui,sans-serif">'
        "<style>svg:root{color-scheme:light dark}</style>"
        f'<rect width="{WIDTH}" height="{HEIGHT}" rx="9" fill="currentColor" {_grey(0.07)}/>{shapes}</svg>'
    )


def coloured(light: str, dark: str) -> str:
    """Gives the attributes that set `currentColor`. A program that knows no themes takes the light one."""
    return f'color="{light}" style="color:light-dark({light},{dark})"'


def _grey(share: float) -> str:
    return coloured(*(mixed(theme.muted, theme.surface, share) for theme in (LIGHT, DARK)))


def paths_thumbnail(state: RunState, evolution: Evolution, description: str) -> str:
    return framed(description, _Drawing(state, evolution).shapes())


class _Drawing:
    def __init__(self, state: RunState, evolution: Evolution) -> None:
        self.state, self.evolution = state, evolution
        stops = [stop for path in evolution.stops.values() for stop in path]
        rows: list[Hashable] = [row for row in evolution.rows if row and evolution.has_paths]
        rows += state.names
        crowds = Counter((self._row(stop), stop.column) for stop in stops)
        sizes = {row: max((size for (at, _), size in crowds.items() if at == row), default=0) for row in rows}
        sizes |= {agent: 1 for agent in state.names if agent not in evolution.stops}
        if evolution.final and (row := self._row(evolution.final)) not in state.names:
            sizes[row] = sizes[row] or 1
        sizes = {row: size for row, size in sizes.items() if size}
        lanes = sum(sizes.values()) + _GAP * (len(sizes) - 1)
        self.lane = min((HEIGHT - 2 * _MARGIN) / lanes, 2 * _MOST_RADIUS + 1)
        self.radius = round(self.lane / 2 - 0.3, 1)
        self.rows: dict[Hashable, tuple[float, float]] = {}
        top = (HEIGHT - lanes * self.lane) / 2
        for row, size in sizes.items():
            self.rows[row] = (top + size * self.lane / 2, size * self.lane)
            top += (size + _GAP) * self.lane
        self.heights: dict[tuple[str, int], float] = {}
        placed: Counter[tuple[Hashable, int]] = Counter()
        for stop in sorted(stops, key=lambda stop: rows.index(self._row(evolution.stops[stop.agent][0]))):
            place = (self._row(stop), stop.column)
            offset = placed[place] - (crowds[place] - 1) / 2
            self.heights[stop.agent, stop.column] = round(self.rows[place[0]][0] + offset * self.lane, 1)
            placed[place] += 1

    def _row(self, stop: Stop) -> Hashable:
        """Gives a stop's position or, if that is not known, its agent, who then has a row to itself."""
        return stop.position if self.evolution.has_paths and stop.position else stop.agent

    def _x(self, column: float) -> int:
        return round(_LEFT + (_RIGHT - _LEFT) * column / max(len(self.evolution.steps) - 1, 1))

    def shapes(self) -> str:
        notes = "".join(f"M{self._x(column - 0.5)} 5V{HEIGHT - 5}" for column in self.evolution.notes)
        marks = f'<path d="{notes}" stroke="currentColor" stroke-dasharray="3 3" {_grey(1)}/>' * bool(notes)
        lines, markers = [], []
        for number, (agent, letters) in enumerate(initials(self.state).items()):
            colour = coloured(LIGHT.colour_of(number), DARK.colour_of(number))
            line, ends = self._path(agent)
            lines.append(f"<g {colour}>{line}</g>")
            markers += [(x, y, letters) for x, y in ends]
        width = min(3, round(self.radius * 0.6, 1))
        paths = f'<g fill="none" stroke-linecap="round" stroke-width="{width}">{"".join(lines)}</g>'
        return self._final() + marks + paths + self._letters(markers)

    def _path(self, agent: str) -> tuple[str, list[tuple[int, float]]]:
        """Draws an agent's line with a marker at each end, and gives those ends. One that never answered has a ring."""
        path = self.evolution.stops.get(agent)
        if not path:
            ring = f'<circle cx="{_LEFT}" cy="{self.rows[agent][0]:.1f}" r="{self.radius * 0.8:.1f}"'
            return f'{ring} stroke="currentColor" stroke-width="1.5"/>', []
        points = [(self._x(stop.column), self.heights[agent, stop.column]) for stop in path]
        if len(self.evolution.steps) == 1:
            points.append((_RIGHT, points[0][1]))
        curves = {False: "", True: ""}
        start = 0
        for at in range(1, len(points)):
            (x0, y0), (x1, y1) = points[start], points[at]
            if y0 == y1 and points[at + 1 :] and points[at + 1][1] == y1:
                continue
            # As in the large chart, a line to or from a position that is not known is dotted.
            pair = path[start : at + 1]
            is_dotted = self.evolution.has_paths and (pair[0].position is None) != (pair[-1].position is None)
            middle = (x0 + x1) // 2
            curves[is_dotted] += f"M{x0} {y0}" + (f"H{x1}" if y0 == y1 else f"C{middle} {y0} {middle} {y1} {x1} {y1}")
            start = at
        drawn = f'<path d="{curves[False]}" stroke="currentColor" opacity=".75"/>' * bool(curves[False])
        drawn += f'<path d="{curves[True]}" stroke="currentColor" stroke-dasharray="1 6"/>' * bool(curves[True])
        if len(self.heights) <= _MOST_DOTS:
            revisions = [point for stop, point in zip(path[1:-1], points[1:], strict=False) if stop.is_new]
            drawn += _dots(revisions, self.radius * 0.45)
        ends = list(dict.fromkeys([points[0], points[-1]]))
        return drawn + _dots(ends, self.radius), ends

    def _letters(self, markers: list[tuple[int, float, str]]) -> str:
        if self.radius < _LEAST_LETTERED_RADIUS:
            return ""
        size = round(self.radius * 1.1)
        texts = "".join(f'<text x="{x}" y="{y + size * 0.36:.1f}">{escape(text)}</text>' for x, y, text in markers)
        look = f'fill="currentColor" {coloured(LIGHT.surface, DARK.surface)} font-size="{size}" font-weight="700"'
        return f'<g {look} text-anchor="middle">{texts}</g>'

    def _final(self) -> str:
        """Puts a star by the final answer's position, which is shaded, or else by its author."""
        final = self.evolution.final
        if final is None:
            return ""
        shade = ""
        if (row := self._row(final)) not in self.state.names:
            middle, height = self.rows[row]
            box = f'x="8" y="{middle - height / 2 - 2:.1f}" width="{WIDTH - 16}" height="{height + 4:.1f}" rx="7"'
            shade = f'<rect {box} fill="currentColor" {_grey(0.18)}/>'
        elif path := self.evolution.stops.get(final.agent):
            middle = self.heights[final.agent, path[-1].column]
        else:
            middle = self.rows[final.agent][0]
        ink = coloured(LIGHT.text, DARK.text)
        return f'{shade}<path d="M{_STAR_X} {middle - 8:.1f}{_STAR}" fill="currentColor" {ink}/>'


def _dots(points: list[tuple[int, float]], radius: float) -> str:
    """Draws discs as the round ends of lines that have no length, which takes the fewest bytes."""
    places = "".join(f"M{x} {y}h0" for x, y in points)
    return f'<path d="{places}" stroke="currentColor" stroke-width="{2 * radius:.1f}"/>' * bool(points)
