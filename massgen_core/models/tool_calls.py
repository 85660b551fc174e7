"""A reply that asks for tools: reading its requests, and sending it back with their results."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import uuid4

from massgen_core.events import CallFinished, ToolFinished, ToolRequest
from massgen_core.models.shapes import SparseShape
from massgen_core.text.formats import parsed_json, storable

_SENT_BACK = {"tool_calls", "thinking_blocks", "reasoning_content", "reasoning_items", "provider_specific_fields"}
_LONGEST_NAME_CHARS = 200
_PROVIDERS_OWN = "srvtoolu_"
"""The prefix of the ids of Anthropic's own searches, which LiteLLM lists among the tool calls."""
_MARK = re.compile(r"</?\|?tool_call\|?>")


class _Function(SparseShape):
    name: str = ""
    arguments: str = "{}"


class _ToolCall(SparseShape):
    id: str = ""
    function: _Function = _Function()


class _AssistantMessage(SparseShape):
    tool_calls: tuple[_ToolCall, ...] = ()


class AskedFor(NamedTuple):
    """The tools that one reply asks for."""

    requests: tuple[ToolRequest, ...]
    message: str
    """The reply as JSON without its text, to be sent back with the results."""


@dataclass
class _StreamedCall:
    number: int
    id: str
    name: str
    arguments: str = ""

    def is_continued_by(self, id_: str, name: str, arguments: str) -> bool:
        """Whether a streamed piece belongs to this call. Servers may repeat its name, and omit or reuse ids."""
        if not name or not self.name:
            return True
        if id_ and self.id and id_ != self.id:
            return False
        return name == self.name and not (arguments.strip() and _is_an_object(self.arguments))


def number_streamed_calls(chunks: Sequence[Any]) -> None:
    """Gives each call in a stream an index of its own, by which LiteLLM joins its pieces. Some servers send only 0."""
    calls: list[_StreamedCall] = []
    latest: dict[object, _StreamedCall] = {}  # by the server's id, and by its index
    pieces = [piece for chunk in chunks for choice in chunk.choices for piece in choice.delta.tool_calls or ()]
    for piece in (each for each in pieces if getattr(each, "function", None)):
        id_, name, arguments = piece.id or "", piece.function.name or "", piece.function.arguments or ""
        call = latest.get((piece.index, id_)) or latest.get(piece.index)
        if call is None and calls and not (id_ or name):
            call = calls[-1]
        if call is None or not call.is_continued_by(id_, name, arguments):
            call = _StreamedCall(len(calls), id_, name)
            calls.append(call)
            piece.id = id_ or f"call_{uuid4().hex[:24]}"  # LiteLLM drops a call that has none
        call.name, call.arguments = call.name or name, call.arguments + arguments
        latest[piece.index] = call
        if id_:
            latest[piece.index, id_] = call
        piece.index = call.number


def asked_for(response: Any, call: str) -> AskedFor | None:
    if not (response and response.choices):
        return None
    message = response.choices[0].message
    fields = message.model_dump(include=_SENT_BACK, exclude_none=True, warnings=False)
    requests: list[ToolRequest] = []
    for number, each in enumerate(_AssistantMessage.read(fields).tool_calls):
        if each.id.startswith(_PROVIDERS_OWN):
            continue
        is_usable = each.id and each.id not in (request.id for request in requests)
        request = ToolRequest(
            id=each.id if is_usable else f"call_{len(call)}_{number}",
            tool=storable(each.function.name[:_LONGEST_NAME_CHARS]),
            arguments=storable(each.function.arguments),
        )
        requests.append(request)
        fields["tool_calls"][number] |= _as_sent_back(request)
    return AskedFor(tuple(requests), json.dumps(fields)) if requests else None


def asked_for_in(text: str, call: str, offered: Sequence[str]) -> AskedFor | None:
    """Reads the tool calls that a local model wrote as text.

    llama.cpp passes a call on as text if the model's template cannot write one, as Granite's and SmolLM3's cannot. The
    call follows a mark or, since llama.cpp may drop that, opens the reply. What comes after it is a result that the
    model has made up, and is not sent back.
    """
    opening, *marked = _MARK.split(text)
    usual = {"name": offered[0]} if len(offered) == 1 else {}  # Granite can leave out the name of an only tool
    written = [each for each in _calls_in(opening, usual) if each["name"] in offered]
    written += [each for piece in marked for each in _calls_in(piece, usual)]
    if not written:
        return None
    requests = tuple(
        ToolRequest(
            id=f"call_{len(call)}_{number}",
            tool=storable(each["name"][:_LONGEST_NAME_CHARS]),
            arguments=json.dumps(each["arguments"], default=str),
        )
        for number, each in enumerate(written)
    )
    lines = [
        f'<tool_call>\n{{"name": {json.dumps(each.tool)}, "arguments": {each.arguments}}}\n</tool_call>'
        for each in requests
    ]
    return AskedFor(requests, json.dumps({"content": "\n".join(lines)}))


def _calls_in(piece: str, usual: dict[str, str]) -> list[dict[str, Any]]:
    """The calls that `piece` opens with, as JSON or as Python. SmolLM3 is shown its tools in Python's notation."""
    for read in (lambda text: json.JSONDecoder(strict=False).raw_decode(text)[0], ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = read(piece.strip())
            calls = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
            calls = [each.get("function", each) for each in calls]
            calls = [usual | each for each in calls if isinstance(each, dict) and "arguments" in each]
            return [each for each in calls if isinstance(each.get("name"), str)]
    return []


def exchange_of(reply: CallFinished, results: Sequence[ToolFinished]) -> list[dict[str, Any]]:
    """The assistant's message, and one for each result. An imported run has kept only the requests."""
    fields = json.loads(reply.to_send_back or "{}") or {"tool_calls": list(map(_as_sent_back, reply.tool_requests))}
    messages = [{"role": "assistant", "content": reply.text.strip() or None, **fields}]
    for request, result in _with_results(reply, results):
        messages.append({"role": "tool", "tool_call_id": request.id, "content": result})
    return messages


def exchange_in_words(reply: CallFinished, results: Sequence[ToolFinished]) -> list[dict[str, Any]]:
    """A reply's tool calls and their results as plain messages. Providers refuse calls in a request with no tools."""
    given = [
        f"{request.tool}({request.arguments}) gave:\n{result}" for request, result in _with_results(reply, results)
    ]
    return [
        {"role": "assistant", "content": reply.text.strip() or "I am using my tools."},
        {"role": "user", "content": "\n\n".join([*given, "You have no tools now. Answer with what you have."])},
    ]


def _with_results(reply: CallFinished, results: Sequence[ToolFinished]) -> list[tuple[ToolRequest, str]]:
    own = [result for result in results if result.call == reply.call]
    return [(reply.tool_requests[each.number], each.text if each.ok else f"Error: {each.text}") for each in own]


def _as_sent_back(request: ToolRequest) -> dict[str, Any]:
    """A tool request as it is sent back. Providers refuse arguments that are no JSON object, even their model's own."""
    arguments = request.arguments if _is_an_object(request.arguments) else "{}"
    function = {"name": request.tool or "unnamed", "arguments": arguments}
    return {"id": request.id, "type": "function", "function": function}


def _is_an_object(text: str) -> bool:
    return isinstance(parsed_json(text), dict)
