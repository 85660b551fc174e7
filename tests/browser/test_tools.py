"""Giving agents tools in the page, and watching them work."""

import json
from pathlib import Path

from playwright.sync_api import expect

from massgen_core import run
from massgen_core.config import consent
from massgen_core.config.loading import load_config
from tests.support.dashboard import (
    button,
    card,
    expect_status,
    load_team,
    make_case_study,
    open_editor,
    slide_title,
    start_run,
)
from tests.support.processes import stored_bytes, wait_until
from tests.support.tooling import equipped, noted, over_http, still_running, trial_server, using
from tests.support.wire import Say

SECRET = "hunter2-but-longer"


def test_a_pasted_server_shows_its_tools_and_its_use_is_watched_until_stop(page, server, home):
    server.script = using(("mcp__trial__echo", {"text": "<b>hello</b>"}), ("mcp__trial__hang", {}), model="one")
    load_team(page, server.team("one", "two"))
    page.get_by_text("Tools: files, Python and MCP servers").click()
    box = page.get_by_label("Add an MCP server")
    box.fill("{nonsense")
    button(page, "Add the server").click()
    expect(page.get_by_text("What you pasted")).to_be_visible()
    box.fill(json.dumps({"mcpServers": {"trial": trial_server(env={"API_KEY": SECRET})}}))
    button(page, "Add the server").click()
    expect(page.get_by_text("Until you allow them")).to_be_visible()
    assert noted("starts") == []
    button(page, "Allow it, and list its tools").click()
    expect(page.get_by_role("checkbox", name="`save_slowly` only reads")).not_to_be_checked()
    expect(page.get_by_text("Until you allow them")).to_have_count(0)
    assert SECRET not in page.content()

    page.get_by_label("Prompt", exact=True).fill("Go.")
    button(page, "Run").click()
    expect(card(page, "One").locator(".mg-badge")).to_have_text("Using hang")
    card(page, "One").get_by_text("Using echo;").click()
    expect(card(page, "One").get_by_text("echo says <b>hello</b>")).to_be_visible()
    button(page, "Stop").click()
    expect_status(page, "stopped")
    wait_until(lambda: not still_running())
    assert noted("starts") == ["started"] and SECRET.encode() not in stored_bytes(home)


def test_tool_calls_are_in_the_answers_sources_the_case_study_and_the_talk_but_no_result_reaches_the_room(page, server):
    Path("prices.csv").write_text("Bread,PRIVATE")
    reading = using(("read_file", {"path": "prices.csv"}), ("run_python", {"code": "1 / 0"}))
    server.script = lambda seen: reading(seen) if len(seen.results) < 2 else f"Dear, says {seen.model}."
    run_id = run("Is it dear?", equipped(server.team("one", "two", context_paths=["prices.csv"]), tools=["python"])).id
    page.goto(f"/run?id={run_id}")
    expect(page.locator(".mg-final")).to_contain_text("brought up: prices.csv")
    make_case_study(page)
    page.get_by_text("Open the appendix").click()
    expect(page.get_by_text("One: Reading prices.csv; Running Python (failed).")).to_be_visible()
    page.goto(f"/talk?id={run_id}&slide=tools")
    viewer = page.context.new_page()
    viewer.goto("/watch")
    expect(slide_title(viewer)).to_have_text("One and Two used tools 4 times")
    assert "PRIVATE" not in viewer.content() + page.content()


def test_a_newcomer_allows_a_teams_server_and_ticks_a_tool_which_is_saved_with_the_team(page, server, home):
    server.script = using(("mcp__trial__unmarked", {}))
    load_team(page, equipped(server.team("one", "two"), mcp_servers=[trial_server(read_only_tools=["append_row"])]))
    button(page, "Close the editor").click()
    expect(page.locator(".mg-notice.mg-server")).to_contain_text("every agent may call them: append_row")
    button(page, "Allow these servers").click()
    expect(page.get_by_role("checkbox", name="`append_row` only reads")).to_be_checked()
    page.get_by_text("unmarked only reads").click()
    page.get_by_text("append_row only reads").click()
    expect(page.get_by_role("checkbox", name="`append_row` only reads")).not_to_be_checked()
    open_editor(page)
    expect(page.get_by_role("checkbox", name="`unmarked` only reads", checked=True)).to_have_count(2)
    page.get_by_role("button", name="Save team").click()
    page.get_by_label("Save it as").fill("Office")
    button(page, "Save").click()
    expect(page.get_by_text("Saved as “Office”.")).to_be_visible()
    assert load_config("Office").team.mcp_servers[0].marks == ["unmarked"]
    page.keyboard.press("Escape")
    page.get_by_label("Prompt", exact=True).fill("Go.")
    button(page, "Run").click()
    expect_status(page, "completed")
    expect(page.get_by_text("go to the presenter alone, after the vote: append_row.")).to_be_visible()
    assert noted("calls") == ["unmarked"] * 2


def test_after_a_crash_resume_asks_for_the_servers_key_and_the_page_tells_of_the_write(page, server, dashboard):
    sending = using(("mcp__trial__save", {"text": "<b>the note</b>"}), purpose="present")
    server.script = lambda seen: Say(wait_s=60) if seen.results else sending(seen)
    with over_http(SECRET) as url:
        mcp = {"name": "trial", "url": url, "headers": {"Authorization": f"Bearer {SECRET}"}}
        team = equipped(server.team("one", "two"), mcp_servers=[mcp])
        consent.agree_to(load_config(team).team.mcp_servers)
        run_id = start_run(page, team)
        wait_until(lambda: any(seen.results for seen in server.seen))
        with dashboard.killed():
            page.goto("about:blank")
        server.script = lambda seen: Say(status=400)
        page.goto(f"/run?id={run_id}")
        button(page, "Resume").click()
        expect(page.get_by_text("is needed by the MCP server “trial”")).to_be_visible()
        for key, outcome in (("a-wrong-key", "HTTP 401"), (SECRET, "The final answer was written before that.")):
            page.get_by_label("for the MCP server `trial`").first.fill(key)
            button(page, "Resume").click()
            expect(page.get_by_text(outcome).first).to_be_visible()
    expect(page.locator(".mg-final")).to_contain_text(
        'called save with {"text": "<b>the note</b>"}, and it was carried out'
    )
    assert noted("calls") == ["save"]
    with page.expect_download() as download:
        page.locator(".mg-final").get_by_text("Download", exact=True).click()
    assert download.value.path().read_text().startswith("Already done")
    page.reload()  # which forgets the key
    button(page, "Run again").click()
    expect(page.get_by_role("dialog").get_by_label("Needs a key for the MCP server `trial`")).to_be_visible()
