"""Replay, narration, changes, reused wording, fairness and what-if."""

import re

import pytest
from playwright.sync_api import expect

from massgen_core import run
from tests.support import scenes
from tests.support.dashboard import button, card, choose, expect_status, narration, open_card, plot

RESULT = "Birch won 2–1 with its first answer. Ash switched to Cedar."


@pytest.fixture
def shown(page, server):
    """The page, on a finished run. Its eleven calls are the only ones that may be made."""
    server.script = scenes.split
    page.goto(f"/run?id={run('Tell a story.', server.team(*scenes.STORIES)).id}")
    expect(narration(page)).to_have_text(RESULT)
    return page


def test_a_replay_steps_scrubs_and_plays_and_gives_nothing_away(shown, server):
    button(shown, "Replay").click()
    button(shown, "Pause").click()
    shown.get_by_label("Moment").fill("0")
    expect(narration(shown)).to_have_text("All 3 agents are answering at once, without seeing each other.")
    shown.get_by_label("Next step").click()
    expect(narration(shown)).to_have_text("Ash, Birch and Cedar each answered on their own.")
    assert not re.search(
        "version 2|Winner|Second vote|Voted for|tapped back|★|Revisions", shown.locator(".mg-run").first.inner_html()
    )
    expect(shown.get_by_text("Details", exact=True)).to_be_hidden()
    shown.get_by_label("Next step").click()
    expect(narration(shown)).to_have_text("Birch led the first vote 2–1.")
    expect(plot(shown, "rounds")).not_to_contain_text("replaced")

    linked = shown.context.new_page()
    linked.goto(shown.url)
    expect(narration(linked)).to_have_text("Birch led the first vote 2–1.")
    linked.get_by_label("Previous step").click()
    expect(narration(linked)).to_contain_text("each answered")
    linked.get_by_label("Speed").select_option("8")
    button(linked, "Play").click()
    expect(narration(linked)).to_have_text(RESULT)
    button(linked, "Close").click()
    expect(linked.get_by_text("Details", exact=True)).to_be_visible()
    assert "at=" not in linked.url and len(server.seen) == 11


def test_each_step_has_a_sentence_that_leads_to_its_moment(shown):
    sentence = "Birch led the second vote 2–1; Ash switched to Cedar, saying “Cedar's answer earns its ending”."
    expect(shown.locator(".mg-story dd").nth(3)).to_have_text(sentence)
    button(shown.locator(".mg-story"), "Second vote").click()
    expect(narration(shown)).to_have_text(sentence)


def test_a_card_flips_between_versions_and_shows_the_changed_words(shown):
    cedar = open_card(shown, "Cedar")
    button(cedar, "version 1").click()
    expect(cedar.locator(".mg-text:visible")).to_contain_text("just to be sure")
    cedar.get_by_text("show changes").click()
    expect(cedar.locator("ins:visible").last).to_contain_text("lost count")
    expect(cedar.locator("del:visible").last).to_contain_text("to be sure")


def test_the_final_answers_reused_wording_is_coloured_on_request_and_is_not_called_credit(shown):
    passages = shown.locator(".mg-credited")
    expect(passages.first).to_be_hidden()
    button(shown, "Reused wording ○").click()
    expect(passages).to_have_count(3)
    passages.last.hover()
    expect(shown.locator(".mg-source")).to_have_text(
        "Ash used these words first: “That night it tapped the tune on a hull.”"
    )
    expect(shown.locator(".mg-wording")).to_contain_text("That says nothing of whose ideas it holds")
    expect(shown.locator(".mg-final")).not_to_contain_text("%")
    colour = "element => getComputedStyle(element).borderBottomColor"
    assert passages.last.evaluate(colour) == card(shown, "Ash").get_by_role("heading").evaluate(
        "h => getComputedStyle(h).color"
    )


def test_fairness_shows_the_tally_without_self_votes_and_the_dissent(shown):
    expect(shown.get_by_text("Ash dissented")).to_have_count(0)
    shown.get_by_text("Details", exact=True).click()
    details = shown.locator(".mg-detail-charts")
    expect(details.get_by_text("In the second vote, without self-votes, 2–1 becomes 1–1")).to_be_visible()
    expect(details.locator(".mg-audit")).to_contain_text("Ash dissented, for Cedar: “Cedar's answer earns its ending.”")


def test_a_replay_goes_step_by_step_with_the_arrow_keys_and_can_hide_the_names_until_the_end(shown):
    shown.goto(f"{shown.url}&at=1")
    expect(shown.locator(".mg-moment")).to_contain_text("0:00 / ")
    shown.get_by_label("Hide names").check()
    expect(shown.locator(".mg-card h2").first).to_have_text("Agent 1")
    for title in ("First answers", "First vote", "Revisions", "Second vote"):
        shown.keyboard.press("ArrowRight")
        expect(shown.locator('[aria-current="step"]')).to_contain_text(title)
        assert not re.search("ash|birch|cedar", shown.locator(".mg-run").first.inner_text(), re.IGNORECASE)
    shown.keyboard.press("ArrowRight")
    expect(narration(shown)).to_have_text(RESULT)


def test_a_what_if_reuses_the_earlier_steps_and_links_both_ways(shown, server):
    server.script = scenes.agree
    shown.get_by_text("What if?", exact=True).click()
    shown.get_by_test_id("stRadio").get_by_text("4 Second vote").click()
    shown.get_by_text("Remove an agent").click()
    choose(shown, shown.get_by_role("combobox", name="Agent"), "Birch")
    button(shown, "Run the what-if").click()
    expect(shown.get_by_text("What if, from step 4 on, Birch is removed?")).to_be_visible()
    expect_status(shown, "completed")
    expect(card(shown, "Birch")).to_contain_text("Removed")
    expect(shown.get_by_text("The winner changed from Birch to Ash")).to_be_visible()
    assert len(server.seen) == 11 + 3
    shown.get_by_role("link", name="the run it started from").click()
    expect(narration(shown)).to_have_text(RESULT)
    expect(shown.locator(".mg-row")).to_contain_text(re.compile(r"What if, from step \d on, Birch is removed\?"))


def test_a_question_with_ten_short_options_leaves_the_answer_on_the_first_screen(page, server):
    options = "\n".join(f"{letter}. {number}" for number, letter in enumerate("ABCDEFGHIJ"))
    record = run(f"Which is prime?\n{options}", server.team("one", "two"))
    page.goto(f"/run?id={record.id}")
    expect(page.locator(".mg-prompt")).to_contain_text("J. 9")
    assert page.locator(".mg-prompt").bounding_box()["height"] < 100
