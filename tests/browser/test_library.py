"""The Library, a collection's page and the site that it is published as."""

import zipfile
from pathlib import Path

from playwright.sync_api import expect

from massgen_core.reports.library.collection import Collection, ComparisonItem, RunItem, collections
from massgen_core.store.runs import Store
from tests.support.axe import expect_accessible
from tests.support.dashboard import Dashboard, button, choose
from tests.support.library import CANARIES, HOSTILE, all_that_is_said, private_run
from tests.support.processes import massgen


def labels(page):
    return page.locator(".st-key-collection-cards .mg-case-label")


def item(page, number):
    return page.locator('[class*="st-key-collection-item-"]').nth(number - 1)


def downloaded(page, label):
    with page.expect_download(timeout=180_000) as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def stored(collection):
    with Store() as store:
        private_run(store), private_run(store, "second")
        collection.save(store)


def test_a_newcomer_gathers_orders_and_edits_a_collection(page):
    page.goto("/library")
    expect(page.get_by_role("link", name="How small AI models")).to_be_visible()
    button(page, "New collection").click()
    page.get_by_label("Title").fill(f"*Mine* {HOSTILE}")
    button(page, "Create").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"*Mine* {HOSTILE}")
    dialog = page.get_by_role("dialog")

    page.get_by_role("button", name="Add").click()
    button(dialog, "Add").click()
    expect(dialog.get_by_text("Choose something to add first.")).to_have_css("border-left-color", "rgb(194, 41, 58)")
    for words in ("Sally", "robot"):
        choose(page, dialog.get_by_role("combobox"), words)
    dialog.get_by_text("Runs, each a case").click()
    button(dialog, "Add").click()
    expect(labels(page)).to_have_text(["1", "2"])

    page.get_by_role("button", name="Add").click()
    dialog.get_by_text("A slide").click()
    dialog.get_by_label("Title").fill("Welcome")
    dialog.get_by_label("Text, in Markdown").fill("Two **small** cases.")
    button(dialog, "Add").click()
    item(page, 3).get_by_role("button", name="Earlier").click()
    expect(labels(page)).to_have_text(["1", "2 · Your slide", "3"])

    item(page, 1).get_by_role("button", name="Edit").click()
    page.get_by_label("Label over its title").fill("A riddle")
    button(page, "Run it live on stage").click()
    expect(labels(page).first).to_have_text("1 · Live on stage · A riddle")
    page.keyboard.press("Escape")

    item(page, 2).get_by_role("button", name="Edit").click()
    button(page, "Take it out").click()
    expect(labels(page)).to_have_count(2)
    button(page, "Undo").click()
    expect(labels(page)).to_have_count(3)
    page.reload()
    expect(labels(page)).to_have_text(["1 · Live on stage · A riddle", "2 · Your slide", "3"])
    expect(item(page, 2)).to_contain_text("Two small cases.")
    with Store() as store:
        assert [each.title for each in collections(store)].count(f"*Mine* {HOSTILE}") == 1


def test_a_run_is_added_from_its_own_page(page):
    stored(Collection(id="collection-added", title="For Monday"))
    page.goto("/run?id=private")
    page.get_by_role("button", name="Share").click()
    button(page, "Add to the collection").click()
    expect(page.get_by_role("link", name="For Monday")).to_be_visible()
    page.evaluate("window.notReloaded = true")  # a reload would lose the keys that were typed
    page.get_by_role("link", name="For Monday").click()
    expect(item(page, 1)).to_contain_text("Should we buy the mill?")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert page.evaluate("window.notReloaded")


def test_publishing_shows_what_leaves_and_the_site_works_from_a_disk(page, browser):
    items = [RunItem(run="private"), ComparisonItem(runs=("private", "second"))]
    stored(Collection(id="collection-mills", title="Mills", items=items))
    page.goto("/collection?id=collection-mills")
    button(page, "Publish").click()
    dialog = page.get_by_role("dialog")
    for words in ("layoffs-plan.txt", "DAMSON", "Why?", "PERSIMMON"):
        expect(dialog).to_contain_text(words)
    dialog.get_by_text("Interviews (2)").click()
    with zipfile.ZipFile(downloaded(page, "Download the site")) as archive:
        archive.extractall("site")
    said = all_that_is_said("site")
    assert [kind for kind, words in CANARIES.items() if any(each in said for each in words)] == ["interviews"]

    reader, asked, faults = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    reader.on("request", lambda request: asked.append(request.url))
    reader.on("console", lambda message: message.type == "error" and faults.append(message.text))
    reader.on("pageerror", lambda error: faults.append(error))
    for number in (0, 1):
        reader.goto(Path("site/index.html").resolve().as_uri())
        reader.locator(".mg-case-card").nth(number).click()
        reader.wait_for_selector("body[data-ready] .main-svg", state="attached")
        assert reader.evaluate("document.documentElement.scrollWidth <= innerWidth && !window.hacked")
    reader.get_by_role("link", name="Team B").click()
    expect(reader.get_by_label("Next step")).to_be_attached()
    assert faults == [] and all(url.startswith((Path("site").resolve().as_uri(), "data:", "blob:")) for url in asked)
    reader.close()


def test_a_collection_goes_to_another_dashboard_as_one_file(page, tmp_path):
    stored(Collection(id="collection-sent", title="Sent", items=[RunItem(run="private", label="A decision")]))
    page.goto("/collection?id=collection-sent")
    page.get_by_role("button", name="More").click()
    content = downloaded(page, "Download it as one file").read_bytes()
    with Dashboard(tmp_path) as other:
        page.goto(f"{other.url}/library")
        page.get_by_role("button", name="Import").click()
        for file in (content[:500], content):
            page.locator("input[type=file]").set_input_files(
                {"name": f"{len(file)}.json", "mimeType": "application/json", "buffer": file}
            )
            expect(page.get_by_text(f"{len(file)}.json")).to_be_visible()
            button(page, "Import it").click()
            expect(page.get_by_text("it is incomplete" if file != content else "1 · A decision")).to_be_visible()
        page.goto("about:blank")


def test_a_deleted_run_leaves_a_gap_that_publishing_names(page):
    stored(Collection(id="collection-gap", title="Gap", items=[RunItem(run="private"), RunItem(run="deleted")]))
    page.goto("/collection?id=collection-gap")
    expect(item(page, 2)).to_contain_text("It has been deleted")
    button(page, "Publish").click()
    expect(page.get_by_role("dialog")).to_contain_text("Number 2 in this collection")
    page.goto("/collection?id=collection-none")
    expect(page.get_by_role("heading", name="This collection is not here")).to_be_visible()


def test_the_library_and_its_site_are_accessible(page, browser):
    def opens(address, selector, tab=page):
        return lambda: (tab.goto(address), tab.locator(selector).last.wait_for(state="attached"))

    expect_accessible(page, opens("/library", "text=New case study"))
    expect_accessible(page, opens("/collection?id=collection-examples", "text=Which model to use"))
    assert massgen("export", "collection-examples", "--format", "site", "-o", "site").returncode == 0
    reader = browser.new_page()
    for name, ready in {"index": ".mg-case-card", "should-we-go-ahead-on-saturday": "body[data-ready]"}.items():
        expect_accessible(reader, opens(Path(f"site/{name}.html").resolve().as_uri(), ready, reader))
    reader.close()
