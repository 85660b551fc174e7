import re
import shutil
import threading
from pathlib import Path

from playwright.sync_api import expect

from massgen_core import run
from massgen_core.config.loading import load_config
from massgen_core.serve.housekeeping import housekeeper_of
from massgen_core.store.readings import StoredReading
from massgen_core.store.runs import Store
from massgen_core.transfer.recordings import recordings
from tests.support import bakery
from tests.support.dashboard import button, choose, narration, plot
from tests.support.hard_runs import entries_of
from tests.support.processes import upstream
from tests.support.wire import Say


def import_file(page, path):
    page.get_by_role("button", name="Import").click()
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(path)


def test_a_recorded_run_plays_from_the_first_page_with_no_download_and_stays_out_of_the_list(page, dashboard):
    page.goto("/")
    page.locator(".mg-recordings a").first.click()
    expect(page.get_by_text(re.compile(r"A recorded run of .+, chosen as an example\."))).to_be_visible()
    expect(button(page, "Pause")).to_be_visible()
    page.get_by_label("Speed").select_option("8")
    expect(page.locator(".mg-banner")).to_contain_text("What working together added")
    with Store() as store:
        assert any(map(store.exists, recordings()))
        assert not [run for run in store.summaries() if run.id in recordings()]
    assert not (dashboard.home / "models").exists()


def test_runs_can_be_searched_filtered_renamed_exported_deleted_and_imported_again(page, server):
    run("About tea", server.team("one"))
    server.script = lambda seen: Say(status=401)
    run("About coffee", server.team("one"))
    rows = page.locator(".mg-row")
    page.goto("/runs")
    choose(page, page.get_by_role("combobox", name="Status"), "Failed")
    expect(rows).to_contain_text(["About coffee"])
    expect(rows).to_have_count(1)
    page.goto("/runs")
    page.get_by_label("Search").fill("TEA about")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)

    button(page, "Manage").click()
    page.get_by_label("Name", exact=True).fill("*Board* demo")
    button(page, "Rename").click()
    expect(rows).to_contain_text("*Board* demo")
    button(page, "Manage").click()
    with page.expect_download() as download:
        button(page, "Export as a file").click()
    download.value.save_as("run.json")
    expect(button(page, "Delete for good")).to_be_hidden()
    page.get_by_text("Delete…").click()
    button(page, "Delete for good").click()
    expect(page.get_by_text("No run matches")).to_be_visible()

    import_file(page, "run.json")
    expect(rows).to_contain_text("About tea")


def test_a_foreign_zip_is_refused_with_what_is_missing(page):
    Path("photos").mkdir()
    Path("photos/note.txt").write_text("Hello")
    page.goto("/runs")
    import_file(page, shutil.make_archive("photos", "zip", "photos"))
    expect(page.get_by_role("alert").filter(has_text="execution_metadata.yaml")).to_be_visible()


def test_the_seven_gemini_log_imports_from_a_zip_and_replays_with_all_seven(page):
    archive = shutil.make_archive("log", "zip", upstream("massgen/logs/v0.1.1-seven-geminis"))
    page.goto("/runs")
    import_file(page, archive)
    expect(page.get_by_text("1 run from log.zip")).to_be_visible()
    page.keyboard.press("Escape")
    page.locator(".mg-row").filter(has_text="Imported").click()
    expect(page.locator(".mg-card")).to_have_count(7)
    expect(narration(page)).to_contain_text("agent_6 won 7–0")
    expect(plot(page, "rounds")).to_contain_text("(changed)")
    button(page.locator(".mg-story"), "First vote").click()
    expect(narration(page)).to_contain_text("agent_2 led the first vote 1–0")


def test_a_row_follows_its_run_and_its_reading_and_costs_no_selection_or_half_typed_search(page, server):
    table, go_on = bakery.table(), threading.Event()
    with Store() as store:
        store.add(entries_of(table, "bakery"))
    page.goto("/runs")
    search, row = page.get_by_label("Search"), page.locator(".st-key-run-bakery")
    search.fill("bakery cafes")
    search.press("Enter")
    expect(page.locator(".mg-case-title")).to_have_text(["Opens: “Sell wholesale to the cafés nearby”"])
    row.get_by_test_id("stCheckbox").locator("label").click()
    expect(page.get_by_text("1 selected")).to_be_visible()
    search.click()
    page.keyboard.type(" half-ty")

    with Store() as store:
        StoredReading(store, "bakery").keep(bakery.notes(table.state))
    expect(row.get_by_role("img")).to_have_attribute("alt", "The agents' paths. Three positions became two.")
    server.script = lambda seen: Say("Buy a van.", hold=go_on)
    going = threading.Thread(target=run, args=["Should the bakery supply cafés?", server.team("one")])
    going.start()
    expect(page.locator(".mg-row").first).to_contain_text("Running")
    go_on.set()
    going.join()
    expect(page.locator(".mg-case-title")).to_have_text(["Buy a van", "Sell wholesale to the cafés nearby"])
    page.keyboard.type("ped")
    expect(search).to_have_value("bakery cafes half-typed")
    expect(row.get_by_role("checkbox")).to_be_checked()


def test_a_chat_apps_housekeeping_is_folded_away_until_it_is_asked_for(page, server):
    run("Plan the regatta.", server.team("one"))
    for prompt in ("Name the chat on the regatta.", "Tag the chat on the regatta.", "Name another chat."):
        run(prompt, housekeeper_of(load_config(server.team("one", "two"))))
    page.goto("/runs")
    expect(button(page, "Show 3 housekeeping runs")).to_be_visible()
    page.get_by_label("Search").fill("regatta")
    page.keyboard.press("Enter")
    prompts = page.locator(".mg-row-prompt")
    expect(prompts).to_have_text(["Plan the regatta."])
    button(page, "Show 2 housekeeping runs").click()
    expect(prompts).to_have_text(["Tag the chat on the regatta.", "Name the chat on the regatta."])
