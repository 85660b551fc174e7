"""Presenting, editing and saving a talk."""

import re
import threading

import psutil
import pytest
from playwright.sync_api import expect
from pptx import Presentation

from massgen_core import run
from massgen_core.store.readings import add_with_notes
from massgen_core.store.runs import Store
from tests.support import bakery, hard_runs, quiz, scenes
from tests.support.dashboard import button, slide_title, start_run
from tests.support.processes import wait_until
from tests.support.wire import Say


@pytest.fixture
def run_id(request):
    name, table = re.sub(r"\W", "", request.node.name)[-40:], bakery.table()
    with Store() as store:
        add_with_notes(store, hard_runs.entries_of(table, name), bakery.notes(table.state))
    return name


def field(page, name):
    return page.get_by_role("textbox", name=name)


def listed(page, title):
    return page.get_by_role("navigation", name="Slides").get_by_role("listitem").filter(has_text=title)


def test_one_click_makes_the_talk_and_names_are_hidden_before_its_first_slide(page, run_id):
    page.goto(f"/run?id={run_id}")
    button(page, "Present").click()
    expect(page.get_by_text("A talk of 9 slides")).to_be_visible()
    assert not re.search("Ash|Birch|Cedar", page.locator("body").inner_text())
    page.get_by_label("Hide names until the end").check()
    button(page, "Start").dblclick()
    expect(slide_title(page)).to_have_text(bakery.PROMPT)
    for _ in range(3):
        page.keyboard.press("PageDown")
    expect(slide_title(page)).to_have_text(re.compile(r"Agent \d came round"))
    page.reload()
    expect(slide_title(page)).to_contain_text("came round")
    page.keyboard.press("End")
    expect(page.locator(".mg-slide")).to_contain_text("was Birch")
    page.go_back()
    page.get_by_role("link", name="Close").click()
    expect(page.locator(".mg-banner")).to_contain_text("Sell wholesale")


def test_an_earlier_link_to_present_opens_the_talk(page, run_id):
    page.goto(f"/run?id={run_id}&at=1&present=1&blind=1")
    expect(page.get_by_label("Hide names until the end")).to_be_checked()
    expect(button(page, "Start")).to_be_visible()


def test_the_presenter_edits_it_and_saves_what_was_edited(page, run_id):
    page.goto(f"/talk?id={run_id}")
    button(page, "Edit the slides").click()
    button(listed(page, "The team: three"), "Hide").click()
    expect(button(listed(page, "The team: three"), "Show")).to_be_visible()
    button(listed(page, "became two"), "Move up").press("Enter")
    expect(listed(page, "became two")).to_contain_text("3 Three positions")
    for _ in range(3):  # past the first poll's two slides, which are hidden
        place = listed(page, "").all_inner_texts()
        page.keyboard.press("Enter")
        expect(listed(page, "")).not_to_have_text(place, use_inner_text=True)
    expect(listed(page, "became two")).to_contain_text("2 Three positions")

    listed(page, "The team's answer").get_by_role("button").first.click()
    expect(field(page, "Title").first).to_have_value("The team's answer, in Birch's words")
    field(page, "Title").first.fill("<b>Sell</b> to cafés")
    field(page, "Notes").fill("Ask who bakes.")
    page.get_by_role("combobox", name="Quote from").select_option(label="The ovens have hours to spare.")
    page.get_by_role("combobox", name="Up to").select_option(label="The ovens have hours to spare.")
    expect(page.locator(".mg-prose .mg-text")).to_have_text("The ovens have hours to spare.")

    button(page, "Add a slide").dblclick()
    field(page, "Text, in Markdown").fill("- Ring **three** cafés")
    with page.expect_download() as download:
        button(page, "PowerPoint").click()
    assert download.value.suggested_filename == "talk-how-should-my-bakery-grow.pptx"
    download.value.save_as("talk.pptx")
    slides = list(Presentation("talk.pptx").slides)
    assert len(slides) == 9 and slides[5].shapes.title.text == "<b>Sell</b> to cafés"
    assert slides[5].notes_slide.notes_text_frame.text.startswith("Ask who bakes.")
    assert "Ring three cafés" in [shape.text for shape in slides[6].shapes]

    page.goto(f"/talk?id={run_id}&slide=answer")
    expect(slide_title(page)).to_have_text("<b>Sell</b> to cafés")


def test_an_edit_waits_while_the_dashboard_cannot_be_reached(page, run_id):
    page.goto(f"/talk?id={run_id}&edit=1&slide=vote")
    page.route("**/live/talk/edit*", lambda route: route.abort())
    field(page, "Title").first.fill("A close vote")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    page.unroute("**/live/talk/edit*")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    expect(slide_title(page)).to_have_text("A close vote")


def test_a_second_window_has_the_notes_the_next_slide_and_a_clock_and_turns_the_slides(page, run_id):
    page.goto(f"/talk?id={run_id}&slide=changes")
    expect(slide_title(page)).to_contain_text("came round")
    with page.expect_popup() as opened:
        page.keyboard.press("n")
    notes = opened.value
    expect(notes.get_by_role("region", name="Notes")).to_contain_text("not what persuaded it")
    expect(notes.locator(".mg-next h1")).to_have_text("Three positions became two")
    expect(notes.get_by_label("Time so far")).to_have_text(re.compile(r"0:(0[1-9]|[1-5]\d)"))
    notes.keyboard.press("ArrowRight")
    expect(slide_title(page)).to_have_text("Three positions became two")
    page.keyboard.press("End")
    expect(notes.get_by_text("This is the last slide")).to_be_visible()


def test_a_live_run_streams_on_its_slide_and_then_goes_on_in_order(page, server):
    hold = threading.Event()
    server.script = scenes.with_exceptions(scenes.split, answer_cedar=[Say(scenes.STORIES["cedar"], hold=hold)])
    start_run(page, server.team(*scenes.STORIES))
    button(page, "Present").click()
    expect(page.get_by_text("A talk of 3 slides")).to_be_visible()
    button(page, "Start").click()
    page.keyboard.press("End")
    expect(page.locator(".mg-growing")).to_contain_text("The archive robot")
    hold.set()
    page.wait_for_url(re.compile("slide=first-answers"))
    page.keyboard.press("ArrowRight")
    page.wait_for_url(re.compile("slide=changes"))
    page.goto(page.url.replace("changes", "live"))
    page.wait_for_url(re.compile("slide=first-answers"))


def test_a_comparison_and_a_study_are_presented_from_their_pages(page, server):
    server.script = quiz.pupils
    found = quiz.studied_beside_a_browser([quiz.mix(server.team(name), name) for name in ("good", "odd")], quiz.sums(2))
    one, other = (run("What is 2 + 100?", server.team(name)).id for name in ("good", "odd"))
    for address, title in (
        (f"/study?id={found.id}", "Two AI models were tested on 2 questions"),
        (f"/teams?id={one}&id={other}", "What is 2 + 100?"),
    ):
        page.goto(address)
        page.get_by_role("link", name="Present").click()
        button(page, "Start").click()
        expect(slide_title(page)).to_have_text(title)


def test_the_video_shows_its_progress_and_is_saved(page, run_id):
    page.goto(f"/talk?id={run_id}")
    expect(page.get_by_text("A talk of")).to_be_visible()
    with page.expect_download(timeout=180_000) as download:
        button(page, "Video").click()
        expect(page.get_by_role("status").filter(has_text=re.compile("Drawing|Encoding"))).to_be_visible()
    assert download.value.path().read_bytes()[4:8] == b"ftyp"


def test_a_video_is_given_up_when_its_tab_closes(page, dashboard, run_id):
    def helpers():
        children = psutil.Process(dashboard.process.pid).children()
        return [child for child in children if child != dashboard.engine()]

    tab = page.context.new_page()
    tab.goto(f"/talk?id={run_id}")
    expect(tab.get_by_text("A talk of")).to_be_visible()
    button(tab, "Video").click()
    wait_until(helpers)
    drawing = helpers()
    tab.close()
    wait_until(lambda: not any(each.is_running() for each in drawing))
    for _ in range(20):
        page.wait_for_timeout(100)
        assert helpers() == [], "ffmpeg was started"


def test_a_talk_on_nothing_or_on_a_deleted_run_says_so(page, run_id):
    for address in ("/talk", "/talk?id=nothing"):
        assert page.goto(address).status == 404
        expect(page.get_by_role("heading", name="This talk is not here")).to_be_visible()
    page.goto(f"/talk?id={run_id}&slide=vote")
    expect(slide_title(page)).to_contain_text("Birch won")
    with Store() as store:
        store.delete(run_id)
    expect(page.locator("main")).to_have_attribute("data-fault", re.compile("may have been deleted"))
