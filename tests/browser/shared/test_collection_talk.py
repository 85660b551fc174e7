"""A collection is presented as one talk, with a live slot, to a room with phones."""

import re
import secrets
import threading

import pytest
from playwright.sync_api import expect

from massgen_core import load, run
from massgen_core.reports.library.collection import Collection, LiveSlot, OwnSlide, RunItem, collection_with_id
from massgen_core.reports.talks.of_collection import RECORDING
from massgen_core.store.runs import Store
from tests.browser.shared.test_talk_fit import OVERFLOW
from tests.support import takeover
from tests.support.axe import serious_findings
from tests.support.dashboard import button, slide_title, turn_to
from tests.support.interrupted import KEY, checking_the_key, keyed
from tests.support.processes import stored_bytes
from tests.support.room import box
from tests.support.scenes import with_exceptions
from tests.support.takeover import AGENTS, PROMPT, TENDER
from tests.support.wire import Say


@pytest.fixture
def presenter(page, dashboard, server):
    server.script = takeover.script
    page.request.get(dashboard.presenter)
    page.set_viewport_size({"width": 1280, "height": 720})
    return page


def gather(*items):
    collection = Collection(title=f"Agents {secrets.token_hex(2)}", introduction="Two cases.", items=list(items))
    with Store() as store:
        collection.save(store)
    return collection.id


def item_of(collection_id, key):
    with Store() as store:
        return collection_with_id(store, collection_id).item(key)


def expect_slide(page, key):
    page.wait_for_function("key => talk.key === key && talk.place >= 0", arg=key)


def open_at(page, talk, key, more=""):
    page.goto(f"/talk?id={talk}&slide={key}{more}")
    expect_slide(page, key)


def keys(page):
    return page.evaluate("talk.slides.map((slide) => slide.key)")


def field(page, name):
    return page.get_by_role("textbox", name=name).first


def select(page, key):
    page.locator(f'.mg-outline [data-key="{key}"] button').first.click()
    expect(page.locator(".mg-form > div")).to_have_attribute("data-key", key)


def expect_saved(page):
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def prepare(page, talk, prefix=""):
    """Rewords the answer, writes a note on it, and adds a slide after it."""
    open_at(page, talk, f"{prefix}answer", "&edit=1")
    field(page, "Title").fill("They said buy")
    field(page, "Notes").fill("Ask for objections.")
    button(page, "Add a slide").click()
    field(page, "Text, in Markdown").fill("Over to **you**")
    expect(page.locator(".mg-prose strong")).to_have_text("you")
    expect_saved(page)


def held(server):
    go = threading.Event()
    server.script = with_exceptions(takeover.script, answer_cedar=[Say(takeover.answer("cedar", "Yes"), hold=go)])
    return go


def pick(phone, line):
    button(box(phone, f"“{line}”"), "Pick this one").click()
    expect(button(box(phone, f"“{line}”"), "✓ Your pick")).to_be_visible()


def test_polls_questions_notes_and_the_conversation_are_those_of_the_item_on_screen(
    presenter, dashboard, server, phone
):
    page, (one, other) = presenter, (run(f"{PROMPT} ({number})", server.team(*AGENTS)).id for number in (1, 2))
    talk = gather(RunItem(key="a", run=one), RunItem(key="gone", run="deleted"), RunItem(key="b", run=other))
    viewer = phone(dashboard.viewer)
    page.goto(f"/talk?id={talk}")
    expect(page.get_by_text("Part of the collection is missing")).to_be_visible()
    expect(page.get_by_role("link", name="Close")).to_have_attribute("href", f"/collection?id={talk}")
    button(page, "Start").click()
    expect(viewer.locator(".mg-slide")).to_contain_text("Two cases.")
    expect(button(page, "Conversation")).to_be_hidden()
    expect(viewer.get_by_label("Your question")).to_be_hidden()

    turn_to(page, "b/poll")
    expect(viewer.locator(".mg-poll")).to_be_visible()
    pick(viewer, "No")
    expect(page.get_by_text("1 vote so far")).to_be_visible()
    with Store() as store:
        assert [bool(store.state(each).inquiries.polls) for each in (one, other)] == [False, True]
    viewer.get_by_label("Your question").fill(TENDER)
    button(viewer, "Send").click()
    with page.expect_popup() as opening:
        page.keyboard.press("n")
    notes = opening.value
    expect(notes.locator(".mg-queue li")).to_contain_text(TENDER)
    turn_to(notes, "a/poll", "PageUp")
    expect_slide(page, "a/poll")
    expect(notes.locator(".mg-queue li")).to_have_count(0)
    expect(page.get_by_text("0 votes so far")).to_be_visible()

    turn_to(notes, "b/vote", "PageDown")
    button(notes.locator(".mg-queue li"), "Send").click()  # the run has ended, so this starts a what-if
    for window in (page, notes):
        expect(button(window, "Back to the collection")).to_be_visible()
    expect(slide_title(page)).to_be_visible()
    button(page, "Back to the collection").click()
    for window in (page, notes):
        window.wait_for_url(re.compile(f"id={talk}"))
        expect_slide(window, "b/vote")


def test_the_editor_changes_an_own_slide_in_the_collection_and_says_what_was_deleted(presenter, server):
    page, ended = presenter, run(PROMPT, server.team(*AGENTS)).id
    talk = gather(OwnSlide(key="x", title="Agenda"), RunItem(key="a", run=ended), OwnSlide(key="y", title="Thanks"))
    open_at(page, talk, "x/own-x", "&edit=1")
    field(page, "Text, in Markdown").fill("- Buying")
    expect(page.locator(".mg-prose li")).to_have_text("Buying")
    button(page.locator('.mg-outline [data-key="x/own-x"]'), "Move down").click()
    page.wait_for_function("talk.slides.at(-2).key === 'x/own-x'")
    assert item_of(talk, "x").text == "- Buying"
    select(page, "opening")
    button(page, "Add a slide").dblclick()
    page.wait_for_function("talk.place === 1 && talk.key.includes('/own-')")
    assert serious_findings(page) == []

    with Store() as store:
        store.delete(ended)
    expect(page.get_by_role("navigation", name="Slides")).to_contain_text("may have been deleted. The talk skips it.")
    assert len(keys(page)) == 4
    with page.expect_download():
        button(page, "PowerPoint").click()
    expect(page.get_by_text("The file is saved. Item 2 is left out.")).to_be_visible()


def test_the_live_slot_starts_once_keeps_its_prepared_slides_and_goes_on_in_order(presenter, dashboard, server, phone):
    page, rehearsal = presenter, run(PROMPT, server.team(*AGENTS, max_cost_usd=0.5)).id
    talk = gather(LiveSlot(key="l", rehearsal=rehearsal), OwnSlide(key="z", title="Thanks"))
    prepare(page, talk, "l/")
    go, viewer, calls = held(server), phone(dashboard.viewer), len(server.seen)
    open_at(page, talk, "l/live")
    page.reload()
    expect(button(page, "Start the live run")).to_be_visible()
    assert len(server.seen) == calls and serious_findings(page) == []
    button(page, "Start the live run").evaluate("button => (button.click(), button.click())")
    expect(viewer.locator(".mg-growing").last).to_contain_text("view of cedar")
    page.reload()
    button(page, "Pause").click()
    expect(button(page, "Pausing after this step. Undo")).to_be_visible()
    go.set()
    expect(button(page, "Next step")).to_be_visible()
    turn_to(page, "l/poll-first")
    page.keyboard.press("c")
    expect(page.get_by_label("To whom")).to_be_visible()
    tools = page.locator("main > footer").get_by_role("button")
    assert tools.count() == 9 and len({round(each.bounding_box()["y"]) for each in tools.all()}) == 1
    pick(viewer, "Yes")
    page.get_by_label("A note or a question").fill(TENDER)
    page.keyboard.press("Enter")
    expect(page.locator(".mg-said")).to_contain_text(TENDER)
    button(page, "Run to the end").click()

    page.wait_for_function("talk.slides.some((slide) => slide.key === 'l/summary')")
    order, live = keys(page), item_of(talk, "l").on_stage
    assert page.evaluate("talk.place") == order.index("l/poll-first-result") + 1 <= order.index("l/changes")
    assert len(server.asked("answer")) == 2 * len(AGENTS) and load(live).final_position == "No"
    turn_to(page, "l/poll-first", "PageUp")
    expect(button(box(viewer, "“Yes”"), "✓ Your pick")).to_be_visible()  # though Ash has left it
    turn_to(page, "l/answer", "PageDown")
    assert "They said buy" not in page.content() and "Ask for objections." in page.evaluate(
        "talk.slides[talk.place].notes"
    )
    page.keyboard.press("PageDown")
    expect(page.locator(".mg-prose")).to_have_text("Over to you")
    expect(page.get_by_text(RECORDING)).to_have_count(0)
    with Store() as store:
        assert store.state(live).team.orchestrator.max_cost_usd == 0.5


def test_one_key_goes_to_the_rehearsal_which_says_so_until_the_slot_is_reset(presenter, dashboard, server, phone):
    page, rehearsal = presenter, run(PROMPT, server.team(*AGENTS)).id
    talk = gather(LiveSlot(key="l", rehearsal=rehearsal), OwnSlide(key="z", title="Thanks"))
    prepare(page, talk, "l/")
    server.script, viewer = lambda _: Say(status=404, error="no file /srv/private"), phone(dashboard.viewer)
    open_at(page, talk, "l/live")
    button(page, "Start the live run").click()
    expect(slide_title(viewer)).to_have_text("The live run did not finish")
    for _ in range(2):
        page.keyboard.press("r")
    expect_slide(page, "l/first-answers")
    page.reload()
    expect_slide(page, "l/first-answers")
    for key in [key for key in keys(page) if key.startswith("l/")]:
        turn_to(page, key, "ArrowLeft" if key == "l/question" else "ArrowRight")
        expect(slide_title(viewer)).to_have_text(slide_title(page).inner_text())
        for screen in (page, viewer):
            expect(screen.get_by_text(RECORDING)).to_be_in_viewport()
        if key == "l/poll":
            pick(viewer, "No")
            assert serious_findings(page) == serious_findings(viewer) == []
        assert (slide_title(page).inner_text() == "They said buy") == (key == "l/answer")
    page.keyboard.press("End")
    expect(slide_title(viewer)).to_have_text("Thanks")
    for screen in (page, viewer):
        expect(screen.get_by_text(RECORDING)).to_have_count(0)

    page.keyboard.press("Escape")
    button(page, "Reset for the next audience").click()
    expect(page.get_by_role("dialog")).to_contain_text("polls are thrown away")
    assert serious_findings(page) == []
    button(page, "Reset it").click()
    expect(page.get_by_text("You start it from its slide")).to_be_visible()
    assert item_of(talk, "l") == LiveSlot(key="l", rehearsal=rehearsal)
    with Store() as store:
        assert not store.state(rehearsal).inquiries.polls


def test_the_presenter_can_leave_a_slow_run_and_come_back_and_a_reset_stops_it(presenter, server):
    page, talk = presenter, gather(LiveSlot(key="l", rehearsal=run(PROMPT, server.team(*AGENTS)).id))
    held(server)
    open_at(page, talk, "l/live", "&blind=1")
    button(page, "Start the live run").click()
    expect(page.locator(".mg-growing").first).to_be_visible()
    page.keyboard.press("r")
    expect_slide(page, "l/first-answers")
    assert not re.search("Ash|Birch|Cedar", page.locator("main").inner_text()) and keys(page)[-1] == "l/names"
    button(page, "Leave the recording").click()
    expect_slide(page, "l/live")
    live = item_of(talk, "l").on_stage
    page.keyboard.press("Escape")
    button(page, "Reset for the next audience").click()
    button(page, "Reset it").click()
    page.goto(f"/talk?id={live}")
    expect(page.locator("main")).to_have_attribute("data-status", "ended")
    assert load(live).status == "stopped"


def test_a_missing_key_is_told_beforehand_and_one_that_was_typed_is_lent_to_the_slot(presenter, dashboard, server):
    page, server.script = presenter, checking_the_key
    rehearsal = run("Behind a key", keyed(server, "one")).id
    talk = gather(LiveSlot(key="l", rehearsal=rehearsal))
    page.goto(f"/talk?id={talk}")
    expect(page.get_by_text("It cannot start yet")).to_contain_text("is not set")
    open_at(page, talk, "l/live")
    button(page, "Start the live run").click()
    expect(page.get_by_role("dialog")).to_contain_text("Paste it under Run again")
    page.keyboard.press("r")
    expect(page.get_by_text(RECORDING)).to_be_visible()
    button(page, "Leave the recording").click()
    expect_slide(page, "l/live")

    page.goto(f"/run?id={rehearsal}")
    button(page, "Run again").click()
    page.get_by_role("dialog").get_by_label("Needs a key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_text("Key entered")).to_be_visible()
    page.keyboard.press("Escape")
    tab = page.context.new_page()
    open_at(tab, talk, "l/live")
    button(tab, "Start the live run").click()
    tab.wait_for_function("talk.slides.some((slide) => slide.key === 'l/answer')")
    assert KEY.encode() not in stored_bytes(dashboard.home)


def test_run_again_keeps_the_slides_that_were_prepared(presenter, server):
    page, rehearsal = presenter, run(PROMPT, server.team(*AGENTS)).id
    prepare(page, rehearsal)
    page.goto(f"/run?id={rehearsal}")
    button(page, "Run again").click()
    expect(page).not_to_have_url(re.compile(rehearsal))
    page.goto(page.url.replace("/run?", "/talk?") + "&slide=live")
    expect_slide(page, "first-answers")
    turn_to(page, "answer")
    expect(slide_title(page)).not_to_have_text("They said buy")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".mg-prose")).to_have_text("Over to you")


def test_the_phones_return_to_the_first_talk_when_a_second_is_closed(presenter, dashboard, server, phone):
    first, second = (run(prompt, server.team("ash")).id for prompt in ("The first question?", "The second question?"))
    viewer, tab = phone(dashboard.viewer), presenter.context.new_page()
    open_at(presenter, first, "question")
    expect(slide_title(viewer)).to_have_text("The first question?")
    open_at(tab, second, "question")
    expect(slide_title(viewer)).to_have_text("The second question?")
    tab.close()
    expect(slide_title(viewer)).to_have_text("The first question?")


def test_a_slot_whose_engine_was_killed_in_mid_run_still_goes_to_its_rehearsal(presenter, dashboard, server):
    page, talk = presenter, gather(LiveSlot(key="l", rehearsal=run(PROMPT, server.team(*AGENTS)).id))
    held(server)
    open_at(page, talk, "l/live")
    button(page, "Start the live run").click()
    expect(page.locator(".mg-growing").first).to_be_visible()
    dashboard.kill_engine()
    expect(slide_title(page)).to_have_text("The live run did not finish")
    button(page, "Rehearsal (R)").click()
    expect_slide(page, "l/first-answers")


def test_the_longest_title_and_introduction_fit_their_slide(presenter):
    words = "Our agents weigh a question, and then they vote on it. "
    collection = Collection(title=(words * 4)[:200], introduction=((words * 9 + "\n") * 5)[:2000])
    with Store() as store:
        collection.save(store)
    open_at(presenter, collection.id, "opening")
    expect(presenter.locator(".mg-prose")).to_contain_text("Our agents")
    found = presenter.evaluate(OVERFLOW)
    assert found["faults"] == [] and found["smallest"] >= 12
