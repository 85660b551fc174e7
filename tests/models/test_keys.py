import pytest

from massgen_core import run
from massgen_core.config.schema import Backend
from massgen_core.errors import ConfigError
from massgen_core.models.routing import find_key
from tests.support.loopback import agree
from tests.support.processes import stored_bytes
from tests.support.wire import Say

KEY = "sk-planted-0123456789"


@pytest.mark.parametrize(
    ("backend", "gets_key"),
    [
        ({"type": "openai", "model": "gpt-4o"}, True),
        ({"type": "chatcompletion", "model": "gpt-4o"}, False),
        ({"type": "lmstudio", "model": "openai/gpt-oss-20b"}, False),
        ({"model": "openai/gpt-4o"}, False),
        ({"model": "deepseek/deepseek-chat"}, False),
        ({"type": "ollama", "model": "qwen3"}, False),
    ],
)
def test_a_providers_key_follows_a_base_url_only_on_its_own_type(server, monkeypatch, backend, gets_key):
    for variable in ("OPENAI_API_KEY", "DEEPSEEK_API_KEY", "HOSTED_VLLM_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    run("Hi", {"agent": {"backend": {**backend, "base_url": server.url}}})
    assert (KEY in str(server.seen[0].headers)) is gets_key


@pytest.mark.parametrize(
    ("url", "gets_key"),
    [
        ("https://api.cerebras.ai/v1", True),
        ("http://api.cerebras.ai/v1", False),
        ("https://cerebras.ai.example.org/v1", False),
        ("https://notcerebras.ai/v1", False),
        ("https://example.org/cerebras.ai", False),
    ],
)
def test_chatcompletion_chooses_its_key_by_the_host(url, gets_key):
    key = find_key(Backend(type="chatcompletion", model="m", base_url=url), {"CEREBRAS_API_KEY": KEY})
    assert (key == KEY) is gets_key


def test_googles_key_comes_before_geminis():
    backend = Backend(model="gemini-3.5-flash-lite")
    assert find_key(backend, {"GEMINI_API_KEY": "second", "GOOGLE_API_KEY": "first"}) == "first"


def test_a_missing_key_is_named_before_any_call(server):
    team = server.team("one")
    team["agents"].append({"name": "Claude", "backend": {"type": "claude", "model": "x", "base_url": server.root}})
    with pytest.raises(ConfigError, match="ANTHROPIC_API_KEY is not set, and is needed by Claude"):
        run("Hi", team)
    assert server.seen == []


def test_a_key_is_used_but_never_stored_even_when_it_is_echoed(server, home):
    team = server.team("one", "two", "six")
    for agent in team["agents"]:
        agent["backend"]["api_key"] = KEY
    echoes = {"one": Say(status=401, error=f"Incorrect key: {KEY}"), "two": Say(f"Your key is {KEY}")}
    server.script = lambda seen: (seen.purpose == "answer" and echoes.get(seen.model)) or agree(seen)
    record = run(f"Is {KEY} my key?", team)
    assert record.status == "completed" and server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in record.model_dump_json() and KEY.encode() not in stored_bytes(home)
