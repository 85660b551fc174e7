"""What reaches the wire for each provider, and what is made of its reply. All over real HTTP, on loopback."""

from base64 import b64encode

import pytest

from massgen_core import run
from massgen_core.config import providers
from massgen_core.store.runs import Store
from tests.support.files import PDF, picture
from tests.support.wire import Say

KEY = "sk-planted-0123456789"
SEARCH = ("oslo facts", "https://example.org/oslo", "About Oslo")
PROVIDERS = {
    "openai": ({"type": "openai", "model": "gpt-4o"}, "/v1/chat/completions", "authorization"),
    "responses": (
        {"type": "openai", "model": "gpt-6-luna", "enable_web_search": True},
        "/v1/responses",
        "authorization",
    ),
    "claude": ({"type": "claude", "model": "claude-haiku-5-5"}, "/v1/messages", "x-api-key"),
    "gemini": (
        {"type": "gemini", "model": "gemini-3.5-flash-lite"},
        "/v1beta/models/gemini-3.5-flash-lite:streamGenerateContent?alt=sse",
        "x-goog-api-key",
    ),
    "grok": ({"type": "grok", "model": "grok-4.7"}, "/v1/chat/completions", "authorization"),
    "azure": (
        {"type": "azure_openai", "model": "gpt-4.1", "api_version": "2024-10-21"},
        "/openai/deployments/gpt-4.1/chat/completions?api-version=2024-10-21",
        "api-key",
    ),
    "openrouter": ({"type": "openrouter", "model": "vendor/model"}, "/v1/chat/completions", "authorization"),
    "ollama": ({"type": "ollama", "model": "qwen3:4b"}, "/api/chat", "authorization"),
    "fireworks": (
        {"type": "fireworks", "model": "accounts/fireworks/models/some"},
        "/v1/chat/completions",
        "authorization",
    ),
    "litellm": ({"model": "deepseek/deepseek-chat"}, "/v1/chat/completions", "authorization"),
    **{
        kind: ({"type": kind, "model": "vendor/some-model"}, "/v1/chat/completions", "authorization")
        for kind in (
            "lmstudio",
            "vllm",
            "sglang",
            "chatcompletion",
            "zai",
            "cerebras",
            "groq",
            "nebius",
            "moonshot",
            "together",
            "qwen",
            "nvidia_nim",
            "poe",
            "atlascloud",
        )
    },
}
MAIN = ["openai", "responses", "claude", "gemini", "grok", "azure", "openrouter", "ollama", "vllm"]


def ask(server, provider, say=None, files=(), **settings):
    """Runs one agent alone; returns the record and its one call."""
    server.script = lambda seen: say or Say("It is Oslo")
    url = {"claude": server.root, "azure": server.root, "gemini": f"{server.root}/v1beta"}.get(provider, server.url)
    backend = {**PROVIDERS[provider][0], "base_url": url, "api_key": KEY, **settings}
    record = run("Capital of Norway?", {"agent": {"system_message": "Be brief.", "backend": backend}}, files=files)
    with Store() as store:
        return record, next(iter(store.state(record.id).steps[0].calls.values()))


def test_every_type_of_provider_is_in_these_tests():
    assert {backend.get("type") for backend, _, _ in PROVIDERS.values()} - {None} == providers.PROVIDERS.keys() - {
        "local",
        "person",
    }


@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_provider_gets_one_streamed_request_at_its_own_path_with_its_key(server, provider):
    server.shown["qwen3:4b"] = {"model_info": {"qwen3.context_length": 40960}}
    record, _ = ask(server, provider)
    backend, path, header = PROVIDERS[provider]
    (seen,) = server.seen
    assert (seen.path, seen.prompt, server.fetched) == (path, "Capital of Norway?", [])
    assert seen.model == backend["model"].removeprefix("deepseek/")
    assert seen.headers[header].removeprefix("Bearer ") == KEY
    assert "Be brief." in str(seen.body) and seen.body.get("stream", provider == "gemini")
    assert (record.final_answer, record.usage.input_tokens, record.usage.output_tokens) == ("It is Oslo", 100, 20)


@pytest.mark.parametrize("provider", MAIN)
def test_thinking_is_kept_apart_from_the_answer(server, provider):
    record, call = ask(server, provider, Say("Oslo", thinking="Norway, so…"))
    assert (record.final_answer, call.thinking) == ("Oslo", "Norway, so…")


@pytest.mark.parametrize(
    "reply", ["<think>Norway, so…</think>Oslo", "\n<think> Norway, so… </think>\n\nOslo", "Norway, so…\n</think>\nOslo"]
)
def test_thinking_in_the_text_is_kept_apart_too(server, reply):
    record, call = ask(server, "vllm", Say(reply))
    assert (record.final_answer, call.thinking) == ("Oslo", "Norway, so…")


@pytest.mark.parametrize("provider", MAIN)
def test_a_refusal_is_no_answer_and_is_not_retried(server, provider):
    record, _ = ask(server, provider, Say("I cannot help", finish="refusal"))
    assert (record.status, len(server.seen)) == ("failed", 1)
    assert "refused" in record.agents[0].error


@pytest.mark.parametrize("provider", MAIN)
def test_an_answer_at_the_length_limit_is_marked(server, provider):
    assert ask(server, provider, Say("It is Os", finish="length"))[0].answers[0].hit_length_limit


@pytest.mark.parametrize(
    ("provider", "tools"),
    [
        ("openai", [{"type": "web_search"}, {"type": "code_interpreter", "container": {"type": "auto"}}]),
        ("grok", [{"type": "web_search"}, {"type": "code_interpreter"}]),
        (
            "claude",
            [
                {"type": "code_execution_20250825", "name": "code_execution"},
                {"type": "web_search_20250305", "name": "web_search"},
            ],
        ),
        ("gemini", [{"code_execution": {}}, {"googleSearch": {}}]),
    ],
)
def test_hosted_tools_are_sent_and_searches_and_sources_come_back(server, provider, tools):
    record, call = ask(server, provider, Say("Oslo", search=SEARCH), enable_web_search=True, enable_code_execution=True)
    assert server.seen[0].body["tools"] == tools
    assert (call.searches, [(s.url, s.title) for s in call.reply.sources]) == ((SEARCH[0],), [SEARCH[1:]])
    assert not [warning for warning in record.warnings if "left out" in warning]


def test_openrouter_searches_and_cites(server):
    _, call = ask(server, "openrouter", Say("Oslo", search=SEARCH), enable_web_search=True)
    assert server.seen[0].body["tools"] == [{"type": "openrouter:web_search"}]
    assert call.reply.sources[0].url == SEARCH[1]


@pytest.mark.parametrize(
    ("provider", "settings", "sent"),
    [
        ("openai", {"temperature": 0.3, "top_p": 0.9}, {"temperature": 0.3, "top_p": 0.9}),
        (
            "openai",
            {"model": "gpt-6-luna", "reasoning": {"effort": "low"}, "text": {"verbosity": "high"}},
            {"reasoning_effort": "low", "verbosity": "high"},
        ),
        (
            "responses",
            {"reasoning": {"effort": "high", "summary": "auto"}, "text": {"verbosity": "low"}, "max_tokens": 900},
            {
                "reasoning": {"effort": "high", "summary": "auto"},
                "text": {"verbosity": "low"},
                "max_output_tokens": 900,
            },
        ),
        (
            "claude",
            {"reasoning": {"effort": "high"}, "max_tokens": 9000},
            {"output_config": {"effort": "high"}, "max_tokens": 9000},
        ),
        (
            "gemini",
            {"reasoning": {"effort": "high"}},
            {"generationConfig": {"thinkingConfig": {"thinkingLevel": "high", "includeThoughts": True}}},
        ),
        (
            "claude",
            {"model": "claude-haiku-4-5", "reasoning": {"effort": "high"}, "max_tokens": 9000},
            {"thinking": {"type": "enabled", "budget_tokens": 4096}, "max_tokens": 9000},
        ),
        ("vllm", {"top_k": 50, "extra_body": {"min_p": 0.1}}, {"top_k": 50, "min_p": 0.1}),
        ("ollama", {"temperature": 0.2, "context_window": 8192}, {"options": {"temperature": 0.2, "num_ctx": 8192}}),
    ],
)
def test_settings_reach_the_wire(server, provider, settings, sent):
    record, _ = ask(server, provider, **settings)
    assert {key: server.seen[0].body.get(key) for key in sent} == sent
    assert not [warning for warning in record.warnings if "left out" in warning]


@pytest.mark.parametrize(
    ("provider", "settings", "absent", "told"),
    [
        ("claude", {"model": "claude-haiku-4-5", "temperature": 0.3, "top_p": 0.9}, "top_p", "top_p 0.9 was left out"),
        (
            "claude",
            {"model": "claude-haiku-4-5", "temperature": 0.3, "reasoning": {"effort": "low"}},
            "temperature",
            "while thinking",
        ),
        ("claude", {"temperature": 0.3}, "temperature", "temperature 0.3 was left out"),
        ("openai", {"reasoning": {"effort": "high"}}, "reasoning_effort", "reasoning effort high was left out"),
        (
            "openai",
            {"model": "gpt-5-nano", "reasoning": {"effort": "minimal"}, "enable_web_search": True},
            "tools",
            "minimal effort",
        ),
        (
            "claude",
            {"model": "claude-haiku-4-5", "reasoning": {"effort": "low"}, "max_tokens": 1024},
            "thinking",
            "thinking needs max_tokens above 1,024",
        ),
        ("vllm", {"enable_web_search": True}, "web_search_options", "web search was left out"),
        ("groq", {"enable_code_execution": True}, "tools", "code execution was left out"),
    ],
)
def test_a_setting_the_model_rejects_is_left_out_and_disclosed(server, provider, settings, absent, told):
    record, _ = ask(server, provider, **settings)
    assert absent not in server.seen[0].body
    assert record.status == "completed" and any(told in warning for warning in record.warnings)


@pytest.mark.parametrize(("max_tokens", "budget"), [(4096, 2048), (1500, 1024)])
def test_claudes_thinking_budget_is_made_to_fit_max_tokens(server, max_tokens, budget):
    record, _ = ask(server, "claude", model="claude-haiku-4-5", reasoning={"effort": "high"}, max_tokens=max_tokens)
    body = server.seen[0].body
    assert (body["max_tokens"], body["thinking"]) == (max_tokens, {"type": "enabled", "budget_tokens": budget})
    assert any(f"lowered from 4,096 to {budget:,} tokens" in warning for warning in record.warnings)


def test_geminis_thinking_budget_is_made_to_fit_too(server):
    ask(server, "gemini", model="gemini-2.5-flash", reasoning={"effort": "high"}, max_tokens=2000)
    assert server.seen[0].body["generationConfig"]["thinkingConfig"]["thinkingBudget"] == 1000


def test_a_setting_that_only_the_server_knows_it_rejects_is_left_out_from_then_on(server):
    rejection = Say(status=400, error="Unsupported value: 'temperature' does not support 0.3 with this model.")
    team = server.team("one")
    team["agents"][0]["backend"]["temperature"] = 0.3
    server.script = lambda seen: rejection if "temperature" in seen.body else "Oslo"
    record = run("Capital?", team)
    assert (record.final_answer, len(server.seen)) == ("Oslo", 2)
    assert record.warnings == ["One: temperature 0.3 was left out: the provider rejected it."]


def test_a_known_price_is_charged_and_an_unknown_one_is_not_zero(server):
    assert ask(server, "openai")[0].usage.cost_usd == pytest.approx(100 * 2.5e-6 + 20 * 10e-6)
    assert ask(server, "openai", model="not-listed")[0].usage.cost_usd is None
    assert ask(server, "chatcompletion", model="gpt-4o")[0].usage.cost_usd is None


def test_counts_that_the_server_did_not_report_are_marked_as_estimates(server):
    usage = ask(server, "vllm", Say("It is Oslo", usage=False))[0].usage
    assert usage.estimated and usage.input_tokens > 0


@pytest.mark.parametrize("provider", ["openai", "responses", "claude", "gemini"])
def test_an_image_and_a_pdf_reach_a_model_that_takes_them(server, provider, tmp_path):
    (tmp_path / "a.png").write_bytes(picture())
    (tmp_path / "b.pdf").write_bytes(PDF)
    record, _ = ask(server, provider, files=["a.png", "b.pdf"])
    assert all(b64encode(content).decode() in str(server.seen[0].body) for content in (picture(), PDF))
    assert not [warning for warning in record.warnings if "read" in warning]


def test_a_model_that_cannot_read_a_file_says_so_and_works_without_it(server, tmp_path):
    (tmp_path / "a.png").write_bytes(picture())
    (tmp_path / "notes.txt").write_text("The code word is heron.", encoding="utf-8-sig")
    record, _ = ask(server, "openai", files=["a.png", "notes.txt"], model="gpt-3.5-turbo")
    assert "agent1 cannot read a.png, and will work without it." in record.warnings
    assert "base64" not in str(server.seen[0].body) and "notes.txt:\nThe code word is heron." in server.seen[0].prompt


@pytest.mark.parametrize(
    ("provider", "reason"),
    [("gemini", "MALFORMED_FUNCTION_CALL"), ("gemini", "OTHER"), ("openrouter", "error")],
)
def test_a_reply_that_the_provider_calls_unfinished_is_no_answer(server, provider, reason):
    record, _ = ask(server, provider, Say("Let me look that up", finish=reason))
    assert (record.status, record.answers) == ("failed", []) and "broke off" in record.agents[0].error
