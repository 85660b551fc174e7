"""Teams and servers that are saved by name, and the team that the first page starts with."""

import json
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from massgen_core import run
from massgen_core.config import keychain as remembered
from massgen_core.config.examples import DEFAULT_TEAM
from massgen_core.config.keychain import KeySlot
from massgen_core.config.keys import server_variable
from massgen_core.config.loading import load_config
from massgen_core.config.saved import SERVERS, TEAMS, NameTakenError, Server, saved_servers
from massgen_core.errors import ConfigError, InputError, StoreError
from massgen_core.teams.offered import offered_teams, starting_team
from massgen_core.teams.saved import note_last_team, rename_team, save_server, save_team, saved_teams
from tests.support.processes import ROOT, massgen, record_of, saved, stored_bytes
from tests.support.quiz import sums_file

KEY = "a-real-looking-key-0815"
OPENAI = "@examples/teams/openai"


def team_of(model="m", **agent):
    return load_config({"agent": {"backend": {"type": "vllm", "model": model}, **agent}}).team


def model_of(name):
    return load_config(name).team.agents[0].backend.model


def test_a_saved_team_and_a_saved_servers_model_are_run_by_name(server):
    save_team("Board room", load_config(server.team("one", "two")).team)
    save_server("Lab", Server(type="vllm", base_url=server.url, models=("org/three",)))
    assert [agent.name for agent in run("Hi", "board  ROOM").agents] == ["One", "Two"]
    assert record_of(massgen("--config", "lab/org/three", "--json", "Hi"))["final_answer"] == "The answer of org/three."
    assert massgen("--list-saved").stdout.splitlines() == [
        "Board room",
        "    One (one), Two (two)",
        "Lab/org/three",
        f"    One model, on {server.url}",
    ]
    mixes = ("--config", "Board room", "--config", "Lab/org/three")
    study = json.loads(massgen("compare", *mixes, "--questions", sums_file(1), "--json").stdout)
    assert [mix["name"] for mix in study["mixes"]] == ["Board room", "Lab/org/three"]


LIKE_PATHS = ["..", ".", "../up", "/root", "a/b\\c", "C:", "nul", "Con.fig", "50%", "%2F", "~me", "x.yaml", "?" * 60]


@pytest.mark.parametrize("name", [*LIKE_PATHS, "${HOME}", "*b* <i>", "فريق", "日本語", "Café", "😀" * 60])
def test_any_name_comes_back_as_it_was_typed_and_stays_in_its_folder(name, home):
    path = save_team(name, team_of()).path
    assert path.parent == home / "teams" and not set(path.name) & set('\\:*?"<>|')
    assert list(saved_teams()[0]) == [name] and load_config(name).team.name == name
    TEAMS.delete(name)
    assert list(TEAMS.folder.iterdir()) == []


@pytest.mark.parametrize("name", ["", "  ", "x" * 61, "@examples/teams/openai", "a\0b", f"My {KEY}"])
def test_a_name_that_cannot_serve_is_refused(name):
    with pytest.raises(InputError, match="name"):
        save_team(name, team_of(), [KEY])
    assert TEAMS.files() == {}


@pytest.mark.parametrize("again", ["Café one", "CAFÉ ONE", " café   one ", unicodedata.normalize("NFD", "Café one")])
def test_a_team_is_replaced_only_when_that_is_asked_for(again):
    save_team("Café one", team_of("first"))
    with pytest.raises(NameTakenError, match="Café one"):
        save_team(again, team_of("second"))
    assert model_of(again) == "first"
    save_team(again, team_of("second"), replace=True)
    assert (len(TEAMS.files()), model_of("Café one")) == (1, "second")


def test_of_several_that_save_one_name_at_once_only_one_succeeds():
    def save(model):
        with suppress(NameTakenError):
            return save_team("Ours", team_of(model)).team.agents[0].backend.model

    with ThreadPoolExecutor(8) as threads:
        winners = [model for model in threads.map(save, "abcdefgh") if model]
    assert winners == [model_of("Ours")]


def test_renaming_keeps_the_team_the_last_one_used_and_never_overwrites_another():
    save_team("Other", team_of("other"))
    note_last_team(save_team("Old", team_of("mine")), "Old")
    with pytest.raises(NameTakenError):
        rename_team("Old", "other")
    rename_team("Old", "OLD")
    rename_team("OLD", "New")
    assert (list(TEAMS.files()), starting_team(None)[1], model_of("New")) == (["New", "Other"], "New", "mine")
    with pytest.raises(InputError, match="any more"):
        rename_team("Old", "Older")


def test_a_file_comes_before_a_saved_name_and_a_slip_is_named():
    save_team("team.yaml", team_of("saved"))
    saved({"agent": {"backend": {"type": "vllm", "model": "file"}}})
    note_last_team(load_config(TEAMS.find("team.yaml")), "team.yaml")
    assert model_of("team.yaml") == "file"
    assert starting_team(None)[0].team.agents[0].backend.model == "saved"
    save_team("Board room", team_of())
    with pytest.raises(ConfigError, match="Did you mean “Board room”"):
        load_config("Bord room")
    with pytest.raises(ConfigError, match="Cannot read"):
        load_config(Path("Board room"))


def test_nothing_saved_holds_a_key_and_a_servers_is_asked_for_by_its_variable(home):
    backend = {"type": "vllm", "model": "m", "base_url": "http://lab:1/v1", "api_key": KEY, "extra_body": {"k": KEY}}
    config = load_config({"agent": {"backend": backend, "system_message": "Use pasted-in-the-page-1"}})
    agent = save_team("Keyed", config.team, ["pasted-in-the-page-1"]).team.agents[0]
    note_last_team(config, None, ["pasted-in-the-page-1"])
    assert (agent.backend.api_key_env, agent.system_message) == (server_variable("http://lab:1/v1"), "Use [key]")
    assert KEY.encode() not in stored_bytes(home) and b"pasted-in" not in stored_bytes(home)


@pytest.mark.parametrize("content", [b"", b"agents: [", b"\xff\xfe\0", b"- 1", b"type: nope\nbase_url: x\nmodels: [m]"])
def test_a_damaged_file_costs_only_itself(content, home):
    note_last_team(save_team("Broken", team_of()), "Broken")
    save_team("Whole", team_of())
    save_server("Broken", Server(type="vllm", base_url="http://lab:1", models=("m",)))
    for path in (TEAMS.find("Broken"), SERVERS.find("Broken"), home / "remembered.yaml"):
        path.write_bytes(content)
    teams, faults = saved_teams()
    assert list(teams) == ["Whole"] and "Broken.yaml" in faults["Broken"]
    assert "Broken.yaml" in saved_servers()[1]["Broken"]
    assert starting_team(None)[1] == DEFAULT_TEAM
    (home / "last-team.yaml").write_bytes(content)
    assert starting_team(None)[1] == DEFAULT_TEAM
    assert rename_team("Broken", "To mend") is None and "To mend" in saved_teams()[1]


def test_a_folder_that_cannot_be_written_to_is_named_and_does_not_hold_up_a_run(home):
    home.write_text("A file stands where the data folder should.")
    with pytest.raises(StoreError, match="Cannot write to"):
        save_team("Mine", team_of())
    note_last_team(load_config(OPENAI), OPENAI)
    assert starting_team(None)[1] == DEFAULT_TEAM


def test_a_server_that_is_connected_again_is_brought_up_to_date_and_takes_no_others_name():
    first = Server(type="ollama", base_url="http://one:1", models=("a",))
    second = Server(type="ollama", base_url="http://two:1", models=("b",))
    assert [save_server("", first), save_server("", second)] == ["Ollama", "Ollama 2"]
    assert save_server("", first.model_copy(update={"models": ("a", "c")})) == "Ollama"
    with pytest.raises(NameTakenError):
        save_server("ollama", second)
    save_server("Attic", second)
    assert {name: each.models for name, each in saved_servers()[0].items()} == {"Attic": ("b",), "Ollama": ("a", "c")}


def test_the_first_team_is_the_given_one_then_the_last_then_a_providers_then_the_local_one(monkeypatch):
    assert starting_team(None)[1] == next(iter(offered_teams())) == DEFAULT_TEAM
    monkeypatch.setenv("OPENAI_API_KEY", "sk-no-key-required")
    assert starting_team(None)[1] == DEFAULT_TEAM
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert starting_team(None)[1] == next(iter(offered_teams())) == OPENAI
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert starting_team(None)[1] == "@examples/teams/three_providers"
    note_last_team(load_config(), DEFAULT_TEAM)
    assert starting_team(None)[1] == DEFAULT_TEAM
    save_team("Mine", team_of())
    assert [starting_team(given)[1] for given in ("mine", "@examples/anthropic")] == [
        "Mine",
        "@examples/teams/anthropic",
    ]


def test_a_remembered_key_puts_its_team_first_without_opening_the_keychain(keychain):
    remembered.remember(KeySlot(variable="OPENAI_API_KEY", recipient="OpenAI"), KEY)
    before = keychain.times_asked()
    assert starting_team(None)[1] == OPENAI
    assert keychain.times_asked() == before


def test_a_last_team_with_no_name_is_kept_whole_and_reads_its_files_key_again():
    config = load_config(saved({"agent": {"backend": {"type": "vllm", "model": "m", "api_key": KEY}}}))
    note_last_team(config, None)
    last, name = starting_team(None)
    assert (name, last.team.agents[0].backend.api_key.get_secret_value()) == (None, KEY)


def test_files_saved_by_the_first_release_that_saved_any_are_still_read(home):
    shutil.copytree(ROOT / "tests" / "fixtures" / "saved-v1", home)
    team = load_config("Q&A / review").team
    assert [(agent.name, agent.backend.model) for agent in team.agents] == [("Poet", "qwen3"), ("GPT", "gpt-6-luna")]
    assert (team.orchestrator.protocol, team.orchestrator.chair) == ("council", "gpt")
    backend = load_config("Lab/qwen3").team.agents[0].backend
    assert (backend.type, backend.base_url, backend.api_key_env) == (
        "vllm",
        "http://lab:8000/v1",
        "SERVER_LAB_8000_API_KEY",
    )
    assert starting_team(None)[0].team.agents[0].name == "Unsaved"
    assert list(map(str, remembered.remembered())) == ["SERVER_LAB_8000_API_KEY for http://lab:8000"]
