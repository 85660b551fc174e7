"""Tools on the wire: their schemas, streamed calls of them, and a provider's own tools beside them."""

import json
from dataclasses import replace

import pytest

from massgen_core.config.schema import Backend
from massgen_core.models.exchange import Function
from massgen_core.models.routing import route
from massgen_core.models.schemas import portable, with_own_names
from tests.models.calling import call, request_to
from tests.support import wire
from tests.support.wire import Say

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
AWKWARD = Function(
    "find",
    "Finds rows.",
    {
        "properties": {"$top": NUMBER, "tags": {"type": "array"}},
        "required": ["$top"],
        "oneOf": [
            {"properties": {"id": NUMBER}, "required": ["id"]},
            {"properties": {"name": TEXT}, "required": ["name"]},
        ],
    },
)


def on_model(request, model):
    backend = Backend(**request.backend.model_dump(exclude_defaults=True) | {"model": model})
    return replace(request, backend=backend, route=route(backend))


def schema_in(body):
    (tool,) = (each for each in body["tools"] if "find" in json.dumps(each))
    tool = tool.get("function") or tool.get("function_declarations", [tool])[0]
    return next(tool[name] for name in ("parameters", "input_schema", "parametersJsonSchema") if name in tool)


@pytest.mark.parametrize("provider", ["vllm", "openai", "responses", "claude", "gemini", "ollama"])
def test_a_schema_that_providers_refuse_is_mended_and_the_tool_gets_its_own_names(server, provider):
    server.script = lambda seen: Say(uses=[("find", {"_top": 3, "id": 7})])
    reply = call(request_to(server, provider, functions=(AWKWARD,)))
    sent = schema_in(server.seen[0].body)
    assert (set(sent["properties"]), sent["required"]) == ({"_top", "tags", "id", "name"}, ["_top"])
    assert sent["type"] == "object" and "items" in sent["properties"]["tags"] and "oneOf" not in sent
    assert json.loads(reply.tool_requests[0].arguments) == {"$top": 3, "id": 7} and "$top" not in reply.to_send_back


@pytest.mark.parametrize(
    ("schema", "mended"),
    [
        ({}, {"properties": {}}),
        ({"properties": None, "required": None}, {"properties": {}}),
        (
            {"properties": {"a": {"anyOf": [{"type": ["array", "null"]}]}, "items": {"default": {"type": "array"}}}},
            {
                "properties": {
                    "a": {"anyOf": [{"type": ["array", "null"], "items": {}}]},
                    "items": {"default": {"type": "array"}},
                }
            },
        ),
        (
            {"properties": {"pair": {"type": "array", "items": [TEXT, NUMBER]}}},
            {"properties": {"pair": {"type": "array", "items": {"anyOf": [TEXT, NUMBER]}}}},
        ),
        (
            {"allOf": [{"$ref": "#/$defs/A"}], "$defs": {"A": {"properties": {"a": TEXT}, "required": ["a"]}}},
            {
                "properties": {"a": TEXT},
                "required": ["a"],
                "$defs": {"A": {"properties": {"a": TEXT}, "required": ["a"]}},
            },
        ),
        (
            {"anyOf": [{"properties": {"do": {"const": word}}, "required": ["do", word]} for word in ("add", "cut")]},
            {
                "description": "Give do, add; or do, cut.",
                "properties": {"do": {"anyOf": [{"const": "add"}, {"const": "cut"}]}},
                "required": ["do"],
            },
        ),
        ({"oneOf": [{"$ref": "#"}] * 200}, {"properties": {}}),
    ],
)
def test_mending_keeps_all_that_a_schema_allows(schema, mended):
    assert portable(schema) == {"type": "object", **mended}


def test_new_names_never_clash():
    names = ["$top", "@top", "_top", "城市", "国家", "", "x" * 70, "x" * 71]
    schema = {"properties": dict.fromkeys(names, TEXT)}
    sent = list(portable(schema)["properties"])
    assert all(name.isascii() and 0 < len(name) <= 64 for name in sent)
    assert list(json.loads(with_own_names(json.dumps(dict.fromkeys(sent)), schema))) == names


def piece(id_=None, name=None, arguments="", index=0):
    call = {"index": index, "id": id_, "function": {"name": name, "arguments": arguments}}
    return {name: value for name, value in call.items() if value is not None}


A, B = '{"x": 1}', '{"x": 2}'


@pytest.mark.parametrize("provider", ["vllm", "openai"])
@pytest.mark.parametrize(
    "deltas",
    [
        [[piece("a", "find", A)], [piece("b", "find", B)]],
        [[piece("a", "find", A), piece("b", "find", B)]],
        [[piece("a", "find", A[:3])], [piece(arguments=A[3:])], [piece("b", "find")], [piece(arguments=B)]],
        [
            [piece("a", "find", A[:3])],
            [piece("b", "find", B[:3])],
            [piece("a", None, A[3:])],
            [piece("b", None, B[3:])],
        ],
        [[piece("", "find", A, index=None)], [piece("", "find", B, index=None)]],
        [[piece("a", "find", A)], [piece("a", "find", B)]],
        [[piece("a", "find", A[:3])], [piece("a", "find", A[3:])], [piece("a", "find")], [piece("b", "find", B, 1)]],
        [[piece("a", "find")], [piece("b", "find", index=1)], [piece("c", None, A)], [piece("d", None, B, 1)]],
    ],
    ids=["apart", "together", "split", "interleaved", "no ids", "one id", "names repeated", "an id for each piece"],
)
def test_two_streamed_calls_are_two_however_they_are_numbered(server, provider, deltas):
    head = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    chunks = [{**head, "choices": [{"index": 0, "delta": {"tool_calls": calls}}]} for calls in deltas]
    ending = [part for part in wire.chat(Say(finish="tool_calls"), "m") if part is not wire.HALFWAY]
    server.script = lambda seen: Say(parts=[*(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), *ending])
    first, second = call(request_to(server, provider, functions=(AWKWARD,))).tool_requests
    assert (first.tool, first.arguments, second.tool, second.arguments) == ("find", A, "find", B)
    assert first.id != second.id


GEMINIS_OWN = [("enable_web_search", "googleSearch"), ("enable_code_execution", "code_execution")]


@pytest.mark.parametrize("must_answer", [False, True])
@pytest.mark.parametrize(("setting", "tool"), GEMINIS_OWN)
def test_gemini_3_has_its_own_tools_beside_ours(server, setting, tool, must_answer):
    notes = []
    request = request_to(server, "gemini", settings={setting: True}, functions=(AWKWARD,), must_answer=must_answer)
    call(request, on_note=notes.append)
    body = server.seen[0].body
    assert {name for each in body["tools"] for name in each} == {tool, "function_declarations"}
    assert body["toolConfig"]["includeServerSideToolInvocations"] is True and not notes


def test_geminis_own_searches_are_sent_back_whole_with_their_signatures(server):
    searches = []
    for name in ("s1", "s2"):
        search = {"toolType": "GOOGLE_SEARCH_WEB", "id": name}
        searches.append({"toolCall": search | {"args": {"queries": [name]}}, "thoughtSignature": f"{name}AA"})
        searches.append({"toolResponse": search | {"response": {"found": name}}, "thoughtSignature": f"{name}BB"})
    chunks = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in searches]
    asking = [part for part in wire.gemini(Say(uses=[("find", {})]), "m") if part is not wire.HALFWAY]
    server.script = lambda seen: Say(parts=[*(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), *asking])
    request = request_to(server, "gemini", settings={"enable_web_search": True}, functions=(AWKWARD,))
    call(replace(request, earlier_replies=(call(request),)))
    sent_back = server.seen[1].body["contents"][1]["parts"]
    assert [part for part in sent_back if "function_call" not in part] == searches


@pytest.mark.parametrize(("setting", "tool"), GEMINIS_OWN)
def test_an_older_gemini_keeps_our_tools_and_says_what_it_loses(server, setting, tool):
    notes = []
    request = on_model(request_to(server, "gemini", settings={setting: True}), "gemini-2.5-flash")
    call(request, on_note=notes.append)
    call(replace(request, functions=(AWKWARD,)), on_note=notes.append)
    alone, beside = ([name for each in seen.body["tools"] for name in each] for seen in server.seen)
    assert (alone, beside, "toolConfig" in server.seen[1].body) == ([tool], ["function_declarations"], False)
    assert len(notes) == 1 and notes[0].endswith("was left out: gemini-2.5-flash does not take it beside other tools.")


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("provider", ["openai", "azure"])
@pytest.mark.parametrize(
    ("model", "settings", "functions"),
    [("gpt-5.3-codex", {}, ()), ("gpt-5.4", {"reasoning": {"effort": "low"}}, (AWKWARD,))],
)
def test_commentary_is_no_part_of_the_answer_where_litellm_chooses_the_responses_api(
    server, provider, model, settings, functions, watched
):
    server.script = lambda seen: Say("Oslo", commentary="Let me check.")
    reply = call(on_model(request_to(server, provider, settings=settings, functions=functions, watched=watched), model))
    assert "/responses" in server.seen[0].path and (reply.text, reply.thinking) == ("Oslo", "Let me check.")
