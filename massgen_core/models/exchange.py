"""What goes into one model call and what comes out, in our own terms."""

import json
from dataclasses import dataclass, field
from typing import Any

from massgen_core.config.schema import Backend
from massgen_core.events import CallFinished, Failure, Message, Purpose, ToolFinished, Usage
from massgen_core.models import prices
from massgen_core.models.optional import IMAGES, TOOLS, Refusal
from massgen_core.models.routing import Route

_CHARS_PER_TOKEN = 4


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    content: bytes

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def key(self) -> str:
        """The file's key as an optional part. The size tells apart the files of one name that a long chat gathers."""
        return f"file {self.name} {len(self.content)}"


@dataclass(frozen=True)
class Function:
    """A tool as it is described to a model."""

    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""

    @property
    def key(self) -> str:
        """The tool's key as an optional part."""
        return f"tool {self.name}"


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
    """The keys of the optional parts that are not to be sent."""
    is_trial: bool = False
    """Whether it is sent only to learn if the provider takes it."""
    watched: bool = True
    """Whether anyone is likely to see the reply arrive."""
    earlier_replies: tuple[CallFinished, ...] = ()
    """The paused replies of the same turn, which follow `messages` in the conversation."""
    tool_results: tuple[ToolFinished, ...] = ()
    """The result of each tool request in `earlier_replies`."""
    functions: tuple[Function, ...] = ()
    must_answer: bool = False
    """Whether it may ask for no more tools. They are still listed, which some providers need."""
    reply_schema: dict[str, Any] | None = None
    """The JSON Schema that the reply is held to, where the provider can do that."""
    shared: str | None = None
    """In a study, what the last message begins with for every question. It can be empty, leaving only the role."""
    grammar: str = ""
    """For a local model that is asked for its position, the form of its reply in llama.cpp's notation."""

    def leaves_out(self, file: File) -> bool:
        return file.key in self.left_out or (file.is_image and IMAGES in self.left_out)

    @property
    def functions_sent(self) -> list[Function]:
        return [] if TOOLS in self.left_out else [each for each in self.functions if each.key not in self.left_out]

    @property
    def prompt_text(self) -> str:
        return "".join(message.content for message in self.messages)

    @property
    def tools_text(self) -> str:
        """What is sent beside the prompt and the tools' results: their schemas, and the turn's earlier replies."""
        schemas = [each.name + each.description + json.dumps(each.parameters) for each in self.functions_sent]
        replies = [
            reply.text + reply.to_send_back if reply.tool_requests else reply.to_send_back or reply.text
            for reply in self.earlier_replies
        ]
        return "".join(schemas + replies)

    @property
    def whole_text(self) -> str:
        """All the text that takes room in the model's window, not counting files."""
        return "".join([self.prompt_text, self.tools_text, *(result.text for result in self.tool_results)])

    def usage_from_length(self, written: str) -> Usage:
        """Estimates the usage of a call that the provider did not count, from the length of its text."""
        sent = len(self.whole_text) // _CHARS_PER_TOKEN
        received = len(written) // _CHARS_PER_TOKEN
        return Usage(input_tokens=sent, output_tokens=received, cost_usd=self.cost_usd(sent, received), estimated=True)

    def cost_usd(self, input_tokens: int, output_tokens: int) -> float | None:
        return prices.cost_usd(self.backend, input_tokens, output_tokens)

    @property
    def goes_by_bill(self) -> bool:
        """Whether to use LiteLLM's bill, which counts searches and cached input but trusts any model's name."""
        is_listed_by_name = bool(self.cost_usd(1, 1)) and not self.backend.base_model
        return not self.backend.price and (is_listed_by_name or self.route.prefix == "openrouter")


class CallError(Exception):
    """A model call failed through the provider or the connection. A fault in our own code is never one of these."""

    def __init__(
        self,
        kind: str,
        message: str,
        *,
        retryable: bool = False,
        retry_after_s: float | None = None,
        usage: Usage | None = None,
        refusal: Refusal | None = None,
        facts: str = "",
    ) -> None:
        super().__init__(message)
        self.failure = Failure(kind=kind, message=message)
        self.retryable = retryable
        self.retry_after_s = retry_after_s
        self.usage = usage
        self.refusal = refusal
        self.facts = facts or message
        """What happened, without a cause or a fix, to show while those are still being sought."""


class TrialTaken(CallError):
    """The provider took a trial, whose reply was then cut off."""

    def __init__(self, usage: Usage) -> None:
        message = "A request with fewer optional parts was taken, and was cut off to find which of them is refused."
        super().__init__("trial", message, usage=usage)
