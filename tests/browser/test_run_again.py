"""Run again, and Edit and run."""

import re
import threading
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from massgen_core import run
from massgen_core.config.loading import load_config
from massgen_core.store.index import Filter
from massgen_core.store.runs import Store
from massgen_core.teams.requirements import downloads_ahead
from massgen_core.transfer.imports import import_path
from tests.support.dashboard import button, expect_status
from tests.support.interrupted import KEY, checking_the_key, keyed
from tests.support.table import Table
from tests.support.wire import Say
from tests.transfer.logs import agreed


def stored(words):
    with Store() as store:
        return [each.id for each in store.summaries(wanted=Filter(f'"{words}"'))]


def expect_another_run(page, than, status="completed"):
    expect(page).not_to_have_url(re.compile(than))
    expect(page.locator("[data-again-run]")).not_to_have_attribute("data-again-run", than)
    expect_status(page, status)


@pytest.mark.parametrize(
    "press",
    [
        lambda again: again.dblclick(),
        lambda again: again.dblclick(delay=200),
        lambda again: again.evaluate("button => (button.click(), setTimeout(() => button.click(), 30))"),
    ],
    ids=["at once", "slowly", "as two presses"],
)
def test_two_clicks_start_one_run_and_after_going_back_a_click_starts_another(page, server, request, press):
    prompt = request.node.callspec.id
    first = run(prompt, server.team("one")).id
    page.goto(f"/run?id={first}")
    press(button(page, "Run again"))
    expect_another_run(page, than=first)
    page.go_back()
    expect(page.locator("[data-again-run]")).to_have_attribute("data-again-run", first)
    assert len(stored(prompt)) == len(server.seen) == 2
    button(page, "Run again").click()
    expect_another_run(page, than=first)
    assert len(stored(prompt)) == 3


def test_it_works_from_a_replay_by_keyboard_and_gives_way_to_stop_while_the_run_goes(page, server):
    first = run("Once more", server.team("one", "two")).id
    server.script = lambda seen: Say("Half and half", hold=threading.Event())
    page.goto(f"/run?id={first}&at=2")
    button(page, "Run again").press("Enter")
    expect_another_run(page, than=first, status="running")
    expect(page.get_by_role("group", name="Replay")).to_be_hidden()
    expect(button(page, "Run again")).to_be_hidden()
    button(page, "Stop").click()
    expect(button(page, "Run again")).to_be_visible()


def test_a_missing_key_is_asked_for_and_a_rejected_one_can_be_replaced(page, server):
    server.script = checking_the_key
    first = run("Behind a key", keyed(server, "one")).id
    dialog = page.get_by_role("dialog")
    page.goto(f"/run?id={first}")
    button(page, "Run again").click()
    button(dialog, "Start the run").click()
    expect(dialog.get_by_role("alert")).to_contain_text("is not set")
    dialog.get_by_label("Needs a key").fill("sk-wrong-0123456789")
    button(dialog, "Start the run").click()
    expect_another_run(page, than=first, status="failed")
    expect(dialog).to_be_hidden()

    failed = page.url.partition("id=")[2]
    button(page, "Run again").click()
    expect(dialog).to_contain_text("the key was rejected for One")
    dialog.get_by_role("button", name="Key entered").click()
    dialog.get_by_label("Needs a key").fill(KEY)
    button(dialog, "Start the run").click()
    expect_another_run(page, than=failed)
    assert len(stored("Behind a key")) == 3


def test_a_what_if_of_a_follow_up_is_run_again_as_a_what_if_in_the_same_thread(page, server):
    first = run("Begin.", server.team("one", "two")).id
    second = run("Go on.", follows=first).id
    page.goto(f"/run?id={second}")
    page.get_by_text("What if?").click()
    page.get_by_label("Note to the team").fill("Be brief.")
    button(page, "Run the what-if").click()
    expect_another_run(page, than=second)
    what_if = page.url.partition("id=")[2]
    button(page, "Run again").dblclick()
    expect_another_run(page, than=what_if)
    expect(page.locator(".mg-run").first).to_contain_text("the team is told “Be brief.”")
    page.get_by_role("link", name="Begin.").click()
    expect(page.get_by_role("list", name="Follow-ups").locator("article")).to_contain_text(
        ["Go on.", "What if", "What if"]
    )
    page.get_by_role("link", name="Edit and run").click()
    expect(page.get_by_label("Prompt", exact=True)).to_have_value("Begin.")


def test_a_download_is_said_before_anything_starts(page, dashboard):
    table = Table("a", "Not on this computer").say(a="Hello.")
    team = load_config({"agents": [{"id": "a", "backend": {"type": "local", "model": "nobody/tiny-1B"}}]}).team
    start = table.state.start.model_copy(update={"run_id": "local", "team": team})
    with Store() as store:
        store.add([replace(table.log[0], event=start), *table.log[1:]])
    page.goto("/run?id=local")
    download = downloads_ahead([team])[0]
    expect(page.locator(".st-key-conversation")).to_contain_text(download)  # by the box for a follow-up
    for _ in range(2):
        button(page, "Run again").click()
        expect(page.get_by_role("dialog")).to_contain_text(download)
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_be_hidden()
    assert stored("Not on this computer") == ["local"]


def test_an_imported_run_says_what_will_differ_and_why_it_cannot_run_and_leads_to_editing(page):
    with Store() as store:
        run_id = import_path(store, agreed().write())[0].start.run_id
    dialog = page.get_by_role("dialog")
    page.goto(f"/run?id={run_id}")
    expect(page.get_by_role("link", name="Edit and run")).to_have_attribute("href", f"./?from={run_id}")
    button(page, "Run again").click()
    expect(dialog).to_contain_text("by this dashboard's rules")
    expect(dialog.get_by_role("alert")).to_contain_text("is not known")
    expect(button(dialog, "Start the run")).to_be_disabled()
    page.evaluate("window.notReloaded = true")
    dialog.get_by_role("link", name="Edit it first").click()
    expect(page.get_by_label("Prompt", exact=True)).to_be_visible()
    expect(dialog).to_be_hidden()
    assert page.evaluate("window.notReloaded")
