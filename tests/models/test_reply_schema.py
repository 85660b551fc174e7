"""A reply is held to a schema in each provider's own way, and asked for without one where that is refused."""

import json
from dataclasses import replace

import pytest

from massgen_core import run
from massgen_core.analyst.exam import exam_prompt
from massgen_core.models.routing import route
from tests.analyst.reading import afterwards
from tests.models.calling import call, request_to
from tests.support.loopback import agree, passes_exam
from tests.support.wire import Say

SCHEMA = exam_prompt().schema
REPLY = json.dumps({"positions": [], "ideas": [{"label": "Oslo", "for": [1], "against": [], "given": []}]})
AS_CHAT = ("response_format", "json_schema", "schema")


def request_for(server, provider, **backend):
    request = request_to(server, provider, reply_schema=SCHEMA)
    backend = request.backend.model_copy(update={"enable_code_execution": False, **backend})
    return replace(request, backend=backend, route=route(backend))


@pytest.mark.parametrize(
    ("provider", "backend", "place"),
    [
        ("openai", {}, AS_CHAT),
        ("azure", {}, AS_CHAT),
        ("openrouter", {}, AS_CHAT),
        ("vllm", {}, AS_CHAT),
        ("responses", {}, ("text", "format", "schema")),
        ("claude", {"enable_web_search": False}, ("output_format", "schema")),
        ("gemini", {}, ("generationConfig", "response_json_schema")),
        ("ollama", {}, ("format",)),
    ],
)
def test_the_schema_reaches_the_provider(server, provider, backend, place):
    server.script = lambda _: REPLY
    assert call(request_for(server, provider, **backend)).text == REPLY
    sent = server.seen[0].body
    for key in place:
        assert key in sent, sent
        sent = sent[key]
    assert sent == SCHEMA


def test_an_older_claude_gives_its_reply_through_a_tool(server):
    server.script = lambda seen: Say(uses=[(seen.body["tool_choice"]["name"], REPLY)])
    reply = call(request_for(server, "claude", model="claude-3-haiku-20240307", enable_web_search=False))
    assert json.loads(reply.text) == json.loads(REPLY) and not reply.paused
    assert server.seen[0].body["tools"][0]["input_schema"]["properties"] == SCHEMA["properties"]


@pytest.mark.parametrize("error", ["response_format is not supported", "Bad request"])
def test_a_server_that_refuses_the_schema_is_asked_without_it(store, server, error):
    def refusing(script):
        return lambda seen: Say(status=400, error=error) if "response_format" in seen.body else script(seen)

    server.script, server.in_exam["one"] = refusing(agree), refusing(passes_exam)
    notes = afterwards(store, run("Hi", server.team("one", "two", analyst=None)).id)
    assert (notes.status, notes.analyst, len(notes.notes)) == ("done", "one", 3)
    assert server.asked("exam")[0].body["response_format"]["json_schema"]["schema"] == SCHEMA
