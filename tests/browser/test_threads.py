"""A run and its follow-ups as one thread, on its page and in Runs."""

import threading
from itertools import pairwise
from pathlib import Path

import pytest
from playwright.sync_api import expect

from massgen_core import run
from massgen_core.store.runs import Store
from tests.store.test_conversations import ask
from tests.support.dashboard import button, choose, expect_status
from tests.support.table import FAULT
from tests.support.wire import Say


@pytest.fixture
def store():
    """a → b → c, with d as a second follow-up to a, which failed."""
    with Store() as opened:
        for each in opened.summaries():
            opened.delete(each.id)
        ask(opened, "a", reply="**Bold** answer.\n\n" + "More of it.\n\n" * 30 + "The end of a.")
        ask(opened, "b", "a")
        ask(opened, "c", "b")
        ask(opened, "d", "a", FAULT)
        yield opened


def questions(page, label):
    return page.get_by_role("list", name=label).locator("article")


def titles(page):
    return page.locator(".mg-row-prompt")


def manage(page, run_id):
    button(page.locator(f".st-key-run-{run_id}"), "Manage").click()


def test_earlier_questions_stand_above_and_later_ones_beside_but_not_in_a_replay(page, store):
    page.goto("/run?id=b")
    earlier, later = questions(page, "Earlier questions"), questions(page, "Follow-ups")
    expect(earlier.locator("strong")).to_have_text("Bold")
    expect(later).to_contain_text(["Answer c."])
    above, own, beside = (
        each.bounding_box() for each in (earlier, page.get_by_role("heading", name="Question b?"), later)
    )
    assert above["y"] < own["y"] and own["x"] + own["width"] < beside["x"]
    expect(page.get_by_text("The end of a.")).not_to_be_in_viewport()
    button(earlier, "Show all").press("Enter")
    expect(button(earlier, "Show less")).to_have_attribute("aria-expanded", "true")
    assert earlier.locator(".mg-text").evaluate("text => text.scrollHeight <= text.clientHeight + 2")

    page.goto("/run?id=b&at=2")
    expect(page.get_by_text("A follow-up to “Question a?”")).to_be_visible()
    expect(page.get_by_text("Question c?")).to_be_attached()
    seen = page.locator("body").inner_text()
    assert "Question c?" not in seen
    page.goto("/talk?id=b&slide=question")
    expect(page.get_by_text("one follow-up question").first).to_be_visible()
    assert "Question c?" not in page.content()

    page.goto("/run?id=b")
    earlier.get_by_role("link", name="Question a?").click()
    expect(later).to_contain_text(["Answer b.", "Answer c.", "Follows up “Question a?”"])
    expect(later.last).to_contain_text("Failed")
    expect(earlier).to_have_count(0)


def test_a_deleted_run_is_still_read_and_copied_from_its_follow_up_but_has_no_link(page, store):
    store.delete("b")
    page.goto("/run?id=c")
    earlier = questions(page, "Earlier questions")
    expect(earlier.get_by_role("link")).to_have_text(["Question a?"])
    with page.expect_download() as download:
        button(earlier.last, "Download").click()
    assert Path(download.value.path()).read_text() == "Answer b."
    assert download.value.suggested_filename == "question-b-final-answer.md"


def test_a_running_follow_up_gains_its_answer_under_its_parent(page, server):
    first, go_on = run("Name a city.", server.team("one")).id, threading.Event()
    server.script = lambda seen: Say("Oslo, in Norway.", hold=go_on)
    page.goto(f"/run?id={first}")
    page.get_by_placeholder("Ask a follow-up").fill("And another?")
    page.keyboard.press("Enter")
    questions(page, "Earlier questions").get_by_role("link", name="Name a city.").click()
    expect(questions(page, "Follow-ups")).to_contain_text("Running")
    go_on.set()
    expect(questions(page, "Follow-ups")).to_contain_text("Oslo, in Norway.")


def test_a_thread_of_fifty_is_folded_on_its_pages_and_in_runs(page, store):
    run_ids = ["c", *(f"n{number}" for number in range(47))]
    for parent, run_id in pairwise(run_ids):
        ask(store, run_id, parent)
    page.goto("/run?id=n46")
    expect(questions(page, "Earlier questions")).to_contain_text(["Question n44?", "Question n45?"])
    expect(page.get_by_role("heading", name="Question n46?")).to_be_in_viewport()
    button(page, "Show all 49 earlier questions").click()
    expect(questions(page, "Earlier questions")).to_have_count(49)
    page.get_by_role("link", name="Question a?").click()
    expect(questions(page, "Follow-ups")).to_have_count(5)
    button(page, "Show all 50 follow-ups").click()
    expect(questions(page, "Follow-ups")).to_have_count(50)

    page.get_by_role("link", name="Runs").click()
    expect(titles(page)).to_have_text(["Question a?", "Question n44?", "Question n45?", "Question n46?"])
    button(page, "Show all 50 follow-ups").click()
    expect(titles(page)).to_have_count(51)


def test_runs_lists_a_thread_once_and_a_filter_shows_what_matched_under_its_first_run(page, store):
    ask(store, "x")
    ask(store, "e", "c")
    page.goto("/runs")
    expect(titles(page)).to_have_text([f"Question {each}?" for each in "acedx"])
    choose(page, page.get_by_role("combobox", name="Status"), "Failed")
    expect(titles(page)).to_have_text(["Question a?", "Question d?"])
    expect(page.locator(".st-key-run-a")).to_contain_text("Not a match")


def test_a_thread_is_exported_and_its_runs_are_deleted_one_by_one_or_together(page, store):
    ask(store, "x")
    page.goto("/runs")
    manage(page, "a")
    page.get_by_text("Delete…").click()
    expect(page.get_by_role("dialog")).to_contain_text("each keeps a copy of its question")
    button(page, "Delete for good").click()
    expect(titles(page)).to_have_text([f"Question {each}?" for each in "xbcd"])
    expect(page.locator(".st-key-run-b")).to_contain_text("Follows up “Question a?”")

    manage(page, "c")
    with page.expect_download() as download:
        button(page, "The thread as Markdown").click()
    before, _, after = Path(download.value.path()).read_text(encoding="utf-8").partition("The end of a.\n\n")
    assert before.startswith("# Question 1\n\n> Question a?\n\n**Bold** answer.")
    assert after == (
        "# Question 2\n\n> Question b?\n\nAnswer b.\n\n# Question 3\n\n> Question c?\n\nAnswer c.\n\n# Question 4\n\n"
        "It follows up “Question a?”.\n\n> Question d?\n\nStatus: Failed.\n\nThere is no final answer.\n"
    )
    page.get_by_text("Delete…").click()
    with store.claim("d"):
        button(page, "Delete the whole thread: 3 runs").click()
        expect(page.get_by_role("alert").filter(has_text="Nothing was deleted")).to_be_visible()
    button(page, "Delete the whole thread: 3 runs").click()
    expect(titles(page)).to_have_text(["Question x?"])
    page.locator(".mg-row").click()
    expect_status(page, "completed")
