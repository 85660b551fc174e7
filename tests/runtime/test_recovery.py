"""Resuming with something wrong, and a computer that sleeps."""

import json
import signal
import threading
import time

import pytest

from massgen_core import resume, run
from massgen_core.analysis.record import run_record
from massgen_core.config.keys import server_variable
from massgen_core.errors import MissingKeyError
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import to_portable
from tests.support.interrupted import KEY, checking_the_key, interrupted, keyed
from tests.support.loopback import Loopback, agree
from tests.support.processes import massgen, record_of, saved, spawn, stored_bytes, wait_until
from tests.support.scenes import with_exceptions
from tests.support.wire import Say


def stored(run_id):
    with Store() as store:
        return store.state(run_id)


def test_whatever_runs_a_stored_team_asks_for_an_own_servers_key_before_any_call(server, home, tmp_path):
    server.script = checking_the_key
    finished, unfinished = run("Hi", keyed(server, "one", "two")).id, interrupted(keyed(server, "one", "two"))
    variable, server.seen = server_variable(server.url), []
    with Store() as store, Store(tmp_path / "elsewhere") as elsewhere:
        [imported] = import_upload(elsewhere, "run.json", to_portable(store, finished).encode())
        for act in (
            lambda: resume(unfinished),
            lambda: run("More?", follows=finished),
            lambda: prepare_branch(store, store.state(finished), WhatIf(1, note="Be brief."), {}),
            lambda: prepare_branch(elsewhere, imported, WhatIf(1, note="Be brief."), {}),
        ):
            with pytest.raises(MissingKeyError, match=f"{variable} is not set, and is needed by One, Two"):
                act()
    assert server.seen == []
    assert resume(unfinished, keys={variable: KEY}).status == "completed" and KEY.encode() not in stored_bytes(home)


def test_a_providers_key_never_stands_in_for_the_one_written_for_a_proxy(server, monkeypatch):
    first = run("Hi", {"agent": {"backend": {"type": "claude", "model": "x", "base_url": server.root, "api_key": KEY}}})
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-providers-own-0123")
    with pytest.raises(MissingKeyError, match="SERVER_127_0_0_1_"):
        run("More?", follows=first.id)


def test_two_keys_for_one_server_are_asked_for_apart_and_a_stand_in_is_not_asked_for(server):
    team = server.team("one", "two", "six")
    for agent, key in zip(team["agents"], ("hunter2", KEY, "EMPTY"), strict=True):
        agent["backend"]["api_key"] = key
    agents = stored(run("Hi", team).id).team.agents
    expected = [server_variable(server.url), server_variable(server.url, 2), None]
    assert [agent.backend.api_key_env for agent in agents] == expected


@pytest.mark.parametrize("finished_calls", [0, 2, 3, 6])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Say(status=401, error="Bad key"), "rejected the key"),
        (Say(status=402, error="Pay up"), "out of credit"),
        (Say(status=404, error="No such model"), "could not find the model"),
    ],
)
def test_a_resume_that_gets_nowhere_leaves_the_run_as_it_was_and_says_why(server, finished_calls, reply, cause):
    run_id = interrupted(server.team("one", "two", "six"), finished_calls)
    before = run_record(stored(run_id))
    server.script = lambda _: reply
    record = resume(run_id)
    assert record.status == "interrupted" and cause in record.warnings[-1]
    assert run_record(stored(run_id)) == before
    server.script = agree
    record = resume(run_id)
    assert (record.status, record.tally, record.warnings) == ("completed", {"one": 3}, [])


def test_the_command_says_why_a_resume_got_nowhere_when_the_server_is_down():
    with Loopback() as gone:
        run_id = interrupted(gone.team("one", "two"))
    done = massgen("resume", run_id, "--json")
    assert (done.returncode, record_of(done)["status"]) == (4, "interrupted")
    assert f"massgen resume {run_id}" in done.stderr and gone.root in done.stderr


def test_what_the_others_wrote_is_kept_and_one_out_of_reach_can_be_left_out(server):
    run_id = interrupted(server.team("one", "two", "six"))
    server.script, server.seen = lambda seen: Say(status=401) if seen.model == "six" else agree(seen), []
    record = resume(run_id)
    assert (record.status, len(record.answers)) == ("interrupted", 2) and "\nSix: " in record.warnings[-1]
    done = massgen("resume", run_id, "--json", "--leave-out")
    assert (done.returncode, record_of(done)["tally"], len(server.asked("answer", "one"))) == (0, {"one": 2}, 1)


def test_a_models_own_failure_still_costs_its_turn_after_a_resume(server):
    run_id = interrupted(server.team("one", "two", "six"))
    server.script = with_exceptions(answer_six=[Say("")])
    assert resume(run_id).status == "completed" and list(stored(run_id).dropped) == ["six"]


def asleep(server, meanwhile, **timeouts):
    """The record of a run whose process stands still for longer than its limits, with both answers half written."""
    hold = threading.Event()
    server.script = lambda _: Say("The first half never ends", hold=hold)
    process = spawn("--config", saved(server.team("one", "two", timeouts=timeouts)), "--json", "Hi")
    wait_until(lambda: len(server.seen) == 2)
    process.send_signal(signal.SIGSTOP)
    server.script = meanwhile
    time.sleep(max(timeouts.values()) + 0.5)
    process.send_signal(signal.SIGCONT)
    return json.loads(process.communicate(timeout=60)[0])


def test_a_sleep_counts_against_no_time_limit_and_a_call_that_it_ended_is_made_again(server):
    record = asleep(server, agree, initial_round_timeout_seconds=3, orchestrator_timeout_seconds=4)
    assert (record["status"], record["tally"], record["warnings"]) == ("completed", {"one": 2}, [])


def test_a_run_that_wakes_with_no_connection_is_interrupted_and_not_failed(server):
    record = asleep(server, lambda _: Say(hangs_up=True), initial_round_timeout_seconds=3)
    assert record["status"] == "interrupted"
    server.script = agree
    assert resume(record["id"]).tally == {"one": 2}


def test_after_a_long_sleep_that_only_the_date_shows_silent_connections_are_not_waited_for(server, monkeypatch):
    real_time, slept_s = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real_time() + slept_s[0])

    def sleeps_once(seen):
        if slept_s[0]:
            return agree(seen)
        slept_s[0] = 8 * 3600
        return Say("The first half never ends", hold=threading.Event())

    server.script = sleeps_once
    record = run("Hi", server.team("one"))
    assert (record.status, record.usage.calls) == ("completed", 2) and record.duration_s < 3600


def test_a_stored_team_that_names_no_variable_takes_its_servers_own_or_one_that_is_given(server, monkeypatch):
    first, second = (interrupted(server.team("one", "two")) for _ in range(2))
    server.script = checking_the_key
    assert resume(first).status == "interrupted"
    assert resume(first, keys={server_variable(server.url): KEY}).status == "completed"
    monkeypatch.setenv(server_variable(server.url), KEY)
    assert resume(second).status == "completed"


@pytest.mark.parametrize("finished_calls", [0, 2, 3])
def test_leaving_out_those_out_of_reach_does_not_end_a_run_that_can_reach_nobody(server, finished_calls):
    run_id = interrupted(server.team("one", "two", "six"), finished_calls)
    before = run_record(stored(run_id))
    server.script = lambda _: Say(status=401)
    assert "One, Two and Six" in resume(run_id, waits_for_all=False).warnings[-1]
    assert run_record(stored(run_id)) == before
