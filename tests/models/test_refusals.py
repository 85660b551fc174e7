"""A provider's refusal of something optional costs that thing, and never the agent."""

import asyncio
import json
from base64 import b64encode
from pathlib import Path

import pytest

from massgen_core import run
from massgen_core.config.loading import load_config
from massgen_core.runtime.attachments import read_file
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import prepare
from massgen_core.store.runs import Store
from massgen_core.teams.connection_test import prepare_connection_test
from massgen_core.teams.connection_tester import check_connections
from tests.support.files import PDF, picture
from tests.support.loopback import agree
from tests.support.tooling import equipped
from tests.support.wire import Say, error_in_stream

CODE = ("run_python", {"code": "6 * 7"})
UNTOLD = [
    Say(status=400, body={}),
    Say(status=422, body={"detail": "Ungültige Anfrage"}),
    Say(status=404, error="没有可用的端点"),
    Say(status=415, body=""),
]


def refusing(is_refused, complaint, otherwise=agree):
    return lambda seen: complaint if is_refused(seen) else otherwise(seen)


def holds(word):
    return lambda seen: word in json.dumps(seen.body)


def rich(server, *models, **backend):
    """A team with a role, two settings and several tools."""
    Path("notes.txt").write_text("Oslo")
    team = server.team(*models, context_paths=[{"path": "notes.txt", "permission": "read"}])
    for agent in team["agents"]:
        agent["system_message"] = "You are a geographer."
    return equipped(team, **{"temperature": 0.3, "max_tokens": 500, "tools": ["python"]} | backend)


def has_its_settings(seen):
    return (seen.body["messages"][0]["role"], seen.body["temperature"], seen.body["max_tokens"]) == ("system", 0.3, 500)


def saved_picture(name="chart.png", width=40):
    Path(name).write_bytes(picture(width=width))
    return name


@pytest.mark.parametrize(
    ("complaint", "most_calls"),
    [
        (Say(status=404, error="No endpoints found that support tool use."), 3),
        (Say(status=400, error="`tool calling` is not supported with this model"), 3),
        (Say(status=400, error="Function calling is not enabled for models/one"), 3),
        (Say(status=400, error="该模型不支持tools参数"), 3),
        (Say(status=403, error="Your plan has no function calling"), 3),
        (Say(status=500, error="Unsupported param: tools"), 7),
        (Say(parts=error_in_stream({"message": "This template has no tools", "code": 400})), 3),
        *[(complaint, 5) for complaint in UNTOLD],
    ],
)
def test_a_model_that_takes_no_tools_answers_without_them_and_keeps_the_rest(server, complaint, most_calls):
    server.script = refusing(lambda seen: seen.model == "one" and seen.offered, complaint)
    record = run("Capital?", rich(server, "one", "two"))
    (warning,) = record.warnings
    assert warning.startswith("One: tools were left out: the provider rejected them (") and "run_python" in warning
    assert (record.status, record.tally, record.usage.calls) == ("completed", {"one": 2}, len(server.seen))
    assert has_its_settings(server.asked("answer", "one")[-1]) and len(server.asked("answer", "one")) <= most_calls
    assert len(server.asked("present", "one")) == 1 and server.asked("answer", "two")[0].offered


@pytest.mark.parametrize("complaint", [Say(status=400, error="Invalid schema for function 'read_file'"), UNTOLD[0]])
def test_one_tool_that_is_refused_is_the_only_one_left_out(server, complaint):
    server.script = refusing(lambda seen: "read_file" in seen.offered, complaint)
    record = run("Capital?", rich(server, "one"))
    first, *_, last = server.seen
    assert set(first.offered) - set(last.offered) == {"read_file"} and has_its_settings(last)
    assert record.warnings == ["One: its tool read_file was left out: the provider rejected it."]
    assert record.final_answer == "The answer of one." and (complaint is UNTOLD[0] or len(server.seen) == 2)


@pytest.mark.parametrize("kind", ["chatcompletion", "openai", "cerebras", "groq"])
@pytest.mark.parametrize(
    "complaint",
    [Say(status=400, error="messages.2.assistant.reasoning_content: property is unsupported"), UNTOLD[1]],
)
def test_thinking_that_is_refused_is_not_sent_back_and_the_tools_stay(server, kind, complaint):
    def use_twice(seen):
        return Say(thinking="Hm.", uses=[CODE]) if len(seen.results) < 2 else " and ".join(seen.results)

    server.script = refusing(holds("reasoning_content"), complaint, use_twice)
    record = run("Six sevens?", rich(server, "one", type=kind, api_key="a-key-for-the-loopback"))
    assert record.final_answer == "42 and 42" and all(seen.offered for seen in server.seen)
    refused = sum(map(holds("reasoning_content"), server.seen))
    assert len(server.seen) == 3 + refused <= 4 and len(record.warnings) == refused


def test_a_server_that_lists_tools_but_refuses_their_results_is_given_them_in_words(server):
    def use_once(seen):
        return Say(uses=[CODE]) if len(server.seen) == 1 else seen.prompt

    server.script = refusing(lambda seen: seen.results, UNTOLD[0], use_once)
    record = run("Six sevens?", rich(server, "one"))
    assert "gave:\n42" in record.final_answer and has_its_settings(server.seen[-1])


@pytest.mark.parametrize(
    "complaint",
    [
        Say(status=400, error="one is not a multimodal model"),
        Say(status=500, error="image input is not supported - hint: provide the mmproj"),
        Say(status=413, body=""),
    ],
)
def test_a_thread_with_an_image_goes_on_without_it_and_the_model_is_told(server, complaint):
    server.script = refusing(lambda seen: seen.model == "one" and holds("image_url")(seen), complaint)
    first = run("What is this?", rich(server, "one", "two"), files=[saved_picture()])
    server.seen.clear()
    record = run("And why?", follows=first.id)
    assert first.tally == record.tally == {"one": 2}
    assert "One: chart.png was left out: the provider rejected it." in record.warnings
    answered = server.asked("answer", "one")[-1]
    assert "chart.png:\n[You cannot see this file." in answered.prompt and has_its_settings(answered)
    assert len(server.asked("ballot", "one")) == 1 and holds("image_url")(server.asked("ballot", "two")[0])


def test_a_model_that_sees_no_images_is_found_out_in_three_calls_however_many_there_are(server):
    server.script = refusing(holds("image_url"), Say(status=400, error="Image input is off"))
    record = run("Hi", server.team("one"), files=[saved_picture(f"{width}.png", width) for width in range(30, 38)])
    assert len(server.seen) == 3 and server.seen[-1].prompt.count("You cannot see") == 8
    assert record.warnings[-1].startswith("One: images were left out: the provider rejected them (30.png, ")


def test_one_image_that_is_refused_is_the_only_one_left_out(server):
    sent = {width: holds(b64encode(picture(width=width)).decode()) for width in (30, 31, 32)}
    server.script = refusing(sent[31], Say(status=400, error="Could not process image"))
    record = run("Hi", server.team("one"), files=[saved_picture(f"{width}.png", width) for width in sent])
    assert [width for width in sent if sent[width](server.seen[-1])] == [30, 32]
    assert record.warnings[-1] == "One: 31.png was left out: the provider rejected it."


def test_a_pdf_that_is_refused_is_read_for_the_model(server):
    Path("empty.pdf").write_bytes(PDF)
    server.script = refusing(holds("application/pdf"), UNTOLD[0])
    record = run("Hi", server.team("one"), files=["empty.pdf"])
    assert record.status == "completed" and "empty.pdf:\n[Not read: " in server.seen[-1].prompt
    assert "rejected empty.pdf" in record.warnings[-2] and "work without it" in record.warnings[-1]


def test_a_pdf_that_was_only_suspected_is_sent_and_not_warned_of(server):
    Path("empty.pdf").write_bytes(PDF)
    server.script = refusing(holds("temperature"), UNTOLD[0])
    record = run("Hi", equipped(server.team("one"), temperature=0.3), files=["empty.pdf"])
    assert holds("application/pdf")(server.seen[-1]) and "Not read" not in server.seen[-1].prompt
    assert record.warnings[1:] == ["One: temperature 0.3 was left out: the provider rejected it."]


@pytest.mark.parametrize("field", ["max_tokens", "top_k", "stream_options", "stream"])
def test_any_field_that_an_error_names_is_left_out(server, field):
    server.script = refusing(lambda seen: seen.body.get(field), Say(status=422, error=f"{field}: extra_forbidden"))
    record = run("Hi", rich(server, "one", extra_body={"top_k": 5, "min_p": 0.1}))
    assert (record.final_answer, len(server.seen), len(record.warnings)) == ("The answer of one.", 2, 1)
    assert server.seen[-1].body["min_p"] == 0.1 and server.seen[-1].offered


def test_several_refusals_with_no_word_of_why_each_cost_their_own_part(server):
    def is_refused(seen):
        return seen.offered or holds("image_url")(seen) or seen.body["messages"][0]["role"] == "system"

    server.script = refusing(is_refused, UNTOLD[0])
    record = run("Hi", rich(server, "one"), files=[saved_picture()])
    assert record.final_answer == "The answer of one." and len(record.warnings) == 1 + 3
    assert (server.seen[-1].body["temperature"], server.seen[-1].body["max_tokens"]) == (0.3, 500)


def test_of_two_parts_that_are_refused_only_together_the_setting_goes(server):
    complaint = Say(status=400, error="Function tools with temperature are not supported")
    server.script = refusing(lambda seen: seen.offered and "temperature" in seen.body, complaint)
    assert run("Hi", rich(server, "one")).warnings == ["One: temperature 0.3 was left out: the provider rejected it."]


@pytest.mark.parametrize(
    ("complaint", "calls", "cause"),
    [
        (Say(status=404, error="The model `tool-vision` does not exist"), 1, "could not find the model"),
        (Say(status=400, error="tool-vision is not a valid model ID"), 2, "not a valid model ID"),
        (Say(status=401, error="No key for tools"), 1, "rejected the key"),
        (Say(status=403, error="Not in your region"), 1, "denied access"),
        (Say(status=402, error="Tools cost extra"), 1, "out of credit"),
        (Say(status=400, error="Your tools exceeds the context length"), 2, "too long"),
        (Say(status=400, error="The prompt was flagged"), 2, "was flagged"),
        (Say(status=500), 3, "had a fault"),
    ],
)
def test_a_fault_that_no_part_causes_takes_few_calls_and_blames_none(server, complaint, calls, cause):
    server.script = lambda seen: complaint
    record = run("Hi", rich(server, "tool-vision"))
    assert (len(server.seen), record.warnings) == (calls, ["No agent gave an answer."])
    assert cause in record.agents[0].error


def test_an_attempt_is_stored_without_a_cause_that_is_not_yet_known(server):
    server.script = refusing(lambda seen: seen.offered, Say(status=404, error="No such endpoint"))
    record = run("Hi", equipped(server.team("one"), tools=["python"]))
    with Store() as store:
        failed, *_ = (entry.event for entry in store.entries(record.id) if entry.event.type == "call_failed")
    assert failed.failure.message == "The server did not take the request (HTTP 404): “No such endpoint”."


def test_if_nothing_helps_the_first_error_is_reported(server):
    server.script = lambda seen: Say(status=400, error=f"Complaint {len(server.seen)}")
    assert "“Complaint 1”" in run("Hi", rich(server, "one")).agents[0].error


@pytest.mark.parametrize("faults", [[Say(status=500, error="Error parsing tool call")] * 2, [UNTOLD[0]]])
def test_a_fault_that_passes_by_itself_costs_nothing(server, faults):
    left = list(faults)
    server.script = lambda seen: left.pop() if left else agree(seen)
    record = run("Hi", rich(server, "one"))
    assert (record.status, record.warnings) == ("completed", []) and server.seen[-1].body == server.seen[0].body


@pytest.mark.parametrize("is_crowded", [False, True])
def test_one_refusal_that_names_nothing_does_not_cost_an_only_image(server, is_crowded):
    async def warnings():
        async with Runtime() as runtime:
            runtime.shared.is_crowded = is_crowded  # replies are then not streamed
            files = [read_file(Path(saved_picture()))]
            launch = prepare(await runtime.store(), "Hi", load_config(server.team("one")), files=files)
            return (await runtime.run(launch)).warnings

    server.script = refusing(lambda seen: len(server.seen) == 1, UNTOLD[0])
    assert len(asyncio.run(warnings())) == 1 and holds("image_url")(server.seen[-1])


def test_a_garbled_call_that_is_reported_as_400_does_not_cost_an_only_tool(server):
    garbled = Say(status=400, body={"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}})
    server.script = refusing(lambda seen: len(server.seen) == 1, garbled)
    record = run("Hi", equipped(server.team("one"), tools=["python"]))
    assert (record.status, record.warnings) == ("completed", []) and server.seen[-1].offered


@pytest.mark.parametrize("backend", [{}, {"tools": ["python"]}])
def test_stream_options_that_are_refused_with_no_word_of_why_cost_only_themselves(server, backend):
    server.script = refusing(holds("stream_options"), UNTOLD[0])
    record = run("Hi", equipped(server.team("one"), **backend))
    assert record.warnings == ["One: stream_options was left out: the provider rejected it."]
    assert record.status == "completed" and bool(server.seen[-1].offered) == bool(backend)


@pytest.mark.parametrize(
    ("burden", "kept", "named"), [("run_python", "image_url", "run_python"), ("image_url", "run_python", "chart.png")]
)
def test_a_call_that_is_too_long_goes_without_its_tools_or_its_files_and_makes_no_trial(server, burden, kept, named):
    server.script = refusing(holds(burden), Say(status=400, error="The request exceeds the available context size"))
    record = run("Hi", equipped(server.team("one"), tools=["python"]), files=[saved_picture()])
    assert record.warnings[1:] == [f"One: a call was made without {named}, since the prompt was too long."]
    assert holds(kept)(server.seen[-1]) and sum(not holds(burden)(seen) for seen in server.seen) == 1


def test_a_result_that_overflows_a_window_of_unknown_size_is_cut_and_the_tools_stay(server):
    def use_once(seen):
        return "Done." if seen.results else Say(uses=[("run_python", {"code": "print('x' * 9000)"})])

    server.script = refusing(holds("x" * 5000), Say(status=400, error="It exceeds the context length"), use_once)
    record = run("Hi", equipped(server.team("one"), tools=["python"]))
    assert record.final_answer == "Done." and "without the ends of its tools' long results" in record.warnings[0]
    assert server.seen[-1].offered and server.seen[-1].results[0].endswith("no room for the rest.]")


def test_a_reply_that_keeps_breaking_off_over_tools_is_asked_for_without_them(server):
    begun = {"choices": [{"index": 0, "delta": {"content": "Let me see"}}]}
    broken = Say(parts=[f"data: {json.dumps(begun)}\n\n", *error_in_stream({"message": "Bad tool call"})])
    server.script = refusing(lambda seen: seen.offered, broken)
    record = run("Hi", equipped(server.team("one"), tools=["python"]))
    assert (record.final_answer, len(server.seen)) == ("The answer of one.", 3)
    assert record.warnings == ["One: a call was made without run_python, since the reply had broken off."]


@pytest.mark.parametrize(("flagged", "status"), [("image_url", "completed"), ("Hi", "failed")])
def test_a_content_policy_costs_an_image_only_if_it_is_against_that_image(server, flagged, status):
    error = {"message": "Your text or image is not allowed by our safety system.", "code": "content_policy_violation"}
    server.script = refusing(holds(flagged), Say(status=400, body={"error": error | {"type": "invalid_request_error"}}))
    record = run("Hi", rich(server, "one"), files=[saved_picture()])
    assert (record.status, len(server.seen)) == (status, 2) and server.seen[-1].offered
    assert any("left out" in warning for warning in record.warnings) == (status == "completed")


def test_a_trial_is_cut_off_as_its_reply_begins_and_none_of_it_is_shown(server):
    def answer(seen):
        return "Oslo" if seen.offered else Say("A trial " * 500, word_s=0.1)

    server.script = refusing(holds("temperature"), UNTOLD[0], answer)
    record = run("Hi", rich(server, "one"))
    with Store() as store:
        assert "A trial" not in "".join(getattr(entry.event, "text", "") for entry in store.entries(record.id))
    assert record.final_answer == "Oslo" and server.seen[1].hung_up


def test_a_later_run_tries_what_was_refused_once_more_and_need_not_search_again(server):
    async def calls_in_each_run():
        async with Runtime() as runtime:
            for script in (refusing(lambda seen: seen.offered, UNTOLD[0]),) * 2 + (agree,):
                server.script, server.seen = script, []
                state = await runtime.run(prepare(await runtime.store(), "Hi", load_config(rich(server, "one"))))
                yield len(server.seen), len(state.warnings)

    async def gathered():
        return [each async for each in calls_in_each_run()]

    assert asyncio.run(gathered())[1:] == [(2, 1), (1, 0)]


def test_testing_a_team_finds_a_refused_setting_too(server):
    async def test():
        async with Runtime() as runtime:
            order = prepare_connection_test(load_config(rich(server, "one")).team, {})
            return await check_connections(order, runtime.shared.local)

    server.script = refusing(holds("max_tokens"), UNTOLD[2])
    (check,) = asyncio.run(test())
    assert check.ok and check.message.endswith("s. Note: max_tokens 500 was left out: the provider rejected it.")
