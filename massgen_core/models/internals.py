"""Every use of a part of LiteLLM that is private or undocumented, and so can change in any release.

`tests/models/test_internals.py` has a test for each part. This module does not import LiteLLM, which takes seconds,
since the pages read the price list through it.
"""

import inspect
import json
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from uuid import uuid4

from massgen_core.models.shapes import Output, ReplyChoice, SearchCall, UrlCitation, WrongShapeError

OFFLINE_ENVIRONMENT = {
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",
}
"""The variables that keep LiteLLM from fetching anything or reading a stray `.env`. Set them before its import."""

SWITCHES = {
    "suppress_debug_info": True,
    # Without this, counting tokens for some model names downloads a tokenizer.
    "disable_hf_tokenizer_download": True,
    # The adapter makes its own estimate where a provider reports no usage. The tokenizer takes a second and 110 MB.
    "disable_token_counter": True,
}
"""Attributes to set on the `litellm` module."""

LOGGER_NAME = "LiteLLM"
_ONE_CLIENT_FOR_ALL_LOOPS = ("anthropic", "gemini", "vertex_ai")
PRICE_FILE = "model_prices_and_context_window_backup.json"


def price_list() -> dict[str, dict[str, Any]]:
    """The list of models that LiteLLM ships, by name."""
    spec = find_spec("litellm")
    assert spec and spec.origin
    listed: dict[str, dict[str, Any]] = json.loads(Path(spec.origin).with_name(PRICE_FILE).read_bytes())
    return listed


def settings_as_sent(litellm: Any, prefix: str, model: str, settings: dict[str, Any]) -> dict[str, Any] | None:
    """These settings in the provider's own terms, or `None` if LiteLLM would not send them to this model."""
    try:
        sent: dict[str, Any] = litellm.get_optional_params(model=model, custom_llm_provider=prefix, **settings)
    except (litellm.BadRequestError, ValueError):
        return None
    return sent


def make_tls_contexts_with(litellm: Any, make: Callable[[str], ssl.SSLContext]) -> None:
    """Has LiteLLM get its TLS contexts from `make`. It has no setting for that, and trusts only one file.

    Someone who has set its ciphers or curve keeps its own contexts.
    """
    handler = litellm.llms.custom_httpx.http_handler
    litellms_own = handler._create_ssl_context

    def create(cafile: str, **tuning: object) -> object:
        return litellms_own(cafile, **tuning) if any(tuning.values()) else make(cafile)

    handler._create_ssl_context = create
    handler._ssl_context_cache.clear()


def prevent_model_lookup(litellm: Any, ollama_model: str) -> None:
    """Lists an Ollama model for LiteLLM, which would otherwise ask Ollama about it and block every other stream."""
    litellm.model_cost.setdefault(f"ollama_chat/{ollama_model}", {"litellm_provider": "ollama_chat", "mode": "chat"})


async def complete(litellm: Any, arguments: dict[str, Any], with_bill: bool) -> Any:
    """Calls `litellm.acompletion` without the work that nobody would read: a record for callbacks, perhaps the bill."""

    async def do_nothing(*_: object, **__: object) -> None:
        pass

    log, arguments = litellm.utils.function_setup(
        "acompletion", litellm.utils.Rules(), datetime.now(), **arguments, litellm_call_id=str(uuid4())
    )
    # A program that imports us can have callbacks, or a cache. Gemini's route registers "cache" even without one.
    callbacks = [*litellm.callbacks, *litellm.success_callback, *litellm._async_success_callback]
    if litellm.cache is None and all(callback == "cache" for callback in callbacks):
        log.async_success_handler = do_nothing
        if not with_bill:
            log.response_cost_calculator = lambda *_, **__: None
    prefix = arguments["model"].partition("/")[0]
    if prefix in _ONE_CLIENT_FOR_ALL_LOOPS:  # whose connections a call in another thread would close
        arguments["client"] = litellm.llms.custom_httpx.http_handler.get_async_httpx_client(prefix)
    return await litellm.acompletion(**arguments, litellm_logging_obj=log)


async def close_clients_of_this_loop(litellm: Any) -> None:
    """Closes the HTTP clients that LiteLLM keeps for this event loop, which would otherwise outlive it."""
    cache = litellm.in_memory_llm_clients_cache
    of_this_loop = cache.update_cache_key_with_event_loop("")
    for key, client in list(cache.cache_dict.items()):
        if key.endswith(of_this_loop):
            cache.delete_cache(key)
            with suppress(Exception):  # one of a program's own can be anything
                await client.close()


def uses_responses_api(litellm: Any, arguments: dict[str, Any]) -> bool:
    """Whether LiteLLM will send this call to the Responses API, as it does for some models and some with tools."""
    prefix, _, model = arguments["model"].partition("/")
    if prefix == "hosted_vllm":  # looking for an unlisted model is slow
        return bool(model.startswith("responses/"))
    deciding = {name: arguments.get(name) for name in ("tools", "reasoning_effort", "api_base", "base_model")}
    facts, _ = litellm.main.responses_api_bridge_check(model, prefix, **deciding)
    return bool(facts.get("mode") == "responses")


def takes_own_tools_beside_ours(litellm: Any, prefix: str, gemini_model: str) -> bool:
    """Whether a Gemini model can search beside our tools, as from version 3. Otherwise LiteLLM drops the search."""
    ours = {"type": "function", "function": {"name": "any"}}
    sent = settings_as_sent(litellm, prefix, gemini_model, {"tools": [ours], "web_search_options": {}})
    return bool(sent and sent.get("include_server_side_tool_invocations"))


def line_reader(stream: Any) -> Any:
    """The iterator over the provider's stream, if the route has one. Get it early: a stream drops it at its end."""
    return getattr(stream.completion_stream, "streaming_response", None)


async def connect(stream: Any) -> None:
    """Sends a stream's request now. Gemini's route would wait for the first read, and have no `line_reader` yet."""
    await stream.fetch_stream()


class LineFilter:
    """Shows `keep` each line of a stream before LiteLLM parses it, and drops those that it does not keep.

    OpenAI's SDK parses its own lines, so of its streams `keep` is shown only the ending, and cannot drop it. To a
    stream that is not read line by line, this does nothing.
    """

    def __init__(self, stream: Any, keep: Callable[[str], bool]) -> None:
        self.fault: Exception | None = None
        """What `keep` raised. It runs inside LiteLLM, which reports any exception as the provider's."""
        self._keep = keep
        source = stream.completion_stream
        lines = line_reader(stream)
        if inspect.isasyncgen(lines):
            source.streaming_response = self._kept(lines)
            if hasattr(source, "async_response_iterator"):  # it has already taken up the old reader
                source.async_response_iterator = source.streaming_response
        elif inspect.isasyncgen(getattr(source, "_iterator", None)):
            source._iterator = self._kept(source._iterator)

    async def _kept(self, lines: AsyncIterator[object]) -> AsyncIterator[object]:
        async for line in lines:
            try:
                kept = self._is_kept(line)
            except Exception as error:
                self.fault = error
                raise
            if kept:
                yield line

    def _is_kept(self, line: object) -> bool:
        if isinstance(line, str):
            return self._keep(line)
        match getattr(line, "choices", None):
            case [choice] if isinstance(getattr(choice, "finish_reason", None), str):
                self._keep(json.dumps({"choices": [{"finish_reason": choice.finish_reason}]}))
        return True


def whole_output(reader: Any) -> Output:
    """The whole reply that a `line_reader` got from the Responses API. On other routes it is empty."""
    completed = getattr(reader, "completed_response", None)
    if completed is None:
        return Output()
    return Output.read(completed.response)


def as_one_response(litellm: Any, chunks: list[Any]) -> Any:
    """Joins a stream's chunks into one response, with what each provider needs back beside a tool call.

    Of the searches that Gemini needs back, LiteLLM would keep only the last piece.
    """
    field = "server_side_tool_invocations"
    searches: dict[object, dict[str, Any]] = {}
    for choice in (choice for chunk in chunks for choice in chunk.choices):
        for piece in (getattr(choice.delta, "provider_specific_fields", None) or {}).get(field) or ():
            searches[piece.get("id")] = piece | searches.get(piece.get("id"), {})
    response = litellm.stream_chunk_builder(chunks)
    if searches:
        response.choices[0].message.provider_specific_fields[field] = list(searches.values())
    return response


def provider_counted(stream: Any) -> bool:
    """Whether the usage in a finished stream is the provider's, and not LiteLLM's estimate."""
    return stream.final_usage() is not None


def billed_usd(response: Any) -> object:
    """LiteLLM's price for a reply that was not streamed."""
    return response._hidden_params.get("response_cost")


@dataclass(frozen=True)
class Extras:
    """What LiteLLM passes on in `provider_specific_fields`, under names of its own choosing."""

    refused: bool
    stop_reason: str
    """Why the reply ended, in the provider's own word."""
    citation: UrlCitation
    searches: list[SearchCall]


def extras_of(choice: ReplyChoice) -> Extras:
    fields = choice.delta.provider_specific_fields
    stop_reason = fields.get("stop_reason") or choice.provider_specific_fields.get("native_finish_reason")
    searches = fields.get("web_search_calls") or []
    if isinstance(searches, dict):
        searches = list(searches.values())
    if not isinstance(searches, list):
        raise WrongShapeError("web_search_calls")
    return Extras(
        refused=bool(fields.get("refusal")),
        stop_reason=str(stop_reason or ""),
        citation=UrlCitation.read(fields.get("citation") or {}),
        searches=[SearchCall.read(search) for search in searches],
    )


def unwrapped(error: Exception) -> Exception:
    """The provider's error, which LiteLLM wraps in another when it comes in the middle of a stream."""
    return getattr(error, "original_exception", None) or error


def response_headers(error: Exception) -> dict[str, str]:
    """The headers of the response that caused `error`, if there was one."""
    headers = getattr(error, "litellm_response_headers", None) or {}
    return {str(name).lower(): str(value) for name, value in headers.items()}


def causes(error: BaseException) -> list[BaseException]:
    """An error and the chain of errors that led to it."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return chain


def error_bodies(error: Exception) -> str:
    """The error bodies that the provider sent. LiteLLM's message leaves out their codes and details."""
    bodies = [getattr(cause, "body", None) for cause in (unwrapped(error), *causes(error))]
    return " ".join(str(body) for body in bodies if body)
