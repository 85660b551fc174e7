"""Timeline: who was writing, voting or waiting, and when."""

from typing import Any

from massgen_core.analysis.wording import duration, step_title
from massgen_core.charts import style
from massgen_core.charts.style import OWN_SCALES, Chart, Scales, Theme
from massgen_core.protocol.state import RunState


def timeline_chart(state: RunState, theme: Theme, scales: Scales = OWN_SCALES) -> Chart:
    calls = [(step, call) for step in state.steps for call in step.calls.values()]
    if not calls and state.start.imported_from:
        return Chart("The imported log does not record when each agent was working.")
    if not calls:
        return Chart(
            "Each agent's work appears here once it starts." if state.status == "running" else "Nobody started."
        )
    names, colours, origin = state.names, theme.colours(state), state.steps[0].started_at
    rows = {agent: i for i, agent in enumerate(names)}
    starts = [round(call.started_at - origin, 2) for _, call in calls]
    lengths = [round((call.ended_at or state.updated_at) - call.started_at, 2) for _, call in calls]
    bars: dict[str, Any] = {
        "type": "bar",
        "orientation": "h",
        "width": 0.55,
        "base": starts,
        "x": lengths,
        "y": [rows[call.agent] for _, call in calls],
        "marker": {
            "color": [style.faded(colours[call.agent], 0.4 if step.is_vote else 1) for step, call in calls],
            "pattern": {"shape": ["/" if step.is_vote else "" for step, _ in calls], "fillmode": "overlay", "size": 6},
            "line": {"width": 0},
        },
        "text": ["✕" if call.failure else "" for _, call in calls],
        "textposition": "outside",
        "hoverinfo": "text",
        "hovertext": [
            style.inert(
                f"{names[call.agent]}, {step_title(step).lower()}: {duration(length)}"
                + (", unfinished" if call.failure else "")
            )
            for (step, call), length in zip(calls, lengths, strict=True)
        ],
    }
    ends = [*(step.started_at for step in state.steps[1:]), state.updated_at]
    took_s, slowest = max((end - step.started_at, step.index) for step, end in zip(state.steps, ends, strict=True))
    caption = (
        "Solid is writing, striped is voting, a gap is waiting. "
        f"The longest step: {step_title(state.steps[slowest]).lower()}, {duration(took_s)}."
    )
    xaxis = style.axis(ticksuffix=" s", showgrid=True, gridcolor=theme.line, rangemode="tozero")
    xaxis |= {"range": [0, 1.05 * scales.seconds]} if scales.seconds else {}
    return Chart(
        caption,
        style.figure(
            theme,
            max(len(rows), scales.agents),
            [bars],
            barmode="overlay",
            xaxis=xaxis,
            yaxis=style.agent_rows(state, theme, scales),
        ),
    )
