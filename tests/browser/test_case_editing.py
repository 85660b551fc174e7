"""A case study is edited where it is read, by mouse or keyboard, and fills two pages of its PDF."""

from io import BytesIO

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from massgen_core.reports.case_study import case_study, runs_of
from massgen_core.reports.drafts import Draft, draft_with_id
from massgen_core.reports.exports import export
from massgen_core.store.runs import Store
from tests.browser.test_case_studies import downloaded
from tests.support import hard_runs, long_runs
from tests.support.axe import expect_accessible
from tests.support.dashboard import button
from tests.support.table import Table

FAIR = "9975d84b702b"


def pages_before_the_appendix(document):
    pages = [each.extract_text() for each in PdfReader(BytesIO(export(document, "pdf").content)).pages]
    return pages[: next(number for number, text in enumerate(pages) if text.startswith("Appendix"))]


@pytest.mark.parametrize("name", ["four", "ten", "lines", "table", "chinese", "tall", "inquiries"])
def test_the_pdf_has_two_pages_and_900_words_before_its_appendix(name):
    with Store() as store:
        if name == "inquiries":
            draft = Draft(run=FAIR)
            runs = [long_runs.with_inquiries_of(runs_of(store, draft)[0])]
        else:
            size = {"four": 4, "ten": 10}.get(name)
            store.add(hard_runs.entries_of(long_runs.wordy(size) if size else hard_runs.tables()[name], name))
            draft, runs = Draft(run=name), []
        pages = pages_before_the_appendix(case_study(store, draft, runs))
    assert len(pages) <= 2 and len(" ".join(pages).split()) <= 900 and "Conclusion" in pages[-1]


def test_a_table_on_the_first_page_is_whole():
    with Store() as store:
        table = Table("a").say(a=f"The options:\n\n{long_runs.SMALL_TABLE}\n\n{hard_runs.ESSAY}")
        store.add(hard_runs.entries_of(table, "options"))
        first = " ".join(pages_before_the_appendix(case_study(store, Draft(run="options")))[0].split())
    assert all(f"Plan {n} {n}0k low" in first for n in range(1, 6))


@pytest.fixture
def draft():
    made = Draft(run=FAIR)
    with Store() as store:
        made.save(store)
    return made


def opened(tab, draft):
    tab.goto(f"/case?id={draft.id}")
    expect(tab.get_by_text("Open the appendix")).to_be_visible()
    return tab


def titles(tab):
    return tab.locator(".st-key-case-article h2")


def tools(tab, section):
    return tab.locator(f".st-key-section-tools-{section}")


def test_a_click_on_the_text_edits_it_where_it_stands(page, draft):
    lede = opened(page, draft).locator(".mg-lede")
    box = lede.bounding_box()
    page.mouse.click(box["x"] + 40, box["y"] + 10)
    expect(page.get_by_label("Summary", exact=True)).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("One **gust** of news.")
    page.get_by_role("heading", name="Edit the case study").click()
    expect(lede.locator("strong")).to_have_text("gust")
    page.get_by_text("It is right").click()
    expect(page.get_by_text("the check of the final answer changed")).to_be_visible()
    assert lede.bounding_box()["y"] == box["y"]


def test_sections_are_renamed_moved_and_hidden_by_keyboard_and_the_export_follows(page, draft):
    opened(page, draft).get_by_label("Heading of Agents").focus()
    page.keyboard.press("Control+a")
    page.keyboard.type("The cast")
    page.keyboard.press("Tab")
    expect(titles(page).nth(1)).to_have_text("The cast")
    page.keyboard.press("Tab")
    for place in (2, 3):
        expect(button(tools(page, "agents"), "Move down")).to_be_focused()
        page.keyboard.press("Enter")
        expect(titles(page).nth(place)).to_have_text("The cast")
    button(tools(page, "voting"), "Hide").press("Enter")
    expect(page.get_by_text("won the run-off 2–1")).to_have_count(0)
    expect(button(tools(page, "voting"), "Hidden. Show it")).to_be_focused()

    html = downloaded(opened(page, draft), "HTML").read_text(encoding="utf-8")
    assert html.index("<h2>The Turning Point") < html.index("<h2>The cast") and "The Voting Pattern" not in html
    button(tools(page, "voting"), "Hidden. Show it").click()
    page.get_by_label("Heading of Agents").fill("")
    page.keyboard.press("Enter")
    expect(titles(page).nth(3)).to_have_text("Agents")
    expect(page.get_by_text("won the run-off 2–1")).to_be_visible()


def test_two_tabs_lose_nothing_and_a_double_click_moves_once(page, draft):
    stale, newer = opened(page, draft), opened(page.context.new_page(), draft)
    button(tools(newer, "agents"), "Move down").dblclick()
    expect(titles(newer).nth(2)).to_have_text("Agents")
    newer.get_by_label("Heading of Conclusion").fill("Theirs")
    newer.keyboard.press("Enter")
    expect(titles(newer).nth(6)).to_have_text("Theirs")
    stale.get_by_label("Heading of Conclusion").fill("Mine")
    button(tools(stale, "final"), "Hide").click()
    expect(stale.get_by_role("code").filter(has_text="Mine")).to_be_visible()
    expect(button(tools(stale, "final"), "Hidden. Show it")).to_be_visible()
    button(stale, "Save it instead").click()
    expect(titles(stale).nth(6)).to_have_text("Mine")
    with Store() as store:
        stored = draft_with_id(store, draft.id).arrangement
    assert (stored.hidden, stored.titles) == (["final"], {"conclusion": "Mine"})
    assert stored.orders[""][:4] == ["summary", "process", "agents", "changes"]


def test_the_editor_is_accessible_and_fits_a_phone(page, draft):
    def show():
        opened(page, draft).get_by_text("Open the appendix").click()
        expect(page.locator(".st-key-section-3-command .mg-code").first).to_be_visible()

    expect_accessible(page, show)
    page.set_viewport_size({"width": 390, "height": 800})
    show()
    assert page.locator(".stMain").evaluate("main => main.scrollWidth") <= 390


def test_what_is_being_typed_is_stored_on_going_back_and_a_reload_asks_first(page, draft):
    page.goto("/library")
    page.locator(f'a[href="case?id={draft.id}"]').click()
    page.get_by_label("Summary", exact=True).fill("Typed, and then Back.")
    page.evaluate("history.back()")
    expect(page.locator(f'a[href="case?id={draft.id}"]')).to_contain_text("Typed, and then Back.")

    page.go_forward()
    page.get_by_label("Summary", exact=True).fill("Typed, and then a reload.")
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    asked.value.dismiss()
    expect(page.locator(".mg-lede")).to_have_text("Typed, and then a reload.")
