import re
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from massgen_core import run
from massgen_core.transfer.recordings import recordings
from tests.support import scenes
from tests.support.dashboard import Dashboard, button, card, choose, make_case_study
from tests.support.processes import massgen


@pytest.fixture
def split(server):
    server.script = scenes.with_exceptions(
        scenes.split, present=f"{scenes.FINAL} <img src=//x.example onerror=alert(1)>"
    )
    return run("Tell a story.", server.team("ash", "birch", "cedar")).id


def downloaded(page, label):
    with page.expect_download(timeout=180_000) as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def test_the_html_is_one_small_file_that_plays_with_the_network_off(browser, split):
    assert massgen("export", split, "--format", "html", "-o", "case.html").returncode == 0
    assert Path("case.html").stat().st_size < 6_000_000
    page, asked, faults = browser.new_page(offline=True, viewport={"width": 390, "height": 800}), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.goto(Path("case.html").absolute().as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    page.locator('[data-plot="team-votes"] .point').first.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("earns its")
    button(page, "Previous step").click()
    expect(page.locator(".mg-demo .mg-final")).not_to_contain_text("tapped back")
    button(page, "Play").click()
    expect(card(page, "Birch")).to_contain_text("Winner")
    expect(page.locator(".mg-demo .mg-final")).to_contain_text("<img src=")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert (asked, faults) == ([page.url], [])
    page.close()


def test_a_pdf_of_a_baseline_and_a_new_run(server, split):
    server.script = scenes.unanimous
    new = run("Tell a story.", server.team("ash", "birch")).id
    assert massgen("export", new, "--baseline", split, "--format", "pdf", "-o", "case.pdf").returncode == 0
    pages = [" ".join(each.extract_text().split()) for each in PdfReader("case.pdf").pages]
    for words in ("Cedar (cedar) left the team", "Something tapped back", "Votes received", "Status Tracker"):
        assert words in " ".join(pages)
    assert not any(re.search(r"(Config|Command|Pattern|Answer|Conclusion|Tracker) \d+$", text) for text in pages)


def test_without_a_browser_it_says_how_to_get_one(monkeypatch):
    monkeypatch.setenv("CHROMIUM", "/nowhere/chromium")
    recorded = next(iter(recordings()))
    pdf, markdown = (massgen("export", recorded, "--format", kind, "-o", f"case.{kind}") for kind in ("pdf", "md"))
    assert (pdf.returncode, markdown.returncode, Path("case.pdf").exists()) == (1, 0, False)
    assert "playwright install chromium" in pdf.stderr and "no pictures" in markdown.stderr
    assert "The Voting Pattern" in Path("case.md").read_text() and "![" not in Path("case.md").read_text()


def test_one_click_an_edit_a_models_draft_and_markdown_with_its_pictures(page, browser, dashboard, server, split):
    page.goto(f"/run?id={split}")
    make_case_study(page)
    preview = page.locator(".st-key-case-article")
    page.get_by_text("Open the appendix").click()
    expect(preview.locator(".js-plotly-plot")).to_have_count(3)
    page.get_by_label("Summary", exact=True).fill("My **own** summary.")
    page.keyboard.press("Tab")
    expect(preview.locator(".mg-lede strong")).to_have_text("own")

    server.script = lambda seen: "It is “a triumph”." if "conclusion" in seen.prompt else "It keeps things short."
    page.get_by_text("Have a model draft").click()
    button(page, "Draft").click()
    expect(page.get_by_text("Conclusion was rejected")).to_be_visible()
    expect(preview.get_by_text("Model-written by ash.")).to_have_count(4)

    with zipfile.ZipFile(downloaded(page, "Markdown")) as archive:
        text = archive.read("case-study.md").decode()
        assert set(re.findall(r"!\[.*?\]\((.*?)\)", text)) == set(archive.namelist()) - {"case-study.md"}
        assert len(archive.namelist()) == 5 and Image.open(archive.open("case-study-files/demo.gif")).n_frames > 5
    assert "My **own** summary." in text

    with Dashboard(dashboard.home.parent) as restarted:
        page.goto(f"{restarted.url}/library")
        page.get_by_role("link", name="Tell a story.").first.click()
        expect(page.get_by_label("Summary", exact=True)).to_have_value("My **own** summary.")
        page.goto("about:blank")


def test_a_plan_goes_out_as_an_issue_and_is_finished_later(page, server):
    server.script = lambda seen: "It is 7." if seen.model == "old" else "It is 8."
    run("Add 3 and 5, once.", server.team("old"))
    page.goto("/library")
    button(page, "New case study").click()
    page.get_by_role("tab", name="Of a change").click()
    choose(page, page.get_by_label("Baseline run"), "Add 3 and 5, once.")
    button(page, "Start the plan").click()
    expect(page.get_by_text("Case study reviewed by its author")).to_be_visible()
    expect(page.locator('[data-stale="true"]')).to_have_count(0)
    choose(page, page.get_by_label("Kind of criterion"), "The final answer equals")
    page.get_by_label("Number or text").fill("8")
    button(page, "Add").click()
    expect(page.locator(".st-key-case-article")).to_contain_text("Not met: it gave “7”")
    assert "| The final answer is “8” | ✕ Not met" in downloaded(page, "Issue text").read_text()

    run("Add 3 and 5, again.", server.team("new"))
    page.reload()
    choose(page, page.get_by_label("New run", exact=True), "Add 3 and 5, again.")
    expect(page.locator(".mg-lede")).to_contain_text("improved on 1 of the success criteria")
    expect(page.locator(".mg-lede")).to_contain_text("The prompts differ, so this is not a like-for-like test")
