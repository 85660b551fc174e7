"""A presenter corrects a reading in the dialog, and the page beneath follows."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from massgen_core.store.readings import StoredReading, add_with_notes
from massgen_core.store.runs import Store
from tests.support import bakery
from tests.support.dashboard import button, choose


def stored(run_id, is_read=True):
    table = bakery.table()
    first = replace(table.log[0], event=table.log[0].event.model_copy(update={"run_id": run_id}))
    with Store() as store:
        add_with_notes(store, [first, *table.log[1:]], bakery.notes(table.state) if is_read else None)


def corrections_of(run_id):
    with Store() as store:
        return [each.type for each in StoredReading(store, run_id).corrections()]


def box(page, name):
    return page.get_by_role("combobox", name=re.compile(f"^{name}"))


def opened(page, run_id, tab="Positions"):
    page.goto(f"/run?id={run_id}")
    button(page, "Correct…").click()
    page.get_by_role("tab", name=tab).click()
    return page


def made(page, how_many):
    expect(page.locator(".mg-corrections summary")).to_contain_text(f"A person made {how_many} correction")


def test_a_person_groups_the_answers_of_a_run_with_no_analyst_and_undoes_it(page):
    stored("unread", is_read=False)
    opened(page, "unread")
    choose(page, box(page, "Position of Ash's first answer"), "<b>Shop</b>")
    expect(page.get_by_role("textbox", name="Name")).to_have_value("<b>Shop</b>")
    choose(page, box(page, "Position of Ash's version 2"), "Wholesale")
    expect(page.get_by_role("textbox", name="Name")).to_have_count(2)
    name = page.get_by_role("textbox", name="Name").first
    name.fill("Second shop")
    name.press("Enter")
    made(page, "three")
    expect(page.locator(".mg-corrections")).to_contain_text("Renamed “<b>Shop</b>” to “Second shop”.")

    page.get_by_role("tab", name="Undo").click()
    button(page, "Undo").first.dblclick()
    made(page, "two")
    expect(button(page, "Undo")).to_have_count(2)
    assert corrections_of("unread") == ["regrouped", "regrouped"]
    page.get_by_role("button", name="Undo all…").click()
    button(page, "Undo all 2 for good").click()
    expect(page.locator(".mg-corrections")).to_have_count(0)


def test_marks_change_the_credit_and_a_stale_dialog_corrects_nothing_else(page, context):
    stored("read")
    stale = opened(context.new_page(), "read", "Ideas")
    expect(stale.get_by_role("textbox", name="Name")).to_have_value("A shopfront advertises")

    opened(page, "read", "Ideas")
    button(page, "Remove").dblclick()
    expect(page.get_by_role("textbox", name="Name")).to_have_value("Idle ovens")
    choose(page, box(page, "Sentence in Birch's first answer"), "Does not mention it")
    row = page.locator(".mg-idea-table tr", has_text="Idle ovens (corrected)")
    expect(row.locator(".mg-raised")).to_have_attribute("aria-label", re.compile("^Ash raised"))
    choose(page, box(page, "Came from"), "The prompt")
    expect(row.locator(".mg-given")).to_have_text("from the prompt")

    choose(stale, box(stale, "Came from"), "The prompt")
    expect(stale.get_by_role("alert")).to_contain_text("Nothing was changed")
    assert corrections_of("read") == ["removed", "marked", "sourced"]

    choose(page, box(page, "Idea"), "Add an idea")
    page.get_by_label("The idea, in a few words").fill("Cafés are near")
    choose(page, box(page, "An answer that states it"), "The final answer")
    expect(box(page, "Its sentence")).to_have_attribute("placeholder", re.compile("final answer"))
    choose(page, box(page, "Its sentence"), "cafés nearby")
    button(page, "Add").click()
    expect(page.get_by_role("textbox", name="Name")).to_have_value("Cafés are near")
    expect(page.locator(".mg-credit").first).to_have_text("Only the presenter wrote this (corrected)")
