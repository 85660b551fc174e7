"""The colours and layout that all charts share."""

import html
import math
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from massgen_core.protocol.state import RunState
from massgen_core.render.palette import DARK_COLOURS, LIGHT_COLOURS

Figure = dict[str, Any]
Columns = dict[str, list[Any]]

LEAST_HEIGHT_PX = 215

_MOST_TITLES_ON_ONE_LINE = 4


@dataclass(frozen=True)
class Theme:
    """A page's colours."""

    text: str
    muted: str
    line: str
    surface: str
    agents: tuple[str, ...]

    def colour_of(self, colour_index: int) -> str:
        return self.agents[colour_index % len(self.agents)]

    def colours(self, state: RunState) -> dict[str, str]:
        return {agent: self.colour_of(colour_index) for colour_index, agent in enumerate(state.names)}


def _theme(colours: dict[str, str]) -> Theme:
    agents = tuple(colour for name, colour in colours.items() if name.startswith("agent-"))
    return Theme(colours["text"], colours["muted"], colours["line"], colours["surface"], agents)


LIGHT, DARK = _theme(LIGHT_COLOURS), _theme(DARK_COLOURS)


@dataclass(frozen=True)
class Chart:
    """A figure, and one sentence on what it shows in this run. With nothing to draw, the sentence says why."""

    caption: str
    figure: Figure | None = None


@dataclass(frozen=True)
class Scales:
    """The least that each axis spans, so that the charts of several runs can be compared by eye."""

    agents: int = 0
    writing_steps: int = 0
    vote_steps: int = 0
    seconds: float = 0

    @classmethod
    def of(cls, states: Sequence[RunState]) -> "Scales":
        return cls(
            agents=max(len(state.names) for state in states),
            writing_steps=max(sum(step.gives_answers for step in state.steps) for state in states),
            vote_steps=max(len(state.vote_steps) for state in states),
            seconds=math.ceil(max(state.duration_s + state.paused_s for state in states)),
        )


OWN_SCALES = Scales()


@lru_cache(maxsize=4096)
def inert(text: str, width: int = 56, most_lines: int = 10) -> str:
    """Wraps text for a hover label, in which Plotly will find no tags or links."""
    lines = [text]
    if len(text) > width or not text.isprintable():
        lines = textwrap.wrap(text[: width * 12], width, max_lines=most_lines, placeholder=" …")
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def short(name: str, most: int = 18) -> str:
    """Shortens a name for an axis or a tile. The end is kept, since that is where similar names differ."""
    if len(name) > most:
        name = f"{name[: most - 7]}…{name[-6:]}"
    return html.escape(name, quote=False)


def initials(state: RunState) -> dict[str, str]:
    return dict(zip(state.names, initials_of(state.names.values()), strict=True))


def initials_of(names: Iterable[str]) -> list[str]:
    """Gives each name one or two characters, no two alike: its letters if those differ enough, or its number."""
    split = [re.findall(r"\d+|[^\W\d_]+", name) or ["?"] for name in names]
    choices = (
        [words[0][0].upper()[0] for words in split],
        [words[-1][-2:] if words[-1].isdigit() else words[-1][0].upper()[0] for words in split],
        [words[0][:2].capitalize() for words in split],
    )
    colour_indexes = [str(colour_index) for colour_index in range(1, len(split) + 1)]
    return next((each for each in choices if len(set(each)) == len(split)), colour_indexes)


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def mixed(colour: str, background: str, share: float) -> str:
    """Gives the solid colour that `colour` would show if it were faded over `background`."""
    pairs = zip(bytes.fromhex(colour.removeprefix("#")), bytes.fromhex(background.removeprefix("#")), strict=True)
    return f"#{bytes(round(share * over + (1 - share) * under) for over, under in pairs).hex()}"


def name_labels(state: RunState, theme: Theme, most_chars: int = 18) -> dict[str, str]:
    colours, names = theme.colours(state), state.names
    return {agent: f'<span style="color:{colours[agent]}">{short(names[agent], most_chars)}</span>' for agent in names}


def axis(**settings: Any) -> dict[str, Any]:
    return {"showgrid": False, "zeroline": False, "showline": False, "ticks": "", "automargin": True, **settings}


def labelled_axis(positions: list[float], labels: list[str], **settings: Any) -> dict[str, Any]:
    return axis(
        tickmode="array",
        tickvals=positions,
        ticktext=labels,
        ticklabelstandoff=6,
        ticklabeloverflow="allow",
        fixedrange=True,
        **settings,
    )


def row_axis(labels: list[str], least_rows: int = 0) -> dict[str, Any]:
    """Makes a vertical axis with a row for each label, the first at the top."""
    return labelled_axis(list(range(len(labels))), labels, range=[max(len(labels), least_rows) - 0.5, -0.5])


def figure(theme: Theme, rows: int, data: list[dict[str, Any]], **layout: Any) -> Figure:
    base = {
        "height": max(LEAST_HEIGHT_PX, 45 + 30 * rows),
        "margin": {"l": 4, "r": 4, "t": 4, "b": 4},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"color": theme.muted, "size": 13, "family": '"Source Sans", system-ui, sans-serif'},
        "hoverlabel": {
            "bgcolor": theme.surface,
            "bordercolor": theme.line,
            "font": {"color": theme.text},
            "align": "left",
        },
        "hovermode": "closest",
        "showlegend": False,
        "uirevision": "kept",  # a zoom survives live updates
    }
    return {"data": data, "layout": base | layout}


def by_agent(state: RunState, theme: Theme, scales: Scales, data: list[dict[str, Any]], **layout: Any) -> Figure:
    """Makes a figure with a row for each agent."""
    yaxis = row_axis(list(name_labels(state, theme).values()), scales.agents)
    return figure(theme, max(len(state.names), scales.agents), data, yaxis=yaxis, **layout)


def tiles(columns: Columns, width: float) -> dict[str, Any]:
    """Draws rounded boxes with words in them. Each has a `base`, a row `y`, `text`, `hovertext`, `fill` and `ink`."""
    return {
        "type": "bar",
        "orientation": "h",
        "width": 0.86,
        "x": [width] * len(columns["y"]),
        **{key: columns[key] for key in ("base", "y", "text", "hovertext")},
        "hoverinfo": "text",
        "marker": {"color": columns["fill"], "cornerradius": 7, "line": {"width": 0}},
        "textfont": {"color": columns["ink"]},
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
    }


def result_bars(
    state: RunState, theme: Theme, left: float, lengths: dict[str, float], labels: dict[str, str]
) -> dict[str, Any]:
    """Draws a bar in the row of each agent that has a length and a label, with a star for the winner."""
    colours = theme.colours(state)
    return {
        "type": "bar",
        "orientation": "h",
        "width": 0.45,
        "base": left,
        "x": [lengths.get(agent, 0) for agent in colours],
        "y": list(range(len(colours))),
        "text": [labels[agent] + star(state, agent) if agent in labels else "" for agent in colours],
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "textfont": {"color": theme.text},
        "marker": {"color": list(colours.values()), "cornerradius": 3, "line": {"width": 0}},
        "hoverinfo": "skip",
    }


def star(state: RunState, agent: str) -> str:
    return " ★" if state.winner and state.winner.agent == agent else ""


def column_titles(titles: list[str]) -> list[str]:
    """Gives each word a line where there are many titles, or Plotly would slant them or leave some out."""
    if len(titles) <= _MOST_TITLES_ON_ONE_LINE:
        return titles
    return [title.replace(" ", "<br>") for title in titles]


def columns_of(rows: Sequence[dict[str, Any]]) -> Columns:
    """Puts each key's values in a list, as Plotly takes them."""
    return {key: [row[key] for row in rows] for key in rows[0]} if rows else {}


def joined(pieces: Iterable[Columns]) -> Columns:
    """Joins several sets of columns, end to end."""
    whole: Columns = defaultdict(list)
    for piece in pieces:
        for key, values in piece.items():
            whole[key] += values
    return dict(whole)


@lru_cache(maxsize=4096)
def curve(x0: float, y0: float, x1: float, y1: float, points: int = 20) -> list[tuple[float, float]]:
    """Gives an S-shaped path that leaves and arrives level. The list is shared, so it must not be changed."""
    steps = [i / points for i in range(points + 1)]
    return [(round(x0 + (x1 - x0) * t, 4), round(y0 + (y1 - y0) * t * t * (3 - 2 * t), 4)) for t in steps]


def xy(points: list[tuple[float, float]]) -> dict[str, Any]:
    return {"type": "scatter", "x": [x for x, _ in points], "y": [y for _, y in points]}


def whiskers(points: list[tuple[float, tuple[float, float]]], colour: str) -> dict[str, Any]:
    above = [high - at for at, (_, high) in points]
    below = [at - low for at, (low, _) in points]
    return {"type": "data", "array": above, "arrayminus": below, "color": colour, "thickness": 1.4, "width": 3}


def note(x: float, y: float, text: str, colour: str, anchor: str = "left") -> dict[str, Any]:
    return {"x": x, "y": y, "text": text, "showarrow": False, "xanchor": anchor, "font": {"color": colour}}
