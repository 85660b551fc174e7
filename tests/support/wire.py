"""A scripted reply, spelled in each provider's streaming format."""

import json
import math
import re
import struct
import threading
import zlib
from dataclasses import dataclass, field

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


@dataclass
class Say:
    text: str | None = ""
    thinking: str = ""
    finish: str = "stop"  # or "length", "refusal", or a provider's own word
    status: int = 200
    error: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    wait_s: float = 0
    word_s: float = 0
    hold: threading.Event | None = None  # the stream pauses halfway until this is set
    breaks: str | None = None  # halfway: "reset" drops the connection, "quietly" ends the body as if complete
    yes: float | None = None
    search: tuple[str, str, str] | None = None  # query, url, title
    hangs_up: bool = False  # before any reply
    no_choices: bool = False
    usage: bool = True
    more_usage: dict = field(default_factory=dict)  # beside the input tokens, in Anthropic's format
    paused: bool = False  # Anthropic only: the reply ends in `pause_turn`
    pending_search: str = ""  # Anthropic only: the reply ends in a search for this, which has not run yet
    container: str = ""  # Anthropic only: the id of the container that its code ran in
    body: object = None  # sent as it is with `status`, in place of the usual JSON
    parts: list | None = None  # streamed as they are, in place of the usual chunks
    commentary: str = ""  # Responses API only: narration before the answer
    extra: dict = field(default_factory=dict)  # chat completions only: sent after the text, as a chunk's delta
    uses: list = field(default_factory=list)  # the tools that it asks for: each a name, and a dict or raw text

    @property
    def calls(self):
        """Each one's id, name and arguments as text."""
        return [
            (f"toolu_{number}", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
            for number, (name, arguments) in enumerate(self.uses)
        ]

    @property
    def words(self):
        return re.findall(r"\s*\S+\s*", self.text) if self.text else [self.text]


HALFWAY = object()


def _words(say, spell):
    words = say.words
    for i, word in enumerate(words):
        if i == (len(words) + 1) // 2:
            yield HALFWAY
        yield spell(word)
    if len(words) == 1:
        yield HALFWAY


def _data(body):
    return f"data: {json.dumps(body)}\n\n"


def error_in_stream(error, kind=None):
    """`parts` for a stream that holds only an error. `kind` names its event, in the formats that have events."""
    if kind == "response.failed":
        failed = {"id": "resp_1", "object": "response", "created_at": 1, "output": [], "status": "failed"}
        return [_event(kind, response={**failed, "error": error})]
    return [_event(kind, error=error) if kind else _data({"error": error})]


def _event(kind, **body):
    return f"event: {kind}\n" + _data({"type": kind, **body})


def chat(say, model):
    head = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": model}

    def chunk(delta, **choice):
        return _data({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None, **choice}]})

    if say.no_choices:
        yield _data({**head, "choices": []})
    else:
        if say.thinking:
            yield chunk({"role": "assistant", "reasoning": say.thinking})
        extra = {}
        if say.yes is not None:
            top = [
                {"token": t, "logprob": math.log(p), "bytes": None} for t, p in (("Yes", say.yes), ("No", 1 - say.yes))
            ]
            extra = {"logprobs": {"content": [{**top[0], "top_logprobs": top}]}}
        yield from _words(say, lambda word: chunk({"content": word}, **extra))
        if say.search:
            cited = {"url": say.search[1], "title": say.search[2], "start_index": 0, "end_index": 1}
            yield chunk({"annotations": [{"type": "url_citation", "url_citation": cited}]})
        if say.extra:
            yield chunk(say.extra)
        for index, (call, name, arguments) in enumerate(say.calls):
            opening = {"index": index, "id": call, "type": "function", "function": {"name": name, "arguments": ""}}
            yield chunk({"tool_calls": [opening]})
            for part in (arguments[:5], arguments[5:]):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
        if say.finish == "error":
            yield _data({**head, "error": {"code": 502, "message": say.error}, "choices": []})
        yield chunk({}, finish_reason="tool_calls" if say.uses else say.finish.replace("refusal", "content_filter"))
    if say.usage:
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": 120}
        yield _data({**head, "choices": [], "usage": usage})
    yield "data: [DONE]\n\n"


def whole_chat(say, model):
    """The chunks of `chat`, gathered into the reply to a request that does not stream."""
    chunks = [json.loads(part[6:]) for part in chat(say, model) if part is not HALFWAY and "[DONE]" not in part]
    choices = [choice for chunk in chunks for choice in chunk["choices"]]
    message = {"role": "assistant", "content": say.text, **say.extra}
    if say.thinking:
        message["reasoning"] = say.thinking
    if say.uses:
        message["tool_calls"] = [
            {"id": call, "type": "function", "function": {"name": name, "arguments": arguments}}
            for call, name, arguments in say.calls
        ]
    logprobs = next((choice["logprobs"] for choice in choices if "logprobs" in choice), None)
    whole = [
        {"index": 0, "message": message, "logprobs": logprobs, "finish_reason": c["finish_reason"]} for c in choices
    ]
    return {**chunks[-1], "object": "chat.completion", "choices": whole[-1:]}


def responses(say, model):
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": model, "output": [], "tools": []}
    at = {"item_id": "msg_1", "output_index": 1, "content_index": 0}
    output, annotations = [], []
    yield _event("response.created", response={**head, "status": "in_progress"})
    if say.thinking:
        yield _event(
            "response.reasoning_summary_text.delta", item_id="rs_1", output_index=0, summary_index=0, delta=say.thinking
        )
    if say.commentary:
        aside = {"type": "message", "id": "msg_0", "role": "assistant", "phase": "commentary", "content": []}
        yield _event("response.output_item.added", output_index=0, item={**aside, "status": "in_progress"})
        for word in Say(say.commentary).words:
            yield _event("response.output_text.delta", item_id="msg_0", output_index=0, content_index=0, delta=word)
        said = {"type": "output_text", "text": say.commentary, "annotations": []}
        output.append({**aside, "status": "completed", "content": [said]})
        yield _event("response.output_item.done", output_index=0, item=output[-1])
    if say.search:
        item = {"type": "web_search_call", "id": "ws_1", "status": "in_progress"}
        yield _event("response.output_item.added", output_index=0, item=item)
        output.append({**item, "status": "completed", "action": {"type": "search", "query": say.search[0]}})
        yield _event("response.output_item.done", output_index=0, item=output[-1])
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "in_progress", "content": []}
    yield _event("response.output_item.added", output_index=1, item=message)
    kind = "response.refusal.delta" if say.finish == "refusal" else "response.output_text.delta"
    yield from _words(say, lambda word: _event(kind, **at, delta=word or ""))
    if say.search:
        annotations = [
            {"type": "url_citation", "url": say.search[1], "title": say.search[2], "start_index": 0, "end_index": 1}
        ]
        yield _event("response.output_text.annotation.added", **at, annotation_index=0, annotation=annotations[0])
    part = {"type": "output_text", "text": say.text or "", "annotations": annotations}
    if say.finish == "refusal":
        part = {"type": "refusal", "refusal": say.text}
    output.append({**message, "status": "completed", "content": [part]})
    yield _event("response.output_item.done", output_index=1, item=output[-1])
    if say.thinking and say.uses:
        output.insert(0, {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"})
    for index, (call, name, arguments) in enumerate(say.calls, 2):
        item = {"type": "function_call", "id": f"fc_{index}", "call_id": call, "name": name, "arguments": ""}
        yield _event("response.output_item.added", output_index=index, item=item)
        yield _event("response.function_call_arguments.delta", item_id=item["id"], output_index=index, delta=arguments)
        output.append({**item, "arguments": arguments, "status": "completed"})
        yield _event("response.output_item.done", output_index=index, item=output[-1])
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": 120}
    done = {**head, "output": output, "usage": usage, "status": "completed"}
    if say.finish == "length":
        done |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    elif say.finish not in ("stop", "refusal"):
        done |= {"status": "incomplete", "incomplete_details": {"reason": say.finish}}
    yield _event(f"response.{done['status']}", response=done)


def whole_response(say, model):
    """The last event of `responses` holds the reply to a request that does not stream."""
    *_, last = responses(say, model)
    return json.loads(last.partition("data: ")[2])["response"]


def search_id(query):
    return f"srvtoolu_{zlib.crc32(query.encode())}"


def anthropic(say, model):
    index = 0

    def block(start, *deltas):
        nonlocal index
        yield _event("content_block_start", index=index, content_block=start)
        for delta in deltas:
            yield delta if delta is HALFWAY else _event("content_block_delta", index=index, delta=delta)
        yield _event("content_block_stop", index=index)
        index += 1

    def search(query):
        arguments = json.dumps({"query": query})
        yield from block(
            {"type": "server_tool_use", "id": search_id(query), "name": "web_search", "input": {}},
            *({"type": "input_json_delta", "partial_json": part} for part in (arguments[:12], arguments[12:])),
        )

    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
    yield _event(
        "message_start",
        message={**message, "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1, **say.more_usage}},
    )
    if say.thinking:
        yield from block(
            {"type": "thinking", "thinking": ""},
            {"type": "thinking_delta", "thinking": say.thinking},
            {"type": "signature_delta", "signature": f"signed {say.thinking}"},
        )
    cited, usage = [], {"output_tokens": OUTPUT_TOKENS}
    if say.search:
        query, url, title = say.search
        yield from search(query)
        found = {"type": "web_search_result", "url": url, "title": title, "encrypted_content": "x"}
        yield from block({"type": "web_search_tool_result", "tool_use_id": search_id(query), "content": [found]})
        citation = {"type": "web_search_result_location", "url": url, "title": title, "cited_text": "x"}
        cited = [{"type": "citations_delta", "citation": citation}]
        usage["server_tool_use"] = {"web_search_requests": 1}
    words = _words(say, lambda word: {"type": "text_delta", "text": word or ""})
    yield from block({"type": "text", "text": ""}, *cited, *words)
    if say.pending_search:
        yield from search(say.pending_search)
    ending = {"stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(say.finish, say.finish)}
    for call, name, arguments in say.calls:
        yield from block(
            {"type": "tool_use", "id": call, "name": name, "input": {}},
            *({"type": "input_json_delta", "partial_json": part} for part in (arguments[:5], arguments[5:])),
        )
        ending["stop_reason"] = "tool_use"
    if say.paused:
        ending["stop_reason"] = "pause_turn"
    if say.container:
        ending["container"] = {"id": say.container, "expires_at": "2030-01-01T00:00:00Z"}
    yield _event("message_delta", delta=ending, usage=usage)
    yield _event("message_stop")


def gemini(say, model):
    def chunk(part, usage=None, **candidate):
        body = {"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, **candidate}]}
        return _data({**body, "modelVersion": model, **({"usageMetadata": usage} if usage else {})})

    if say.thinking:
        yield chunk({"text": say.thinking, "thought": True})
    yield from _words(say, lambda word: chunk({"text": word or ""}))
    for name, arguments in say.uses:
        yield chunk({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": "c2lnbmVk"})
    grounding = {}
    if say.search:
        chunks = [{"web": {"uri": say.search[1], "title": say.search[2]}}]
        supports = [{"segment": {"endIndex": 1, "text": "x"}, "groundingChunkIndices": [0]}]  # Google omits a 0
        grounding["groundingMetadata"] = {
            "webSearchQueries": [say.search[0]],
            "groundingChunks": chunks,
            "groundingSupports": supports,
        }
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS, "totalTokenCount": 120}
    reason = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}.get(say.finish, say.finish)
    yield chunk({"text": ""}, usage, finishReason=reason, **grounding)


def bedrock(say, model):
    """Amazon's binary event stream."""

    def event(kind, **body):
        named = {":event-type": kind, ":message-type": "event", ":content-type": "application/json"}
        headers = b"".join(
            struct.pack(f">B{len(name)}sBH", len(name), name.encode(), 7, len(value)) + value.encode()
            for name, value in named.items()
        )
        payload = json.dumps(body).encode()
        prelude = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
        message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
        return message + struct.pack(">I", zlib.crc32(message))

    yield event("messageStart", role="assistant")
    yield from _words(say, lambda word: event("contentBlockDelta", contentBlockIndex=0, delta={"text": word}))
    yield event("contentBlockStop", contentBlockIndex=0)
    reason = {"stop": "end_turn", "length": "max_tokens"}.get(say.finish, say.finish)
    for index, (call, name, arguments) in enumerate(say.calls, 1):
        yield event("contentBlockStart", contentBlockIndex=index, start={"toolUse": {"toolUseId": call, "name": name}})
        yield event("contentBlockDelta", contentBlockIndex=index, delta={"toolUse": {"input": arguments}})
        yield event("contentBlockStop", contentBlockIndex=index)
        reason = "tool_use"
    yield event("messageStop", stopReason=reason)
    usage = {"inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS, "totalTokens": 120}
    yield event("metadata", usage=usage, metrics={"latencyMs": 1})


def ollama(say, model):
    def line(done=False, message=None, **rest):
        message = {"role": "assistant", "content": "", **(message or {})}
        return (
            json.dumps({"model": model, "created_at": "2026-01-01T00:00:00Z", "message": message, "done": done, **rest})
            + "\n"
        )

    if say.thinking:
        yield line(message={"thinking": say.thinking})
    yield from _words(say, lambda word: line(message={"content": word or ""}))
    for name, arguments in say.uses:
        yield line(message={"tool_calls": [{"function": {"name": name, "arguments": arguments}}]})
    yield line(True, done_reason=say.finish, prompt_eval_count=INPUT_TOKENS, eval_count=OUTPUT_TOKENS)
