import asyncio

import pytest

from massgen_core import events as ev
from massgen_core import run
from massgen_core.config.schema import Backend
from massgen_core.errors import ConfigError
from massgen_core.models.routing import find_key
from massgen_core.runtime.journal import Journal
from massgen_core.runtime.launch import NewRun
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.runs import Store
from tests.support.loopback import agree
from tests.support.processes import stored_bytes
from tests.support.table import Table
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
    assert [warning.partition(".")[0] for warning in record.warnings] == [
        "A key was removed from what you wrote or attached",
        "A key was removed from a reply",
    ]


@pytest.mark.parametrize("word", ["placeholder", "sk-no-key-required", "YOUR_API_KEY_HERE", "ollama"])
def test_a_placeholder_or_a_variable_that_only_sounds_like_a_key_is_left_in_the_text(server, monkeypatch, word):
    monkeypatch.setenv("PARTITION_KEY", "customer_region_2024")
    monkeypatch.setenv("EOS_TOKEN", "<|end_of_the_text|>")
    team, prompt = server.team("one"), f"Is {word} by customer_region_2024 <|end_of_the_text|> in sk-{'x' * 40}?"
    team["agents"][0]["backend"]["api_key"] = word
    server.script = lambda seen: seen.prompt
    record = run(prompt, team)
    assert (server.seen[0].prompt, record.prompt, record.final_answer, record.warnings) == (prompt, prompt, prompt, [])


def test_a_providers_key_is_removed_though_it_is_not_in_use(server, home):
    pasted = "sk-proj-" + "a1B2c3D4" * 6
    record = run(f"Why does this fail?\nOpenAI(api_key='{pasted}')", server.team("one"))
    assert server.seen[0].prompt.endswith("OpenAI(api_key='[key]')") and "A key was removed" in record.warnings[0]
    assert pasted.encode() not in stored_bytes(home)


@pytest.mark.parametrize("size", [1, 2, 5, 11])
def test_a_key_that_arrives_in_pieces_is_not_stored_in_pieces(size):
    table, text = Table("a"), f"It is {KEY}, I think."

    async def stream(journal):
        journal.record(ev.StepStarted(kind="answer", round=1, shown={"a": ()}))
        journal.record(ev.CallStarted(call="answer:a", agent="a", purpose="answer"))
        for at in range(0, len(text), size):
            journal.stream(ev.TextStreamed(call="answer:a", text=text[at : at + size]))
            journal.flush()
        await journal.stored()

    with Store() as store:
        asyncio.run(stream(Journal(store, NewRun(start=table.log[0].event, keys={"a": KEY}), None, batched=False)))
        streamed = store.state("table").steps[0].calls["answer:a"].text
    assert streamed.endswith("[key], I think.") and "planted" not in streamed


def test_a_key_in_a_what_ifs_note_is_removed_too(server, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    original = run("Hi", server.team("one"))
    with Store() as store:
        launch = prepare_branch(store, store.state(original.id), WhatIf(0, note=f"Use {KEY}."), {})
        assert "A key was removed" in store.state(launch.run_id).warnings[0]
    assert KEY.encode() not in stored_bytes(home)
