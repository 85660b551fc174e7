"""Attaching documents in the page."""

import psutil
from playwright.sync_api import expect

from tests.support.dashboard import button, expect_status, load_team
from tests.support.documents import parsers, slow_workbook, workbook
from tests.support.processes import wait_until

KEY = "sk-a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6"


def attach(page, name, content):
    page.get_by_role("button", name="Attach files").click()
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text(name).first).to_be_visible()
    expect(page.get_by_text("Added")).to_contain_text(name)
    page.keyboard.press("Escape")


def test_a_run_takes_its_files_and_a_typed_key_off_the_form(page, server):
    load_team(page, server.team("one"))
    attach(page, "sums.xlsx", workbook(lambda book: book.add_worksheet("May").write_row("A1", ["Heron", "=1+1"])))
    expect(page.get_by_text("given sums.xlsx without 1 uncalculated formula (May!B1)")).to_be_visible()
    prompt = page.get_by_label("Prompt", exact=True)
    prompt.fill(f"Why is {KEY} refused?")
    button(page, "Run").click()
    expect_status(page, "completed")

    page.get_by_role("link", name="New run").click()
    expect(prompt).to_have_value("Why is [key] refused?")
    expect(button(page, "Take off")).to_have_count(0)
    prompt.fill("Name a fish.")
    button(page, "Run").click()
    expect_status(page, "completed")
    assert ["Heron" in seen.prompt for seen in server.seen] == [True, False]


def test_the_page_works_while_a_file_is_read_and_taking_it_off_ends_that(page, server, dashboard):
    load_team(page, server.team("one"))
    attach(page, "slow.xlsx", slow_workbook())
    [parser] = wait_until(lambda: parsers(psutil.Process(dashboard.process.pid)))
    parser.suspend()  # so that only being killed can end it
    expect(page.get_by_text("Reading slow.xlsx…")).to_be_visible()
    button(page, "Take off").click()
    wait_until(lambda: not parser.is_running(), 10)

    attach(page, "old.doc", b"\xd0\xcf\x11\xe0" + bytes(100))
    expect(page.get_by_text("old.doc is in an old Office format")).to_be_visible()
