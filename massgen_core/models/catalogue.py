"""Prices, abilities and retirement dates of hosted models.

They come from the list that LiteLLM ships, read as a file so that the pages need not import LiteLLM.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args

from massgen_core.config.schema import Effort
from massgen_core.models import internals

_NOT_FOR_TEXT = re.compile(r"audio|realtime|tts|image|lyria|robotics|computer-use|container|ft:|search|genie|omni")
_DATED = re.compile(r"\d{4}-?\d\d-?\d\d")
# Retired models that LiteLLM's list has dropped.
_GONE = {
    "claude-3-5-haiku": "claude-haiku-5-5",
    "claude-3-haiku": "claude-haiku-5-5",
    "claude-3-5-sonnet": "claude-sonnet-5-5",
    "claude-3-7-sonnet": "claude-sonnet-5-5",
    "claude-3-opus": "claude-opus-5-5",
}
_entries = cache(internals.price_list)


@dataclass(frozen=True)
class ModelFacts:
    """What is known of one model. `None` means unknown."""

    prefix: str
    name: str
    input_usd_per_token: float | None = None
    output_usd_per_token: float | None = None
    cached_usd_per_token: float | None = None
    max_input_tokens: int | None = None
    reads_images: bool | None = None
    reads_pdfs: bool | None = None
    rejected_efforts: tuple[str, ...] = ()
    retires_on: str | None = None
    successor: str | None = None
    gone: bool = False

    def cost_usd(self, input_tokens: int, output_tokens: int) -> float | None:
        # The list gives 0 for some models whose price it does not know.
        if not self.input_usd_per_token or self.output_usd_per_token is None:
            return None
        return input_tokens * self.input_usd_per_token + output_tokens * self.output_usd_per_token


def facts(prefix: str, name: str) -> ModelFacts:
    """The facts about model `name` on LiteLLM route `prefix`."""
    entry = _entries().get(f"{prefix}/{name}") or _entries().get(name)
    if entry is None or _route_of(entry) != prefix:
        return _unlisted(prefix, name)
    reads_images = entry.get("supports_vision", False)
    # The list is silent on PDFs for many models that read them, but a model that cannot see reads none.
    reads_pdfs = entry.get("supports_pdf_input", None if reads_images else False)
    rejected = [effort for effort in get_args(Effort) if entry.get(f"supports_{effort}_reasoning_effort") is False]
    successor = entry.get("successor_model") or ""
    return ModelFacts(
        prefix,
        name,
        input_usd_per_token=entry.get("input_cost_per_token"),
        output_usd_per_token=entry.get("output_cost_per_token"),
        cached_usd_per_token=entry.get("cache_read_input_token_cost"),
        max_input_tokens=entry.get("max_input_tokens"),
        reads_images=reads_images,
        reads_pdfs=reads_pdfs,
        rejected_efforts=tuple(rejected),
        retires_on=entry.get("deprecation_date"),
        successor=successor.removeprefix(f"{prefix}/") or None,
    )


def facts_of_base_model(prefix: str, name: str) -> ModelFacts:
    """The facts about a `base_model`. If the route does not list that model, its maker's facts are used."""
    named_route, _, rest = name.partition("/")
    places = [(prefix, name.removeprefix(f"{prefix}/")), (named_route, rest), (prefix_of(name) or "", name)]
    for place in places:
        found = facts(*place)
        if found.cost_usd(1, 1):
            return found
    return facts(*places[0])


def _route_of(entry: dict[str, Any]) -> str:
    """A list entry's route. The list divides Bedrock's and Vertex's models further, as in "bedrock_converse"."""
    return re.sub(r"^(bedrock)_converse$|^(vertex_ai)-.*", r"\1\2", str(entry.get("litellm_provider")))


def _unlisted(prefix: str, name: str) -> ModelFacts:
    for retired, successor in _GONE.items():
        if prefix == "anthropic" and name.startswith(retired):
            return ModelFacts(prefix, name, successor=successor, gone=True)
    return ModelFacts(prefix, name)


def prefix_of(name: str) -> str | None:
    """The route for a name given without one."""
    # LiteLLM takes a bare Gemini name to mean Vertex AI, which is not what people with a Gemini key mean.
    for start, prefix in (("gemini", "gemini"), ("claude", "anthropic"), ("grok", "xai"), ("gpt-", "openai")):
        if name.startswith(start):
            return prefix
    found: str | None = _entries().get(name, {}).get("litellm_provider")
    return found


@cache
def current_models(prefix: str) -> list[ModelFacts]:
    """The text models on one route that are not being retired, without their dated aliases."""
    names = {
        name.removeprefix(f"{prefix}/")
        for name, entry in _entries().items()
        if entry.get("litellm_provider") == prefix
        and entry.get("mode") in ("chat", "responses")
        and not entry.get("deprecation_date")
        and not _NOT_FOR_TEXT.search(name)
        and not _DATED.search(name)
    }
    return [facts(prefix, name) for name in sorted(names)]
