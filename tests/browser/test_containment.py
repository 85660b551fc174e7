"""A fault of our own is told in a sentence, logged once, kept to its part of the page, and over when it stops."""

import threading

import pytest
from playwright.sync_api import expect

from massgen_core import run
from massgen_core.logfile import log_path
from massgen_core.reports.drafts import Draft
from massgen_core.store.runs import Store
from tests.support import scenes
from tests.support.dashboard import Dashboard, button, expect_status, import_module, start_run, turn_to
from tests.support.processes import stored_bytes, wait_until
from tests.support.rigged import COMMAND, PRIVATE, rigged
from tests.support.wire import Say

KEY = "sk-proj-a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6"
FEED_A_STAGE_THAT_THROWS = """(messages) => {
  const stage = { shown: {}, warn: (text) => (stage.warning = text ?? "") };
  stage.update = (parts) => {
    if (parts.pace === "unusable") throw new Error("No such pace");
    Object.assign(stage.shown, parts);
  };
  const connection = new Connection(stage);
  return messages.map((message) => {
    connection.receive(message);
    connection.show();
    return [stage.shown.story, stage.warning];
  });
}"""


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    with Dashboard(tmp_path_factory.mktemp("rigged"), COMMAND) as running:
        yield running


@pytest.fixture
def editor(page, server):
    draft = Draft(run=run("Tell a story.", server.team("ash", "birch")).id)
    with Store() as store:
        draft.save(store)
    page.goto(f"/case?id={draft.id}")
    expect(page.locator(".mg-article")).to_be_visible()
    return page


@pytest.fixture
def held(server):
    """A run on this server goes on until the event is set."""
    finish = threading.Event()
    server.script = scenes.with_exceptions(present=Say("The last word is here.", hold=finish))
    yield finish
    finish.set()


def told(page, doing):
    sentence = f"had a fault of its own while {doing} (ZeroDivisionError). The details are in {log_path()}"
    return page.get_by_role("alert").filter(has_text=sentence)


def edit(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Tab")


def banner(page):
    return page.locator(".mg-run").first.get_attribute("data-fault") or ""


def test_a_page_that_fails_says_where_the_log_is(page, new_faults):
    with rigged("Store.summaries", "fails"):
        page.goto("/runs")
        expect(told(page, "showing this page")).to_be_visible()
    assert len(new_faults()) == 1
    assert "in _listing" in log_path().read_text()
    assert PRIVATE not in log_path().read_text() + page.content()


def test_a_part_that_fails_leaves_the_rest_of_its_page(editor, new_faults):
    with rigged("Studies.rows", "fails"):
        edit(editor, "Summary", "Still saved.")
        expect(told(editor, "working on this part of the page")).to_be_visible()
        expect(editor.locator(".mg-lede")).to_have_text("Still saved.")
    edit(editor, "Summary", "Whole again.")
    expect(editor.get_by_role("alert")).to_have_count(0)
    assert len(new_faults()) == 1


def test_a_callback_that_fails_says_so_each_time_and_leaves_the_page(editor, new_faults):
    with rigged("Draft.save", "fails"):
        for title in ("Once", "Twice"):
            edit(editor, "Title", title)
            expect(told(editor, "carrying out your last action")).to_be_visible()
            button(editor, "Dismiss").click()
    edit(editor, "Summary", "Saved now.")
    expect(editor.locator(".mg-lede")).to_have_text("Saved now.")
    assert len(new_faults()) == 1


def test_a_job_that_fails_says_so(editor, new_faults):
    editor.get_by_text("Have a model draft").click()
    with rigged("Draft.save", "fails"):
        button(editor, "Draft").click()
        expect(told(editor, "having a model draft")).to_be_visible()
    assert len(new_faults()) == 1


def test_a_download_that_fails_says_so_and_can_be_asked_for_again(page, server, new_faults):
    run("Export me.", server.team("ash"))
    page.goto("/runs")
    button(page, "Manage").first.click()
    expect(button(page, "Export as a file")).to_be_visible()
    with rigged("Store.entries", "fails"):
        button(page, "Export as a file").click()
        expect(page.locator(".mg-tray")).to_contain_text(
            f"this file (ZeroDivisionError). The details are in {log_path()}"
        )
    with page.expect_download() as download:
        button(page, "Export as a file").click()
    assert "Export me." in download.value.path().read_text()
    assert len(new_faults()) == 1


def test_a_fragment_that_fails_on_its_timer_is_logged_once_and_goes_on(page, server, held, new_faults):
    finished = run("Tell a story.", server.team("oak")).id
    run_id = start_run(page, server.team("ash", "birch"))
    page.goto(f"/teams?id={finished}&id={run_id}&pick=1")
    expect(page.get_by_text("Still working")).to_be_visible()
    with rigged("Store.is_live", "fails") as calls:
        expect(told(page, "working on this part of the page")).to_be_visible()
        wait_until(lambda: calls() >= 3)
    held.set()
    expect(button(page, "Pick answer 1")).to_be_visible()
    assert len(new_faults()) == 1


def test_the_live_talk_and_the_room_say_so_and_catch_up_and_viewers_see_no_path(page, server, held, new_faults):
    run_id = start_run(page, server.team("ash", "birch"))
    page.goto(f"/talk?id={run_id}&slide=live")
    viewer = page.context.new_page()
    viewer.goto("/watch")
    expect(viewer.locator(".mg-box")).to_contain_text(["Presenting"])
    with rigged("Follower.now", "fails") as calls:
        wait_until(lambda: banner(page) and banner(viewer) and calls() >= 6)
        assert f"(ZeroDivisionError). The details are in {log_path()}" in banner(page)
        assert "cannot be kept up to date" in banner(viewer)
        assert log_path().name not in viewer.content()
        wait_until(lambda: calls() >= 12)
        assert {"viewers' page" in line for line in new_faults()} == {True, False}
        wait_until(lambda: calls() >= 18)
        held.set()
    page.wait_for_url("**slide=first-answers*")
    turn_to(page, "answer")
    for each in (page, viewer):
        expect(each.locator(".mg-slide h1")).to_contain_text("The team's answer")
        expect(each.locator(".mg-prose")).to_contain_text("The last word is here.")
        assert banner(each) == ""
    assert new_faults() == []  # each was logged once


def test_a_run_that_cannot_be_drawn_when_it_is_opened_appears_once_it_can(page, server, new_faults):
    run_id = run("Tell a story.", server.team("ash")).id
    with rigged("RunView.parts", "fails"):
        page.goto(f"/run?id={run_id}")
        wait_until(lambda: str(log_path()) in banner(page))
        expect(page.get_by_placeholder("Ask a follow-up")).to_be_visible()
    expect_status(page, "completed")
    ahead, by_socket = sorted(new_faults(), key=lambda line: "drawing it" in line)
    assert "getting a run's page ready" in ahead and "drawing it" in by_socket


def test_a_fault_in_the_conversation_leaves_the_run(page, server, new_faults):
    run_id = run("Tell a story.", server.team("ash")).id
    with rigged("_Conversation.render", "fails"):
        page.goto(f"/run?id={run_id}")
        expect(page.locator(".st-key-conversation [data-fault*=ZeroDivisionError]")).to_be_visible()
        expect(page.locator(".mg-final")).to_contain_text("ash")
        assert banner(page) == ""
    expect(page.locator("[data-fault]")).to_have_count(0)
    assert len(new_faults()) == 1


def test_columns_that_fail_say_so_in_place_and_fill_in_later(page, server, new_faults):
    first, second = (run("Tell a story.", server.team(model)).id for model in ("ash", "birch"))
    with rigged("RunView.parts", "fails"):
        page.goto(f"/teams?id={first}&id={second}")
        expect(told(page, "drawing it")).to_have_count(2)
        expect(page.get_by_text("How the final answers differ")).to_be_visible()
    expect(page.locator(".mg-final").last).to_contain_text("of birch")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert len(new_faults()) == 1


@pytest.mark.parametrize("spoiled", [{"pace": "unusable"}, {"pace": [200, " patches nothing"]}])
def test_a_part_that_throws_in_the_browser_stops_no_other_and_is_flagged_until_it_is_shown(page, spoiled):
    import_module(page, "connection.js")
    messages = [spoiled | {"story": "one"}, {"story": "two"}, {"pace": "usable"}]
    seen = page.evaluate(FEED_A_STAGE_THAT_THROWS, messages)
    flagged = [(story, "may be out of date" in warning) for story, warning in seen]
    assert flagged == [("one", True), ("two", True), ("two", False)]


def test_a_typed_key_is_removed_and_the_person_is_told_and_what_only_resembles_one_is_kept(editor, dashboard):
    lookalike = "sk-learn-pipelines-for-beginners-and-others"
    edit(editor, "Summary", f"See {lookalike}.")
    expect(editor.locator(".mg-lede")).to_have_text(f"See {lookalike}.")
    expect(editor.get_by_text("held a key")).to_have_count(0)
    for label in ("Title", "Summary"):
        edit(editor, label, f"Mine is {KEY}")
        expect(editor.get_by_label(label, exact=True)).to_have_value("Mine is [key]")
        expect(editor.get_by_text("held a key")).to_be_visible()
        button(editor, "Dismiss").click()

    editor.get_by_role("link", name="Runs", exact=True).click()
    button(editor, "Manage").first.click()
    editor.get_by_label("Name", exact=True).fill(f"Run with {KEY}")
    button(editor, "Rename").click()
    expect(editor.locator(".mg-row").first).to_contain_text("Run with [key]")
    expect(editor.get_by_text("held a key")).to_be_visible()
    assert KEY.encode() not in stored_bytes(dashboard.home)
