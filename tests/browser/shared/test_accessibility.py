"""axe-core finds nothing serious on any page, in either theme."""

import threading

import pytest
from playwright.sync_api import expect

from massgen_core import export
from massgen_core.store.readings import add_with_notes
from massgen_core.store.runs import Store
from massgen_core.transfer.recordings import recordings
from tests.support import bakery, scenes
from tests.support.axe import expect_accessible, serious_findings
from tests.support.dashboard import button, make_case_study, open_card, open_editor, start_run
from tests.support.hard_runs import entries_of, tables
from tests.support.wire import Say

RECORDED = list(recordings())[-1]
PHONE = {"width": 390, "height": 800}
CHART = ".mg-plot .main-svg"


@pytest.fixture(autouse=True)
def stored(home, page, dashboard):
    table, hard = bakery.table(), tables()
    with Store() as store:
        add_with_notes(store, entries_of(table, "bakery"), bakery.notes(table.state))
        store.add(entries_of(table, "unread"))
        for name in ("table", "code", "lines", "failed"):
            store.add(entries_of(hard[name], name))
    page.request.get(dashboard.presenter)


def opened(page, address, *selectors):
    """Makes a function that opens an address, and waits until the page has all of `selectors` and is at rest."""

    def show():
        page.goto(address)
        for selector in selectors:
            expect(page.locator(selector).first).to_be_visible()
        settle(page)

    return show


def settle(page):
    expect(page.locator('[data-testid="stSkeleton"], [data-stale="true"], [data-loading]:visible')).to_have_count(0)


def test_the_checker_finds_faint_text_and_a_nameless_button(page):
    page.set_content('<html lang="en"><title>A</title><p style="color:#ccc">Faint</p><button></button>')
    assert [each.partition(":")[0] for each in serious_findings(page)] == ["button-name", "color-contrast"]


@pytest.mark.parametrize(
    ("address", "selectors"),
    [
        ("/", [".mg-case-card", ".mg-chips"]),
        ("/runs", [".mg-row img"]),
        (f"/run?id={RECORDED}", [CHART, ".st-key-conversation input"]),
        (f"/run?id={RECORDED}&at=30", [".mg-card", ".mg-transport"]),
        ("/run?id=lines", [CHART]),
        ("/run?id=failed", [".mg-card"]),
        ("/compare", [".st-key-on"]),
        ("/compare?on=Study", [".st-key-study-form"]),
        ("/study?id=support", [CHART, ".mg-verdict", ".mg-reply"]),
        ("/teams?id=bakery&id=unread&id=code", [CHART]),
        ("/teams?id=table&id=code&pick=1", [".mg-prompt"]),
        (f"/talk?id={RECORDED}", [".mg-start"]),
    ],
)
def test_a_page(page, address, selectors):
    expect_accessible(page, opened(page, address, *selectors))


@pytest.mark.parametrize(
    ("address", "selector"), [("/", ".mg-chips"), ("/runs", ".mg-row img"), ("/run?id=table", CHART)]
)
def test_a_page_on_a_phone(page, address, selector):
    page.set_viewport_size(PHONE)
    expect_accessible(page, opened(page, address, selector))


def test_the_teams_editor(page):
    def show():
        page.goto("/")
        open_editor(page)
        page.get_by_text("Tools: files").click()
        page.get_by_text("More settings").first.click()
        expect(page.get_by_label("Temperature").first).to_be_visible()
        settle(page)

    expect_accessible(page, show)


def test_a_run_with_a_card_and_its_details_open(page):
    def show():
        opened(page, "/run?id=table", CHART)()
        open_card(page, "Ash")
        page.get_by_text("Details", exact=True).click()
        expect(page.locator('[data-plot="agreement"] .main-svg').first).to_be_visible()
        settle(page)

    expect_accessible(page, show)


def test_a_run_that_is_going(page, server):
    hold = threading.Event()
    server.script = scenes.with_exceptions(scenes.split, answer_cedar=[Say(scenes.STORIES["cedar"], hold=hold)])
    run_id = start_run(page, server.team("ash", "birch", "cedar"))
    expect_accessible(page, opened(page, f"/run?id={run_id}", CHART, ".mg-typing"))
    expect(page.get_by_role("heading", name="How they voted")).to_be_hidden()
    hold.set()
    votes, answers = (page.locator(f'[data-plot="{name}"]') for name in ("rounds", "evolution"))
    expect(votes).to_contain_text("for Birch")
    page.wait_for_function("plot => plot.layout.width === plot.clientWidth", arg=answers.element_handle())


def test_a_runs_banner_before_streamlit_has_loaded(page):
    page.route("**/static/js/index.*.js", lambda route: route.abort())
    expect_accessible(page, opened(page, "/run?id=bakery", ".mg-banner"))


def test_the_case_editor(page):
    page.goto("/run?id=bakery")
    make_case_study(page)
    page.wait_for_url("**/case?id=*")
    expect_accessible(page, opened(page, page.url, CHART))


@pytest.mark.parametrize("subject", [RECORDED, "support"])
def test_every_slide_of_a_talk_and_of_a_viewers_phone(page, phone, dashboard, subject):
    viewer, found = phone(dashboard.viewer), []
    for scheme in ("dark", "light"):
        for each in (page, viewer):
            each.emulate_media(color_scheme=scheme)
        page.goto(f"/talk?id={subject}")
        button(page, "Start").click()
        seen = []
        while (title := page.locator("main > .mg-screen").inner_html()) not in seen:
            seen.append(title)
            expect(viewer.locator(".mg-phone h1")).to_be_visible()
            found += serious_findings(page) + serious_findings(viewer)
            page.keyboard.press("ArrowRight")
        assert len(seen) > 4
    assert not found, "\n".join(dict.fromkeys(found))


@pytest.mark.parametrize("subject", ["bakery", "table", "support"])
def test_an_exported_page(browser, subject):
    address = export(subject, "exported.html").absolute().as_uri()
    with browser.new_page() as page:
        expect_accessible(page, opened(page, address, CHART))
