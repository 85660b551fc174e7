"""A talk in the agents' own words."""

import re
from dataclasses import replace
from io import BytesIO

from markupsafe import Markup
from pptx import Presentation

from massgen_core.analysis.replay import History
from massgen_core.protocol.reducer import fold
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.edits import Edits, SlideEdit, edited
from massgen_core.reports.talks.layout import panel_columns
from massgen_core.reports.talks.makers import comparison_talk, run_talk
from massgen_core.reports.talks.powerpoint.deck import to_pptx
from massgen_core.reports.talks.slides import Audience, LaneChart, PathChart
from tests.support import bakery, hard_runs, market
from tests.support.market import ASH_REASON, LINES
from tests.support.random_runs import branch
from tests.support.table import Table


def slides_of(state, notes=None, edits=None, **audience):
    talk = edited(run_talk(state, notes, Audience(**audience)), edits or Edits())
    return {slide.key: slide for slide in talk.shown}


def said(key):
    return f"“{LINES[key]}”"


def test_with_no_analyst_it_has_what_each_held_who_revised_and_why_the_vote_and_the_presenters_line():
    slides = slides_of(market.table().state)
    assert list(slides) == ["question", "team", "first-answers", "changes", "paths", "vote", "answer", "summary"]
    firsts = slides["first-answers"].panels
    assert [(panel.headline, panel.quotation.is_folded) for panel in firsts] == [
        (said(agent), True) for agent in market.BALLOTS
    ]
    assert slides["changes"].title == "Ash revised its answer; Cedar kept its answer"
    assert [(each.heading, each.earlier, each.headline, each.reason) for each in slides["changes"].panels] == [
        ("Ash", said("ash"), said("revised"), f"“{ASH_REASON[:-1]}”"),
        ("Cedar", "", said("cedar"), "“Nobody has priced the roof”"),
    ]
    assert (slides["answer"].title, slides["answer"].highlight) == (
        "The team's answer, in Birch's words",
        said("final"),
    )
    whole = "".join(map(slide_html, slides.values()))
    assert not re.search("same position|different position|changed position|came round", whole)


def test_the_chart_has_lanes_until_the_positions_are_known_and_never_the_final_answer():
    chart = slides_of(market.table().state)["paths"].figure
    assert isinstance(chart, LaneChart)
    assert [[stop.words or stop.remark for stop in lane.stops] for lane in chart.lanes] == [
        [said("ash"), said("revised")],
        [said("birch"), "unchanged"],
        [said("cedar"), "unchanged"],
    ]
    state = bakery.table().state
    assert isinstance(slides_of(state, bakery.notes(state))["paths"].figure, PathChart)
    assert slides_of(state)["paths"].source == "These are the answers' opening words."


def test_a_lanes_label_is_in_the_chart_and_in_no_agents_mouth():
    state = bakery.table().state
    notes = bakery.notes(state, positions=("Lane one", "Lane two", "Lane three"))
    slides = slides_of(state, notes, has_phones=True)
    assert [key for key, slide in slides.items() if "Lane " in slide_html(slide) + slide.notes] == ["paths"]


def test_excerpts_stay_where_a_line_is_missing_or_the_presenter_chose_one():
    table = Table("ab", asks=True).say(a=market.reply("ash"), b="Well.").stop()
    assert [panel.quotation.is_folded for panel in slides_of(table.state)["first-answers"].panels] == [True, False]
    edits = Edits(slides={"first-answers": SlideEdit(title="Mine", quotations={"ash 1": (14, 40)})})
    slide = slides_of(market.table().state, edits=edits)["first-answers"]
    assert (slide.title, [panel.quotation.is_folded for panel in slide.panels]) == ("Mine", [False, True, True])


def test_the_poll_has_lines_only_if_all_do_and_never_a_name():
    lines = LINES | {"cedar": "I, Cedar, would sell the site"}
    poll = slides_of(market.table(lines).state, has_phones=True)["poll"]
    expected = [said("birch"), said("revised"), "“I, (name hidden), would sell the site”"]
    assert sorted(panel.headline for panel in poll.panels) == sorted(expected)
    assert slide_html(poll).count("Pick this one") == 3
    open_ones = {agent: f"We should ask the traders first. Then we should decide on plan {agent}." for agent in "bcd"}
    table = Table("abcd", asks=True).say(a=market.reply("ash"), **open_ones)
    poll = slides_of(table.state, has_phones=True)["poll-first"]
    assert not any(panel.headline for panel in poll.panels) and panel_columns(poll) == 2


def test_a_live_slide_shows_a_line_or_a_reason_only_once_it_has_been_given():
    history = History()
    history.extend(market.table().log)
    shown = [Markup(slide_html(slides_of(history.at(at))["live"])).striptags() for at in range(1, len(history))]
    for words, given in ((LINES["ash"], "ash"), (ASH_REASON[:-1], "revised")):
        first = next(at for at, text in enumerate(shown, 1) if words in text)
        assert history.at(first).answers[-1].position == LINES[given]


def test_lines_and_reasons_stay_text():
    hostile = "**b** <img src=x> [l](http://x.example) $x^2$ \x1b"
    slides = list(slides_of(market.table(dict.fromkeys(LINES, hostile), hostile, hostile).state).values())
    html = "".join(map(slide_html, slides))
    assert "**b** &lt;img src=x&gt; [l](http://x.example) $x^2$" in html and not re.search("<(img|a|math)\\b", html)
    deck = Presentation(BytesIO(to_pptx("", slides)))
    table = next(shape.table for shape in deck.slides[4].shapes if shape.has_table)
    assert table.cell(1, 1).text == f"“{hostile[:-1]}\ufffd”"


def test_a_short_talk_says_how_the_team_works_once():
    slides = slides_of(Table("ab").stop().state)
    assert sum(slides["method"].lead in slide.lead for slide in slides.values()) == 1


def test_a_comparison_gives_each_presenters_line_and_claims_no_difference():
    tables = {"one": market.table(), "two": market.table(LINES | {"final": "Let cooks pay for the roof"})}
    final = tables["two"].log[-2]
    tables["two"].log[-2] = replace(final, event=final.event.model_copy(update={"text": "Let the cooks in, and see."}))
    runs = [(fold(hard_runs.entries_of(table, name)), None) for name, table in tables.items()]
    slide = next(each for each in comparison_talk(runs, None, Audience()).slides if each.key == "conclusions")
    assert slide.title == "It is not known whether they reached the same conclusion"
    assert [panel.headline for panel in slide.panels] == [said("final"), "“Let cooks pay for the roof”"]


def test_a_comparison_with_hidden_names_tells_of_the_what_if_without_a_name():
    table = bakery.table()
    original = fold(hard_runs.entries_of(table, "original"))
    branch(table, 1, "Cedar is removed", removed=("cedar",))
    changed = fold(hard_runs.entries_of(table.vote(ash="ash", birch="ash").say(ash="A second shop."), "changed"))
    *hidden, _ = comparison_talk([(original, None), (changed, None)], None, Audience(is_blind=True)).shown
    assert re.fullmatch(r"What if, from step 2 on, Agent \d is removed\?", hidden[1].title)
    assert "is a what-if of Team" in hidden[1].lead
    assert not re.search("Ash|Birch|Cedar", "".join(slide_html(slide) + slide.notes for slide in hidden))
