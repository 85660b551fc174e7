"""The chart of how the answers evolved: in lanes, or on paths between positions."""

from itertools import groupby

import plotly.graph_objects as go
import pytest

from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.corrections import Regrouped, Renamed, Target
from massgen_core.analysis.evolution import evolution_of
from massgen_core.analysis.reading import reading_of
from massgen_core.analysis.replay import History
from massgen_core.render.charts.evolution import evolution_chart
from massgen_core.render.charts.style import LIGHT, Scales, initials_of
from tests.support import bakery, high_street
from tests.support.random_runs import branch
from tests.support.table import Table, crowded_table


def chart_of(state, notes=None):
    return evolution_chart(state, reading_of(state, notes), trace_run(state), LIGHT)


def written_in(chart):
    return [" | ".join(part["text"] for part in box["parts"]) for box in chart.figure["layout"]["meta"]["boxes"]]


def rows_of_markers(figure):
    """Each marker's text, with the label of the row that it is nearest to."""
    axis, dots = figure.layout.yaxis, figure.data[-1]
    rows = dict(zip(axis.tickvals, axis.ticktext, strict=True))
    return [(text, rows[min(rows, key=lambda row: abs(row - y))]) for text, y in zip(dots.text, dots.y, strict=True)]


def test_with_no_analyst_each_lane_has_its_agents_lines_reasons_and_borrowed_wording():
    chart, lines = chart_of(high_street.table().state), high_street.LINES
    assert written_in(chart) == [
        *lines.values(),
        f"{high_street.NEW_LINE} | Reason: “{high_street.WHY_MOVED}”",
        "68%",
        "Kept its answer",
        f"Kept its answer | Reason: “{high_street.WHY_HELD}”",
        f"★ Ash | {high_street.FINAL_LINE}",
    ]
    assert chart.caption == "A band is reused wording: Ash took 68% of the words of its revision from Birch."
    assert len(go.Figure(chart.figure).layout.yaxis.ticktext) == 3


def test_each_agent_goes_from_row_to_row_with_its_own_words_and_the_final_answers_row_stands_out():
    state = bakery.table().state
    chart = chart_of(state, bakery.notes(state))
    assert chart.caption == "Three positions became two."
    ash_first, _, _, ash_later, *_, final = rows_of_markers(go.Figure(chart.figure))
    assert ash_first[0] == ash_later[0] == "<b>A</b>" and final[0] == "★"
    assert "Second shop" in ash_first[1] and "<b>Wholesale</b>" in final[1] and ash_later[1] == final[1]
    written = written_in(chart)
    assert written[:4:3] + written[-2:] == [
        "Open a second shop.",
        "Sell wholesale after all.",
        "came round",
        "held out",
    ]


def test_on_paths_a_marker_tells_of_the_reason_and_the_borrowed_wording():
    table = Table(prompt="What is 17 * 23?", asks=True)
    working = "Multiply seventeen by twenty, and add three more seventeens."
    table.say(a=high_street.tagged(working, "391"), b="381", c="381").vote(a="a", b="a", c="a", improve="b")
    chart = chart_of(table.say(b=high_street.tagged(f"{working} Sorry.", "391", "I slipped.")).state)
    assert chart.caption == "Two positions at first and at the end, but one agent moved."
    hover = "<b>B, version 2</b><br>“391”<br>Its reason: “I slipped.”<br>Wording: 90% from A."
    assert hover in chart.figure["data"][-1]["hovertext"]


def test_ten_agents_in_one_row_do_not_hide_each_other_and_an_unclear_answer_has_a_row_of_its_own():
    answers = dict.fromkeys("abcdefghi", "The answer is 391.") | {"j": "Herons wade in shallow water."}
    chart = chart_of(Table("abcdefghij", prompt="What is 17 * 23?").say(**answers).state)
    figure = go.Figure(chart.figure)
    assert len(set(figure.data[-1].y)) == 10
    assert figure.layout.yaxis.ticktext[-1] == "<i>Not grouped</i>"
    assert chart.caption.endswith("Some answers could not be grouped.")


def test_an_answer_that_the_analyst_has_yet_to_reach_shows_at_once_and_is_not_drawn_as_a_move():
    state = bakery.table().state
    notes = bakery.notes(state)
    chart = chart_of(state, notes.model_copy(update={"status": "reading", "notes": notes.notes[:3]}))
    assert chart.caption == "Three positions so far. Some answers have yet to be read."
    assert "Opens: “Sell wholesale after all.”" in written_in(chart)
    paths = [shape["line"] for shape in chart.figure["layout"]["shapes"] if shape["type"] == "path"]
    assert paths[0]["dash"] == "dot"


@pytest.mark.parametrize(
    ("third", "revision", "forms"),
    [("381", "Who can say?", [False, True]), ("Who can say?", "It is 391.", [False])],
)
def test_a_live_chart_changes_its_form_at_most_once(third, revision, forms):
    table = Table(prompt="What is 17 * 23?").say(a="391", b="390", c=third).vote(a="a", b="a", c="a", improve="c")
    history = History()
    history.extend(table.say(c=revision).vote(a="a", b="a", c="a").say(a="Well.").log)
    states = map(history.at, range(1, len(history) + 1))
    drawn = (evolution_of(state, reading_of(state), trace_run(state)).has_paths for state in states)
    assert [form for form, _ in groupby(drawn)] == forms


def test_a_corrected_label_and_a_corrected_grouping_show_as_such():
    state = bakery.table().state
    shop, wholesale = (
        Target(kind="position", label=label, places=[((agent, 1), 0)])
        for agent, label in (("ash", "Second shop"), ("birch", "Wholesale"))
    )
    corrections = (
        Renamed(id="1", target=shop, label="A new shop"),
        Regrouped(id="2", target=wholesale, answer=("cedar", 1), span=(0, 16)),
    )
    chart = chart_of(state, bakery.notes(state, corrections=corrections))
    figure = go.Figure(chart.figure)
    assert "A new shop<br>(corrected)" in figure.layout.yaxis.ticktext[0]
    assert "diamond" in figure.data[-1].marker.symbol and "a person's correction" in chart.caption


def test_a_lane_says_that_its_agent_dropped_out_or_was_removed():
    assert written_in(chart_of(crowded_table().state))[-1] == "Dropped out"
    table = high_street.table()
    branch(table, 2, "Cedar is removed", removed=("cedar",))
    assert written_in(chart_of(table.say(ash="Something else.").state))[-1] == "Removed"


def test_a_crowd_has_one_shape_for_all_the_bands_from_each_agent():
    bands = [shape for shape in go.Figure(chart_of(crowded_table().state).figure).layout.shapes if shape.fillcolor]
    assert len(bands) == 5 and sum(shape.path.count("M") for shape in bands) > 20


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


def test_runs_side_by_side_share_their_columns():
    states = [high_street.table().state, Table().answer().state]
    figures = [evolution_chart(each, reading_of(each), trace_run(each), LIGHT, Scales.of(states)) for each in states]
    assert len({chart.figure["layout"]["xaxis"]["range"][1] for chart in figures}) == 1
