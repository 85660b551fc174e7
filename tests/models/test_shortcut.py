import asyncio
import json
from types import SimpleNamespace

import pytest

from massgen_core.models.shortcut import take_plain_text


def line(delta, chunk=None, **choice):
    return "data: " + json.dumps({"id": "c", "choices": [{"index": 0, "delta": delta, **choice}], **(chunk or {})})


def filtered(*lines):
    async def source():
        for each in lines:
            yield each

    async def read():
        stream, taken = SimpleNamespace(completion_stream=SimpleNamespace(streaming_response=source())), []
        take_plain_text(stream, taken.append, lambda _: None)
        return [each async for each in stream.completion_stream.streaming_response], taken

    return asyncio.run(read())


def test_only_the_first_text_is_left_for_litellm():
    first = line({"role": "assistant", "content": "One"})
    assert filtered(first, line({"content": " two"}, finish_reason=None), line({"content": "\n"})) == (
        [first],
        [" two", "\n"],
    )


@pytest.mark.parametrize(
    "other",
    [
        line({"content": "x"}, finish_reason="length"),
        line({"content": "x"}, logprobs={"content": [1]}),
        line({"content": "x", "reasoning": "y"}),
        line({"content": "x"}, {"usage": {"total_tokens": 1}}),
        line({"content": "x"}, {"error": {"code": 502}}),
        line({"content": [{"type": "text"}]}),
        'data: {"choices": []}',
        "data: [DONE]",
        "data: [1]",
        ": keep-alive",
    ],
)
def test_a_chunk_with_anything_else_is_left_for_litellm(other):
    first = line({"content": "One"})
    assert filtered(first, other) == ([first, other], [])
