"""Marking a tool as read-only, and what a server needs before it starts."""

import os
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest

from massgen_core import run
from massgen_core.config import consent
from massgen_core.config.loading import load_config
from massgen_core.errors import MissingKeyError
from massgen_core.studies.mixes import Mix
from massgen_core.teams.saved import save_team
from tests.support import quiz
from tests.support.processes import COMMAND, free_port, saved
from tests.support.tooling import equipped, noted, trial_server

UNMARKED = "mcp__trial__unmarked"


def team_of(server, **settings):
    return equipped(server.team("one", "two"), mcp_servers=[trial_server(**settings)])


def offered_early(server, team, **options):
    server.seen.clear()
    warnings = run("Go.", team, **options).warnings
    return {seen.model for seen in server.asked("answer") if UNMARKED in seen.offered}, " ".join(warnings)


@pytest.mark.parametrize("name", ["unmarked", UNMARKED])
def test_a_configs_mark_counts_once_agreed_to_and_only_while_the_config_has_it(server, name):
    marking = team_of(server, read_only_tools=[name, "no_such_tool"])
    assert not offered_early(server, team_of(server), allow_tools=True)[0]
    agents, warnings = offered_early(server, marking)
    assert not agents and "mcp__trial__echo" in server.seen[0].offered and "does not count until you agree" in warnings
    agents, warnings = offered_early(server, marking, allow_tools=True)
    assert agents == {"one", "two"} and "names no_such_tool" in warnings
    assert not offered_early(server, team_of(server))[0]


def test_one_agents_mark_is_asked_about_though_another_has_the_same_server_without_it(server):
    team = team_of(server)
    consent.agree_to(load_config(team).team.mcp_servers)
    team["agents"][0]["backend"]["mcp_servers"] = [trial_server(read_only_tools=["unmarked"])]
    assert [each.marks for each in consent.to_ask_about(load_config(team).team.mcp_servers)] == [["unmarked"]]
    assert offered_early(server, team, allow_tools=True)[0] == {"one"}


@pytest.mark.parametrize("argument", ["mcp-server-time", "Server=db;Password=hunter2", "Authorization: Bearer abc"])
def test_consent_that_an_earlier_release_stored_still_holds(server, home, argument):
    settings = f'{{"command":"uvx","args":["{argument}"],"env":{{}},"cwd":"","url":"","headers":{{}}}}'
    home.mkdir(exist_ok=True)
    digest = sha256(f"{Path.cwd()}\n{settings}".encode()).hexdigest()
    (home / "allowed-tools.yaml").write_text(f"servers:\n- {digest}\n")
    team = equipped(server.team("one"), mcp_servers={"time": {"command": "uvx", "args": [argument]}})
    [given] = load_config(team).team.mcp_servers
    assert consent.to_ask_about([given, given.model_copy(update={"secrets": {}})]) == consent.not_agreed([given]) == []


def test_a_mark_is_saved_with_its_team_and_a_study_reuses_no_run_that_had_other_marks(server):
    config = save_team("Office", load_config(team_of(server, read_only_tools=["unmarked"])).team)
    [mcp] = config.team.mcp_servers
    consent.agree_to([mcp])
    marked = Mix.of(config).settings
    consent.mark(mcp, {"unmarked": False})
    assert mcp.marks == ["unmarked"] and consent.read_only(mcp) == [] and Mix.of(config).settings != marked


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
def test_at_a_terminal_the_user_agrees_and_picks_the_tools_that_only_read(server):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\nall\n3\n")
    command = [*COMMAND, "--config", saved(team_of(server)), "Go."]
    said = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True, timeout=90).stderr
    os.close(keyboard)
    os.close(terminal)
    assert "3. unmarked" in said and "Give numbers from 1 to 5" in said and "Read-only from now on: unmarked." in said
    assert UNMARKED in server.seen[0].offered and "mcp__trial__append_row" not in server.seen[0].offered
    assert offered_early(server, team_of(server))[0] == {"one", "two"}


def test_a_study_does_not_start_without_the_key_of_its_server(server):
    team = team_of(server, env={"KEY": "${NOT_SET_KEY}"})
    consent.agree_to(load_config(team).team.mcp_servers)
    with pytest.raises(MissingKeyError, match="NOT_SET_KEY"):
        quiz.studied([quiz.mix(team, "team")], quiz.sums(1))


def test_serve_says_at_its_start_which_saved_team_lacks_a_key_or_consent(server):
    keyless = save_team("Keyless", load_config(team_of(server, env={"API_KEY": "hunter2-but-longer"})).team).team
    consent.agree_to(keyless.mcp_servers)
    save_team("Unagreed", load_config(team_of(server)).team)
    with subprocess.Popen(
        [*COMMAND, "serve", "--port", str(free_port())], stderr=subprocess.PIPE, text=True
    ) as process:
        lines = [process.stderr.readline(), process.stderr.readline()]
        process.terminate()
    assert "Keyless" in lines[0] and f"{keyless.mcp_servers[0].variables[0]} is not set" in lines[0]
    assert "Unagreed" in lines[1] and "--allow-tools" in lines[1] and noted("starts") == []
