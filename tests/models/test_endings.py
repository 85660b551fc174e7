"""What is made of the way a reply ends, and of the parts of it that are not the answer."""

import asyncio
import threading

import pytest

from massgen_core import run
from massgen_core.models.adapter import call_model
from massgen_core.models.exchange import CallError
from tests.models.calling import BACKENDS, call, ignore, request_to
from tests.support.loopback import agree
from tests.support.processes import wait_until
from tests.support.wire import Say, error_in_stream


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("provider", BACKENDS)
@pytest.mark.parametrize(
    ("finish", "unknown", "at_limit"), [("stop", "", False), ("length", "", True), ("evicted", "evicted", False)]
)
def test_only_an_unknown_finish_reason_is_marked_as_one(server, provider, watched, finish, unknown, at_limit):
    server.script = lambda seen: Say("It is Os", finish=finish)
    notes = []
    reply = call(request_to(server, provider, watched=watched), on_note=notes.append)
    assert (reply.text, reply.unknown_ending, reply.hit_length_limit) == ("It is Os", unknown, at_limit)
    assert any("may be incomplete" in note for note in notes) == bool(unknown)


def test_the_run_warns_of_an_unknown_finish_reason(server):
    server.script = lambda seen: Say("It is Os", finish="evicted")
    (warning,) = run("Capital?", server.team("one")).warnings
    assert warning == "One: a reply ended for a reason that is not known (“evicted”), and may be incomplete."


@pytest.mark.parametrize("provider", ["vllm", "openai"])
def test_a_reply_that_ends_in_an_error_is_no_answer(server, provider):
    server.script = lambda seen: Say("It is Os", finish="network_error")
    with pytest.raises(CallError, match=r"broke off before its end \(network_error\)"):
        call(request_to(server, provider))


def test_narration_before_a_tool_call_is_kept_apart_while_streaming_and_after(server):
    server.script = lambda seen: Say("It is Oslo", commentary="I will look that up.", search=("q", "https://e.org", ""))
    pieces = []
    reply = call(request_to(server, "responses"), on_text=pieces.append)
    assert (reply.text, reply.thinking) == ("It is Oslo", "I will look that up.")
    assert "".join(piece.text for piece in pieces) == "It is Oslo"


def test_geminis_source_for_the_first_sentence_is_kept(server):
    server.script = lambda seen: Say("Oslo", search=("q", "https://example.org/oslo", "Oslo"))
    sources = call(request_to(server, "gemini")).sources
    assert [(source.url, source.title) for source in sources] == [("https://example.org/oslo", "Oslo")]


@pytest.mark.parametrize("provider", BACKENDS)
def test_cancelling_a_call_closes_its_connection(server, provider):
    server.script = lambda seen: Say("The first half never ends", hold=threading.Event())

    async def cancel_halfway():
        task = asyncio.create_task(call_model(request_to(server, provider), lambda _: task.cancel(), ignore))
        await asyncio.wait([task])
        return await asyncio.to_thread(wait_until, lambda: server.seen[0].hung_up)

    assert asyncio.run(cancel_halfway())


@pytest.mark.parametrize(
    "complaint",
    [
        Say(status=400, error="System role not supported"),
        Say(status=422, body={"error": "Template error: syntax error: System role not supported"}),
        Say(status=500, error="Conversation roles must alternate user/assistant/user/assistant/..."),
        Say(status=400, body={"error": 'Error rendering prompt: "Only user and assistant roles are supported!"'}),
        Say(status=400, error="Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        Say(status=400, error="Developer instruction is not enabled for models/gemma-3-27b-it"),
        Say(parts=error_in_stream({"message": "System role not supported"})),
    ],
)
def test_without_a_system_role_the_role_goes_into_the_users_message(server, complaint):
    def has_system_role(seen):
        return seen.body["messages"][0]["role"] == "system"

    server.script = lambda seen: complaint if has_system_role(seen) else agree(seen)
    team = server.team("one", "two")
    for agent in team["agents"]:
        agent["system_message"] = "You are a geographer."
    record = run("Capital?", team)
    assert (record.status, record.tally, sum(map(has_system_role, server.seen))) == ("completed", {"one": 2}, 2)
    prompt = server.asked("answer", "one")[-1].prompt.partition("\n\nEnd with <position>")[0]
    assert prompt.startswith("You are a geographer.") and prompt.endswith("\n\nCapital?")
    assert "One: its model has no system role, so its role was put into the user's message." in record.warnings
