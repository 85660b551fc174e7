"""A provider's rate limit slows a run down, and never costs it an agent. Its minute is a second here."""

import asyncio
import threading
import time
from collections import deque

import pytest

from massgen_core import run
from massgen_core.config.loading import load_config
from massgen_core.models.exchange import CallError
from massgen_core.runtime import pace
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import prepare
from tests.models.calling import BACKENDS, call, request_to
from tests.support.loopback import agree
from tests.support.wire import Say, error_in_stream

NO_CREDIT = {"message": "Please see your plan.", "type": "insufficient_quota", "code": "insufficient_quota"}
SLOW_DOWN = {"type": "tokens", "code": "rate_limit_exceeded", "message": "Limit 30000. Please try again in 2.5s."}


def gemini_error(wait_s, quota="GenerateRequestsPerMinutePerProjectPerModel-FreeTier"):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{wait_s:g}s"},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}


def error_of(server, provider, say, **fields):
    server.script = lambda seen: say
    with pytest.raises(CallError) as raised:
        call(request_to(server, provider, **fields))
    return raised.value


@pytest.mark.parametrize(
    ("provider", "say", "wait_s"),
    [
        ("gemini", Say(status=429, body={"error": gemini_error(37)}), 37),
        ("gemini", Say(parts=error_in_stream(gemini_error(37))), 37),
        ("gemini", Say(status=429, body={"error": gemini_error(7) | {"message": "Please retry in 7.8s."}}), 7.8),
        ("vllm", Say(status=429, body=[{"error": gemini_error(37)}]), 37),
        ("responses", Say(parts=error_in_stream(SLOW_DOWN, "error")), 2.5),
        ("responses", Say(parts=error_in_stream(SLOW_DOWN, "response.failed")), 2.5),
        *[(name, Say(parts=error_in_stream(SLOW_DOWN)), 2.5) for name in ("openai", "azure", "vllm", "openrouter")],
        ("openai", Say(status=429, error="Please try again in 1m3.5s."), 63.5),
        ("openai", Say(status=429, error="Please try again in 250ms."), 0.25),
        ("azure", Say(status=429, error="Please retry after 7 seconds."), 7),
        ("azure", Say(status=429, headers={"retry-after-ms": "1500"}), 1.5),
        ("claude", Say(status=429, headers={"Retry-After": "12"}), 12),
        ("claude", Say(parts=error_in_stream({"type": "rate_limit_error", "message": "Slow down"}, "error")), None),
    ],
)
def test_the_wait_is_found_wherever_it_is_given(server, provider, say, wait_s):
    error = error_of(server, provider, say)
    assert (error.failure.kind, error.retryable, error.retry_after_s) == ("rate_limit", True, wait_s)
    assert ("HTTP 429" in str(error)) == (say.status == 429)


@pytest.mark.parametrize(
    ("provider", "say"),
    [
        *[(name, Say(status=429, body={"error": NO_CREDIT})) for name in BACKENDS],
        ("openai", Say(parts=error_in_stream(NO_CREDIT))),
        ("responses", Say(parts=error_in_stream(NO_CREDIT, "error"))),
    ],
)
def test_an_empty_account_is_known_by_its_code(server, provider, say):
    error = error_of(server, provider, say)
    assert (error.failure.kind, error.retryable) == ("credit", False) and "out of credit" in str(error)


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (gemini_error(30, "GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "the day's quota"),
        (SLOW_DOWN | {"message": "Request too large for gpt-4o: Limit 30000, Requested 50000."}, "larger than all"),
    ],
)
def test_a_limit_that_no_wait_can_meet_is_named_and_not_retried(server, error, told):
    server.script = lambda seen: Say(status=429, body={"error": error})
    assert told in run("Hi", server.team("one")).agents[0].error and len(server.seen) == 1


class Limited:
    """A script that lets `calls` through in any second, and counts the others."""

    def __init__(self, calls, states_the_wait):
        self.refused = 0
        self._starts = deque(maxlen=calls)
        self._states_the_wait = states_the_wait
        self._lock = threading.Lock()

    def __call__(self, seen):
        with self._lock:
            now = time.monotonic()
            if len(self._starts) < self._starts.maxlen or self._starts[0] + 1 <= now:
                self._starts.append(now)
                return agree(seen)
            self.refused += 1
            if self._states_the_wait:
                return Say(status=429, body={"error": gemini_error(round(self._starts[0] + 1.01 - now, 2))})
            return Say(status=429)


def run_together(team, runs):
    async def carry_out():
        async with Runtime() as runtime:
            launches = [prepare(await runtime.store(), f"Question {n}", load_config(team)) for n in range(runs)]
            return await asyncio.gather(*map(runtime.run, launches))

    return asyncio.run(carry_out())


def on_one_model(server, agents, **options):
    team = server.team(*agents, **options)
    for agent in team["agents"]:
        agent["backend"]["model"] = "shared"
    return team


@pytest.mark.parametrize("states_the_wait", [True, False])
def test_many_runs_under_a_limit_all_finish_whole(server, states_the_wait):
    server.script = limited = Limited(15, states_the_wait)
    states = run_together(on_one_model(server, "abc"), runs=8)
    assert {(state.status, len(state.answers), len(state.steps[1].votes)) for state in states} == {("completed", 3, 3)}
    assert 0 < limited.refused < 8 * 7


def test_waiting_does_not_use_up_a_calls_time(server):
    refusals = [Say(status=429, headers={"retry-after": "3"})]
    server.script = lambda seen: refusals.pop() if refusals else "Oslo"
    assert run("Hi", server.team("one", timeouts={"initial_round_timeout_seconds": 2})).final_answer == "Oslo"


def test_no_call_is_sent_during_the_stated_wait(server):
    times = []

    def script(seen):
        times.append(time.monotonic())
        return Say(status=429, headers={"retry-after": "1"}) if len(times) == 1 else agree(seen)

    server.script = script
    team = on_one_model(server, "ab")
    team["agents"][0]["backend"]["max_concurrent_calls"] = 1
    assert run("Hi", team).status == "completed" and times[1] - times[0] >= 1


def test_a_limit_on_one_model_holds_up_no_other(server):
    refusals = [Say(status=429, headers={"retry-after": "1"})]
    server.script = lambda seen: refusals.pop() if refusals else agree(seen)
    team = server.team("one", "two")
    team["agents"][0]["backend"]["max_concurrent_calls"] = 1
    run("Hi", team)
    assert [seen.model for seen in server.asked("answer")] == ["one", "two", "one"]


def test_when_nothing_gets_through_the_whole_line_is_given_up(server, monkeypatch):
    monkeypatch.setattr(pace, "_PATIENCE_WITH_NO_SUCCESS_S", 0)
    server.script = lambda seen: Say(status=429)
    team = on_one_model(server, "abcdef")
    team["agents"][0]["backend"]["max_concurrent_calls"] = 1
    record = run("Hi", team)
    assert (record.status, len(server.seen)) == ("failed", 3)
    assert all("limiting the rate" in agent.error for agent in record.agents)
