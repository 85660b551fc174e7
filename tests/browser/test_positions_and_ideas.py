"""A run's reading in the page: as it is made, stopped and made again, and what can be opened from it."""

import threading

import pytest
from playwright.sync_api import expect

from massgen_core import run
from massgen_core.store.readings import add_with_notes
from massgen_core.store.runs import Store
from tests.support import bakery
from tests.support.dashboard import (
    button,
    card,
    choose,
    expect_status,
    load_team,
    open_card,
    open_editor,
    plot,
    start_run,
)
from tests.support.wire import Say


@pytest.fixture
def read(page):
    """The page, on a finished run that has been read."""
    table = bakery.table()
    with Store() as store:
        add_with_notes(store, table.log, bakery.notes(table.state))
    page.goto("/run?id=table")
    expect(page.locator(".mg-banner")).to_contain_text("Ash came round")
    return page


def byline(page):
    return page.locator('[data-part="byline"]')


def test_the_first_screen_has_both_charts_and_every_mark_opens_its_sentence_by_keyboard(read):
    for chart in ("evolution", "rounds"):
        expect(plot(read, chart).locator(".main-svg").first).to_be_in_viewport(ratio=0.99)
    expect(plot(read, "evolution")).to_contain_text("came round")
    ideas = read.locator(".mg-ideas")
    button(ideas, "Ash took up: Idle ovens").press("Enter")
    expect(ideas.locator(".mg-quote:visible")).to_have_text("Ash, version 2: Your ovens are cold after noon.")
    button(ideas, "Cedar raised: Leases bind").press("Space")
    expect(ideas.locator(".mg-quote:visible")).to_contain_text("A lease is hard to leave.")
    button(read.locator(".mg-final"), "From Cedar").press("Enter")
    expect(read.locator(".mg-final .mg-quote:visible")).to_contain_text("A lease is hard to leave.")
    expect(read.locator(".mg-lit")).to_have_text("You sign no lease that you could regret.")
    read.set_viewport_size({"width": 390, "height": 800})
    read.wait_for_function(
        "run => run.scrollWidth <= run.clientWidth", arg=read.locator(".mg-run").first.element_handle()
    )


def test_the_reader_sets_two_versions_side_by_side_and_in_a_replay_has_none_from_later(read):
    reader = read.get_by_role("dialog", name="Reader")
    button(open_card(read, "Ash"), "changes in version 2").click()
    button(card(read, "Ash"), "Read wide").click()
    expect(reader.locator("del").first).to_contain_text("Open a second shop")
    expect(reader.locator("ins").first).to_contain_text("Sell wholesale after all")
    reader.get_by_role("combobox").last.select_option(label="nothing")
    expect(reader.locator(".mg-text:visible")).to_have_text(bakery.REVISED)
    read.keyboard.press("Escape")
    expect(button(card(read, "Ash"), "Read wide")).to_be_focused()

    button(read.locator(".mg-story"), "First answers").click()
    expect(read.locator(".mg-banner")).to_be_hidden()
    button(card(read, "Ash"), "Read wide").click()
    firsts = [f"{name}, first answer" for name in ("Ash", "Birch", "Cedar")]
    expect(reader.get_by_role("combobox").first.locator("option")).to_have_text(firsts)


def test_cards_gain_their_positions_live_and_the_analyst_can_be_stopped_and_replaced(page, server):
    may_vote, never = threading.Event(), threading.Event()

    def script(seen):
        if seen.purpose == "ballot":
            may_vote.wait(90)
        is_held = seen.purpose == "reading" and seen.model == "ash" and "Buy a van" in seen.prompt
        return Say(bakery.script(seen), hold=never if is_held else None)

    server.script = script
    try:
        start_run(page, server.team(*bakery.FIRST, analyst="ash"), bakery.PROMPT)
        expect(card(page, "Cedar").locator(".mg-position")).to_have_text("“Stay as you are.”")
        expect(plot(page, "evolution")).to_contain_text("Second shop")
    finally:
        may_vote.set()
    expect_status(page, "completed")
    page.reload()
    expect(byline(page)).to_contain_text("The analyst, ash, is reading")
    button(page, "Stop reading").click()
    expect(byline(page)).to_contain_text("The analyst, ash, was stopped")

    button(page, "Read again").click()
    choose(page, page.get_by_role("combobox", name="Analyst"), "cedar · 127")
    expect(page.get_by_role("dialog").get_by_text("cedar reads")).to_be_visible()
    button(page, "Start reading").click()
    expect(byline(page)).to_have_text("Read by cedar, which can be wrong.")
    expect(page.locator(".mg-banner")).to_contain_text("Ash came round")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_reading_a_run_asks_for_a_missing_key_first_and_says_when_it_is_rejected(page, server, monkeypatch):
    server.script = lambda seen: Say(status=401) if seen.purpose == "reading" else bakery.script(seen)
    team = server.team(*bakery.FIRST)
    for agent in team["agents"]:
        agent["backend"]["api_key_env"] = "BAKERY_KEY"
    monkeypatch.setenv("BAKERY_KEY", "the-key-of-the-terminal")
    page.goto(f"/run?id={run(bakery.PROMPT, team).id}")
    button(page, "Read this run").click()
    dialog = page.get_by_role("dialog")
    button(dialog, "Start reading").click()
    expect(dialog.get_by_text("BAKERY_KEY is not set")).to_be_visible()
    assert server.asked("reading") == []
    dialog.get_by_label("Needs a key").fill("a-key-that-is-wrong")
    page.keyboard.press("Enter")
    expect(dialog.get_by_text("Key entered")).to_be_visible()
    button(dialog, "Start reading").click()
    expect(page.locator('[data-part="reading-trouble"]')).to_contain_text("rejected the key")
    expect(page.locator(".mg-banner")).to_contain_text("Birch won 2–1")


def test_the_editor_chooses_the_analyst_and_edit_and_run_keeps_it(page, server):
    server.script = bakery.script
    load_team(page, server.team(*bakery.FIRST))
    expect(page.get_by_role("combobox", name="Analyst")).to_have_value("Off")
    choose(page, page.get_by_role("combobox", name="Analyst"), "Cedar's model")
    page.get_by_label("Prompt", exact=True).fill(bakery.PROMPT)
    button(page, "Run").click()
    expect(byline(page)).to_have_text("Read by cedar, which can be wrong.")
    page.get_by_role("link", name="Edit and run").click()
    open_editor(page)
    expect(page.get_by_role("combobox", name="Analyst")).to_have_value("Cedar's model")
