"""The slides of a run in which people took part."""

from dataclasses import replace

from massgen_core.protocol.inquiries import Inquiries, Interview
from massgen_core.reports.talks.as_html import slide_html
from tests.support import takeover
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
    return table.say(**{agent: takeover.answer(agent, "No", "The tender.") for agent in takeover.AGENTS})


def test_a_polls_letters_stay_when_the_agents_vote():
    table = all_moved()
    before = talk_on(table)["poll"].options
    assert talk_on(table.vote(ash="ash", birch="ash", cedar="ash"))["poll"].options == before


def test_an_empty_second_poll_does_not_deny_the_first():
    slides = talk_on(all_moved(), polls={"first": {"@1 ash": 2}})
    assert slides["poll-result"].title == "Nobody has voted in this poll"


def test_the_live_slide_shows_what_a_mover_had_said_and_leads_on_to_the_second_poll():
    slides = talk_on(all_moved())
    assert list(slides)[2:] == ["poll-first", "poll-first-result", "live", "poll", "poll-result"]
    assert [panel.earlier.strip("“”") for panel in slides["live"].panels] == ["Yes", "", "Yes"]


def test_the_slide_on_who_moved_after_a_note_quotes_it():
    assert talk_on(takeover.with_the_note())["changes"].lead == f"The note: “{takeover.TENDER[:-1]}”."
