"""Has a provider keep what all of a study's prompts begin with. Most do so unasked, but Claude needs a mark."""

from typing import Any

from massgen_core.config.schema import Backend
from massgen_core.models.exchange import Request
from massgen_core.models.optional import Part
from massgen_core.models.routing import route

LEAST_CACHED_CHARS = 4096
"""About 1,024 tokens, below which most providers cache nothing."""
MARK = Part(
    "cache mark",
    "cache_control",
    ("cache_control", "cachePoint", "caching"),
    warning="the provider rejected the mark for its cache, so the documents are paid for in full each time.",
)

_KEPT = {"cache_control": {"type": "ephemeral"}}


def is_worth_marking(request: Request) -> bool:
    """Whether a request shares enough with others. Writing to the cache costs more than not, if nothing reads it."""
    role = sum(len(message.content) for message in request.messages if message.role == "system")
    return request.shared is not None and role + len(request.shared) >= LEAST_CACHED_CHARS


def mark_shared_part(messages: list[dict[str, Any]], shared: str) -> None:
    """Marks the end of the documents or, if there are none, of the role. All that comes before a mark is kept."""
    for message in messages:
        text = message["content"]
        if not isinstance(text, str):
            continue
        if shared and message["role"] == "user" and text.startswith(shared):
            message["content"] = [
                {"type": "text", "text": shared, **_KEPT},
                {"type": "text", "text": text[len(shared) :]},
            ]
            return
        if not shared and message["role"] == "system":
            message["content"] = [{"type": "text", "text": text, **_KEPT}]


def saved_usd(backend: Backend, tokens: int) -> float:
    """What a call saves if that many of its tokens come from the cache. A price of the user's own has no discount."""
    if backend.price or backend.base_model or backend.is_on_this_computer or 4 * tokens < LEAST_CACHED_CHARS:
        return 0
    facts = route(backend).facts
    if not (facts.input_usd_per_token and facts.cached_usd_per_token):
        return 0
    return tokens * (facts.input_usd_per_token - facts.cached_usd_per_token)
