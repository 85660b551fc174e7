"""Timeline: who was writing, voting or waiting, and when."""

from massgen_core.analysis.captions import has_ranking, step_ends, step_title
from massgen_core.findings.run.charts import longest_step
from massgen_core.findings.run.tools import doing, outcome
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.render.charts import style
from massgen_core.render.charts.style import OWN_SCALES, Chart, Scales, Theme
from massgen_core.text.formats import duration

_LEAST_SHARE = 0.01


def timeline_chart(state: RunState, theme: Theme, scales: Scales = OWN_SCALES) -> Chart:
    calls = style.joined(_calls(state, step, theme, end) for step, end in step_ends(state))
    if not calls:
        return Chart(longest_step(state))
    pattern = {"shape": calls.pop("stripes"), "fillmode": "overlay", "size": 6}
    marker = {"color": calls.pop("colour"), "pattern": pattern, "line": {"width": 0}}
    bars = {"type": "bar", "orientation": "h", "width": 0.55, "textposition": "outside", "hoverinfo": "text"}
    judging = "ranking" if has_ranking(state) else "voting"
    tools = " uncoloured is a tool," if state.tool_uses else ""
    caption = f"Solid is writing, striped is {judging},{tools} a gap is waiting. {longest_step(state)}"
    xaxis = style.axis(ticksuffix=" s", showgrid=True, gridcolor=theme.line, rangemode="tozero")
    if scales.seconds:
        xaxis["range"] = [0, 1.05 * scales.seconds]
    data = [{**bars, **calls, "marker": marker}]
    return Chart(caption, style.by_agent(state, theme, scales, data, barmode="overlay", xaxis=xaxis))


@per_step
def _calls(state: RunState, step: Step, theme: Theme, end: float) -> style.Columns:
    """Draws a step's calls and uses of tools. One that has not ended is drawn up to `end`."""
    names, colours, title = state.names, theme.colours(state), step_title(step).lower()
    rows, bars = {agent: i for i, agent in enumerate(names)}, []
    for call in step.calls.values():
        length_s = round((call.ended_at or end) - call.started_at, 2)
        hover = f"{names[call.agent]}, {title}: {duration(length_s)}"
        if call.failure:
            hover += ", unfinished"
        bars.append(
            {
                "base": round(call.started_at - state.steps[0].started_at, 2),
                "x": length_s,
                "y": rows[call.agent],
                "colour": style.faded(colours[call.agent], 0.4 if step.is_vote else 1),
                "stripes": "/" if step.is_vote else "",
                "text": "✕" if call.failure else "",
                "hovertext": style.inert(hover),
            }
        )
    for use in step.tool_uses:
        if use.started_at is None:
            continue
        # It is given a width that can be seen and pointed at, however quick it was.
        length_s = round((use.ended_at or end) - use.started_at, 2)
        remark = f", {outcome(use)}" if outcome(use) else ""
        bars.append(
            {
                "base": round(use.started_at - state.steps[0].started_at, 2),
                "x": max(length_s, round(_LEAST_SHARE * (end - state.steps[0].started_at), 2)),
                "y": rows[use.agent],
                "colour": theme.text,
                "stripes": "",
                "text": "",
                "hovertext": style.inert(f"{names[use.agent]}: {doing(use.request)}, {duration(length_s)}{remark}"),
            }
        )
    return style.columns_of(bars)
