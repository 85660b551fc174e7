"""Keys are asked for before they are needed, and what is saved or started is what the page showed."""

from pathlib import Path

import yaml
from playwright.sync_api import expect

from massgen_core import run
from massgen_core.config.keys import server_variable
from massgen_core.store.runs import Store
from massgen_core.transfer.portable import to_portable
from tests.support.dashboard import button, expect_status, load_team, open_editor, start_run
from tests.support.interrupted import KEY, checking_the_key, interrupted, keyed
from tests.support.loopback import agree


def upload(page, opener, name, content):
    page.get_by_role("button", name=opener).click()
    file = {"name": name, "mimeType": "text/plain", "buffer": content.encode()}
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(file)


def attach(page, name, content):
    upload(page, "Attach files", name, content)
    expect(page.get_by_text(f"Attached: {name}")).to_be_visible()
    page.keyboard.press("Escape")


def saved_team(page):
    with page.expect_download() as download:
        button(page, "Export YAML").click()
    return Path(download.value.path()).read_text(encoding="utf-8")


def type_model(page, name):
    page.get_by_role("combobox", name="Model").first.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(name)
    page.get_by_role("option", name=f"Add: {name}").click()


def test_resume_a_follow_up_and_a_what_if_ask_for_the_key_and_a_wrong_one_costs_nothing(page, server):
    run_id = interrupted(keyed(server, "one", "two"))
    server.script, server.seen = checking_the_key, []
    key_box = page.get_by_label("Needs a key")
    page.goto(f"/run?id={run_id}")
    button(page, "Resume").click()
    expect(page.get_by_role("alert").filter(has_text=server_variable(server.url))).to_be_visible()
    assert server.seen == []

    key_box.fill("sk-wrong-0123456789")
    button(page, "Resume").click()
    expect(page.get_by_text("The run could not go on")).to_contain_text("rejected the key")
    expect_status(page, "interrupted")
    page.get_by_role("button", name="Key entered").click()
    key_box.fill(KEY)
    button(page, "Resume").click()
    expect_status(page, "completed")

    page.reload()
    calls = len(server.seen)
    page.get_by_text("What if?").click()
    page.get_by_label("Note to the team").fill("Be brief.")
    button(page, "Run the what-if").click()
    expect(page.get_by_role("alert").filter(has_text="is not set")).to_be_visible()
    expect(key_box).to_have_count(2)
    assert len(server.seen) == calls
    key_box.first.fill(KEY)
    page.get_by_placeholder("Ask a follow-up").fill("And then?")
    button(page, "Ask").click()
    expect(page.get_by_role("heading", name="And then?")).to_be_visible()
    expect_status(page, "completed")


def test_the_key_of_one_uploaded_team_is_not_sent_for_the_next(page, server):
    start_run(page, keyed(server, "one"))
    expect_status(page, "completed")
    page.get_by_role("link", name="New run").click()
    second = server.team("one")
    second["agents"][0]["name"] = "Second"
    open_editor(page)
    upload(page, "Load YAML", "team.yaml", yaml.safe_dump(second))
    expect(page.get_by_label("Name", exact=True).first).to_have_value("Second")
    page.keyboard.press("Escape")
    button(page, "Run").click()
    page.get_by_placeholder("Ask a follow-up").fill("And then?")
    button(page, "Ask").click()
    expect(page.get_by_role("heading", name="And then?")).to_be_visible()
    expect_status(page, "completed")
    assert [KEY in str(seen.headers) for seen in server.seen] == [True, False, False]


def test_the_editor_shows_all_that_applies_and_saves_it_as_shown(page, server):
    team = keyed(server, "one", "two") | {"orchestrator": {"max_cost_usd": 2}, "prompt": "Name a bird."}
    team["agents"][0] |= {"looks_for": "witty"}
    team["agents"][0]["backend"] |= {"context_window": 4096, "max_concurrent_calls": 2, "top_p": 0.5}
    load_team(page, team)
    for shown in ("that are: witty", "in tokens: 4096", "at most: 2", "top_p: 0.5", "dollars: 2", "Name a bird."):
        expect(page.get_by_text(shown)).to_be_visible()
    for name in ("gpt-6-luna", "openai/gpt-oss-20b"):
        type_model(page, name)
        shown = f"{name} · OpenAI-compatible server · {server.url.partition('://')[2]}"
        expect(page.get_by_role("combobox", name="Model").first).to_have_value(shown)

    page.get_by_label("Role").first.fill("You rhyme.")
    text = saved_team(page)
    first = yaml.safe_load(text)["agents"][0]
    assert (first["system_message"], first["backend"]["model"]) == ("You rhyme.", "openai/gpt-oss-20b")
    assert (first["backend"]["base_url"], first["backend"]["api_key_env"]) == (server.url, server_variable(server.url))
    assert KEY not in text
    expect(page.get_by_text("No key is written to team.yaml")).to_contain_text(server_variable(server.url))

    page.get_by_text("More settings").first.click()
    page.get_by_label("Context window").first.fill("")
    page.get_by_label("Votes for answers").first.fill("short")
    first = yaml.safe_load(saved_team(page))["agents"][0]
    assert first["looks_for"] == "short" and "context_window" not in first["backend"]


def test_a_server_can_be_given_a_key_in_the_page(page, server):
    server.script = checking_the_key
    load_team(page, server.team("one"))
    page.get_by_text("More settings").click()
    page.get_by_text("This server needs a key").click()
    page.keyboard.press("Escape")
    page.get_by_label("Needs a key:").fill(KEY)
    page.get_by_label("Prompt", exact=True).fill("Hi")
    button(page, "Run").click()
    expect_status(page, "completed")


def test_attached_files_outlast_a_visit_elsewhere_and_a_follow_up_takes_more(page, server):
    load_team(page, server.team("one"))
    attach(page, "wrong.txt", "Cormorant")
    attach(page, "notes.txt", "Heron")
    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_role("heading", name="Runs")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Attached: notes.txt")).to_be_visible()
    button(page, "Take off").first.click()
    expect(page.get_by_text("Attached: wrong.txt")).to_be_hidden()
    page.get_by_label("Prompt", exact=True).fill("Read it.")
    button(page, "Run").click()
    expect_status(page, "completed")
    assert "Heron" in str(server.seen[0].body) and "Cormorant" not in str(server.seen[0].body)

    page.get_by_placeholder("Ask a follow-up").fill("And this?")
    attach(page, "more.txt", "Egret")
    button(page, "Ask").click()
    expect(page.get_by_role("heading", name="And this?")).to_be_visible()
    expect_status(page, "completed")
    assert "Heron" in str(server.seen[1].body) and "Egret" in str(server.seen[1].body)


def test_runs_refreshes_keeps_its_filters_and_links_to_what_was_imported(page, server):
    server.script = agree
    first = run("About kelp", server.team("one")).id
    rows = page.locator(".mg-row")
    page.goto("/runs")
    page.get_by_label("Search").fill('"about kelp"')
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)
    run("About kelp again", server.team("one"))
    expect(rows).to_have_count(2)
    rows.first.click()
    expect_status(page, "completed")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value('"about kelp"')
    expect(rows).to_have_count(2)

    button(page, "Manage").first.click()
    expect(button(page, "Rename")).to_be_visible()
    page.keyboard.press("Escape")
    with Store() as store:
        portable = to_portable(store, first)
        store.delete(first)
    expect(rows).to_have_count(1)
    upload(page, "Import", "run.json", portable)
    expect(rows).to_have_count(2)
    page.get_by_role("link", name="Open “About kelp”").click()
    expect(page.get_by_role("heading", name="About kelp")).to_be_visible()
