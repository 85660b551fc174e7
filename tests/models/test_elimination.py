"""The search for what a provider refuses, against providers that are only a rule."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from massgen_core.config.schema import Backend
from massgen_core.events import Message, Usage
from massgen_core.models.elimination import MOST_ATTEMPTS, Elimination
from massgen_core.models.exchange import CallError, Function, Request, TrialTaken
from massgen_core.models.optional import Refusal, named_in
from massgen_core.models.routing import route
from massgen_core.models.settings import plan_call

BACKEND = Backend(type="vllm", model="any", temperature=0.3, top_p=0.9, max_tokens=500)
MESSAGES = (Message(role="system", content="Be brief."), Message(role="user", content="Hi"))
SETTINGS = ["temperature", "top_p", "max_tokens", "system role"]


def request_with(tools):
    functions = tuple(Function(f"do_{number}", "", {}) for number in range(tools))
    return Request("call", "answer", BACKEND, route(BACKEND), MESSAGES, functions=functions)


def answered(request, is_refused, words=""):
    """The parts of the attempt that is answered, the number of attempts, and the warnings."""
    elimination = Elimination()
    for attempts in range(1, MOST_ATTEMPTS + 1):
        attempt = elimination.applied_to(request)
        sent = plan_call(attempt).sent
        if is_refused(set(sent)):
            refusal = Refusal(tuple(sent.values()), named_in(words, sent.values()), is_certain=True)
            assert elimination.goes_on_after(CallError("rejected", words, refusal=refusal))
        elif attempt.is_trial:
            assert elimination.goes_on_after(TrialTaken(Usage()))
        else:
            return set(sent), attempts, elimination.warnings()
    raise AssertionError("It never ends.")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sets(st.sampled_from([*SETTINGS, *(f"tool do_{number}" for number in range(6))]), max_size=4),
    st.sampled_from(["", "tools", "temperature and top_p", "do_3", "role tools max_tokens"]),
)
def test_exactly_the_causes_are_left_out_whatever_the_error_names(causes, words):
    request = request_with(tools=6)
    sent, _, warnings = answered(request, lambda sent: sent & causes, words)
    assert set(plan_call(request).sent) - sent == causes and len(warnings) == len(causes)


@pytest.mark.parametrize("bad", [0, 77, 127])
def test_one_tool_among_many_is_found_by_halves(bad):
    sent, attempts, _ = answered(request_with(tools=128), lambda sent: f"tool do_{bad}" in sent)
    assert len(sent) == len(SETTINGS) + 127 and attempts <= 22


def test_a_search_that_would_go_on_too_long_settles_for_what_works_and_says_so():
    sent, _, warnings = answered(request_with(tools=128), lambda sent: sum("do_" in key for key in sent) > 40, "tools")
    assert len(sent) == len(SETTINGS) + 40 and "rejected some of these, and all were left out" in warnings[-1]


@pytest.mark.parametrize(
    ("error", "named"),
    [
        ("generationConfig.topP is not allowed", {"top_p"}),
        ("Invalid schema for function 'do_1'", {"tool do_1"}),
        ("tools.2.custom.input_schema: oneOf", {"tool do_2"}),
        ("GenerateContentRequest.tools[0].function_declarations[1].parameters", {"tool do_1"}),
        ("Functions are off", {"tool do_0", "tool do_1", "tool do_2"}),
        ("tool_choice must be auto", {"tool_choice"}),
        ("A stool in the toolshed", set()),
    ],
)
def test_an_error_names_a_part_in_any_spelling(error, named):
    assert named_in(error, plan_call(replace(request_with(tools=3), must_answer=True)).sent.values()) == named
