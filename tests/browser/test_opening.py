"""The banner in the first HTML of a run's page."""

import httpx
import pytest
from playwright.sync_api import expect

from massgen_core.store.readings import add_with_notes
from massgen_core.store.runs import Store
from tests.support import bakery
from tests.support.dashboard import expect_status
from tests.support.hard_runs import HOSTILE, entries_of, tables
from tests.support.table import Table

CONCLUSION = "Sell wholesale to the cafés nearby"


@pytest.fixture(autouse=True)
def stored(home):
    table = bakery.table()
    with Store() as store:
        add_with_notes(store, entries_of(table, "bakery"), bakery.notes(table.state))
        store.add(entries_of(tables()["hostile"], "hostile"))
        store.add(entries_of(Table().answer(), "unfinished"))


def test_the_banner_is_there_before_streamlit_and_gives_way_to_the_same_one(page):
    page.route("**/static/js/index.*.js", lambda route: None)
    page.goto("/run?id=bakery", wait_until="commit")
    banner = page.locator(".mg-banner")
    expect(banner).to_contain_text(CONCLUSION)
    expect(page.get_by_text("Read by wise-owl")).to_be_visible()
    early = banner.text_content().split()
    page.unroute_all()  # which lets the script through
    expect(page.locator("#root .mg-banner")).to_contain_text(CONCLUSION)
    assert page.locator("#mg-opening").count() == 0 and banner.text_content().split() == early


def test_it_keeps_text_as_text_and_has_the_theme_that_was_chosen(page):
    page.goto("/run?id=hostile")
    expect_status(page, "completed")
    page.get_by_test_id("stMainMenuButton").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    expect(page.locator(".stApp")).to_have_css("color-scheme", "dark")
    page.route("**/static/js/index.*.js", lambda route: route.abort())
    page.reload()
    expect(page.locator("#mg-opening")).to_have_css("color-scheme", "dark")
    expect(page.locator("h1")).to_contain_text(HOSTILE[:60])
    assert page.evaluate("window.ran") is None and page.locator("#mg-opening img").count() == 0


@pytest.mark.parametrize(
    "query",
    ["id=bakery&play=1", "id=bakery&at=3", "id=bakery&blind=1", "id=bakery&present", "id=unfinished", "id=none", ""],
)
def test_a_replay_and_a_run_with_no_end_get_only_streamlits_page(dashboard, new_faults, query):
    plain, served = (httpx.get(f"{dashboard.url}/{path}", trust_env=False) for path in ("runs", f"run?{query}"))
    assert (served.status_code, served.text, new_faults()) == (200, plain.text, [])
