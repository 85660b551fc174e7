"""Anthropic's `pause_turn`: keeping a paused reply, and sending it back so that the model goes on.

Anthropic asks for the reply as it was, with no user message after it, the same tools and the same container. LiteLLM's
chunks lose the order of its blocks, so the reply is put together from the stream's own lines.
"""

import json
from collections.abc import Sequence
from typing import Any

from massgen_core.events import CallFinished
from massgen_core.models.shapes import Shape, SparseShape, WrongShapeError


class _Container(Shape):
    id: str


class _Block(SparseShape):
    """The fields of a content block that its deltas add to."""

    text: str = ""
    thinking: str = ""
    signature: str = ""
    citations: tuple[Any, ...] = ()


class _Change(_Block):
    """What an event adds to a block, or says of the whole message."""

    partial_json: str = ""
    citation: Any = None
    container: _Container | None = None


class _Event(SparseShape):
    type: str = ""
    index: int = 0
    content_block: dict[str, Any] | None = None
    delta: _Change | None = None
    message: _Change | None = None


class Recording:
    """The lines of one stream from Anthropic. They are parsed only if the reply pauses."""

    def __init__(self) -> None:
        self._payloads: list[str] = []

    def add(self, line: str) -> None:
        if line.startswith("data:"):
            self._payloads.append(line.removeprefix("data:"))

    def to_send_back(self) -> str:
        """The assistant's message as JSON, with the id of its container if it has one."""
        starts: dict[int, dict[str, Any]] = {}
        changes: dict[int, list[_Change]] = {}
        message: dict[str, Any] = {"role": "assistant"}
        for payload in self._payloads:
            event = _Event.read(_parsed(payload, "event"))
            change = event.delta or event.message
            if event.content_block:
                starts[event.index] = event.content_block
            elif change and event.type == "content_block_delta":
                changes.setdefault(event.index, []).append(change)
            elif change and change.container:
                message["container"] = change.container.id
        message["content"] = [_whole_block(start, changes.get(index, [])) for index, start in starts.items()]
        return json.dumps(message)


def _whole_block(start: dict[str, Any], changes: list[_Change]) -> dict[str, Any]:
    block = dict(start)
    opening = _Block.read(start)
    for name in ("text", "thinking", "signature"):
        added = "".join(getattr(change, name) for change in changes)
        if added:
            block[name] = getattr(opening, name) + added
    citations = [change.citation for change in changes if change.citation]
    if citations:
        block["citations"] = [*opening.citations, *citations]
    tool_input = "".join(change.partial_json for change in changes)
    if tool_input:
        block["input"] = _parsed(tool_input, "partial_json")
    return block


def _parsed(text: str, part: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise WrongShapeError(part) from None


def assistant_messages(replies: Sequence[CallFinished]) -> list[dict[str, Any]]:
    """The messages that repeat a turn's paused replies. LiteLLM joins them into one."""
    messages = []
    for reply in replies:
        if reply.to_send_back:
            blocks = json.loads(reply.to_send_back)["content"]
        else:
            blocks = [{"type": "text", "text": reply.text}]
        # Anthropic rejects a blank text, and LiteLLM would put words of its own in its place.
        content = [block for block in blocks if not _is_blank_text(block)]
        if content:
            messages.append({"role": "assistant", "content": content})
    return messages


def _is_blank_text(block: dict[str, Any]) -> bool:
    return block.get("type") == "text" and not _Block.read(block).text.strip()


def latest_container(replies: Sequence[CallFinished]) -> str | None:
    """The id of the container in which the turn's code has run so far."""
    for reply in reversed(replies):
        container: str | None = json.loads(reply.to_send_back or "{}").get("container")
        if container:
            return container
    return None
