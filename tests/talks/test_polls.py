"""What a poll offers, and where a vote stays."""

import re
from dataclasses import replace

import pytest

from massgen_core.protocol.inquiries import Inquiries
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.makers import comparison_talk, run_talk
from massgen_core.reports.talks.slides import Audience
from tests.support import bakery, hard_runs, takeover
from tests.support.high_street import tagged
from tests.support.table import Table
from tests.talks.test_slides import renamed

WORKING = "Let me look at this carefully, one step at a time.\n\n" + "Each step follows from the one before. " * 60


def polls(state, notes=None, **votes):
    talk = run_talk(replace(state, inquiries=Inquiries(polls=votes)), notes, Audience(has_phones=True))
    return {slide.key: slide for slide in talk.slides}


def voted_for(slides, stored):
    """The option that a phone with that stored vote has ticked, and the votes that the result gives it."""
    poll = slides["poll"]
    [number] = [at for at, option in enumerate(poll.options) if stored in option.picked_as]
    return poll.panels[number], slides["poll-result"].figure.rows[number].amounts[0].text


def revised(first, second):
    """A table at which Ash has written twice, while Birch keeps to a pier."""
    table, pier = Table(("ash", "birch"), asks=True), tagged("Build a pier.", "A pier")
    table.due()
    table.holds_between_steps = True
    return table.say(ash=first, birch=pier).tell(takeover.note()).say(ash=second, birch=pier).state


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Plant trees.", "Pave it over."),
        (tagged("Plant trees.", "Trees"), tagged("Pave it over.", "Paving")),
    ],
)
def test_a_vote_stays_with_the_open_answer_that_was_picked_when_its_author_revises(first, second):
    slides = polls(revised(first, second), latest={"@1 ash": 2})
    panel, votes = voted_for(slides, "@1 ash")
    assert (panel.quotation.markdown, votes, len(slides["poll"].options)) == ("Plant trees.", "2 of 2", 3)


def test_a_vote_goes_on_to_a_revision_that_has_the_same_line():
    slides = polls(revised(tagged("Plant trees.", "Trees"), tagged("Plant oaks.", "Trees")), latest={"@1 ash": 1})
    assert (voted_for(slides, "@1 ash")[0].quotation.markdown, len(slides["poll"].options)) == ("Plant oaks.", 2)


def test_a_vote_stays_with_its_position_when_the_agent_that_stood_for_it_has_left_it():
    panel, votes = voted_for(polls(takeover.with_the_note().state, latest={"@1 ash": 1}), "@1 ash")
    assert (panel.headline.strip("“”"), votes) == ("Yes", "1 of 1")


def test_long_answers_with_no_lines_are_offered_by_the_answers_that_they_state():
    first = {agent: f"{WORKING}\n\nFINAL ANSWER: {answer}" for agent, answer in zip("abcd", "EAAC", strict=True)}
    poll = polls(hard_runs.voted(first, first["b"], prompt="Which option is right?").state)["poll"]
    assert sorted(panel.headline.strip("“”") for panel in poll.panels) == ["A", "C", "E"]


def test_a_comparisons_poll_offers_them_so_too():
    finals = {name: f"{WORKING}\n\nFINAL ANSWER: {answer}" for name, answer in (("one", "E"), ("two", "A"))}
    tables = {
        name: hard_runs.voted(dict.fromkeys("abc", text), text, prompt="Which option?") for name, text in finals.items()
    }
    talk = comparison_talk([(renamed(table, name), None) for name, table in tables.items()], None, Audience(True))
    [poll] = [slide for slide in talk.slides if slide.options]
    assert sorted(panel.headline.strip("“”") for panel in poll.panels) == ["A", "E"]


def test_open_answers_that_an_analyst_has_read_are_offered_by_the_sentences_that_state_their_positions():
    state = bakery.table().state
    poll = polls(state, bakery.notes(state))["poll"]
    assert poll.panels and all(panel.headline.strip("“”") in panel.quotation.markdown for panel in poll.panels)
    assert all(panel.headline for panel in poll.panels)


def test_a_poll_names_no_agent_and_does_not_claim_that_the_room_cannot_tell():
    assert not re.search("Ash|Birch|Cedar|unnamed", slide_html(polls(bakery.table().state)["poll"]))
