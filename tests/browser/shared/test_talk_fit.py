"""Nothing on any slide is cut off, at any size of screen. The overflow is measured."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.as_video import film_page
from massgen_core.reports.talks.edits import Edits, SlideEdit
from massgen_core.reports.talks.makers import change_edits, handout
from massgen_core.reports.typeface import FONT_FILES
from massgen_core.store.readings import add_with_notes
from massgen_core.store.runs import Store
from massgen_core.store.talks import record_poll_vote, talk_id
from massgen_core.studies.recording import RECORDED_ID
from massgen_core.transfer.recordings import recordings
from tests.support import bakery, hard_runs, quiz
from tests.support.axe import serious_findings
from tests.support.dashboard import slide_title
from tests.support.processes import upstream
from tests.support.slide_words import BULLETS, CELLS, FIVE_COLUMNS, FOURTEEN_BULLETS

OVERFLOW = Path(hard_runs.__file__).with_name("overflow.js").read_text()
SCREENS = [(1280, 720), (1920, 1080), (1024, 768)]
TABLES = hard_runs.tables()


@pytest.fixture
def presenter(page, dashboard):
    page.request.get(dashboard.presenter)
    return page


def stored(tables):
    with Store() as store:
        for name, table in tables.items():
            notes = bakery.notes(table.state) if name == "bakery" else None
            add_with_notes(store, hard_runs.entries_of(table, name), notes)
            record_poll_vote(store, name, "viewer", next(iter(table.state.names)))


def each_slide(page, *ids):
    page.goto("/talk?" + "&".join(f"id={each}" for each in ids) + "&slide=question")
    place = page.locator('[data-slot="place"]')
    expect(place).to_contain_text("1 of ")
    total = int(place.inner_text().split()[-1])
    for number in range(1, total + 1):
        expect(place).to_have_text(f"{number} of {total}")
        yield page.locator(".mg-screen > .mg-slide h1").inner_text()
        page.keyboard.press("ArrowRight")


def faults_in(page, *ids):
    """Type must be at least 16 pixels on a screen that is 1280 wide, and as large a share of any other."""
    faults = []
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        for title in each_slide(page, *ids):
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                found = page.evaluate(OVERFLOW)
                if found["faults"] or found["smallest"] < 16 * width / 1280:
                    faults.append((width, scheme, title, found))
    return faults


@pytest.mark.parametrize("name", TABLES)
def test_every_slide_of_a_run_fits(presenter, name):
    stored({name: TABLES[name]})
    assert faults_in(presenter, name) == []
    assert presenter.evaluate("window.ran") is None


def test_a_slide_waits_for_its_own_typeface_and_fits_without_it_too(presenter):
    stored({"story": TABLES["story"]})
    held = []
    presenter.route("**/watch/typeface*", lambda route: held.append(route))
    presenter.goto("/talk?id=story&slide=question", wait_until="commit")
    expect(presenter.locator('[data-slot="place"]')).to_contain_text("1 of ")
    expect(slide_title(presenter)).to_have_count(0)
    for route in held:
        route.continue_()
    expect(slide_title(presenter)).to_have_css("font-family", re.compile('^"Source Serif"'))
    assert presenter.evaluate("[...document.fonts].map((face) => face.status)") == ["loaded"] * len(FONT_FILES)
    presenter.route("**/watch/typeface*", lambda route: route.abort())
    assert faults_in(presenter, "story") == []


def test_an_own_slide_with_fourteen_bullets_or_five_columns_is_whole_in_the_page_and_the_video(presenter):
    stored({"story": TABLES["story"]})
    edits = Edits(slides={"own-a": SlideEdit(text=FOURTEEN_BULLETS), "own-b": SlideEdit(text=FIVE_COLUMNS)})
    with Store() as store:
        change_edits(store, ["story"], lambda _: edits)
        *_, bullets, table = handout(store, ["story"]).slides
    assert faults_in(presenter, "story") == []
    presenter.set_viewport_size({"width": 1280, "height": 720})
    presenter.goto("about:blank")
    presenter.set_content(film_page())
    expect(presenter.locator("body[data-ready]")).to_be_attached()
    for slide, parts, texts in ((bullets, "li", BULLETS), (table, "th, td", [cell for row in CELLS for cell in row])):
        presenter.evaluate("html => poseSlide(html, 'A caption', 1)", slide_html(slide))
        expect(presenter.locator(parts)).to_have_text(texts)
        found = presenter.evaluate(OVERFLOW)
        assert found["faults"] == [] and found["smallest"] >= 20


def test_every_slide_of_the_real_councils_fits(presenter):
    councils = hard_runs.councils(upstream("teamwork/frontier-councils.json"))
    stored(councils)
    assert [fault for name in councils for fault in faults_in(presenter, name)] == []


def test_every_slide_of_a_comparison_and_of_a_study_fits(presenter, server):
    four = ["ten", "table", "code", "chinese"]
    stored({name: TABLES[name] for name in four})
    with Store() as store:
        record_poll_vote(store, talk_id(four), "viewer", "ten")
    assert faults_in(presenter, *four) == []
    server.script = quiz.pupils
    mixes = [quiz.mix(server.team(f"odd{n}"), f"The mix with the long name, number {n}") for n in range(7)]
    found = quiz.studied_beside_a_browser(
        [quiz.mix(server.team("good", "bad", "vague"), "Three"), *mixes], quiz.sums(2)
    )
    assert faults_in(presenter, found.id) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_kind_of_slide_is_accessible(presenter, scheme):
    presenter.emulate_media(color_scheme=scheme)
    findings = []
    for each in (list(recordings())[-1], RECORDED_ID):
        findings += [finding for _ in each_slide(presenter, each) for finding in serious_findings(presenter)]
    assert findings == []


def test_a_phone_has_each_slide_of_ten_agents_with_its_chart_in_readable_type(presenter, dashboard, phone):
    stored({"ten": TABLES["ten"]})
    viewer, charts = phone(dashboard.viewer), 0
    for title in each_slide(presenter, "ten"):
        expect(viewer.locator("h1")).to_have_text(title)
        assert viewer.evaluate("document.documentElement.scrollWidth") <= 390, title
        sizes = viewer.locator("p, h2, b, td").evaluate_all(
            "all => all.map(e => parseFloat(getComputedStyle(e).fontSize))"
        )
        assert min(sizes) >= 13, title
        charts += viewer.get_by_role("img").count()
    assert charts == 3


def test_the_keyboard_reaches_the_end_of_each_whole_text_and_no_scroll_carries_over(presenter):
    stored({"code": TABLES["code"]})
    presenter.goto("/talk?id=code&slide=first-answers")
    expect(presenter.get_by_role("button", name="Read it whole")).to_be_visible()
    whole = presenter.get_by_role("dialog").locator(".mg-text")
    presenter.keyboard.press("w")
    for end in ("Part 15", "4,720.25", "total_119"):
        expect(whole).to_contain_text(end)
        assert whole.evaluate("text => text.scrollTop") == 0
        presenter.keyboard.press("End")
        presenter.wait_for_function(
            "t => t.scrollTop + t.clientHeight >= t.scrollHeight - 2", arg=whole.element_handle()
        )
        presenter.keyboard.press("ArrowRight")
    for end, following in [("Part 15", "4,720.25"), ("4,720.25", "total_119"), ("total_119", "Part 15")] * 2:
        expect(whole).to_contain_text(end)
        presenter.keyboard.press("End")
        presenter.keyboard.press("ArrowRight")  # while the browser is still scrolling
        expect(whole).to_contain_text(following)
        presenter.wait_for_timeout(300)
        assert whole.evaluate("text => text.scrollTop") == 0
    presenter.keyboard.press("Escape")
    presenter.keyboard.press("End")
    expect(presenter.locator(".mg-screen h1")).to_contain_text("In short")
