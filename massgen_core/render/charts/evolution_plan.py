"""Where the rows, lanes and boxes go in the chart of how the answers evolved. A column and a lane are each one unit."""

import html
import textwrap
from dataclasses import dataclass
from typing import NamedTuple

from massgen_core.analysis.evolution import Evolution, Stop
from massgen_core.analysis.own_words import OwnWords
from massgen_core.analysis.reading import CORRECTED, Position
from massgen_core.findings.run.charts import lane_label
from massgen_core.protocol.state import RunState
from massgen_core.render.charts import style
from massgen_core.render.charts.style import Theme

BOX_WIDTH, BOX_HEIGHT = 0.8, 0.9
ROOM = ""
"""What stands for an agent's id in the lanes of the room. No agent's is empty."""

_FINAL_WIDTH = 0.6
_FEW_AGENTS, _FEW_LANES = 5, 4
_LABEL_CHARS, _LABEL_LINES, _LABEL_LINE_PX = 16, 5, 17
_ROW_PADDING = 0.2


class Row(NamedTuple):
    label: str
    middle: float
    height: float = 1


@dataclass(frozen=True)
class Plan:
    """Where everything goes."""

    rows: list[Row]
    lanes: dict[tuple[str, Position | None], float]
    """The middle of each agent's lane: in each position that it took or, without paths, under `None`."""
    final: Row | None
    width: float
    """The width of an answer's box, or 0 if it has only a marker."""
    final_width: float
    least_lane_px: int
    most_lines: int


def plan_of(state: RunState, evolution: Evolution, theme: Theme, with_words: bool = True) -> Plan:
    """Plans the chart. Paths can go without their authors' words, for a page whose text has those."""
    return _paths(state, evolution, theme, with_words) if evolution.has_paths else _lanes(state, evolution, theme)


def _lanes(state: RunState, evolution: Evolution, theme: Theme) -> Plan:
    """Gives each agent a lane. The final answer's box is narrower, and so takes two."""
    rows = [Row(label, number) for number, label in enumerate(style.name_labels(state, theme, 12).values())]
    lanes: dict[tuple[str, Position | None], float] = {(agent, None): at for at, agent in enumerate(state.names)}
    final = None
    if evolution.final:
        spare = (min(len(rows), 2) - 1) / 2
        middle = min(max(lanes[evolution.final.agent, None], spare), len(rows) - 1 - spare)
        final = Row("", middle, BOX_HEIGHT + 2 * spare)
    final_width = _FINAL_WIDTH if len(evolution.steps) <= 2 else BOX_WIDTH
    return Plan(rows, lanes, final, BOX_WIDTH, final_width, 36, 5 if len(rows) <= _FEW_LANES else 3)


def _paths(state: RunState, evolution: Evolution, theme: Theme, with_words: bool) -> Plan:
    """Gives each position a row, with a lane for each agent that was ever in it, so that no marker hides another."""
    visited = {agent: [stop.position for stop in path] for agent, path in evolution.stops.items()}
    from_the_top = sorted(visited, key=lambda agent: evolution.rows.index(visited[agent][0]))
    stops = [stop for path in evolution.stops.values() for stop in path]
    is_few = len(state.names) <= _FEW_AGENTS
    has_boxes = with_words and is_few and any(stop.reason or _adds_to_label(stop) for stop in stops)
    lane_px = 34 if has_boxes else 25 if is_few else 20
    lanes: dict[tuple[str, Position | None], float] = {}
    rows, final, top = [], None, -0.5
    for position in evolution.rows:
        label = lane_label(position)
        lines = textwrap.wrap(label.removesuffix(CORRECTED), _LABEL_CHARS, max_lines=_LABEL_LINES, placeholder="…")
        lines += [CORRECTED.strip()] * label.endswith(CORRECTED)
        agents = [agent for agent in from_the_top if position in visited[agent]]
        agents += [ROOM] * (position in evolution.room.values())
        height = max(len(agents), 1, len(lines) * _LABEL_LINE_PX / lane_px) + _ROW_PADDING
        middle = round(top + height / 2, 3)
        lanes |= {(agent, position): middle + at - (len(agents) - 1) / 2 for at, agent in enumerate(agents)}
        rows.append(Row(_row_label(position, lines, theme), middle, height))
        if evolution.final and evolution.final.position is position:
            final = rows[-1]
        top += height
    width = 0.78 if has_boxes else 0
    return Plan(rows, lanes, final, width, 0, lane_px, 3 if len(lanes) <= _FEW_LANES + 1 else 2)


def _row_label(position: Position | None, lines: list[str], theme: Theme) -> str:
    text = "<br>".join(html.escape(line, quote=False) for line in lines)
    if position is None:
        return f"<i>{text}</i>"
    return f'<span style="color:{theme.text}">{f"<b>{text}</b>" if position.final else text}</span>'


def _adds_to_label(stop: Stop) -> bool:
    return bool(stop.words) and not (stop.position and stop.words.repeats(OwnWords(stop.position.name)))
