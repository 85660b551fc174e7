"""Saved teams, connected servers and remembered keys, in the pages."""

import pytest
from playwright.sync_api import expect

from massgen_core.config.loading import load_config
from massgen_core.config.saved import TEAMS
from massgen_core.teams.saved import save_team
from tests.support.dashboard import (
    Dashboard,
    button,
    chips,
    choose,
    expect_status,
    load_team,
    open_editor,
    team_box,
)
from tests.support.keychain import stand_in
from tests.support.loopback import agree
from tests.support.processes import COMMAND, stored_bytes
from tests.support.wire import Say

KEY = "pasted-into-the-page-0815"


@pytest.fixture(scope="module")
def its_keychain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("system") / "keychain"
    with pytest.MonkeyPatch.context() as patch, stand_in(folder, patch) as controls:
        yield controls


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory, its_keychain):
    with Dashboard(tmp_path_factory.mktemp("dashboard")) as running:
        yield running


def popover(page):
    return page.get_by_test_id("stPopoverBody")


def save_as(page, name):
    page.get_by_role("button", name="Save team").click()
    page.get_by_label("Save it as").fill(name)
    button(page, "Save").click()


def connect(page, server, name=""):
    page.get_by_role("button", name="Connect a server").click()
    page.get_by_text("vLLM", exact=True).click()
    expect(page.locator('input[value="http://localhost:8000/v1"]')).to_be_visible()
    expect(page.get_by_label("Address")).to_have_count(1)
    page.get_by_label("Address").fill(server.root)
    page.get_by_label("Call it").fill(name)
    button(page, "List its models").click()


def ask(page, prompt="Hi"):
    page.get_by_label("Prompt", exact=True).fill(prompt)
    button(page, "Run").click()


def keyed(server):
    server.script = lambda seen: agree(seen) if KEY in str(seen.headers) else Say(status=401, error="Wrong key")
    team = server.team("one")
    team["agents"][0]["backend"]["api_key_env"] = "LAB_KEY"
    return team


def paste(page, key):
    page.get_by_role("textbox", name="Needs a key").fill(key)
    page.keyboard.press("Enter")


def test_a_server_and_a_team_on_it_are_there_after_a_restart_and_in_compare(browser, server, tmp_path):
    server.models = ["ash", "birch"]
    with Dashboard(tmp_path) as first:
        page = browser.new_page(base_url=first.url)
        page.set_default_timeout(45_000)
        page.goto("/")
        open_editor(page)
        connect(page, server, "Attic")
        expect(page.get_by_text("The server is saved as “Attic”")).to_be_visible()
        page.keyboard.press("Escape")
        models = page.get_by_role("combobox", name="Model")
        for index, model in enumerate(["ash", "birch", "ash"]):
            choose(page, models.nth(index), f"{model} · Attic")
            expect(page.locator(".mg-chips .mg-aside").nth(index)).to_have_text(model)
        save_as(page, "*Board* / 1")
        expect(team_box(page)).to_have_value("*Board* / 1 · saved")
        page.keyboard.press("Escape")
        ask(page)
        expect_status(page, "completed")
    with Dashboard(tmp_path) as second:
        page.goto(second.url)
        expect(team_box(page)).to_have_value("*Board* / 1 · saved")
        expect(page.locator(".mg-expect")).to_contain_text("Its last run here took")
        open_editor(page)
        choose(page, models.first, "birch · Attic")
        expect(team_box(page)).to_have_value("Your own team · not saved")
        page.get_by_role("link", name="Compare").click()
        for mix in ("*Board* / 1", "Attic/birch"):
            choose(page, page.get_by_role("combobox", name="Teams"), mix)
            page.keyboard.press("Escape")
        page.get_by_label("Prompt", exact=True).fill("Both")
        button(page, "Run side by side").click()
        expect_status(page, "ended")
        asked = [seen.model for seen in server.asked("answer") if "Both" in seen.prompt]
        assert sorted(asked) == ["ash", "ash", "birch", "birch"]
        assert server.fetched == ["/v1/models"]
    with Dashboard(tmp_path, (*COMMAND, "dashboard", "--config", "attic/ash", "--no-browser", "--port")) as third:
        page.goto(third.url)
        expect(chips(page)).to_have_text(["ash"])
        page.close()


def test_the_last_team_is_preselected_even_if_it_was_edited_and_never_saved(page, server):
    load_team(page, server.team("one", "two"))
    page.get_by_label("Name", exact=True).first.fill("Poet")
    ask(page)
    expect_status(page, "completed")
    page.goto("/")
    expect(chips(page)).to_have_text(["Poet", "Two"])
    expect(team_box(page)).to_have_value("Your own team · not saved")


def test_a_team_is_saved_over_itself_but_over_another_tabs_work_only_when_asked(page, server):
    load_team(page, server.team("one"))
    save_as(page, "Ours")
    expect(team_box(page)).to_have_value("Ours · saved")
    page.keyboard.press("Escape")
    page.get_by_label("Name", exact=True).fill("Mine")
    expect(popover(page)).to_have_count(0)
    page.keyboard.press("Enter")
    expect(team_box(page)).to_have_value("Ours · not saved")
    save_as(page, "Ours")
    expect(team_box(page)).to_have_value("Ours · saved")
    assert load_config("Ours").team.agents[0].name == "Mine"

    save_team("Ours", load_config(server.team("theirs")).team, replace=True)
    button(page, "Save").click()
    expect(page.get_by_text("A team is already saved as “Ours”")).to_be_visible()
    assert load_config("Ours").team.agents[0].name == "Theirs"
    button(page, "Replace it").dblclick()
    expect(button(page, "Replace it")).to_have_count(0)
    assert load_config("Ours").team.agents[0].name == "Mine"


def test_saved_teams_are_renamed_and_deleted_and_a_damaged_one_is_explained(page, server):
    for name in ("Broken", "Old"):
        save_team(name, load_config(server.team("one")).team)
    TEAMS.find("Broken").write_text("agents: [")
    page.goto("/")
    expect(page.get_by_text("Saved, but cannot be read: “Broken”")).to_be_visible()
    choose(page, team_box(page), "Old")
    expect(chips(page)).to_have_text(["One"])
    open_editor(page)
    page.get_by_role("button", name="Saved").click()
    expect(popover(page)).to_contain_text("Broken.yaml, line")
    expect(button(page, "Rename")).to_have_count(2)
    button(page, "Rename").last.click()
    page.get_by_label("New name").fill("broken")
    button(page, "Use this name").click()
    expect(page.get_by_text("A team is already saved as “Broken”")).to_be_visible()
    page.get_by_label("New name").fill("New")
    button(page, "Use this name").click()
    expect(team_box(page)).to_have_value("New · saved")
    expect(button(page, "Delete")).to_have_count(2)
    button(page, "Delete").first.dblclick()
    expect(button(page, "Delete for good")).to_be_visible()
    assert list(TEAMS.files()) == ["Broken", "New"]
    button(page, "Delete for good").click()
    expect(page.get_by_text("Saved, but cannot be read")).to_have_count(0)
    assert list(TEAMS.files()) == ["New"]


def test_a_key_is_remembered_only_when_asked_and_a_wrong_one_can_be_forgotten(page, server, dashboard, its_keychain):
    save_team("Keyed", load_config(keyed(server)).team)
    page.goto("/")
    choose(page, team_box(page), "Keyed")
    paste(page, "a-wrong-key-at-first")
    expect(button(page, "Remember this key")).to_be_visible()
    assert its_keychain.held() == []
    button(page, "Remember this key").dblclick()
    expect(page.locator(".mg-expect")).to_contain_text(f"your LAB_KEY from the keychain to {server.root}")
    ask(page)
    expect_status(page, "failed")
    page.goto("/")
    button(page, "Forget this key").click()
    paste(page, KEY)
    assert its_keychain.held() == []
    button(page, "Remember this key").click()
    expect(button(page, "Forget this key")).to_be_visible()

    page.reload()
    ask(page, f"Is {KEY} mine?")
    expect_status(page, "completed")
    assert its_keychain.held() == [KEY]
    assert KEY not in page.content() + dashboard.new_output() and KEY.encode() not in stored_bytes(dashboard.home)


def test_the_page_works_while_the_keychain_waits_and_the_key_is_kept_if_it_refuses(page, server, its_keychain):
    load_team(page, keyed(server))
    paste(page, KEY)
    its_keychain.be("prompting")
    try:
        button(page, "Remember this key").click()
        expect(page.get_by_text("Waiting for the keychain")).to_be_visible()
        button(page, "Add agent").click()
        expect(chips(page)).to_have_count(2)
        its_keychain.be("locked")
        expect(page.get_by_text("The keychain did not take the key")).to_contain_text(".env")
    finally:
        its_keychain.be("open")
    ask(page)
    expect_status(page, "completed")


def test_a_server_that_wants_a_key_gets_it_and_is_saved_without_it(page, server, dashboard):
    server.models, server.lists_for = ["ash"], f"Bearer {KEY}"
    page.goto("/")
    open_editor(page)
    connect(page, server)
    expect(popover(page).get_by_role("alert")).to_contain_text("needs a key")
    paste(page, KEY)
    expect(page.get_by_text("Key entered")).to_be_visible()
    button(page, "List its models").click()
    expect(page.get_by_text("The server is saved as “vLLM”")).to_be_visible()
    assert load_config("vllm/ash").team.agents[0].backend.api_key_env.startswith("SERVER_127_0_0_1_")
    assert KEY.encode() not in stored_bytes(dashboard.home)
