"""Copy and Download, on a dashboard that is shared, as it is with a room."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from massgen_core import run
from massgen_core.render.html.answer_files import digest
from massgen_core.reports.case_study import document_for
from massgen_core.reports.exports import export
from massgen_core.store.runs import Store
from tests.support import scenes
from tests.support.dashboard import button, card, open_card
from tests.support.loopback import agree
from tests.support.room import opened

WRITTEN = "# Café 🎵\n\n**Bold**, <b>no tag</b> &amp; $x^2$  \n\ttabbed\n\n| a | b |\n|---|---|\n| 1 | 2 |"
# Browsers trust loopback, so what they withhold from any other plain-HTTP address has to be taken away.
AS_ON_PLAIN_HTTP = "delete Navigator.prototype.clipboard"


@pytest.fixture
def presenter(page, dashboard):
    page.goto(dashboard.presenter)
    expect(page.get_by_role("link", name="Runs")).to_be_visible()
    return page


def copied(page, scope):
    """Presses Copy by keyboard, and pastes."""
    button(scope, "Copy").press("Enter")
    expect(scope.get_by_role("status")).to_have_text("✓ Copied")
    expect(button(scope, "Copy")).to_be_focused()
    field = scope.evaluate_handle("scope => scope.appendChild(document.createElement('textarea'))")
    field.press("ControlOrMeta+v")
    return field.evaluate("field => (field.remove(), field.value)")


def downloaded(page, scope):
    with page.expect_download() as download:
        button(scope, "Download").click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes().decode()


@pytest.mark.parametrize("script", ["", AS_ON_PLAIN_HTTP], ids=["localhost", "plain HTTP"])
def test_both_give_the_markdown_as_it_was_written(presenter, server, script):
    server.script = lambda seen: WRITTEN
    presenter.add_init_script(script)
    presenter.goto(f"/run?id={run('A/B: *what* now?', server.team('one')).id}")
    final = presenter.locator(".mg-final")
    assert presenter.evaluate("'clipboard' in navigator") == (not script)
    assert copied(presenter, final) == WRITTEN
    assert downloaded(presenter, final) == ("a-b-what-now-final-answer.md", WRITTEN)


def test_a_card_gives_the_version_that_it_shows(presenter, server):
    server.script = scenes.split
    presenter.goto(f"/run?id={run('Tell a story.', server.team(*scenes.STORIES)).id}")
    cedar = open_card(presenter, "Cedar")
    assert downloaded(presenter, cedar) == ("tell-a-story-cedar-version-2.md", scenes.REVISED)
    button(cedar, "version 1").click()
    assert copied(presenter, cedar) == scenes.STORIES["cedar"]
    button(cedar, "changes in version 2").click()
    assert downloaded(presenter, cedar)[1] == scenes.REVISED


def test_each_column_gives_its_own_answer_and_a_blind_pick_names_nobody(presenter, server):
    server.script = agree
    query = "&".join(f"id={run('Hi', server.team(model)).id}" for model in ("one", "two"))
    presenter.goto(f"/teams?{query}")
    assert copied(presenter, presenter.locator(".mg-final").nth(1)) == "The answer of two."
    presenter.goto(f"/teams?{query}&pick=1")
    first = presenter.locator(".mg-final").first
    assert downloaded(presenter, first) == ("answer-1.md", first.locator(".mg-text").inner_text().strip())


def test_a_failure_is_said(presenter, server):
    run_id = run("Hi", server.team("one", "two")).id
    presenter.add_init_script(f"{AS_ON_PLAIN_HTTP}; document.execCommand = () => false")
    presenter.goto(f"/run?id={run_id}")
    button(open_card(presenter, "One"), "Copy").click()
    expect(card(presenter, "One").get_by_role("status")).to_contain_text("Not copied: the browser refused")
    with Store() as store:
        store.delete(run_id)
    button(open_card(presenter, "Two"), "Download").click()
    expect(card(presenter, "Two").get_by_role("status")).to_have_text("Not downloaded: this answer is no longer there.")


def test_viewers_get_what_they_are_shown_under_its_hidden_name_and_nothing_else(presenter, server, dashboard, phone):
    first = run("Earlier.", server.team("one")).id
    server.script = scenes.split
    run_id = run("Tell a story.", server.team(*scenes.STORIES), follows=first).id
    presenter.goto(f"/talk?id={run_id}&slide=first-answers&blind=1")
    viewer = phone(dashboard.viewer)
    viewer.evaluate(AS_ON_PLAIN_HTTP)
    button(viewer.locator(".mg-box").filter(has_text="Tern sorted scrap"), "Read it whole").click()
    chosen = viewer.get_by_label("Text", exact=True).input_value()
    presenter.keyboard.press("w")
    presenter.get_by_label("Text", exact=True).select_option(chosen)
    for tab in (presenter, viewer):
        told = tab.get_by_role("dialog").filter(has_text="Tern sorted scrap")
        name, text = downloaded(tab, told)
        assert re.fullmatch(r"agent-\d-first-answer\.md", name)
        assert text == copied(tab, told) == scenes.STORIES["ash"]

    client = opened(dashboard, dashboard.viewer)
    for hidden in (scenes.FINAL, scenes.REVISED, "The answer of one."):
        assert client.get("/watch/answer", params={"digest": digest(hidden), "id": run_id}).status_code == 404
        assert client.get("/live/answer", params={"digest": digest(hidden), "id": run_id}).status_code == 403
        assert client.get("/live/talk/text", params={"digest": digest(hidden), "id": run_id}).status_code == 403
    assert opened(dashboard).get("/watch/answer", params={"digest": digest(text)}).status_code == 403
    presenter.keyboard.press("Escape")
    button(presenter, "End").click()
    expect(viewer.get_by_text("Waiting for the presenter")).to_be_visible()
    assert client.get("/watch/answer", params={"digest": digest(text)}).status_code == 404


def test_an_exported_page_has_no_button_that_needs_the_dashboard(browser, server, tmp_path):
    run_id = run("Hi", server.team("one", "two")).id
    with Store() as store:
        (tmp_path / "case.html").write_bytes(export(document_for(store, run_id), "html").content)
    with browser.new_page() as page:
        page.goto((tmp_path / "case.html").as_uri())
        expect(page.locator(".mg-demo .mg-final")).to_contain_text("The final answer")
        expect(page.get_by_role("button", name=re.compile("Copy|Download|Run again"))).to_have_count(0)
