"""Takes the chunks that hold nothing but text out of a chat-completions stream, before LiteLLM sees them.

LiteLLM spends milliseconds on each chunk, so ten agents that write at once would need more than a core. It still gets
the first text, and every chunk with anything else in it: an end, an error, usage, thinking or a citation.
"""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

_LABELS = {"id", "object", "created", "model", "system_fingerprint", "service_tier", "obfuscation", "provider"}


def take_plain_text(stream: Any, on_text: Callable[[str], None]) -> None:
    """Does nothing to a stream that LiteLLM does not read line by line."""
    source = stream.completion_stream
    if hasattr(getattr(source, "streaming_response", None), "__aiter__"):
        source.streaming_response = _others(source.streaming_response, on_text)


async def _others(lines: AsyncIterator[object], on_text: Callable[[str], None]) -> AsyncIterator[object]:
    begun = False
    async for line in lines:
        text = _plain_text(line) if isinstance(line, str) and line.startswith("data:") else ""
        if text and begun:
            on_text(text)
        else:
            begun = begun or bool(text)
            yield line


def _plain_text(line: str) -> str:
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        chunk = json.loads(line[5:])
        (choice,) = chunk["choices"]
        extras = (_filled(chunk) - _LABELS, _filled(choice) - {"index"}, _filled(choice["delta"]) - {"role"})
        if extras == ({"choices"}, {"delta"}, {"content"}) and isinstance(text := choice["delta"]["content"], str):
            return text
    return ""


def _filled(fields: dict[str, Any]) -> set[str]:
    return {name for name, value in fields.items() if value}
