"""Borrowing: every version of every answer, with bands for the wording it took from earlier ones."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from massgen_core.analysis.borrowing import Borrowing, Traced, Version
from massgen_core.analysis.wording import count, step_title
from massgen_core.charts import style
from massgen_core.charts.style import OWN_SCALES, Chart, Scales, Theme
from massgen_core.events import RevisionDropped
from massgen_core.protocol.state import RunState

_HALF_WIDTH = 0.035
_TALLEST = 0.74
_MOST_SEPARATE_AREAS = 40
_THINNEST_IN_A_CROWD = 0.03


@dataclass(frozen=True)
class _Node:
    traced: Traced
    title: str
    x: float
    top: float
    height: float


class _Area(NamedTuple):
    outline: list[tuple[float, float]]
    colour: str
    text: str


def borrowing_chart(state: RunState, borrowing: Borrowing, theme: Theme, scales: Scales = OWN_SCALES) -> Chart:
    if not borrowing.answers:
        return Chart(
            "Each answer appears here once it is finished." if state.status == "running" else "No answer was finished."
        )
    names, colours = state.names, theme.colours(state)
    rows = {agent: i for i, agent in enumerate(names)}
    writing = [step for step in state.steps if step.kind in ("answer", "revise")]
    columns = {step.index: i for i, step in enumerate(writing)}
    last = max(len(writing), scales.writing_steps)
    scale = _TALLEST / max(
        1, scales.words, *(traced.words for traced in [*borrowing.answers.values(), borrowing.final] if traced)
    )

    def node(traced: Traced, title: str, x: float, middle: float) -> _Node:
        height = max(traced.words * scale, 0.08)
        return _Node(traced, title, x, middle - height / 2, height)

    nodes = {
        version: node(
            traced, f"{names[traced.agent]}, version {traced.version}", columns[traced.step], rows[traced.agent]
        )
        for version, traced in borrowing.answers.items()
    }
    everything, notes = list(nodes.values()), []
    if final := borrowing.final:
        everything.append(node(final, "The final answer", last, rows[final.agent]))
        notes.append(style.note(last + 0.07, rows[final.agent], "★", colours[final.agent]))
    crowded = sum(len(each.traced.taken) + 1 for each in everything) > _MOST_SEPARATE_AREAS
    areas = [band for target in everything for band in _bands(target, nodes, scale, colours, crowded)]
    areas += [_box(each, colours[each.traced.agent]) for each in everything]
    data = _merged(areas) if crowded else list(map(_trace, areas))
    for step in writing:
        for agent, row in rows.items():
            if step.index == 0 and agent in state.dropped and agent not in state.standing:
                notes.append(style.note(-_HALF_WIDTH, row, "dropped out", theme.muted))
            elif agent in step.standing and (
                agent not in step.shown or isinstance(step.outcomes.get(agent), RevisionDropped)
            ):
                notes.append(style.note(columns[step.index], row, "kept its answer", theme.muted, "center"))
    titles = [*map(step_title, writing), "Final answer"]
    xaxis = style.labelled_axis([*range(len(writing)), last], titles, side="top", range=[-0.1, last + 0.25])
    figure = style.figure(
        theme,
        max(len(rows), scales.agents),
        data,
        xaxis=xaxis,
        yaxis=style.agent_rows(state, theme, scales),
        annotations=notes,
    )
    return Chart(f"A band is wording carried into a later answer. {_finding(state, borrowing)}".strip(), figure)


def _bands(
    target: _Node, nodes: dict[Version, _Node], scale: float, colours: dict[str, str], crowded: bool
) -> list[_Area]:
    bands, arrival = [], target.top
    for version, words in sorted(target.traced.taken.items(), key=lambda item: nodes[item[0]].top):
        source, height = nodes[version], words * scale
        if crowded and words < _THINNEST_IN_A_CROWD * target.traced.words:
            continue
        leaving, points = min(height, source.height), 6 if crowded else 20
        # A band leaves from the side of its source that faces where it is going.
        offset = 0.5 if source.traced.agent == target.traced.agent else float(target.top > source.top)
        top, x0, x1 = source.top + (source.height - leaving) * offset, source.x + _HALF_WIDTH, target.x - _HALF_WIDTH
        outline = style.curve(x0, top, x1, arrival, points) + style.curve(
            x1, arrival + height, x0, top + leaving, points
        )
        text = f"{target.title} took {words / target.traced.words:.0%} of its wording from {source.title}."
        bands.append(_Area(outline, style.faded(colours[version[0]], 0.33), text))
        arrival += height
    return bands


def _box(node: _Node, colour: str) -> _Area:
    left, right, bottom = node.x - _HALF_WIDTH, node.x + _HALF_WIDTH, node.top + node.height
    outline = [(left, node.top), (right, node.top), (right, bottom), (left, bottom)]
    return _Area(outline, colour, f"{node.title}: {count(node.traced.words, 'word')}.")


def _trace(area: _Area) -> dict[str, Any]:
    hover = {"hoveron": "fills", "hoverinfo": "text", "text": style.inert(area.text)}
    return style.xy(area.outline) | _filled(area.colour) | hover


def _merged(areas: list[_Area]) -> list[dict[str, Any]]:
    """Hundreds of traces take Plotly seconds, so each colour becomes one, and a point in each area has its text."""
    traces: dict[str, dict[str, Any]] = {}
    for area in areas:
        trace = traces.setdefault(area.colour, style.xy([]) | _filled(area.colour) | {"hoverinfo": "skip"})
        for axis, values in zip("xy", zip(*area.outline, strict=True), strict=True):
            trace[axis] += [*values, None]
    middles = [_middle(area.outline) for area in areas]
    hover = {"hoverinfo": "text", "hovertext": [style.inert(area.text) for area in areas]}
    return [*traces.values(), style.xy(middles) | {"mode": "none"} | hover]


def _middle(outline: list[tuple[float, float]]) -> tuple[float, float]:
    """An outline starts at its top left corner, and is halfway round at its bottom right one."""
    (x0, y0), (x1, y1) = outline[0], outline[len(outline) // 2]
    return round((x0 + x1) / 2, 3), round((y0 + y1) / 2, 3)


def _filled(colour: str) -> dict[str, Any]:
    return {"mode": "lines", "fill": "toself", "fillcolor": colour, "line": {"width": 0, "simplify": False}}


def _finding(state: RunState, borrowing: Borrowing) -> str:
    names = state.names
    later = [(t, "its revision" if t.version > 1 else "its answer") for t in borrowing.answers.values() if t.step]
    if borrowing.final and state.final and state.final.presented:
        later.append((borrowing.final, "the final answer"))
    loans: Counter[str] = Counter()
    for traced, what in later:
        for (lender, _), words in traced.taken.items():
            if lender != traced.agent:
                share = words / traced.words
                loans[f"{names[traced.agent]} took {share:.0%} of {what} from {names[lender]}."] = words
    if loans:
        return loans.most_common(1)[0][0]
    if later:
        return "Nobody took wording from another agent."
    return "The final answer is a first answer, unchanged." if state.final else ""
