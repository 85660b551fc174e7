"""`massgen serve`, as OpenAI's client and LiteLLM use it."""

import base64
import json
import signal
from contextlib import ExitStack
from io import BytesIO

import httpx
import openai
import pytest
from PIL import Image

from massgen_core.config.loading import load_config
from massgen_core.serve.app import MOST_AT_ONCE
from massgen_core.store.runs import Store
from massgen_core.teams.saved import save_team
from tests.support.loopback import agree
from tests.support.processes import massgen, saved, stored_bytes, wait_until
from tests.support.quiz import priced
from tests.support.serving import HELLO, Served
from tests.support.wire import Say

FINAL = "The final answer, by one."


@pytest.fixture
def served(server):
    return Served(server.team("one", "two"))


def statuses():
    with Store() as store:
        return [run.status for run in store.summaries()]


def test_given_and_saved_teams_are_models_and_a_request_is_an_ordinary_run(server, served):
    save_team("Board room", load_config(server.team("three")).team)
    assert [model.id for model in served.client.models.list()] == ["panel", "Board room"]
    reply = served.ask()
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason, reply.model) == (FINAL, "stop", "panel")
    record = json.loads(massgen("show", reply.id.removeprefix("chatcmpl-"), "--json").stdout)
    assert (reply.usage.prompt_tokens, reply.usage.calls) == (record["usage"]["input_tokens"], 5)
    assert served.ask(model="board ROOM").choices[0].message.content == "The answer of three."
    for name in ("panel.yaml", "@examples/teams/openai", "../panel"):
        with pytest.raises(openai.NotFoundError, match="These are: panel, Board room"):
            served.ask(model=name)


def test_a_route_works_with_or_without_v1_or_a_final_slash_and_any_other_is_refused_in_openais_form(served):
    with httpx.Client(base_url=served.url.removesuffix("/v1"), trust_env=False) as client:
        for path in ("/v1/models", "/v1/models/", "/models"):
            assert [model["id"] for model in client.get(path).json()["data"]] == ["panel"]
        assert client.get("/v1/models/panel").json()["id"] == "panel"
        assert client.post("/chat/completions/", json={"model": "panel", "messages": HELLO}).status_code == 200
        refused = [client.get(path) for path in ("/", "/v1", "/v1/chat/completions", "/v1/models/no/such")]
        refused += [client.post("/v1/models"), client.post("/v1/embeddings")]
    assert [reply.status_code for reply in refused] == [404] * 6
    codes = [reply.json()["error"]["code"] for reply in refused]
    assert codes == ["not_found"] * 3 + ["model_not_found"] + ["not_found"] * 2


def test_a_stream_tells_its_progress_while_the_team_works_and_its_content_is_the_answer_alone(server, served):
    server.script = lambda seen: Say(agree(seen), wait_s=2 * (seen.purpose == "present"))
    chunks = iter(served.ask(stream=True, stream_options={"include_usage": True}))
    first = next(chunks)
    assert (first.choices[0].delta.role, statuses()) == ("assistant", ["running"])
    *pieces, last = chunks
    deltas = [piece.choices[0].delta for piece in pieces]
    assert "".join(delta.content or "" for delta in deltas) == FINAL and pieces[-1].choices[0].finish_reason == "stop"
    progress = "".join(getattr(delta, "reasoning_content", "") for delta in deltas)
    assert "Two voted for One: “It is the clearest.”" in progress and "One won 2–0" in progress
    assert (last.choices, last.usage.total_tokens) == ([], 600)


def test_litellm_can_use_it_and_does_not_retry_a_failed_run(server, served):
    from massgen_core.models.library import litellm

    options = {"model": "openai/panel", "api_base": served.url, "api_key": "unused", "messages": HELLO}
    assert litellm.completion(**options).choices[0].message.content == FINAL
    whole = litellm.stream_chunk_builder(list(litellm.completion(**options, stream=True))).choices[0].message
    assert whole.content == FINAL and "First answers" in whole.reasoning_content
    server.script = lambda _: Say(status=401)
    with pytest.raises(openai.OpenAIError, match="gave no answer"):
        litellm.completion(**options)
    assert statuses().count("failed") == 1


def test_the_cheapest_model_alone_answers_a_chat_apps_housekeeping_and_the_team_all_else(server):
    team = priced(server.team("dear", "cheap", "unpriced"), 9, 1)
    team["agents"][1]["system_message"] = "You are a pirate."
    team["agents"][1]["backend"] |= {"api_key": "sk-written-0123456789", "tools": ["python"]}
    served = Served(team)
    naming = "### Task:\nName this talk.\n<chat_history>\nUSER: What is a <context> tag?\n</chat_history>"
    reply = served.ask([{"role": "user", "content": naming}])
    (seen,) = server.seen
    assert reply.choices[0].message.content == "The answer of cheap." and "pirate" not in json.dumps(seen.body)
    assert (seen.offered, seen.headers["authorization"]) == ([], "Bearer sk-written-0123456789")
    record = json.loads(massgen("show", reply.id.removeprefix("chatcmpl-"), "--json").stdout)
    assert "one model answered it alone" in record["warnings"][0]

    on_documents = "### Task:\nUse these.\n<context>Our chat history is kept a year.</context>\nHow long?"
    for prompt in (on_documents, "### Task:\nWrite a poem.", "Where is my chat history?"):
        assert served.ask([{"role": "user", "content": prompt}]).usage.calls == 7
    with Store() as store:
        assert [run.kind for run in store.summaries()] == ["run", "run", "run", "housekeeping"]


def test_earlier_messages_a_system_message_and_images_reach_the_agents(server, served):
    picture = BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "JPEG")
    url = f"data:image/jpeg;base64,{base64.b64encode(picture.getvalue()).decode()}"
    served.ask(
        [
            {"role": "system", "content": "Reply in French."},
            {"role": "assistant", "content": "How can I help?"},
            {"role": "user", "content": "I am Ada."},
            {"role": "assistant", "content": [{"type": "text", "text": "Bonjour."}]},
            {
                "role": "user",
                "content": [{"type": "text", "text": "What is it?"}, {"type": "image_url", "image_url": {"url": url}}],
            },
        ]
    )
    *earlier, last = server.seen[0].body["messages"]
    assert [each["content"] for each in earlier] == [
        "Reply in French.",
        "(No text.)",
        "How can I help?",
        "I am Ada.",
        "Bonjour.",
    ]
    assert last["content"][0]["image_url"]["url"] == url
    assert last["content"][1]["text"].partition("\n\nEnd with <position>")[0] == "What is it?"


@pytest.mark.parametrize("streams", [False, True])
def test_a_failed_run_is_an_http_error_and_is_not_retried(server, served, streams):
    server.script = lambda _: Say(status=401)
    with pytest.raises(openai.APIStatusError, match="No agent gave an answer") as raised:
        served.ask(stream=streams)
    assert (raised.value.status_code, statuses()) == (424, ["failed"])


def test_a_fallback_is_never_passed_off_as_the_answer(server):
    server.script = lambda seen: Say(agree(seen), wait_s=60 * (seen.purpose == "ballot"))
    served = Served(server.team("one", "two", timeouts={"orchestrator_timeout_seconds": 3}))
    assert served.post().json()["error"]["code"] == "timed_out"
    with pytest.raises(openai.APIError, match="gave no answer"):
        assert not any(chunk.choices[0].delta.content for chunk in served.ask(stream=True))


@pytest.mark.parametrize("streams", [False, True])
def test_a_client_that_hangs_up_stops_its_run(server, served, streams):
    server.script = lambda seen: Say(agree(seen), wait_s=60 * (seen.purpose == "ballot"))
    with served.waiting(streams):
        wait_until(lambda: len(server.asked("ballot")) == 2)
    wait_until(lambda: statuses() == ["stopped"] and all(seen.hung_up for seen in server.asked("ballot")))


def test_ctrl_c_stops_the_runs_under_way(server, served):
    server.script = lambda _: Say(wait_s=60)
    with served.waiting():
        wait_until(lambda: server.seen)
        served.process.send_signal(signal.SIGINT)
        _, errors = served.process.communicate(timeout=60)
    assert (served.process.returncode, statuses()) == (0, ["stopped"]) and "Traceback" not in errors


def test_bad_requests_and_other_sites_are_refused_with_the_cause_and_no_call(server, served):
    image = {"type": "image_url", "image_url": {"url": f"{server.root}/picture.png"}}
    refusals = [
        (served.post({"messages": []}), 400, "messages"),
        (served.post({"messages": [{"role": "user", "content": " "}]}), 400, "empty"),
        (served.post({"messages": [*HELLO, {"role": "assistant", "content": "So"}]}), 400, "last message"),
        (served.post({"messages": [{"role": "tool", "content": "1"}, *HELLO]}), 400, "messages.0.role"),
        (served.post({"messages": [{"role": "user", "content": [image]}]}), 400, "not fetched"),
        (served.post({"n": 2}), 400, "one answer"),
        (served.post({"response_format": {"type": "json_object"}}), 400, "response_format"),
        (served.post({"messages": 3 * [{"role": "user", "content": "x" * 90_000}]}), 413, "200,000"),
        (served.post(headers={"origin": "https://other.example"}), 403, "Web pages"),
        (served.post(headers={"origin": "null"}), 403, "Web pages"),
        (served.post(headers={"host": "rebound.example"}), 403, "localhost"),
        (httpx.post(f"{served.url}/chat/completions", content=b"\xff{", trust_env=False), 400, "JSON"),
    ]
    for reply, status, cause in refusals:
        assert reply.status_code == status and cause in reply.json()["error"]["message"], reply.text
    with served.waiting(length=10**9) as connection:
        assert connection.recv(20).startswith(b"HTTP/1.1 413")
    assert (server.seen, server.fetched, statuses()) == ([], [], [])


def test_one_request_too_many_is_refused_at_once_and_places_are_given_back(server):
    served = Served(server.team("one"))
    server.script = lambda _: Say(wait_s=60)
    with ExitStack() as clients:
        for _ in range(MOST_AT_ONCE):
            clients.enter_context(served.waiting())
        wait_until(lambda: len(server.seen) == MOST_AT_ONCE)
        assert served.post().status_code == 429
    server.script = agree
    wait_until(lambda: served.post().status_code == 200)


def test_calls_are_streamed_for_watchers_only_while_few_requests_are_under_way(server):
    served = Served(server.team("one"))
    server.script = lambda _: Say(wait_s=60)
    with ExitStack() as clients:
        for under_way in range(1, 6):
            clients.enter_context(served.waiting())
            wait_until(lambda under_way=under_way: len(server.seen) == under_way)
    wait_until(lambda: statuses() == ["stopped"] * 5)
    with Store() as store:  # a run's end is stored a moment before it lets go, and its request counts until then
        wait_until(lambda: not any(store.is_live(run.id) for run in store.summaries()))
    server.script = agree
    served.ask()
    assert [bool(seen.body.get("stream")) for seen in server.seen] == [True] * 4 + [False, True]


def test_any_other_address_needs_a_key_and_a_key_is_then_checked(server, monkeypatch, home):
    done = massgen("serve", "--config", saved(server.team("one")), "--host", "0.0.0.0")
    assert done.returncode == 1 and "MASSGEN_SERVE_KEY" in done.stderr
    monkeypatch.setenv("MASSGEN_SERVE_KEY", "open-sesame-123")
    served = Served(server.team("one"), key="open-sesame-123")
    assert [served.post(headers=each).status_code for each in ({}, {"authorization": "Bearer no"})] == [401, 401]
    assert served.ask(extra_headers={"host": "office-pc"}).choices and b"open-sesame" not in stored_bytes(home)
