"""Clicks, edits and messages are neither lost nor doubled, in whatever order they reach the server."""

import re
import threading

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from massgen_core import run
from massgen_core.reports.drafts import Draft, draft_with_id
from massgen_core.store.choices import picks_between
from massgen_core.store.runs import Store
from tests.support.dashboard import Dashboard, button
from tests.support.processes import wait_until
from tests.support.rigged import COMMAND, rigged
from tests.support.wire import Say

OPEN_AND_FIND_DRAFT = """async () => {
  document.querySelector("summary").click();
  await new Promise(requestAnimationFrame);
  const draft = [...document.querySelectorAll("button")].find((each) => each.textContent === "Draft");
  draft.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = draft.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""
SETTLED = "() => document.querySelector('details').getAnimations().length === 0"


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    with Dashboard(tmp_path_factory.mktemp("rigged"), COMMAND) as running:
        yield running


class Wire:
    """Lies between a page and Streamlit."""

    def __init__(self, page):
        self.requests, self.finished, self._page = [], 0, page
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, browser):
        self.server = browser.connect_to_server()

        def up(message):
            self.requests.append(message)
            self.server.send(message)

        def down(message):
            parsed = ForwardMsg.FromString(message)
            if parsed.HasField("script_finished") and parsed.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                self.finished += 1
            browser.send(message)

        browser.on_message(up)
        self.server.on_message(down)

    def until(self, condition):
        """Messages pass only while Playwright is asked something."""
        wait_until(lambda: self._page.evaluate("true") and condition())

    def repeat_last_click(self):
        """As the second click of a double click arrives when the first has already led to another page."""
        clicks = [
            message
            for message in self.requests
            if any(widget.trigger_value for widget in BackMsg.FromString(message).rerun_script.widget_states.widgets)
        ]
        finished = self.finished
        self.server.send(clicks[-1])
        self.until(lambda: self.finished > finished)


@pytest.fixture
def wire(page):
    return Wire(page)


@pytest.fixture
def draft(page, wire, server):
    """A case study, open in the editor."""
    new = Draft(run=run("Tell a story.", server.team("ash", "birch")).id)
    with Store() as store:
        new.save(store)
    server.script = lambda seen: "It keeps things short."
    page.goto(f"/case?id={new.id}")
    expect(page.locator(".mg-article")).to_be_visible()
    return new


def edit(page, wire, label, text):
    """Returns once the server has been sent the edit."""
    sent = len(wire.requests)
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Tab")
    wire.until(lambda: len(wire.requests) > sent)


def press_draft(page):
    page.get_by_text("Have a model draft").click()
    button(page, "Draft").click()


def test_an_edit_while_a_model_drafts_is_saved_at_once_and_the_outcome_stays_until_dismissed(page, wire, server, draft):
    finish, calls_before = threading.Event(), len(server.seen)
    server.script = lambda seen: Say("It keeps things short.", hold=finish)
    press_draft(page)
    wire.until(lambda: len(server.seen) > calls_before)
    button(page, "Draft").click()
    edit(page, wire, "Conclusion", "Mine, written meanwhile.")
    expect(page.locator(".mg-lesson")).to_contain_text("Mine, written meanwhile.")
    finish.set()
    expect(page.get_by_text("The model wrote 3 passages.")).to_be_visible()
    expect(page.get_by_text("Model-written by ash.")).to_have_count(3)

    edit(page, wire, "Summary", "Written afterwards.")
    expect(page.locator(".mg-lede")).to_have_text("Written afterwards.")
    expect(page.locator(".mg-lesson")).to_contain_text("Mine, written meanwhile.")
    button(page, "Dismiss").click()
    edit(page, wire, "Summary", "Written last.")
    expect(page.locator(".mg-lede")).to_have_text("Written last.")
    expect(page.get_by_text("The model wrote")).to_have_count(0)
    assert len(server.seen) - calls_before == 4


def test_a_click_is_kept_when_an_edit_follows_before_the_page_has_reached_its_button(page, wire, draft):
    with rigged("Studies.rows", "waits") as calls:
        press_draft(page)
        wire.until(calls)
        edit(page, wire, "Summary", "Straight after.")
    expect(page.locator(".mg-lede")).to_have_text("Straight after.")
    expect(page.get_by_text("The model wrote 4 passages.")).to_be_visible()


def test_edits_and_a_click_that_pile_up_behind_a_slow_save_are_all_kept(page, wire, draft):
    with rigged("Draft.save", "waits") as calls:
        edit(page, wire, "Title", "First")
        wire.until(calls)
        edit(page, wire, "Summary", "Second.")
        press_draft(page)
        edit(page, wire, "Conclusion", "Third.")
    expect(page.get_by_text("The model wrote 3 passages.")).to_be_visible()
    with Store() as store:
        stored = draft_with_id(store, draft.id)
    assert (stored.title, stored.texts["summary"].markdown) == ("First", "Second.")
    assert stored.texts["conclusion"].markdown == "Third."


def test_typing_on_in_a_field_while_its_last_edit_is_saved_loses_nothing(page, wire, draft):
    with rigged("Draft.save", "waits") as calls:
        edit(page, wire, "Summary", "Begun.")
        wire.until(calls)
        page.get_by_label("Summary", exact=True).fill("Begun. And")
    expect(button(page, "Use the text from the log")).to_be_visible()
    page.keyboard.type(" ended.")
    page.keyboard.press("Tab")
    expect(page.locator(".mg-lede")).to_have_text("Begun. And ended.")
    button(page, "Use the text from the log").click()
    expect(page.locator(".mg-lede")).to_contain_text("AI agents")
    expect(page.get_by_label("Summary", exact=True).first).to_have_value(re.compile("AI agents"))


def test_a_download_has_the_edit_that_its_own_click_ended_however_long_that_takes_to_save(page, draft):
    page.get_by_label("Summary", exact=True).fill("Typed at the last moment.")
    with rigged("Draft.save", "is slow"), page.expect_download(timeout=180_000) as download:
        page.get_by_role("button", name="HTML").click()
    assert download.value.suggested_filename == "case-study-tell-a-story.html"
    assert "Typed at the last moment." in download.value.path().read_text()


def test_a_button_stays_under_the_pointer_when_its_expander_has_just_opened(page, draft):
    page.mouse.move(*page.evaluate(OPEN_AND_FIND_DRAFT))
    page.mouse.down()
    page.wait_for_function(SETTLED)
    page.mouse.up()
    expect(page.get_by_text("The model wrote 4 passages.")).to_be_visible()


def test_a_late_second_click_neither_picks_again_nor_leads_back(page, wire, server):
    run_ids = [run("Tell a story.", server.team(model)).id for model in ("ash", "birch")]
    page.goto(f"/teams?id={run_ids[0]}&id={run_ids[1]}&pick=1")
    button(page, "Pick answer 1").click()
    expect(page.get_by_text("Blind picks so far: 1 pick")).to_be_visible()
    wire.until(lambda: wire.finished >= 2)
    wire.repeat_last_click()
    with Store() as store:
        assert picks_between(store, run_ids)[frozenset(run_ids)].total() == 1

    button(page, "Make a case study").click()
    expect(page.locator(".mg-article")).to_be_visible()
    address = page.url
    wire.repeat_last_click()
    expect(page.locator(".mg-article")).to_be_visible()
    expect(page).to_have_url(address)
