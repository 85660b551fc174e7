"""A run under faults: it goes on where it can, and never passes a failure off as a result."""

import socket
import threading
import time

import pytest

from massgen_core import run
from massgen_core.store.live import Signal
from massgen_core.store.runs import Store
from tests.support.loopback import agree
from tests.support.processes import wait_until
from tests.support.scenes import with_exceptions
from tests.support.wire import Say


def retries(record):
    with Store() as store:
        return [e.event for e in store.entries(record.id) if getattr(e.event, "retry_in_s", None) is not None]


def priced(server, *models, **orchestrator):
    team = server.team(*models, **orchestrator)
    for agent in team["agents"]:
        agent["backend"] |= {"type": "openai", "model": "gpt-5.5", "api_key": "key"}
    return team


def test_each_lasting_failure_names_its_own_cause_and_is_not_retried(server):
    server.script = lambda seen: Say(status=int(seen.model))
    record = run("Hi", server.team("401", "402", "403", "404", "400"))
    assert (record.status, record.winner, record.final_answer) == ("failed", None, None)
    assert sorted(int(seen.model) for seen in server.seen) == [400, 400, 401, 402, 403, 404]
    assert [seen.model for seen in server.seen if "stream_options" not in seen.body] == ["400"]  # it may be the cause
    for agent, cause in zip(
        record.agents,
        ["rejected the key", "out of credit", "denied access", "could not find", "rejected the request"],
        strict=True,
    ):
        assert cause in agent.error and f"HTTP {agent.id}" in agent.error and "“scripted failure”" in agent.error


def test_an_empty_account_is_not_mistaken_for_a_rate_limit(server):
    server.script = lambda seen: Say(status=429, error="insufficient_quota")
    assert "out of credit" in run("Hi", server.team("one")).agents[0].error and len(server.seen) == 1


def test_server_faults_are_retried_a_bounded_number_of_times(server):
    server.script = lambda seen: Say(status=500)
    record = run("Hi", server.team("one", "two"))
    assert (record.status, record.answers, record.usage.calls, len(server.seen)) == ("failed", [], 6, 6)
    assert all("HTTP 500" in agent.error for agent in record.agents)


@pytest.mark.parametrize("kind", ["chatcompletion", "claude", "gemini"])
def test_a_rate_limit_gives_one_visible_wait_and_one_answer(server, kind):
    server.script = with_exceptions(answer=[Say(status=429, headers={"retry-after": "1"})])
    record = run("Hi", {"agent": {"backend": {"type": kind, "model": "m", "base_url": server.root, "api_key": "k"}}})
    assert [(retry.failure.kind, retry.retry_in_s) for retry in retries(record)] == [("rate_limit", 1)]
    assert (len(record.answers), record.agents[0].error, len(server.seen)) == (1, None, 2)


def test_a_wait_of_an_hour_is_not_sat_out(server):
    server.script = lambda seen: Say(status=429, headers={"retry-after": "3600"})
    assert run("Hi", server.team("one")).status == "failed" and len(server.seen) == 1


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        record = run("Hi", {"agent": {"backend": {"type": "lmstudio", "model": "m", "base_url": url}}})
    assert record.agents[0].error == f"Could not reach {url}. Check that the server is running at that address."


@pytest.mark.parametrize("how", ["reset", "quietly"])
def test_a_broken_stream_is_retried_and_its_half_forgotten(server, how):
    server.script = with_exceptions(answer=[Say("Half of this is lost", breaks=how)])
    record = run("Hi", server.team("one"))
    assert (record.final_answer, [retry.failure.kind for retry in retries(record)]) == (
        "The answer of one.",
        ["broken"],
    )
    assert record.usage.output_tokens > 20 and record.usage.estimated


@pytest.mark.parametrize("fault", [Say(status=404), Say("Only half of this arrives", breaks="reset")])
def test_when_the_presentation_fails_the_voted_answer_is_final_and_the_run_says_so(server, fault):
    server.script = with_exceptions(present=fault)
    record = run("Hi", server.team("one", "two"))
    assert (record.status, record.final_answer) == ("completed", "The answer of one.")
    assert "The presentation failed" in record.warnings[0] and record.agents[0].error


@pytest.mark.parametrize("reply", [Say(no_choices=True), Say(None), Say(" \n"), Say("<think>only this</think>")])
def test_an_empty_reply_is_never_a_candidate(server, reply):
    server.script = with_exceptions(answer_two=reply)
    record = run("Hi", server.team("one", "two"))
    assert ([answer.agent for answer in record.answers], record.decided_by) == (["one"], "uncontested")
    assert "empty reply" in record.agents[1].error


def test_an_agent_that_hangs_times_out_and_the_others_vote(server):
    server.script = with_exceptions(answer_six=Say("Late", wait_s=100))
    record = run("Hi", server.team("one", "two", "six", timeouts={"initial_round_timeout_seconds": 2}))
    assert (record.status, record.tally) == ("completed", {"one": 2})
    assert "timed out after 2 s" in record.agents[2].error
    assert wait_until(lambda: server.asked("answer", "six")[0].hung_up)


def test_the_runs_time_limit_gives_a_marked_fallback(server):
    server.script = with_exceptions(ballot_two=Say("Late", wait_s=100))
    record = run("Hi", server.team("one", "two", timeouts={"orchestrator_timeout_seconds": 3}))
    assert (record.status, record.decided_by, record.final_answer) == ("timed_out", "fallback", "The answer of one.")


def test_the_budget_ends_the_run_and_no_call_starts_after_it_is_spent(server):
    record = run("Hi", priced(server, "one", "two", "six", max_cost_usd=0.003))  # each call costs $0.0011
    assert (record.status, record.decided_by, len(server.seen)) == ("over_budget", "fallback", 3)
    assert record.usage.cost_usd == pytest.approx(0.0033)


def test_a_budget_that_cannot_be_counted_is_disclosed(server):
    assert "The budget cannot count One" in run("Hi", server.team("one", max_cost_usd=1)).warnings[0]


def test_calls_to_one_provider_keep_to_its_limit(server):
    inside, most = [], []

    def script(seen):
        inside.append(seen)
        most.append(len(inside))
        wait_until(lambda: max(most) >= 2)
        time.sleep(0.1)  # room for a third to come in, if it could
        inside.pop()
        return agree(seen)

    server.script = script
    team = server.team(*"abcdef")
    team["agents"][0]["backend"]["max_concurrent_calls"] = 2
    assert run("Hi", team).status == "completed" and max(most) == 2


def signalled(server, signal, when):
    """Runs three agents of which one stalls halfway, and sends `signal` once `when(state)` holds."""
    server.script = with_exceptions(answer_six=Say("The first half never ends", hold=threading.Event()))
    with Store() as store:
        sent = []

        def watch(state, event):
            stalled = state.steps and state.steps[0].calls.get("answer:six")
            if not sent and stalled and "half" in stalled.text and when(state):
                sent.append(store.send_signal(state.start.run_id, signal))

        record = run("Hi", server.team("one", "two", "six"), watcher=watch)
        assert wait_until(lambda: server.asked("answer", "six")[0].hung_up)
        return record, store.state(record.id)


def test_stop_closes_the_connections_and_keeps_what_was_written(server):
    record, state = signalled(server, Signal(kind="stop"), lambda state: len(state.answers) == 2)
    assert (record.status, record.decided_by, len(record.answers), len(server.seen)) == ("stopped", "fallback", 2, 3)
    assert state.steps[0].calls["answer:six"].text == "The first half "


def test_the_team_can_go_on_without_a_slow_agent(server):
    record, _ = signalled(server, Signal(kind="skip", agent="six", step=0), lambda state: True)
    assert (record.status, record.tally) == ("completed", {"one": 2})
    assert "go on without it" in record.agents[2].error


def test_a_dropped_connection_is_not_blamed_on_a_status_that_was_never_sent(server):
    server.script = lambda seen: Say(hangs_up=True)
    error = run("Hi", server.team("one")).agents[0].error
    assert "broke off" in error and "HTTP" not in error
