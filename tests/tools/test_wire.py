"""What each provider is sent about tools, and gets back of its own call."""

import json

import pytest

from massgen_core import run
from massgen_core.models.tool_calls import asked_for_in
from tests.support.wire import Say

CODE = {"code": "6 * 7"}


@pytest.fixture
def exchange(server):
    def with_backend(first=None, **backend):
        replies = [first or Say("Let me check.", thinking="Hm.", uses=[("run_python", CODE)]), "It is 42."]
        server.script = lambda _: replies.pop(0)
        backend = {"base_url": server.url, "api_key": "a-key-for-the-loopback", "tools": ["python"], **backend}
        record = run("Six sevens?", {"agent": {"backend": backend}})
        assert (record.final_answer, record.agents[0].error) == ("It is 42.", None)
        assert [(call.arguments, call.ok) for call in record.tool_calls] == [(CODE, True)] or first
        return [seen.body for seen in server.seen]

    return with_backend


@pytest.mark.parametrize(
    "backend",
    [
        {"type": "openai", "model": "gpt-4.1"},
        {"type": "chatcompletion", "model": "any"},
        {"type": "grok", "model": "grok-4"},
        {"type": "openrouter", "model": "some/model"},
        {"type": "azure_openai", "model": "gpt-4.1", "api_version": "2024-10-21"},
    ],
    ids=lambda backend: backend["type"],
)
def test_chat_completions(exchange, backend):
    first, second = exchange(**backend)
    assert first["tools"][0]["function"]["parameters"]["required"] == ["code"]
    asked, result = second["messages"][-2:]
    assert asked["tool_calls"][0]["function"] == {"name": "run_python", "arguments": json.dumps(CODE)}
    assert (result["role"], result["tool_call_id"], result["content"]) == ("tool", "toolu_0", "42")


def test_openais_responses_get_their_reasoning_back(exchange):
    first, second = exchange(type="openai", model="gpt-5", enable_web_search=True)
    assert [tool["type"] for tool in first["tools"]] == ["web_search", "function"]
    items = {item.get("type"): item for item in second["input"]}
    assert items["reasoning"]["encrypted_content"] == "sealed"
    assert (items["function_call"]["call_id"], items["function_call_output"]["call_id"]) == ("toolu_0", "toolu_0")
    assert "42" in json.dumps(items["function_call_output"]["output"])


def test_anthropic_gets_its_signed_thinking_back_before_the_call(exchange, server):
    first, second = exchange(
        type="claude", model="claude-sonnet-4-5", base_url=server.root, reasoning={"effort": "low"}
    )
    assert first["tools"][0]["input_schema"]["required"] == ["code"] and second["thinking"] == first["thinking"]
    asked, result = second["messages"][-2:]
    assert asked["content"] == [
        {"type": "thinking", "thinking": "Hm.", "signature": "signed Hm."},
        {"type": "text", "text": "Let me check."},
        {"type": "tool_use", "id": "toolu_0", "name": "run_python", "input": CODE},
    ]
    assert result["content"] == [{"type": "tool_result", "tool_use_id": "toolu_0", "content": "42"}]


def test_anthropics_own_search_is_not_taken_for_one_of_our_tools(exchange, server):
    both = Say(search=("sevens", "https://a.example", "A"), uses=[("run_python", CODE)])
    _, second = exchange(both, type="claude", model="claude-sonnet-4-5", base_url=server.root, enable_web_search=True)
    asked, result = second["messages"][-2:]
    assert [block["type"] for block in asked["content"]] == ["server_tool_use", "web_search_tool_result", "tool_use"]
    assert [block["tool_use_id"] for block in result["content"]] == ["toolu_0"]


def test_gemini_gets_its_thought_signature_back(exchange, server):
    first, second = exchange(type="gemini", model="gemini-3-pro-preview", base_url=server.root)
    assert first["tools"][0]["function_declarations"][0]["name"] == "run_python"
    asked, result = second["contents"][-2:]
    call = next(part for part in asked["parts"] if "function_call" in part)
    assert (call["function_call"]["args"], call["thoughtSignature"]) == (CODE, "c2lnbmVk")
    assert "42" in json.dumps(result["parts"][0]["function_response"]["response"])


def test_bedrock(exchange, server, monkeypatch):
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    first, second = exchange(
        model="bedrock/converse/us.anthropic.claude-sonnet-4-5-20250929-v1:0", base_url=server.root
    )
    assert first["toolConfig"]["tools"][0]["toolSpec"]["name"] == "run_python"
    assert second["messages"][-2]["content"][-1]["toolUse"]["input"] == CODE
    assert second["messages"][-1]["content"][0]["toolResult"]["content"] == [{"text": "42"}]


def test_ollama(exchange, server):
    first, second = exchange(type="ollama", model="qwen3", base_url=server.root)
    assert first["tools"][0]["function"]["name"] == "run_python"
    assert second["messages"][-2]["tool_calls"][0]["function"]["arguments"] == CODE
    assert (second["messages"][-1]["role"], second["messages"][-1]["content"]) == ("tool", "42")


@pytest.mark.parametrize(
    "complaint", ["gemma2 does not support tools", '"auto" tool choice requires --enable-auto-tool-choice']
)
def test_a_model_that_cannot_call_tools_answers_without_them(exchange, complaint):
    first, second = exchange(Say(status=400, error=complaint), type="chatcompletion", model="any")
    assert "tools" in first and "tools" not in second


CALL = json.dumps({"name": "run_python", "arguments": CODE})


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        (f"<tool_call>\n{CALL}\n</tool_call>", 1),
        (f"Let me see.<tool_call>{CALL}</tool_call><tool_call>{CALL}</tool_call>", 2),
        (f"<|tool_call|>[{CALL}]", 1),
        (f"[{CALL}, {CALL}]", 2),
        (f"[{CALL}]\n\nThat makes 41.", 1),
        (f"{ {'type': 'function', 'function': json.loads(CALL)} }\n</tool_call>", 1),
        (f"You could send {CALL} to it.", 0),
        ('{"name": "Ada", "arguments": {}}', 0),
        (json.dumps([{"arguments": CODE}]), 1),
        ('{"total": 42}', 0),
        ("42", 0),
    ],
)
def test_a_call_that_a_local_model_writes_as_text_is_one(text, calls):
    asked = asked_for_in(text, "answer:a", ["run_python"])
    assert [(each.tool, json.loads(each.arguments)) for each in (asked.requests if asked else ())] == [
        ("run_python", CODE)
    ] * calls
