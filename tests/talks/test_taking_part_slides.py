"""The slides of a run in which people took part."""

from dataclasses import replace
from io import BytesIO

from pptx import Presentation

from massgen_core.protocol.inquiries import Inquiries, Interview
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.edits import MOST_SLIDES
from massgen_core.reports.talks.powerpoint.deck import to_pptx
from tests.support import takeover
from tests.support.table import Table
from tests.talks.test_slides import slides_of

BOTH_POLLS = {"first": {"@1 ash": 2}, "latest": {"@2 ash": 2, "@1 cedar": 1}}


def talk_on(table, **inquiries):
    return slides_of(replace(table.state, inquiries=Inquiries(**inquiries)), has_phones=True)


def test_an_agents_reply_is_formatted_and_its_html_stays_text():
    reply = "I had **two** reasons.\n\n| Case | Value |\n|---|---|\n| Keeps | 18 |\n\n<img src=x onerror=alert(1)>"
    asked = Interview(id="i", agent="ash", moment=1, after_notes=1, question="Why?", reply=reply, status="done")
    html = slide_html(talk_on(takeover.with_the_note(), asked=(asked,))["interviews"])
    assert "<strong>two</strong>" in html and "<table" in html and "<img" not in html


def all_moved():
    """Every agent has left Yes, so Ash's answers stand for both of the second poll's options."""
    table = takeover.after_the_first_vote().tell(takeover.note())
    table.holds_between_steps = True
    return table.say(**{agent: takeover.answer(agent, "No", "The tender.") for agent in takeover.AGENTS})


def test_a_polls_letters_stay_when_the_agents_vote():
    table = all_moved()
    before, table.holds_between_steps = talk_on(table)["poll"].options, False
    assert talk_on(table.vote(ash="ash", birch="ash", cedar="ash"))["poll"].options == before


def test_votes_for_answers_that_have_since_been_revised_are_not_called_the_agents_choice():
    result = talk_on(all_moved(), polls=BOTH_POLLS)["poll-result"]  # their only vote was 2–1 for Yes
    assert (result.title, result.figure.series) == (
        "The room chose the position of Ash, Birch and Cedar",
        ("The room",),
    )


def test_an_empty_second_poll_does_not_deny_the_first():
    slides = talk_on(all_moved(), polls={"first": {"@1 ash": 2}})
    assert slides["poll-result"].title == "Nobody has voted in this poll"


def test_the_live_slide_shows_what_a_mover_had_said_and_leads_on_to_the_second_poll():
    slides = talk_on(all_moved())
    assert list(slides)[2:] == ["poll-first", "poll-first-result", "live", "poll", "poll-result"]
    assert [panel.earlier.strip("“”") for panel in slides["live"].panels] == ["Yes", "", "Yes"]


def test_the_slide_on_who_moved_after_a_note_quotes_it():
    assert talk_on(takeover.with_the_note())["changes"].reminder.headline == takeover.TENDER


def test_the_chart_has_the_note_and_the_rooms_path_even_in_a_long_talk():
    slides = talk_on(takeover.with_the_note(), polls=BOTH_POLLS)
    keys, chart = list(slides), slides["paths"].figure
    assert len(keys) > MOST_SLIDES and keys.index("paths") > keys.index("poll-result")
    assert chart.description.endswith("The room: Yes, then No. Note before step 2.")
    html = slide_html(slides["paths"])
    assert (html.count('class="mg-note-mark"'), html.count('<i class="mg-of-the-room"')) == (1, 2)

    [native] = Presentation(BytesIO(to_pptx("", [slides["paths"]]))).slides
    plot = next(shape.chart for shape in native.shapes if shape.has_chart).plots[0]
    heights = {each.name: list(each.values) for each in plot.series}
    assert list(plot.categories) == [" ", "First answers", "Note", "After the note"]
    assert heights["The room"] == [None, 4, None, 1] and heights["Note"] == [None, None, 6.5, None]


def test_the_chart_does_not_give_away_the_only_poll_which_follows_it():
    slides = talk_on(takeover.with_the_note(), polls={"latest": BOTH_POLLS["latest"]})
    assert "The room" not in slides["paths"].figure.description


def test_lanes_mark_the_note_too():
    table = Table("ab")
    table.due()
    table.holds_between_steps = True
    table.say(a="Plant trees.", b="Build a pier.").tell(takeover.note("The river floods."))
    table.say(a="Plant willows.", b="Build a pier.").vote(a="a", b="a").say(a="Willows.")
    assert "<span>Note</span>" in slide_html(talk_on(table)["paths"])
