"""Fairness: each answer's votes, with and without its author's own."""

from massgen_core.analysis.votes import tally_without_self_votes
from massgen_core.findings.run.charts import no_votes
from massgen_core.findings.run.fairness import Fairness
from massgen_core.protocol.state import RunState
from massgen_core.render.charts import style
from massgen_core.render.charts.style import OWN_SCALES, Chart, Scales, Theme


def fairness_chart(state: RunState, audit: Fairness | None, theme: Theme, scales: Scales = OWN_SCALES) -> Chart:
    if audit is None:
        return Chart(no_votes(state))
    if audit.step.is_ranking or not audit.step.votes:
        return Chart(audit.self_votes)
    tally, colours = audit.step.tally, theme.colours(state)
    labels = style.name_labels(state, theme)
    backed = [agent for agent in state.names if tally[agent]]
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "width": 0.6,
            "base": column,
            "y": list(range(len(backed))),
            "x": [0.8 * counts[agent] / max(*tally.values(), scales.agents) for agent in backed],
            "text": [str(counts[agent]) for agent in backed],
            "textposition": "outside",
            "constraintext": "none",
            "textfont": {"color": theme.text},
            "marker": {"color": [colours[agent] for agent in backed], "cornerradius": 3, "line": {"width": 0}},
            "hoverinfo": "skip",
        }
        for column, counts in enumerate([tally, tally_without_self_votes(audit.step)])
    ]
    xaxis = style.labelled_axis([0.4, 1.4], ["All votes", "Without self-votes"], side="top", range=[0, 2])
    yaxis = style.row_axis([labels[agent] for agent in backed])
    figure = style.figure(theme, 0, data, barmode="overlay", xaxis=xaxis, yaxis=yaxis, height=36 + 30 * len(backed))
    return Chart(audit.self_votes, figure)
