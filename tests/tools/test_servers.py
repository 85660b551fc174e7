import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from massgen_core import run
from massgen_core.api.runs import resume
from massgen_core.config import consent
from massgen_core.config.loading import load_config, parse_servers, to_yaml
from massgen_core.errors import ConfigError
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import to_portable
from tests.support import quiz
from tests.support.processes import COMMAND, free_port, massgen, saved, stored_bytes, wait_until
from tests.support.tooling import equipped, noted, over_http, still_running, trial_server, using
from tests.support.wire import Say

SECRET = "hunter2-but-longer"
ECHO = ("mcp__trial__echo", {"text": "hello https://example.org/a."})


def ran(server, *uses, mcp=None, models=("one",), **options):
    server.script = using(*uses)
    team = equipped(server.team(*models, **options), mcp_servers=[mcp or trial_server()])
    return run("Go.", team, allow_tools=True)


def results(server):
    return server.asked("answer")[-1].results


def real(name, *args):
    return {"name": name, "command": str(Path(sys.executable).with_name(f"mcp-server-{name}")), "args": list(args)}


def test_the_real_time_and_git_servers_answer_and_only_the_presenter_can_commit(server):
    subprocess.run("git init -q repo && echo hi > repo/a.txt", shell=True, check=True)
    repo = str(Path("repo").absolute())
    convert = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    reading = using(("mcp__time__convert_time", convert), ("mcp__git__git_status", {"repo_path": repo}))
    writing = using(("mcp__git__git_add", {"repo_path": repo, "files": ["a.txt"]}), purpose="present")
    server.script = lambda seen: writing(seen) if seen.purpose == "present" else reading(seen)
    team = equipped(server.team("one", "two"), mcp_servers=[real("time"), real("git", "-r", repo)])
    record = run("Go.", team, allow_tools=True)
    assert [call.ok for call in record.tool_calls] == [True] * 5 and record.warnings == []
    assert "T21:00:00+09:00" in results(server)[0] and "a.txt" in results(server)[1]
    assert "mcp__git__git_commit" not in server.asked("answer")[0].offered
    assert "mcp__git__git_commit" in server.asked("present")[0].offered
    assert all("tools" not in seen.body for seen in server.asked("ballot"))
    assert subprocess.check_output(["git", "-C", repo, "status", "-s"]) == b"A  a.txt\n"


def test_a_server_starts_once_and_its_calls_are_in_the_record(server):
    server.script = lambda seen: using(ECHO, ECHO)(seen) if len(seen.results) < 2 else f"Done, says {seen.model}."
    team = equipped(server.team("one", "two"), mcp_servers=[trial_server("--banner")])
    record = run("Go.", team, allow_tools=True)
    assert noted("starts") == ["started"] and still_running() == []
    assert record.model_dump(mode="json")["tool_calls"][0] | {"agent": ""} == {
        "agent": "",
        "tool": ECHO[0],
        "arguments": ECHO[1],
        "ok": True,
        "may_have_written": False,
    }
    assert sorted(answer.text for answer in record.answers) == ["Done, says one.", "Done, says two."]
    assert record.usage.calls == 9


@pytest.mark.parametrize(
    ("settings", "offered"),
    [
        ({"allowed_tools": ["echo", "mcp__trial__fail", "save"]}, ["echo", "fail"]),
        ({"allowed_tools": ["echo", "fail"], "exclude_tools": ["mcp__trial__echo"]}, ["fail"]),
        ({"allowed_tools": []}, []),
    ],
)
@pytest.mark.parametrize("on_the_server", [True, False])
def test_tools_are_allowed_and_excluded_by_either_name(server, settings, offered, on_the_server):
    server.script = using(("mcp__trial__long", {}))
    backend = (
        {"mcp_servers": [trial_server(**settings)]} if on_the_server else {"mcp_servers": [trial_server()], **settings}
    )
    run("Go.", equipped(server.team("one"), **backend), allow_tools=True)
    assert server.seen[0].offered == [f"mcp__trial__{name}" for name in offered]
    assert noted("calls") == []
    assert ["You have no tool" in result for result in results(server)] == ([True] if offered else [])


def test_in_planning_mode_agents_are_told_only_to_plan_until_the_vote(server):
    planning = {"enable_planning_mode": True, "planning_mode_instruction": "Only plan."}
    ran(server, models=("one", "two"), coordination=planning)
    first, last = server.asked("answer")[0], server.asked("present")[0]
    assert first.prompt.startswith("Go.\n\nOnly plan.") and "Only plan." not in last.prompt


def test_a_study_offers_no_writing_tool_and_shares_one_server(server):
    team = equipped(server.team("one", "two"), mcp_servers=[trial_server()])
    consent.agree_to(load_config(team).team.mcp_servers)
    quiz.studied([quiz.mix(team, "team")], quiz.sums(3))
    assert len(server.asked("present")) == 3 and noted("starts") == ["started"]
    assert all(
        "mcp__trial__echo" in seen.offered and "mcp__trial__save" not in seen.offered
        for seen in server.asked("present")
    )


@pytest.mark.parametrize(
    ("tool", "cause"),
    [
        ("fail", "Error: fail says"),
        ("hang", "did not reply within 2 s"),
        ("crash", "ended with code 1. the disk is on fire"),
        ("flood", "over 8 MB in one message"),
        ("junk", "not MCP: 'Segmentation fault?'"),
    ],
)
def test_a_fault_costs_that_call_with_its_cause_and_the_next_call_works(server, tool, cause):
    record = ran(server, (f"mcp__trial__{tool}", {}), ECHO, mcp=trial_server(timeout=2))
    assert (record.status, [call.ok for call in record.tool_calls]) == ("completed", [False, True])
    assert cause in results(server)[0] and still_running() == []


@pytest.mark.parametrize(
    ("mcp", "cause"),
    [
        (lambda: {"name": "trial", "command": "no-such-program"}, "no-such-program, could not be run"),
        (lambda: trial_server("--mute", timeout=1), "did not reply within 1 s"),
        (lambda: trial_server(env={"KEY": "${NOT_SET_ANYWHERE}"}), "NOT_SET_ANYWHERE is not set"),
        (lambda: {"name": "trial", "url": f"http://127.0.0.1:{free_port()}/mcp"}, "Nothing answers"),
    ],
)
def test_a_server_that_cannot_start_costs_a_warning(server, mcp, cause):
    record = ran(server, mcp=mcp())
    assert record.status == "completed" and cause in record.warnings[0] and still_running() == []


def test_bad_arguments_go_back_to_the_model_and_a_long_result_is_cut(server):
    record = ran(server, (ECHO[0], '{"text": '), ("mcp__trial__long", {}))
    assert record.tool_calls[0].arguments == '{"text": ' and "not a JSON object" in results(server)[0]
    assert len(results(server)[1]) < 20_200 and results(server)[1].endswith("of 500,000 characters.]")


def test_the_uses_in_a_turn_are_capped_and_the_model_is_made_to_answer(server):
    server.script = lambda seen: "Enough." if seen.body.get("tool_choice") == "none" else Say(uses=[ECHO] * 7)
    record = run("Go.", equipped(server.team("one"), mcp_servers=[trial_server()]), allow_tools=True)
    assert (record.final_answer, len(noted("calls")), record.tool_calls[-1].ok) == ("Enough.", 20, False)


def test_a_tool_counts_toward_the_time_limit(server):
    record = ran(server, ("mcp__trial__hang", {}), timeouts={"initial_round_timeout_seconds": 3})
    assert "timed out after 3 s" in record.agents[0].error and still_running() == []


def test_over_http_a_header_is_sent_but_never_stored_and_a_wrong_one_is_named(server, home):
    with over_http(SECRET) as url:
        mcp = {"name": "trial", "type": "streamable-http", "url": url, "headers": {"Authorization": f"Bearer {SECRET}"}}
        record = ran(server, ("mcp__trial__flood", {}), (ECHO[0], {"text": "hi"}), mcp=mcp)
        assert "over 8 MB" in results(server)[0] and results(server)[1] == "echo says hi"
        assert record.status == "completed" and SECRET.encode() not in stored_bytes(home)
        assert "HTTP 401" in ran(server, mcp=mcp | {"headers": {"Authorization": "Bearer wrong"}}).warnings[0]


def test_a_server_gets_its_own_variables_and_none_of_our_keys_and_its_secrets_stay_out(server, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "our-own-key-123456")
    monkeypatch.setenv("THEIRS", "from-the-environment")
    env = {"API_TOKEN": SECRET, "PASSWORD": "${THEIRS}", "ZONE": "Europe/Paris"}
    ran(server, ("mcp__trial__environment", {}), mcp=trial_server(env=env))
    seen = json.loads(results(server)[0])
    assert (seen["API_TOKEN"], seen["PASSWORD"], seen["ZONE"]) == ("[key]", "[key]", "Europe/Paris")
    assert "OPENAI_API_KEY" not in seen
    assert SECRET.encode() not in stored_bytes(home) and b"from-the-environment" not in stored_bytes(home)


def test_nothing_starts_until_that_exact_server_is_agreed_to(server):
    team = saved(equipped(server.team("one"), mcp_servers=[trial_server()]))
    assert "--allow-tools" in json.loads(massgen("--config", team, "--json", "Go.").stdout)["warnings"][0]
    assert noted("starts") == []
    assert "mcp_server.py" in massgen("--config", team, "--allow-tools", "Go.").stderr
    massgen("--config", team, "Go on.")
    assert len(noted("starts")) == 2
    run("Go.", equipped(server.team("one"), mcp_servers=[trial_server("--banner")]))
    assert len(noted("starts")) == 2


def test_an_imported_run_keeps_its_tool_calls_and_has_nothing_to_start(server, tmp_path):
    team = equipped(server.team("one", context_paths=[str(tmp_path)]), mcp_servers=[trial_server(env={"A": "b"})])
    server.script = using(ECHO)
    record = run("Go.", team, allow_tools=True)
    with Store() as store, Store(tmp_path / "other") as other:
        portable = to_portable(store, record.id)
        import_upload(other, "run.json", portable.encode())
        state = other.state(record.id)
    assert sys.executable not in portable and f'"{tmp_path}/' not in portable
    assert not state.team.has_tools and state.tool_uses[0].result.sources[0].url == "https://example.org/a"


def interrupted_in(server, tool, how=signal.SIGKILL):
    """The presenter has used one tool, and is in the middle of another."""
    server.script = using(ECHO, (f"mcp__trial__{tool}", {}), (f"mcp__trial__{tool}", {}), purpose="present")
    team = saved(equipped(server.team("one", "two"), mcp_servers=[trial_server()]))
    with subprocess.Popen([*COMMAND, "--config", team, "--allow-tools", "Go."], stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: len(noted("pids")) == 2)
        process.send_signal(how)
    wait_until(lambda: not still_running())
    Path("quick").touch()
    with Store() as store:
        return store.summaries()[0]


def test_stop_leaves_no_process(server):
    assert interrupted_in(server, "hang", signal.SIGINT).status == "stopped"


def test_after_kill_9_no_process_is_left_and_a_resume_repeats_only_the_unfinished_read(server):
    assert resume(interrupted_in(server, "hang").id).status == "completed"
    assert noted("calls") == ["echo", "hang", "hang", "hang"]


@pytest.mark.parametrize(("flags", "writes"), [([], 1), (["--repeat-writes"], 2)])
def test_a_write_whose_outcome_is_unknown_is_not_repeated_unasked_even_if_the_model_asks(server, flags, writes):
    done = massgen("resume", interrupted_in(server, "save_slowly").id, *flags)
    assert done.returncode == 0 and noted("calls") == ["echo", *["save_slowly"] * writes]
    assert ("may have been carried out" in done.stderr) == (not flags)


@pytest.mark.parametrize(
    "pasted",
    [
        '{"mcpServers": {"web": {"command": "npx", "args": ["-y", "x"], "env": {"PORT": 80}}}}',
        '{"servers": {"web": {"type": "stdio", "command": "npx", "args": ["-y", "x"], "env": {"PORT": "80"}}}}',
        '"web": {\n\t"command": "npx", "args": ["-y", "x"], "env": {"PORT": 80}},',
        '```json\n{\n  // Ours\n  "web": {"command": "npx", "args": ["-y", "x"], "env": {"PORT": 80}}\n}\n```',
        '{"name": "web", "command": "npx", "args": ["-y", "x"], "env": {"PORT": 80}}',
    ],
)
def test_a_server_is_read_as_other_clients_write_it(pasted):
    [server], notes = parse_servers(pasted)
    assert (server.name, server.reach, notes) == ("web", "PORT=80 npx -y x", [])


@pytest.mark.parametrize(
    "pasted", ["", "hello", "{", '{"a": {}}', '{"a": {"url": "ftp://x"}}', '{"a": {"command": "x", "args": 1}}']
)
def test_what_is_no_server_gets_a_message(pasted):
    with pytest.raises(ConfigError):
        parse_servers(pasted)


@pytest.mark.parametrize(
    "mcp",
    [
        {"command": "x", "args": ["--api-key", SECRET]},
        {"command": "x", "args": [f"--token={SECRET}"]},
        {"command": "x", "args": [f"postgres://me:{SECRET}@db/a"]},
        {"url": f"https://a.example/mcp?k={SECRET}"},
        {"url": f"https://me:{SECRET}@a.example/mcp"},
        {"url": "https://a.example/mcp", "headers": {"X-Thing": SECRET}},
    ],
)
def test_a_secret_is_in_no_saved_team_wherever_it_was_written(mcp):
    team = load_config({"agent": {"backend": {"model": "openai/x", "mcp_servers": {"a": mcp}}}}).team
    [server] = team.mcp_servers
    assert SECRET not in to_yaml(team) + repr(team) + server.reach
    assert [SECRET in server.secrets[name].get_secret_value() for name in server.secret_variables] == [True]


def test_a_run_without_tools_imports_none_of_them(server):
    code = f"""
import sys
from massgen_core import run
run("Go.", {server.team("one", "two")!r})
print([name for name in ("massgen_core.tools", "pydantic_monty", "pypdfium2", "anydoc", "mcp") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
