import re
import threading
from pathlib import Path

import httpx
import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from massgen_core.analysis.duration import expected_duration
from massgen_core.config.loading import load_config
from massgen_core.config.saved import Server
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.gist import gist
from massgen_core.protocol.reducer import fold
from massgen_core.store.runs import Store
from massgen_core.teams.requirements import local_requirements
from massgen_core.teams.roles import ROLE_SETS
from massgen_core.teams.saved import save_server
from massgen_core.text.formats import basename
from massgen_core.transfer.recordings import recorded_notes, recordings
from tests.support import scenes
from tests.support.dashboard import (
    button,
    card,
    chips,
    choose,
    expect_status,
    load_team,
    narration,
    open_editor,
    plot,
    start_run,
    team_box,
    upload_team,
)
from tests.support.files import picture
from tests.support.processes import stored_bytes
from tests.support.wire import Say

KEY = "sk-planted-0123456789"
DEFAULT = load_config().team
NAMES = [agent.name for agent in DEFAULT.agents]


def test_the_first_page_invites_with_the_local_team_and_fits_a_projector(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto("/")
    expect(chips(page)).to_have_text(NAMES)
    expect(page.locator(".mg-chips .mg-initial")).to_have_text([name[0] for name in NAMES])
    expect(team_box(page)).to_have_value(DEFAULT.name)
    expect(page.locator(".mg-expect")).to_contain_text("Free: it runs on this computer")
    expect(page.locator(".mg-expect")).to_contain_text(f"A run takes {expected_duration(DEFAULT)}.")
    expect(page.locator(".mg-expect")).to_contain_text("weak judges")
    for sentence in local_requirements([DEFAULT]).downloads:
        expect(page.locator(".mg-expect")).to_contain_text(sentence)
    expect(page.get_by_label("Name", exact=True)).to_have_count(0)
    for part in (page.get_by_label("Prompt", exact=True), chips(page).last, button(page, "Run")):
        expect(part).to_be_in_viewport(ratio=1)
    frame = page.locator(".st-key-composer")
    for part in (frame.get_by_label("Prompt", exact=True), team_box(frame), frame.get_by_text("Attach files")):
        expect(part).to_be_visible()
    expect(button(frame, "Run")).to_be_visible()
    expect(page.locator(".mg-recordings a").first).to_be_in_viewport()
    button(page, "Run").click()
    expect(page.get_by_role("alert").filter(has_text="The prompt is empty")).to_be_visible()
    page.get_by_role("radio", name="Explain to a child why the sky is blue.").click()
    expect(page.get_by_label("Prompt", exact=True)).to_have_value("Explain to a child why the sky is blue.")


def test_each_recording_says_what_happened_and_plays_without_a_reload(page):
    page.goto("/")
    gists = [gist(Account(fold(entries), recorded_notes(run_id))) for run_id, entries in recordings().items()]
    expect(page.locator(".mg-case-summary")).to_have_text(gists)
    expect(page.locator('link[rel~="icon"]')).to_have_attribute("href", "/live/icon.svg")  # our script has run
    page.evaluate("window.notReloaded = true")
    page.locator(".mg-recordings a").first.click()
    expect(button(page, "Pause")).to_be_visible()
    assert page.evaluate("window.notReloaded")


def test_a_chip_has_its_cards_colour_and_shows_its_name_as_text(page, server):
    team = server.team("one", "two")
    team["agents"][1]["name"] = "<b>*Two*</b>"
    load_team(page, team)
    expect(chips(page)).to_have_text(["One", "<b>*Two*</b>"])
    colour = chips(page).last.evaluate("chip => getComputedStyle(chip).color")
    page.get_by_label("Prompt", exact=True).fill("Hi")
    button(page, "Run").click()
    expect(page.locator(".mg-card h2").last).to_have_css("color", colour)


def test_an_edit_survives_closing_the_editor_and_a_look_at_another_team(page):
    page.goto("/")
    open_editor(page)
    page.get_by_label("Name", exact=True).first.fill("Poet")
    button(page, "Close the editor").click()
    expect(page.get_by_label("Name", exact=True)).to_have_count(0)
    expect(chips(page)).to_have_text(["Poet", *NAMES[1:]])
    choose(page, team_box(page), "GPT in three roles")
    expect(page.locator(".mg-expect")).to_contain_text("It needs a key for OpenAI.")
    expect(page.locator(".mg-expect")).to_contain_text("Expect about $")
    choose(page, team_box(page), "not saved")
    expect(chips(page)).to_have_text(["Poet", *NAMES[1:]])


def test_a_team_of_three_models_with_roles_is_built_and_run_in_under_ten_clicks(page, server):
    models = ["ash", "birch", "cedar"]
    save_server(
        "Ours", Server(type="vllm", base_url=server.team("ash")["agents"][0]["backend"]["base_url"], models=models), []
    )
    page.set_viewport_size({"width": 1440, "height": 1500})  # a list closes if the page is still scrolling to its box
    page.goto("/")
    page.get_by_label("Prompt", exact=True).fill("Should we move?")
    page.evaluate("window.clicks = 0; addEventListener('mousedown', () => clicks++, true)")
    open_editor(page)
    first_name, protocol = page.get_by_label("Name", exact=True).first, page.get_by_text("How they work together")
    expect(protocol).to_be_visible()
    assert first_name.bounding_box()["y"] < button(page, "Add agent").bounding_box()["y"] < protocol.bounding_box()["y"]
    for index, model in enumerate(models):
        choose(page, page.get_by_role("combobox", name="Model").nth(index), f"{model} · Ours")
    button(page, "A decision").click()
    expect(chips(page)).to_have_text(["Advocate", "Critic", "Treasurer"])
    button(page, "Run").click()
    expect_status(page, "completed")
    assert page.evaluate("clicks") == 9
    sent = {seen.model: str(seen.body) for seen in server.asked("answer")}
    assert all(role.system_message in sent[model] for model, role in zip(models, ROLE_SETS["A decision"], strict=True))


def test_ready_made_roles_and_one_model_for_all_lose_no_edit_that_the_same_click_ends(page):
    page.goto("/")
    open_editor(page)
    roles = page.get_by_label("Role", exact=True)
    roles.first.fill("You rhyme.")
    button(page, "Use the first model for all").click()
    expect(page.locator(".mg-chips .mg-aside")).to_have_text([basename(DEFAULT.agents[0].backend.model)] * 3)
    expect(page.locator(".st-key-agent-1")).to_have_count(0)
    expect(roles.first).to_have_value("You rhyme.")
    roles.last.fill("You sing.")
    button(page, "Writing").click()
    expect(chips(page)).to_have_text(["Storyteller", "Editor", "Newcomer"])
    button(page, "Code").click()
    expect(roles.first).to_have_value(ROLE_SETS["Code"][0].system_message)
    button(page, "Undo").click()
    expect(chips(page)).to_have_text(NAMES)
    expect(roles.first).to_have_value("You rhyme.")
    expect(roles.last).to_have_value("You sing.")


def test_a_message_of_success_goes_by_itself_and_never_follows_to_another_page(page, server):
    hold, tray = threading.Event(), page.locator(".mg-tray .mg-ok")
    load_team(page, server.team("one"))
    button(page, "Test this team").click()
    expect(tray).to_contain_text("✓ One")
    expect(tray).to_have_count(0)

    button(page, "Test this team").click()
    tray.hover()  # which keeps it for as long as the page stays
    page.get_by_role("link", name="Runs").press("Enter")
    page.wait_for_url("**/runs")
    assert tray.count() == 0

    page.get_by_role("link", name="New run").click()
    server.script = lambda seen: hold.wait(120) and "Hello"
    button(page, "Test this team").click()
    expect(page.get_by_text("Making one tiny call")).to_be_visible()
    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_role("heading", name="Runs")).to_be_visible()
    page.evaluate("""new MutationObserver(() => (window.told ||= !!document.querySelector(".mg-tray .mg-ok")))
        .observe(document.body, { childList: true, subtree: true })""")
    hold.set()
    page.wait_for_timeout(3000)  # the test ends, and nothing is to be seen of that
    assert not page.evaluate("window.told")


def test_pick_agents_type_a_prompt_see_text_arrive_and_both_charts_draw(page, server):
    go_on = threading.Event()
    server.models = list(scenes.STORIES)
    server.script = scenes.with_exceptions(scenes.split, answer_ash=Say(scenes.STORIES["ash"], hold=go_on))
    page.goto("/")
    open_editor(page)
    page.get_by_role("button", name="Connect a server").click()
    page.get_by_text("vLLM", exact=True).click()
    expect(page.locator('input[value="http://localhost:8000/v1"]')).to_be_visible()
    expect(page.get_by_label("Address")).to_have_count(1)
    page.get_by_label("Address").fill(server.root)
    assert server.fetched == []
    button(page, "List its models").click()
    expect(page.get_by_text("Found 3 models")).to_be_visible()
    page.keyboard.press("Escape")
    for index, model in enumerate(server.models):
        choose(page, page.get_by_role("combobox", name="Model").nth(index), f"{model} · vLLM")
    page.get_by_label("Name", exact=True).first.fill("Poet")
    page.get_by_label("Prompt", exact=True).fill("Tell a story.")
    button(page, "Run").click()

    expect(card(page, "Poet")).to_contain_text("Tern sorted scrap")
    expect(card(page, "Poet")).not_to_contain_text("on a hull")
    go_on.set()
    expect(page.locator(".mg-final")).to_contain_text("Something tapped back.")
    expect(narration(page)).to_have_text(f"{NAMES[1]} won 2–1 with its first answer. Poet switched to {NAMES[2]}.")
    expect(card(page, "Poet")).to_contain_text(
        f"Switched its vote to {NAMES[2]}: “{NAMES[2]}'s answer earns its ending.”"
    )
    expect(plot(page, "rounds")).to_contain_text("(changed)")
    expect(plot(page, "evolution")).to_contain_text("Kept its answer")
    left, right = plot(page, "evolution").bounding_box(), plot(page, "rounds").bounding_box()
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"] and left["y"] + left["height"] <= 900


def test_a_double_click_starts_one_run(page, server):
    for delay_ms in (0, 150):
        load_team(page, server.team("one"))
        page.get_by_label("Prompt", exact=True).fill(f"Twice {delay_ms}")
        button(page, "Run").dblclick(delay=delay_ms)
        expect_status(page, "completed")
    with Store() as store:
        assert [run.prompt for run in store.summaries() if "Twice" in run.prompt] == ["Twice 150", "Twice 0"]
    assert len(server.seen) == 2


def test_run_stays_in_its_place_while_the_page_takes_in_the_prompt(page, server):
    load_team(page, server.team("one") | {"prompt": "Its own."})
    own_prompt = page.get_by_text("Run sends the team's own prompt")
    expect(own_prompt).to_be_visible()
    page.get_by_label("Prompt", exact=True).fill("Mine.")
    button(page, "Run").evaluate("""run => {
        window.tops = new Set();
        const note = () => tops.add(Math.round(run.getBoundingClientRect().top));
        new MutationObserver(note).observe(document.body, {childList: true, subtree: true});
        note();
    }""")
    page.get_by_label("Prompt", exact=True).blur()
    expect(own_prompt).to_have_count(0)
    assert page.evaluate("tops.size") == 1


def test_the_same_prompt_can_be_run_again_after_coming_back(page, server):
    first = start_run(page, server.team("one"), "Once more.")
    expect_status(page, "completed")
    page.get_by_role("link", name="New run").click()
    button(page, "Run").click()
    expect_status(page, "completed")
    assert "id=" in page.url and first not in page.url and len(server.seen) == 2


def test_agents_can_be_added_removed_and_saved_and_edits_survive_leaving_the_page(page):
    page.goto("/")
    open_editor(page)
    names = page.get_by_label("Name", exact=True)
    button(page, "Add agent").click()
    expect(names).to_have_count(4)
    choose(page, page.get_by_role("combobox", name="Model").nth(3), "gpt-6-luna · OpenAI · $0.10 in, $0.50 out")
    expect(page.get_by_text("Needs a key:")).to_contain_text("OPENAI_API_KEY")
    button(page, "Remove").first.click()
    expect(names).to_have_count(3)
    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_role("heading", name="Runs")).to_be_visible()
    page.get_by_role("link", name="New run").click()
    expect(names.first).to_have_value(NAMES[1])
    with page.expect_download() as download:
        button(page, "Export YAML").click()
    agents = load_config(Path(download.value.path())).team.agents
    assert [(agent.name, agent.backend.type) for agent in agents] == [
        (NAMES[1], "local"),
        (NAMES[2], "local"),
        ("Agent 4", "openai"),
    ]


def test_a_typed_key_is_used_for_the_test_and_the_run_and_is_found_nowhere(page, server, dashboard):
    team = server.team("one", "two")
    team["agents"][0]["backend"]["type"] = "openai"
    load_team(page, team)
    page.get_by_label("Prompt", exact=True).fill("Hi")
    button(page, "Run").click()
    expect(page.get_by_text("OPENAI_API_KEY is not set, and is needed by One")).to_contain_text("Paste it under")
    page.locator("input[type=password]").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Key entered")).to_be_visible()
    button(page, "Test this team").click()
    expect(page.get_by_text("✓ Two: Replied in")).to_be_visible()
    assert len(server.seen) == 2 and KEY not in page.content()
    server.script = scenes.with_exceptions(present=Say(status=401, error=f"Bad key {KEY}"))
    button(page, "Run").click()
    expect_status(page, "completed")
    page.get_by_text("Details", exact=True).click()
    expect(page.get_by_text("Prompts and raw replies")).to_be_visible()
    assert {seen.model for seen in server.seen if KEY in str(seen.headers)} == {"one"}
    assert KEY not in page.content() + dashboard.new_output() and KEY.encode() not in stored_bytes(dashboard.home)


def test_with_no_keychain_the_page_says_how_to_keep_a_key_in_a_dotenv_file(page):
    page.goto("/")
    choose(page, team_box(page), "GPT in three roles")
    page.get_by_label("Needs a key").fill(KEY)
    page.keyboard.press("Enter")
    advice, remember = (
        page.get_by_text("add a line OPENAI_API_KEY=… to a file named .env"),
        button(page, "Remember this key"),
    )
    expect(advice.or_(remember)).to_be_visible()
    if remember.is_visible():  # the search for a keychain had not ended yet
        remember.click()
    expect(advice.first).to_be_visible()


def test_a_typed_name_means_the_listed_model_and_the_team_is_then_no_longer_its_preset(page):
    page.set_viewport_size({"width": 1440, "height": 1500})  # a list closes if the page is still scrolling to its box
    page.goto("/")
    open_editor(page)
    model, preset = page.get_by_role("combobox", name="Model").first, team_box(page)
    expect(preset).to_have_value(DEFAULT.name)
    model.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text("gpt-6-luna")
    page.get_by_role("option", name="Add: gpt-6-luna").click()
    expect(model).to_have_value("gpt-6-luna · OpenAI · $0.10 in, $0.50 out")
    expect(preset).to_have_value("Your own team · not saved")
    with page.expect_download() as download:
        button(page, "Export YAML").click()
    team = load_config(Path(download.value.path())).team
    assert (team.name, team.description, team.agents[0].backend.type) == ("", "", "openai")


def test_a_follow_up_opens_at_its_top(page, server):
    page.set_viewport_size({"width": 1440, "height": 600})
    start_run(page, server.team("one", "two"))
    page.get_by_placeholder("Ask a follow-up").fill("And then?")
    page.locator(".mg-story").scroll_into_view_if_needed()
    expect(page.get_by_role("heading", name="Tell a story.")).not_to_be_in_viewport()
    button(page, "Ask").click()
    expect(page.get_by_role("heading", name="And then?")).to_be_in_viewport()


def test_retired_models_are_named_and_one_click_swaps_them(page):
    page.goto("/")
    choose(page, team_box(page), "GPT-5 nano")
    expect(page.get_by_text("Its successor is gpt-6-luna")).to_be_visible()
    button(page, "Use the latest models").click()
    expect(page.get_by_text("Quick now uses gpt-6-luna instead of gpt-5-nano, at low effort")).to_be_visible()
    expect(button(page, "Use the latest models")).to_have_count(0)


def test_an_agent_that_cannot_read_a_file_says_so_before_the_run(page):
    page.goto("/")
    page.get_by_role("button", name="Attach files").click()
    file = {"name": "map.png", "mimeType": "image/png", "buffer": picture()}
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text(f"{', '.join(NAMES)} cannot read map.png")).to_be_visible()


def test_a_bad_team_file_names_its_line_and_keeps_the_team(page):
    upload_team(page, "agents:\n  - backend: {type: codex, model: x}\n")
    expect(page.get_by_text("team.yaml, line 2")).to_contain_text("“codex” has no model API")
    expect(page.get_by_label("Name", exact=True).first).to_have_value(NAMES[0])


@pytest.mark.parametrize("path", ["/", "/live/plotly.js", "/_stcore/health"])
def test_the_dashboard_listens_on_loopback_and_refuses_other_sites(dashboard, path):
    listening = [c.laddr.ip for c in psutil.Process(dashboard.process.pid).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    statuses = [
        httpx.get(f"http://127.0.0.1:{dashboard.port}{path}", headers=headers, trust_env=False).status_code
        for headers in ({}, {"host": "other.example"}, {"origin": "https://other.example"})
    ]
    assert statuses == [200, 403, 403]


@pytest.mark.parametrize("path", ["/live/run?id=x", "/_stcore/stream"])
def test_its_sockets_refuse_other_sites_too(dashboard, path):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{dashboard.port}{path}", origin="https://other.example", proxy=None)


def test_a_click_while_the_editors_fields_are_still_loading_changes_no_setting(page):
    page.route(re.compile(r"/(TextInput|Radio|NumberInput)\.[\w-]+\.js"), lambda route: None)
    page.goto("/")
    open_editor(page)
    button(page, "Add agent").click()
    expect(chips(page)).to_have_count(4)
    page.unroute_all()
    expect(page.get_by_label("Name", exact=True).first).to_have_value(NAMES[0])
    expect(page.get_by_label("Rounds, at most")).to_have_value(str(DEFAULT.orchestrator.max_rounds))
    page.get_by_text("More settings").first.click()
    expect(page.get_by_label("Temperature").first).to_have_value(str(DEFAULT.agents[0].backend.temperature))
    expect(page.get_by_label("Votes for answers").first).to_have_value(DEFAULT.agents[0].looks_for)
    button(page, "Remove").last.click()
    expect(chips(page)).to_have_text(NAMES)
    expect(team_box(page)).to_have_value(DEFAULT.name)
