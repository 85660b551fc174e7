"""Ollama's window and its queue."""

import json
import threading
import time

import pytest

from massgen_core import run
from tests.support.loopback import agree
from tests.support.tooling import equipped
from tests.support.wire import Say


def on_ollama(server, *models, shown=None, **options):
    team = server.team(*models, **options)
    for agent in team["agents"]:
        agent["backend"]["type"] = "ollama"
        if shown:
            server.shown[agent["id"]] = shown
    return team


def trained_with(tokens):
    return {"model_info": {"llama.rope.scaling.original_context_length": 512, "llama.context_length": tokens}}


@pytest.mark.parametrize(
    ("shown", "words", "window"),
    [
        (trained_with(131072), 1, 16384),
        (trained_with(131072), 20_000, 65536),
        (trained_with(40960), 20_000, 40960),
        (trained_with(2048), 1, 2048),
        (trained_with(131072) | {"parameters": 'stop "<end>"\nnum_ctx                        32000'}, 1, 32000),
        (None, 1, 4096),
        (None, 20_000, 58191),
        ({"model_info": 5}, 1, 4096),
    ],
)
def test_the_window_is_the_models_own_as_far_as_it_is_needed(server, shown, words, window):
    prompt = " ".join(["word"] * words)
    assert run(prompt, on_ollama(server, "one", shown=shown)).status == "completed"
    (seen,) = server.seen
    assert (seen.prompt, seen.body["options"]) == (prompt, {"num_ctx": window})
    assert seen.body["truncate"] is seen.body["shift"] is False


def test_long_answers_are_read_whole_by_a_model_with_room_for_them(server):
    server.script = lambda seen: f"By {seen.model} himself. " * 800 + "END" if seen.purpose == "answer" else agree(seen)
    record = run("Hi", on_ollama(server, "one", "two", shown=trained_with(131072)))
    assert all(text.strip().endswith("END") for text in server.asked("ballot")[0].answers.values())
    assert (record.status, record.warnings) == ("completed", [])


def reading(times, chars):
    """A script that has the Python tool print so much, so many times."""
    use = Say(uses=[("run_python", {"code": f"print('word ' * {chars // 5})"})])
    return lambda seen: use if len(seen.results) < times else "Done."


def sent_tokens(seen):
    return len(json.dumps([seen.body["messages"], seen.body["tools"]])) / 3


@pytest.mark.parametrize("shown", [trained_with(131072), None])
def test_the_window_grows_with_the_results_of_tools(server, shown):
    server.script = reading(times=4, chars=19_000)
    record = run("Hi", equipped(on_ollama(server, "one", shown=shown), tools=["python"]))
    assert (record.final_answer, record.warnings) == ("Done.", [])
    assert all(seen.body["options"]["num_ctx"] > sent_tokens(seen) for seen in server.seen)


def test_results_that_the_models_whole_window_cannot_hold_are_trimmed(server):
    server.script = reading(times=3, chars=19_000)
    record = run("Hi", equipped(on_ollama(server, "one", shown=trained_with(8192)), tools=["python"]))
    assert record.final_answer == "Done." and "trimmed evenly to fit a 8,192-token window" in record.warnings[0]
    assert all(sent_tokens(seen) < seen.body["options"]["num_ctx"] == 8192 for seen in server.seen)


def test_a_prompt_beyond_the_window_is_refused_and_not_cut(server):
    record = run("word " * 8000, on_ollama(server, "one", shown=trained_with(8192)))
    assert "too long for a window of 8,192 tokens" in record.agents[0].error and server.seen == []


def test_tools_whose_schemas_overflow_the_window_cost_only_themselves(server):
    team = on_ollama(server, "one", shown=trained_with(256))
    team["orchestrator"] = {"context_paths": ["."]}
    record = run("Hi", equipped(team, tools=["python"]))
    assert record.status == "completed" and not server.seen[-1].offered
    assert record.warnings[-1].startswith("One: a call was made without its tools to fit a 256-token window.")


def test_ollamas_own_refusal_of_a_long_prompt_is_understood(server):
    server.script = lambda seen: Say(status=400, body={"error": "the input length exceeds the context length"})
    assert "The prompt is too long" in run("Hi", on_ollama(server, "one")).agents[0].error


def test_calls_wait_here_and_not_in_ollamas_queue_where_their_time_would_run_out(server):
    one_at_a_time, queued = threading.Lock(), []

    def script(seen):
        queued.append(one_at_a_time.locked())
        with one_at_a_time:
            time.sleep(0.05)
            return agree(seen)

    server.script = script
    assert run("Hi", on_ollama(server, "one", "two", "six")).status == "completed" and not any(queued)
