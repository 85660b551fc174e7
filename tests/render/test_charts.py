import plotly.graph_objects as go
import pytest

from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.reading import reading_of
from massgen_core.findings.run.fairness import fairness
from massgen_core.protocol.reducer import apply
from massgen_core.render.charts.agreement import agreement_chart
from massgen_core.render.charts.evolution import evolution_chart
from massgen_core.render.charts.fairness import fairness_chart
from massgen_core.render.charts.style import DARK, LIGHT
from massgen_core.render.charts.timeline import timeline_chart
from massgen_core.render.charts.votes import rounds_chart
from tests.support.table import FAULT, Table, split_table


def charts(state):
    others = (agreement_chart, timeline_chart, rounds_chart)
    audited = fairness_chart(state, fairness(state), LIGHT)
    evolution = evolution_chart(state, reading_of(state), trace_run(state), LIGHT)
    return [evolution, *(chart(state, LIGHT) for chart in others), audited]


def troubled():
    table = Table("abcdef").say(a="…", b="Two.", c="Three.", d="Four.", e="Five.", f=FAULT)
    return table.say(e=FAULT).vote(a="a", b="b", c="a", d="b").vote(c="a").stop()


@pytest.mark.parametrize("table", [split_table, troubled, lambda: Table("a").answer(), lambda: Table("a").say(a=FAULT)])
def test_every_chart_has_a_sentence_at_every_moment_and_ends_as_a_valid_plotly_figure(table):
    state = None
    for entry in table().log:
        state = apply(state, entry)
        assert all(chart.caption.endswith(".") for chart in charts(state))
    for chart in charts(state):
        assert chart.figure is None or go.Figure(chart.figure).data


def test_the_sentences_are_computed_from_the_run():
    evolution, _, _, rounds, _ = charts(split_table().state)
    assert evolution.caption.endswith("Cedar took 58% of the words of its revision from Birch.")
    assert rounds.caption.endswith("2–1 becomes 1–1, a tie between Birch and Cedar.")
    assert "In the second vote, without self-votes" in rounds.caption


def test_tiles_mark_self_votes_changes_and_replaced_votes_in_words():
    figure = rounds_chart(split_table().state, LIGHT).figure
    assert figure["data"][0]["text"] == [
        "for itself",
        "for itself",
        "for Birch",
        "for Cedar<br>(changed)",
        "for itself",
        "for Birch",
    ]
    assert figure["layout"]["xaxis"]["ticktext"] == ["First vote<br>(replaced)", "Second vote", "Votes received"]
    assert figure["data"][1]["text"] == ["0", "2 ★", "1"]


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_every_agents_colour_is_readable_as_text(theme):
    def luminance(colour):
        channels = [int(colour[i : i + 2], 16) / 255 for i in (1, 3, 5)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    for colour in (*theme.agents, theme.muted):
        darker, lighter = sorted([luminance(colour), luminance(theme.surface)])
        assert lighter / darker >= 4.5
