"""The one place a model is called: a single attempt through LiteLLM. Retrying is the runtime's job."""

import contextlib
import math
import re
from collections.abc import Callable
from typing import Any

from massgen_core.events import CallFinished, Source, TextStreamed, Usage
from massgen_core.models.exchange import CallError, Request
from massgen_core.models.failures import explain
from massgen_core.models.library import litellm
from massgen_core.models.settings import plan_call
from massgen_core.models.shortcut import take_plain_text
from massgen_core.models.thinking import ThinkingFilter, split_unopened

# The runtime enforces the config's time limits; LiteLLM's own, which is per read, must not come first.
_NO_READ_TIMEOUT_S = 86_400
# Providers' own reasons for stopping early, which LiteLLM reports as an ordinary end or a refusal.
_UNFINISHED = re.compile(r"pause_turn|OTHER|MALFORMED_\w+|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS")
# The routes that stream a chunk for each token.
_CHAT_COMPLETIONS = ("hosted_vllm", "openai", "azure", "openrouter")


async def call_model(
    request: Request, on_text: Callable[[TextStreamed], None], on_note: Callable[[str], None]
) -> CallFinished:
    """Gets one reply. Raises `CallError` unless it is whole and says something."""
    plan = plan_call(request)
    for note in plan.notes:
        on_note(note)
    reply = _Reply(request, on_text)
    arguments = plan.arguments | {"max_retries": 0, "timeout": _NO_READ_TIMEOUT_S}
    by_token = (
        request.route.prefix in _CHAT_COMPLETIONS and not plan.tools and "/responses/" not in plan.arguments["model"]
    )
    try:
        await (
            _at_once(arguments, reply) if by_token and not request.watched else _streamed(arguments, reply, by_token)
        )
    except Exception as error:  # noqa: BLE001  (a call ends here, whatever went wrong in it)
        raise explain(error, request, plan.sent, streamed=bool(reply.text or reply.thinking)) from None
    return reply.finished()


async def _streamed(arguments: dict[str, Any], reply: "_Reply", by_token: bool) -> None:
    stream = await litellm.acompletion(**arguments, stream=True, stream_options={"include_usage": True})
    try:
        source = getattr(stream.completion_stream, "streaming_response", None)  # forgotten when the stream ends
        if by_token:
            take_plain_text(stream, reply.take_text)
        async for chunk in stream:
            reply.take(chunk)
        reply.take_response_items(getattr(source, "completed_response", None))
    finally:
        with contextlib.suppress(Exception):
            await stream.aclose()
    if stream.final_usage() is None:
        reply.usage = None  # LiteLLM's own estimate, from a text that it has not seen whole


async def _at_once(arguments: dict[str, Any], reply: "_Reply") -> None:
    """A stream costs several times the processor, which would limit how many of a study's runs can go at once."""
    response = await litellm.acompletion(**arguments)
    reply.take(response)
    if not (reply.usage and reply.usage.total_tokens):
        reply.usage = None
    elif getattr(reply.usage, "cost", None) is None:
        reply.usage.cost = response._hidden_params.get("response_cost")


class _Reply:
    """Gathers a stream's chunks."""

    def __init__(self, request: Request, on_text: Callable[[TextStreamed], None]) -> None:
        self.request, self.on_text = request, on_text
        self.text: list[str] = []
        self.thinking: list[str] = []
        self.searches: dict[str, None] = {}
        self.sources: dict[str, Source] = {}
        self.filter = ThinkingFilter()
        self.finish_reason: str | None = None
        self.unfinished: str | None = None
        self.yes_probability: float | None = None
        self.usage: Any = None

    def take(self, chunk: Any) -> None:
        self.usage = getattr(chunk, "usage", None) or self.usage
        if not chunk.choices:
            return
        choice = chunk.choices[0]
        delta = getattr(choice, "delta", None) or choice.message
        self.finish_reason = self.finish_reason or choice.finish_reason
        extras = getattr(delta, "provider_specific_fields", None) or {}
        if getattr(delta, "refusal", None) or extras.get("refusal"):
            self.finish_reason = "content_filter"
        native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
        if _UNFINISHED.fullmatch(stopped_for := extras.get("stop_reason") or native or ""):
            self.unfinished = stopped_for
        if self.request.purpose == "score" and self.yes_probability is None:
            self.yes_probability = _yes_probability(getattr(choice, "logprobs", None))
        for annotation in getattr(delta, "annotations", None) or []:
            self._cite(_plain(annotation).get("url_citation") or {})
        self._cite(extras.get("citation") or {})
        calls = extras.get("web_search_calls") or []
        for search in calls.values() if isinstance(calls, dict) else calls:
            self._searched(_plain(search))
        self.take_text(delta.content or "", getattr(delta, "reasoning_content", None) or "")

    def take_text(self, content: str, reasoning: str = "") -> None:
        text, thinking = self.filter.feed(content)
        self._add(text, reasoning + thinking)

    def take_response_items(self, completed: Any) -> None:
        """LiteLLM's bridge from the Responses API streams neither searches, citations nor the mark of a refusal."""
        for item in map(_plain, completed.response.output if completed else []):
            if item.get("type") == "web_search_call":
                self._searched(item)
            for part in item.get("content") or []:
                if part.get("type") == "refusal":
                    self.finish_reason = "content_filter"
                for annotation in part.get("annotations") or []:
                    self._cite(annotation)

    def finished(self) -> CallFinished:
        self._add(*self.filter.finish())
        text, unopened = split_unopened("".join(self.text))
        thinking = "".join(self.thinking) + unopened
        usage = self._usage(text + thinking)
        if self.unfinished:
            message = f"The reply broke off before its end ({self.unfinished}). Run again."
            raise CallError("broken", message, can_pass=True, usage=usage)
        if self.finish_reason == "content_filter":
            raise CallError("refusal", "The model refused. Reword the prompt, or choose another model.", usage=usage)
        cut = self.finish_reason == "length"
        # An empty ballot is the rules' to ask for again.
        if not text.strip() and self.request.purpose not in ("ballot", "score"):
            why = "used up max_tokens before it answered. Raise max_tokens" if cut else "sent an empty reply. Run again"
            raise CallError("empty", f"The model {why}, or choose another model.", usage=usage)
        return CallFinished(
            call=self.request.call,
            text=_storable(text),
            thinking=_storable(thinking).strip(),
            hit_length_limit=cut,
            yes_probability=self.yes_probability,
            searches=tuple(self.searches),
            sources=tuple(self.sources.values()),
            usage=usage,
        )

    def _usage(self, written: str) -> Usage:
        if self.usage is None:
            return self.request.usage_from_length(written)
        sent, received = self.usage.prompt_tokens, self.usage.completion_tokens
        listed = self.request.cost_usd(sent, received)
        # LiteLLM's bill includes searches and cached input, but it also prices an own server by the model's name.
        billed = getattr(self.usage, "cost", None) if listed or self.request.route.prefix == "openrouter" else None
        return Usage(input_tokens=sent, output_tokens=received, cost_usd=billed or listed)

    def _add(self, text: str, thinking: str) -> None:
        if text or thinking:
            self.text.append(text)
            self.thinking.append(thinking)
            self.on_text(TextStreamed(call=self.request.call, text=_storable(text), thinking=_storable(thinking)))

    def _searched(self, search: dict[str, Any]) -> None:
        action = search.get("action") or {}
        for query in action.get("queries") or [action.get("query")]:
            if query and query not in self.searches:
                self.searches[query] = None
                self.on_text(TextStreamed(call=self.request.call, searches=(query,)))

    def _cite(self, citation: dict[str, Any]) -> None:
        if url := citation.get("url"):
            self.sources.setdefault(url, Source(url=url, title=citation.get("title") or ""))


def _plain(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else dict(value.model_dump())


def _storable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _yes_probability(logprobs: Any) -> float | None:
    """The share of "yes" in what the model gave to "yes" or "no" as this token."""
    tokens = _plain(logprobs).get("content") if logprobs else None
    weight = {"yes": 0.0, "no": 0.0}
    for option in (tokens[0].get("top_logprobs") or tokens[:1]) if tokens else []:
        word = re.sub(r"\W", "", option["token"]).lower()
        if word in weight:
            weight[word] += math.exp(option["logprob"])
    total = sum(weight.values())
    return weight["yes"] / (total if all(weight.values()) else 1) if weight["yes"] else 0.0 if total else None
