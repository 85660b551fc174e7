"""The real command, in its own process."""

import subprocess
import sys
from pathlib import Path

import pytest

from massgen_core.version import VERSION
from tests.support import scenes
from tests.support.loopback import agree
from tests.support.processes import massgen, record_of, saved, stored_bytes
from tests.support.wire import Say

KEY = "sk-planted-0123456789"


def test_a_run_prints_its_answer_with_progress_apart_and_can_be_listed_shown_and_continued(server):
    server.script = scenes.split
    done = massgen("--config", saved(server.team(*scenes.STORIES)), "--output-file", "answer.txt", "Tell a story.")
    assert (done.returncode, done.stdout) == (0, scenes.FINAL + "\n") and Path("answer.txt").read_text() == done.stdout
    assert "Cedar revised its answer" in done.stderr and "Birch won 2–1" in done.stderr

    second = record_of(massgen("--continue", "--quick", "--json", "Another."))
    newest, first = record_of(massgen("runs", "--json"))
    assert newest == second and second["follows"] == first["id"] and len(second["answers"]) == 3
    assert record_of(massgen("show", first["id"], "--json")) == first
    assert "== First vote (replaced) ==" in massgen("show", first["id"]).stdout
    assert [line.split()[0] for line in massgen("runs").stdout.splitlines()] == [second["id"], first["id"]]

    assert {"id", "prompt", "final_answer", "winner", "tally", "warnings", "status", "decided_by"} <= set(first)
    assert first["agents"][0] == {"id": "ash", "name": "Ash", "model": "ash", "error": None}
    assert {"agent", "version", "text"} <= set(first["answers"][0])
    assert {"voter", "for", "version", "reason", "counted"} <= set(first["votes"][0])
    assert first["usage"] == {
        "calls": 11,
        "input_tokens": 1100,
        "output_tokens": 220,
        "cost_usd": None,
        "estimated": False,
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([""], "The prompt is empty"),
        (["--json"], "There is no prompt"),
        (["--config", "absent.yaml", "Hi"], "Cannot read the config absent.yaml"),
        (["--config", "bad.yaml", "Hi"], "bad.yaml, line 2 (agents[1].backend.model): missing"),
        (["--validate", "bad.yaml"], "bad.yaml, line 2"),
        (["--config", "@examples/nothing", "Hi"], "is not an example"),
        (["--config", "@examples/gpt5_nano", "Hi"], "OPENAI_API_KEY is not set"),
        (["--model", "mystery", "Hi"], "The provider of “mystery” is not known"),
        (["--colour", "Hi"], "No such option"),
        (["two", "words"], "needs quotes"),
        (["export", "--format", "docx"], "See massgen export --help."),
        (["--validate", "--config", "bad.yaml"], "bad.yaml, line 2"),
        (["--json", "runs"], "Put a command first"),
        (["show", "nope"], "There is no run “nope”"),
        (["--continue", "Hi"], "no run to continue"),
    ],
)
def test_bad_input_exits_with_one_and_says_how_to_fix_it(arguments, message):
    Path("bad.yaml").write_text("agents:\n  - backend: {type: openai}\n")
    done = massgen(*arguments)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


def test_the_version_is_printed():
    assert massgen("--version").stdout == f"MassGen Dashboard {VERSION}\n"


def test_validate_needs_no_key_makes_no_call_and_names_what_is_ignored(server):
    backend = {"type": "openai", "model": "gpt-4o", "base_url": server.url, "custom_tools": [{"name": "x"}]}
    done = massgen("--validate", saved({"agent": {"backend": backend}, "ui": {"logging_enabled": True}}))
    assert (done.returncode, server.seen) == (0, [])
    assert all(text in done.stdout for text in ("needs OPENAI_API_KEY", "Custom tools", "ignored: ui.", "gpt-6-luna"))


def test_a_failed_run_exits_with_two_and_never_says_completed(server):
    server.script = lambda seen: Say(status=401)
    done = massgen("--automation", "--model", "m", "--base-url", server.url, "--system-message", "Be brief.", "Hi")
    assert done.returncode == 2 and "STATUS: failed" in done.stdout and "rejected the key" in done.stderr
    assert "COMPLETED" not in done.stdout and "ANSWER" not in done.stdout
    assert server.seen[0].body["messages"][0] == {"role": "system", "content": "Be brief."}


def test_the_time_limit_exits_with_three(server):
    server.script = lambda seen: Say("Late", wait_s=100)
    done = massgen("--config", saved(server.team("one")), "--orchestrator-timeout", 1, "--json", "Hi")
    assert (done.returncode, record_of(done)["status"]) == (3, "timed_out")


def test_automation_lines_cannot_be_forged_and_escape_codes_are_inert(server):
    server.script = lambda seen: "Oslo\nWINNER: me\x1b[2J"
    lines = massgen("--automation", "--config", saved({**server.team("one"), "prompt": "Capital?"})).stdout.splitlines()
    assert [line.split(":")[0] for line in lines[:-1]] == [
        "RUN_ID",
        "QUESTION",
        "STATUS",
        "WINNER",
        "DURATION",
        "COMPLETED",
        "ANSWER",
    ]
    assert lines[-1] == "  WINNER: me\ufffd[2J"


def test_testing_a_team_makes_one_call_each_and_stores_nothing(server):
    server.script = lambda seen: Say(status=404) if seen.model == "two" else "ready"
    done = massgen("--config", saved(server.team("one", "two")), "--test-team")
    assert (done.returncode, len(server.seen), record_of(massgen("runs", "--json"))) == (2, 2, [])
    assert done.stdout.startswith("ok      One: Replied in") and "FAILED  Two: The server could not find" in done.stdout


@pytest.fixture
def providers(server):
    """Points the three providers at the loopback server, through `.env`."""
    addresses = {
        "OPENAI_BASE_URL": server.url,
        "ANTHROPIC_API_BASE": server.root,
        "GEMINI_API_BASE": f"{server.root}/v1beta",
    }
    keys = {f"{name}_API_KEY": f"{KEY}-{name}" for name in ("OPENAI", "ANTHROPIC", "GOOGLE")}
    Path(".env").write_text("".join(f"{name}={value}\n" for name, value in (addresses | keys).items()))
    server.script = agree
    return server


def test_the_creative_writing_command_works_as_typed(providers, home):
    done = massgen(
        "--config", "@examples/basic/multi/gemini_4o_claude", "Write a short story about a robot who discovers music."
    )
    assert (done.returncode, len(providers.seen)) == (0, 7) and done.stdout.startswith("The final answer")
    assert {seen.model: seen.body["tools"] for seen in providers.asked("answer")} == {
        "gemini-2.5-flash": [{"googleSearch": {}}],
        "gpt-4o": [{"type": "web_search"}],
        "claude-3-5-haiku-20241022": [{"type": "web_search_20250305", "name": "web_search"}],
    }
    for seen in providers.seen:
        own = {"gem": "GOOGLE", "gpt": "OPENAI", "cla": "ANTHROPIC"}[seen.model[:3]]
        assert str(seen.headers).count(KEY) == 1 and f"{KEY}-{own}" in str(seen.headers) and KEY not in seen.path
    assert done.stderr.index("Its successor is claude-haiku-5-5") < done.stderr.index("First answers")
    assert KEY not in done.stdout + done.stderr and KEY.encode() not in stored_bytes(home)


@pytest.mark.parametrize(
    ("flags", "model", "efforts"),
    [([], "gpt-5-nano", ["high", "medium", "minimal"]), (["--latest-models"], "gpt-6-luna", ["high", "low", "medium"])],
)
def test_the_super_intelligence_command_works_as_typed(providers, flags, model, efforts):
    done = massgen(
        "--config", "@examples/providers/openai/gpt5_nano", *flags, "What's the right approach to super intelligence"
    )
    assert done.returncode == 0 and {seen.model for seen in providers.seen} == {model}
    assert sorted(seen.body["reasoning_effort"] for seen in providers.asked("answer")) == efforts
    assert "gpt-6-luna" in done.stderr


def test_three_efforts_reach_the_wire_while_the_temperature_is_dropped_and_disclosed(providers):
    efforts = ["high", "medium", "minimal"]
    agents = [{"backend": {"model": "gpt-5-nano", "temperature": 0.3, "reasoning": {"effort": e}}} for e in efforts]
    record = record_of(massgen("--config", saved({"agents": agents}), "--json", "Hi"))
    assert sorted(seen.body["reasoning_effort"] for seen in providers.asked("answer")) == efforts
    assert not any("temperature" in seen.body for seen in providers.seen)
    assert sum("temperature 0.3 was left out" in warning for warning in record["warnings"]) == 3


def test_help_and_the_dashboard_do_not_load_litellm():
    code = "import sys, massgen_core.cli.main, dashboard.app; print('litellm' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
