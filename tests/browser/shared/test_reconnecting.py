"""Tabs that are left open while a shared dashboard is killed and started again, with new links."""

import re
import threading

from playwright.sync_api import expect

from massgen_core import run
from massgen_core.reports.drafts import Draft
from massgen_core.store.runs import Store
from tests.browser.test_talks import field, run_id  # noqa: F401
from tests.support import scenes
from tests.support.dashboard import button, card, expect_status, open_card, slide_title, start_run
from tests.support.wire import Say


def take_new_links(dashboard):
    dashboard.presenter, dashboard.viewer = re.findall(r"http://\S+", dashboard.new_output())


def test_a_talks_edits_wait_for_the_new_link_and_the_phones_are_told(page, dashboard, phone, run_id):  # noqa: F811
    page.request.get(dashboard.presenter)
    closed, viewer = page.context.new_page(), phone(dashboard.viewer)
    closed.goto(f"/talk?id={run_id}&edit=1&slide=answer")
    page.goto(f"/talk?id={run_id}&edit=1&slide=vote")
    for shown in (slide_title(closed), slide_title(page), slide_title(viewer)):
        expect(shown).to_be_visible()
    with dashboard.killed():
        field(page, "Title").first.fill("Typed while")
        expect(page.get_by_role("status").first).to_contain_text("cannot be reached")
    take_new_links(dashboard)
    field(page, "Title").first.press_sequentially(" it restarted")
    field(closed, "Title").first.fill("From a tab that was closed")
    for tab in (page, closed):
        expect(tab.get_by_role("status").first).to_contain_text("once you open the new link")
    closed.close()

    expect(viewer.locator("main")).to_have_attribute("data-fault", re.compile("This link has ended"))
    tries = []
    viewer.on("websocket", lambda socket: tries.append(socket))
    viewer.wait_for_timeout(1500)
    assert tries == []

    page.request.get(dashboard.presenter)
    expect(slide_title(page)).to_have_text("Typed while it restarted")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    page.goto(f"/talk?id={run_id}&slide=answer")
    expect(slide_title(page)).to_have_text("From a tab that was closed")
    assert page.evaluate("localStorage.length") == 0


def test_pages_that_were_left_alone_offer_what_fresh_ones_would(page, dashboard, server):
    page.request.get(dashboard.presenter)
    draft = Draft(run=run("Tell a story.", server.team("ash")).id)
    with Store() as store:
        draft.save(store)
    case = page.context.new_page()
    case.goto(f"/case?id={draft.id}")
    case.get_by_label("Summary", exact=True).fill("Typed before the crash.")

    hold = threading.Event()
    first_try = Say("A half-written thought that never got its ending.", hold=hold)
    server.script = scenes.with_exceptions(scenes.split, answer_cedar=[first_try])
    live = start_run(page, server.team(*scenes.STORIES))
    expect(card(page, "Cedar")).to_contain_text("A half-written")
    beside = page.context.new_page()
    beside.goto(f"/teams?id={draft.run}&id={live}")
    expect(button(beside, "Stop all")).to_be_visible()
    with dashboard.killed():
        hold.set()
    take_new_links(dashboard)
    page.request.get(dashboard.presenter)

    expect(button(page, "Resume")).to_be_visible()
    expect(card(page, "Cedar").get_by_text("A half-written")).to_be_visible()
    expect(button(beside, "Stop all")).to_have_count(0)
    button(page, "Resume").click()
    expect_status(page, "completed")
    button(open_card(page, "Cedar"), "unfinished answer").click()
    expect(card(page, "Cedar").get_by_text("A half-written")).to_be_visible()
    expect(button(beside, "Pick blind")).to_be_enabled()

    button(case, "Save it instead").click()
    expect(case.locator(".mg-lede")).to_have_text("Typed before the crash.")
