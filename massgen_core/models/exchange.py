"""What goes into one model call and what comes out, in our own terms."""

from dataclasses import dataclass, field
from typing import Any

from massgen_core.config.schema import Backend
from massgen_core.events import CallFinished, Failure, Message, Purpose, ToolFinished, Usage
from massgen_core.models import prices
from massgen_core.models.routing import Route

SYSTEM_ROLE = "system role"
"""Counts as an optional setting, since some chat templates lack it."""
ADDED_PATH = "added path"
"""Counts as one too: the "/v1" that we add to an address that was typed without a path."""

TOOLS = "tools"
"""And so do the tools that we run, which some models cannot call."""

_CHARS_PER_TOKEN = 4


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    content: bytes


@dataclass(frozen=True)
class Function:
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""


@dataclass(frozen=True)
class Request:
    call: str
    purpose: Purpose
    backend: Backend
    route: Route
    messages: tuple[Message, ...]
    key: str | None = field(default=None, repr=False)
    files: tuple[File, ...] = ()
    seed: int = 0
    left_out: frozenset[str] = frozenset()
    """Settings that the provider has already rejected."""
    watched: bool = True
    """Whether anyone is likely to see the reply arrive."""
    earlier_replies: tuple[CallFinished, ...] = ()
    """The paused replies of the same turn, which follow `messages` in the conversation."""
    tool_results: tuple[ToolFinished, ...] = ()
    """For each tool request in those."""
    functions: tuple[Function, ...] = ()
    must_answer: bool = False
    """Whether it may ask for no more tools. They are still listed, which some providers need."""

    def usage_from_length(self, written: str) -> Usage:
        """For a call that was cut off before the provider counted it."""
        sent_chars = sum(len(message.content) for message in self.messages)
        sent_chars += sum(len(reply.to_send_back or reply.text) for reply in self.earlier_replies)
        sent_chars += sum(len(result.text) for result in self.tool_results)
        sent = sent_chars // _CHARS_PER_TOKEN
        received = len(written) // _CHARS_PER_TOKEN
        return Usage(input_tokens=sent, output_tokens=received, cost_usd=self.cost_usd(sent, received), estimated=True)

    def cost_usd(self, input_tokens: int, output_tokens: int) -> float | None:
        return prices.cost_usd(self.backend, input_tokens, output_tokens)

    @property
    def goes_by_bill(self) -> bool:
        """LiteLLM's bill includes searches and cached input, but it goes by the name, even one of the user's own."""
        is_listed_by_name = bool(self.cost_usd(1, 1)) and not self.backend.base_model
        return not self.backend.price and (is_listed_by_name or self.route.prefix == "openrouter")


class CallError(Exception):
    """A model call failed through the provider or the connection. A fault in our own code is never one of these."""

    def __init__(
        self,
        kind: str,
        message: str,
        *,
        can_pass: bool = False,
        retry_after_s: float | None = None,
        usage: Usage | None = None,
        rejected_setting: str | None = None,
    ) -> None:
        super().__init__(message)
        self.failure = Failure(kind=kind, message=message)
        self.can_pass = can_pass
        self.retry_after_s = retry_after_s
        self.usage = usage
        self.rejected_setting = rejected_setting
