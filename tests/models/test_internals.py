"""The private and undocumented parts of LiteLLM that `models/internals.py` uses. Each failure names its part."""

import asyncio
import logging
import re
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pytest

from massgen_core.models import internals
from massgen_core.models.exchange import CallError
from massgen_core.models.library import litellm
from massgen_core.models.reply import IncomingReply
from massgen_core.models.settings import plan_call
from tests.models.calling import call, request_to
from tests.support.processes import ROOT
from tests.support.wire import Say

SEARCH = ("oslo facts", "https://example.org/oslo", "About Oslo")
LITELLM = Path(litellm.__file__).parent
litellm_logging = import_module("litellm.litellm_core_utils.litellm_logging")
GLOBAL_LOGGING_WORKER = import_module("litellm.litellm_core_utils.logging_worker").GLOBAL_LOGGING_WORKER


@contextmanager
def relying_on(part):
    try:
        yield
    except Exception as error:
        advice = "Mend its use in massgen_core/models/internals.py."
        raise AssertionError(f"LiteLLM {version('litellm')} has changed {part}. {advice}") from error


def reply_to(server, provider, say, **fields):
    server.script = lambda seen: say
    return call(request_to(server, provider, **fields))


def test_no_other_module_touches_these_parts():
    parts = re.compile(
        r"completion_stream|streaming_response|completed_response|_hidden_params|final_usage|original_exception"
        r"|litellm_response_headers|get_optional_params|model_cost|model_prices_and|native_finish_reason|LITELLM_"
        r"|function_setup|litellm_logging_obj|in_memory_llm_clients_cache|get_async_httpx_client|bridge_check"
    )
    sources = [*(ROOT / "massgen_core").rglob("*.py"), *(ROOT / "dashboard").rglob("*.py")]
    users = [path.relative_to(ROOT).as_posix() for path in sources if parts.search(path.read_text(encoding="utf-8"))]
    assert users == ["massgen_core/models/internals.py"]


@pytest.mark.parametrize("name", [*internals.OFFLINE_ENVIRONMENT, *internals.SWITCHES])
def test_each_switch_is_still_read(name):
    """Setting one that is gone would raise nothing."""
    reading = re.compile(rf'"{name}"|litellm\.{name}\b')
    sources = [*LITELLM.glob("*.py"), *(LITELLM / "litellm_core_utils").glob("*.py")]
    with relying_on(f"the switch {name}"):
        assert any(reading.search(path.read_text(encoding="utf-8")) for path in sources)


def test_the_silenced_logger_is_litellms():
    with relying_on("the name of its logger"):
        assert litellm.verbose_logger is logging.getLogger(internals.LOGGER_NAME)


def test_the_price_file_has_every_field_that_the_catalogue_reads():
    with relying_on(internals.PRICE_FILE):
        entries = internals.price_list()
        assert entries["gpt-4o"]["litellm_provider"] == "openai"
    listed = {field for entry in entries.values() for field in entry}
    prices = ("input_cost_per_token", "output_cost_per_token")
    abilities = ("mode", "max_input_tokens", "supports_vision", "supports_pdf_input", "supports_none_reasoning_effort")
    for field in (*prices, *abilities, "deprecation_date", "successor_model"):
        with relying_on(f"{field} in {internals.PRICE_FILE}"):
            assert field in listed


def test_it_says_which_settings_a_model_accepts():
    with relying_on("get_optional_params"):
        assert internals.settings_as_sent(litellm, "openai", "gpt-4o", {"temperature": 0.3})["temperature"] == 0.3
        assert internals.settings_as_sent(litellm, "openai", "gpt-4o", {"reasoning_effort": "high"}) is None


def test_ollama_is_not_asked_about_a_model(server):
    with relying_on("how an entry in model_cost spares a look-up"):
        reply_to(server, "ollama", Say("Oslo"))
        assert server.fetched == []


def test_litellm_is_spared_the_plain_chunks(server, monkeypatch):
    """The shortcut would otherwise lapse in silence."""
    taken, take = [], IncomingReply.take
    monkeypatch.setattr(IncomingReply, "take", lambda reply, chunk: (taken.append(chunk), take(reply, chunk)))
    text = "word " * 99 + "end"
    with relying_on("completion_stream.streaming_response for chat completions"):
        assert reply_to(server, "vllm", Say(text)).text == text and len(taken) < 6


def test_anthropics_own_lines_can_be_read(server):
    server.script = lambda seen: "Oslo"
    lines = []

    def keep(line):
        lines.append(line)
        return True

    async def read():
        stream = await litellm.acompletion(**plan_call(request_to(server, "claude")).arguments, stream=True)
        internals.LineFilter(stream, keep)
        return [chunk async for chunk in stream]

    with relying_on("completion_stream.streaming_response for Anthropic"):
        asyncio.run(read())
        assert any(line.startswith('data: {"type": "message_start"') for line in lines)


def test_the_whole_reply_of_the_responses_api_is_kept(server):
    with relying_on("streaming_response.completed_response"):
        assert reply_to(server, "responses", Say("Oslo", search=SEARCH)).searches == SEARCH[:1]


@pytest.mark.parametrize("counted", [True, False])
def test_a_stream_says_whether_the_provider_counted_its_tokens(server, counted):
    with relying_on("final_usage()"):
        assert reply_to(server, "vllm", Say("Oslo", usage=counted)).usage.estimated is not counted


def test_a_whole_reply_carries_its_price(server):
    with relying_on('_hidden_params["response_cost"]'):
        response = asyncio.run(litellm.acompletion(**plan_call(request_to(server, "openai")).arguments))
        assert internals.billed_usd(response) == pytest.approx(100 * 2.5e-6 + 20 * 10e-6)


def completed(server, with_bill):
    """The reply, once LiteLLM's worker has told its callbacks."""

    async def complete():
        response = await internals.complete(litellm, plan_call(request_to(server, "openai")).arguments, with_bill)
        await asyncio.sleep(0)
        await GLOBAL_LOGGING_WORKER.flush()
        return response

    return asyncio.run(complete())


@pytest.fixture
def no_backlog(server):
    """The worker carries what it has not done over to the next event loop."""
    completed(server, with_bill=False)


def test_a_call_makes_no_record_and_no_bill_that_nobody_would_read(server, no_backlog, monkeypatch):
    reply_to(server, "gemini", Say("Oslo"))  # its route registers a callback of LiteLLM's own
    made = []
    monkeypatch.setattr(litellm_logging, "get_standard_logging_object_payload", lambda **_: made.append("record"))
    with relying_on("litellm_logging_obj, or its response_cost_calculator"):
        assert internals.billed_usd(completed(server, with_bill=False)) is None
        assert internals.billed_usd(completed(server, with_bill=True)) == pytest.approx(100 * 2.5e-6 + 20 * 10e-6)
    with relying_on("async_success_handler"):
        assert made == []


def test_a_program_that_imports_us_keeps_its_own_litellm_callbacks(server, no_backlog, monkeypatch):
    costs = []

    async def note_cost(call, *_):
        costs.append(call["standard_logging_object"]["response_cost"])

    monkeypatch.setattr(litellm, "_async_success_callback", [note_cost])
    with relying_on("its lists of callbacks"):
        completed(server, with_bill=False)
        assert costs == [pytest.approx(100 * 2.5e-6 + 20 * 10e-6)]


def test_anthropics_searches_citations_and_pauses_are_passed_on(server):
    reply = reply_to(server, "claude", Say("Oslo", search=SEARCH, paused=True))
    with relying_on('provider_specific_fields["web_search_calls"]'):
        assert reply.searches == SEARCH[:1]
    with relying_on('provider_specific_fields["citation"]'):
        assert [source.url for source in reply.sources] == [SEARCH[1]]
    with relying_on('provider_specific_fields["stop_reason"]'):
        assert reply.paused


def failure_of(server, provider, say, **fields):
    try:
        reply_to(server, provider, say, **fields)
    except CallError as error:
        return error
    raise AssertionError("The call did not fail.")


def test_geminis_own_reason_for_stopping_is_passed_on(server):
    with relying_on('provider_specific_fields["native_finish_reason"]'):
        assert "(OTHER)" in str(failure_of(server, "gemini", Say("Oslo", finish="OTHER")))


def test_a_refusal_in_a_whole_reply_is_passed_on(server):
    with relying_on('provider_specific_fields["refusal"]'):
        assert "refused" in str(failure_of(server, "vllm", Say(None, extra={"refusal": "No."}), watched=False))


def test_an_error_in_the_middle_of_a_stream_holds_the_providers_own(server):
    server.script = lambda seen: Say("It is", finish="error")

    async def read():
        stream = await litellm.acompletion(**plan_call(request_to(server, "openrouter")).arguments, stream=True)
        return [chunk async for chunk in stream]

    with pytest.raises(Exception, match="scripted failure") as raised:
        asyncio.run(read())
    with relying_on("original_exception"):
        assert internals.unwrapped(raised.value) is not raised.value


def test_an_error_carries_the_headers_of_its_response(server):
    with relying_on("litellm_response_headers"):
        assert failure_of(server, "openai", Say(status=429, headers={"retry-after": "7"})).retry_after_s == 7
