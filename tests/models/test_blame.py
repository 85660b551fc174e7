"""A provider's fault is a `CallError`. Our own is raised as itself."""

import json
import threading
import traceback

import httpx
import pytest

from massgen_core.config.schema import Backend
from massgen_core.errors import ConfigError
from massgen_core.models import shortcut
from massgen_core.models.exchange import CallError
from massgen_core.models.failures import explain
from massgen_core.models.routing import route
from massgen_core.models.thinking import ThinkingFilter
from tests.models.calling import BACKENDS, call, request_to
from tests.support.processes import wait_until
from tests.support.wire import Say

WORDS = "one two three four five six"


def raising(fault, at=""):
    def broken(*arguments):
        if at in repr(arguments):
            raise fault

    return broken


def assert_raised_as_itself(fault, request, **callbacks):
    with pytest.raises(type(fault)) as raised:
        call(request, **callbacks)
    assert raised.value is fault and fault.__cause__ is None
    assert traceback.extract_tb(fault.__traceback__)[-1].name == "broken"


@pytest.mark.parametrize("word", ["one", "two"], ids=["first word", "later word, which may take the shortcut"])
@pytest.mark.parametrize("provider", BACKENDS)
def test_a_fault_in_on_text_is_raised_as_itself_and_closes_the_stream(server, provider, word):
    server.script = lambda seen: Say(WORDS, hold=threading.Event())
    fault = KeyError("ours")
    assert_raised_as_itself(fault, request_to(server, provider), on_text=raising(fault, word))
    wait_until(lambda: server.seen[0].hung_up)
    assert len(server.seen) == 1


@pytest.mark.parametrize("kind", [ValueError, TimeoutError, ConnectionResetError, StopAsyncIteration, httpx.ReadError])
def test_a_fault_of_ours_that_looks_like_the_connections_is_still_ours(server, kind):
    server.script = lambda seen: WORDS
    fault = kind("connection reset")
    assert_raised_as_itself(fault, request_to(server, "vllm"), on_text=raising(fault, "six"))


def test_a_fault_in_on_note_is_raised_as_itself_before_anything_is_sent(server):
    fault = KeyError("ours")
    request = request_to(server, "vllm", settings={"enable_web_search": True})
    assert_raised_as_itself(fault, request, on_note=raising(fault))
    assert server.seen == []


@pytest.mark.parametrize(
    ("owner", "name", "watched"),
    [(ThinkingFilter, "feed", True), (ThinkingFilter, "feed", False), (shortcut, "_plain_text", True)],
)
def test_a_fault_in_reading_the_reply_is_raised_as_itself(server, monkeypatch, owner, name, watched):
    fault = AttributeError("ours")
    monkeypatch.setattr(owner, name, raising(fault))
    assert_raised_as_itself(fault, request_to(server, "vllm", watched=watched))


@pytest.mark.parametrize(
    ("junk", "watched"),
    [
        ({"content": 7}, False),
        ({"content": {"text": "Oslo"}}, False),
        ({"reasoning_content": {"steps": 3}}, True),
        ({"reasoning_content": {"steps": 3}}, False),
        ({"annotations": ["a link"]}, True),
        ({"annotations": ["a link"]}, False),
        ({"annotations": [{"type": "url_citation", "url_citation": {"url": ["a", "b"]}}]}, True),
    ],
    ids=json.dumps,
)
def test_junk_of_the_wrong_shape_is_the_providers_fault(server, junk, watched):
    server.script = lambda seen: Say("It is", extra=junk)
    with pytest.raises(CallError):
        call(request_to(server, "vllm", watched=watched))


@pytest.mark.parametrize("fields", [{"citation": "secret words"}, {"web_search_calls": 3}, {"web_search_calls": [3]}])
def test_junk_that_litellm_passes_on_is_named_without_being_quoted(server, fields):
    server.script = lambda seen: Say("It is", extra={"content": " Oslo", "provider_specific_fields": fields})
    with pytest.raises(CallError, match="sent a reply of the wrong shape") as raised:
        call(request_to(server, "vllm"))
    assert "secret" not in str(raised.value) and raised.value.retryable


def test_half_a_character_in_a_source_can_be_stored(server):
    server.script = lambda seen: Say("Oslo", search=("oslo", "https://example.org", "Half \ud83d"))
    assert "Half \ufffd" in call(request_to(server, "openrouter")).model_dump_json()


def test_only_an_error_that_cannot_be_explained_keeps_its_cause(server):
    odd = LookupError("odd")
    explained = explain(odd, request_to(server, "vllm"), [], streamed=False)
    assert (explained.failure.kind, explained.__cause__) == ("unexpected", odd)
    server.script = lambda seen: Say(status=401)
    with pytest.raises(CallError, match="rejected the key") as raised:
        call(request_to(server, "vllm"))
    assert (raised.value.__cause__, raised.value.__context__) == (None, None)


def test_the_cause_of_an_unexpected_error_reaches_the_caller(server):
    server.script = lambda seen: Say("It is", extra={"content": 7})
    with pytest.raises(CallError) as raised:
        call(request_to(server, "vllm", watched=False))
    assert raised.value.failure.kind == "unexpected" and raised.value.__cause__.__traceback__


def test_a_stored_type_that_is_no_longer_known_is_a_fault_of_the_config():
    with pytest.raises(ConfigError, match=r"no backend of type “bygone”.*old-model.*one of: .*claude"):
        route(Backend.model_construct(type="bygone", model="old-model"))
