"""The chart of each agent's path between positions."""

import plotly.graph_objects as go
import pytest

from massgen_core.analysis.reading import reading_of
from massgen_core.render.charts.positions import positions_chart
from massgen_core.render.charts.style import LIGHT, initials_of
from tests.support import bakery
from tests.support.table import Table


def chart_of(state, notes=None):
    return positions_chart(state, reading_of(state, notes), LIGHT)


def rows_of_markers(figure):
    """Each marker's text and column, with the label of the row that it is nearest to."""
    axis = figure.layout.yaxis
    rows = dict(zip(axis.tickvals, axis.ticktext, strict=True))
    dots = [trace for trace in figure.data if trace.mode == "markers+text"]
    places = [place for trace in dots for place in zip(trace.text, trace.x, trace.y, strict=True)]
    return [(text, x, rows[min(rows, key=lambda row: abs(row - y))]) for text, x, y in places]


def test_each_agent_goes_from_row_to_row_and_the_final_answers_row_stands_out():
    state = bakery.table().state
    chart = chart_of(state, bakery.notes(state))
    figure = go.Figure(chart.figure)
    assert chart.caption == "Three positions became two."
    ash_first, ash_later, *_, final = rows_of_markers(figure)
    assert ash_first[:2] == ("<b>A</b>", 0) and "Second shop" in ash_first[2]
    assert ash_later[:2] == ("<b>A</b>", 1) and final[:2] == ("★", 2)
    assert "<b>Wholesale</b>" in final[2] and ash_later[2] == final[2]
    assert [note.text for note in figure.layout.annotations] == ["came round", "held out"]


def test_the_caption_tells_of_a_move_that_leaves_as_many_positions_as_before():
    table = Table(prompt="What is 17 * 23?").say(a="391", b="381", c="381").vote(a="a", b="a", c="a", improve="b")
    caption = chart_of(table.say(b="It is 391.").state).caption
    assert caption == "Two positions at first and at the end, but one agent moved."


def test_ten_agents_in_one_row_do_not_hide_each_other_and_an_unclear_answer_has_a_row_of_its_own():
    answers = dict.fromkeys("abcdefghi", "The answer is 391.") | {"j": "Herons wade in shallow water."}
    chart = chart_of(Table("abcdefghij", prompt="What is 17 * 23?").say(**answers).state)
    figure = go.Figure(chart.figure)
    assert len(set(figure.data[-1].y)) == 10
    assert figure.layout.yaxis.ticktext[-1] == "<i>Not known</i>"
    assert chart.caption.endswith("Some answers' positions are not known.")


def test_an_answer_that_the_analyst_has_yet_to_reach_is_not_drawn_as_unknown():
    state = bakery.table().state
    notes = bakery.notes(state)
    chart = chart_of(state, notes.model_copy(update={"status": "reading", "notes": notes.notes[:3]}))
    assert "Not known" not in str(chart.figure)
    assert chart.caption == "Three positions so far. Some answers have yet to be read."


@pytest.mark.parametrize(
    ("names", "initials"),
    [
        (["Ash", "birch"], ["A", "B"]),
        (["Agent 1", "Agent 10"], ["1", "10"]),
        (["Gemini Pro", "Gemini Flash"], ["P", "F"]),
        (["Grok", "Gemini"], ["Gr", "Ge"]),
        (["🎵", "🎶"], ["1", "2"]),
    ],
)
def test_no_two_agents_share_an_initial(names, initials):
    assert initials_of(names) == initials
