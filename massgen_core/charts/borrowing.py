"""Borrowing: every version of every answer, with bands for the wording it took from earlier ones."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from massgen_core.analysis.borrowing import Borrowing, Traced, Version
from massgen_core.analysis.wording import count, step_title
from massgen_core.charts import style
from massgen_core.charts.style import OWN_SCALES, Chart, Scales, Theme
from massgen_core.events import RevisionDropped
from massgen_core.protocol.state import RunState

_HALF_WIDTH = 0.035
_TALLEST = 0.74


@dataclass(frozen=True)
class _Node:
    traced: Traced
    title: str
    x: float
    top: float
    height: float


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
    data = [band for target in everything for band in _bands(target, nodes, scale, colours)]
    data += [_box(each, colours[each.traced.agent]) for each in everything]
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


def _bands(target: _Node, nodes: dict[Version, _Node], scale: float, colours: dict[str, str]) -> list[dict[str, Any]]:
    bands, arrival = [], target.top
    for version, words in sorted(target.traced.taken.items(), key=lambda item: nodes[item[0]].top):
        source, height = nodes[version], words * scale
        leaving = min(height, source.height)
        # A band leaves from the side of its source that faces where it is going.
        offset = 0.5 if source.traced.agent == target.traced.agent else float(target.top > source.top)
        top, x0, x1 = source.top + (source.height - leaving) * offset, source.x + _HALF_WIDTH, target.x - _HALF_WIDTH
        outline = style.curve(x0, top, x1, arrival) + style.curve(x1, arrival + height, x0, top + leaving)
        text = f"{target.title} took {words / target.traced.words:.0%} of its wording from {source.title}."
        bands.append(_area(outline, style.faded(colours[version[0]], 0.33), text))
        arrival += height
    return bands


def _box(node: _Node, colour: str) -> dict[str, Any]:
    left, right, bottom = node.x - _HALF_WIDTH, node.x + _HALF_WIDTH, node.top + node.height
    outline = [(left, node.top), (right, node.top), (right, bottom), (left, bottom)]
    return _area(outline, colour, f"{node.title}: {count(node.traced.words, 'word')}.")


def _area(outline: list[tuple[float, float]], colour: str, text: str) -> dict[str, Any]:
    shape = {"mode": "lines", "fill": "toself", "fillcolor": colour, "line": {"width": 0}}
    return style.xy(outline) | shape | {"hoveron": "fills", "hoverinfo": "text", "text": style.inert(text)}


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
