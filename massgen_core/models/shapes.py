"""The parts of a provider's reply that we read, and the shape that each must have.

LiteLLM passes much of a reply on unchecked. Checking it here, before any other code of ours sees it, is what tells a
provider's junk from a fault of our own.
"""

from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_snake
from pydantic_core import PydanticUseDefault

_TokenCount = Annotated[int, Field(ge=0, le=10**12)]


class WrongShapeError(Exception):
    """The provider sent junk. The message names the part, and quotes none of it."""


class Shape(BaseModel):
    """A part of a reply, read from a dictionary or from one of LiteLLM's objects. Other fields are ignored."""

    model_config = ConfigDict(from_attributes=True, defer_build=True)

    @classmethod
    def read(cls, sent: object) -> Self:
        try:
            return cls.model_validate(sent)
        except ValidationError as error:
            names = [step for step in error.errors()[0]["loc"] if isinstance(step, str)]
            raise WrongShapeError(".".join(names) or to_snake(cls.__name__)) from None


class SparseShape(Shape):
    """A shape whose fields may be absent, null or empty, which all mean the same."""

    @field_validator("*", mode="before")
    @classmethod
    def _default_if_empty(cls, value: object) -> object:
        if not value:
            raise PydanticUseDefault
        return value


class UrlCitation(SparseShape):
    url: str = Field(default="", validation_alias=AliasChoices("url", "uri"))
    title: str = ""


class Annotation(SparseShape):
    url_citation: UrlCitation | None = None


class SearchAction(SparseShape):
    query: str = ""
    queries: tuple[str | None, ...] = ()


class SearchCall(SparseShape):
    action: SearchAction | None = None


class Delta(SparseShape):
    content: str = ""
    reasoning_content: str = ""
    refusal: Any = None
    annotations: tuple[Annotation, ...] = ()
    provider_specific_fields: dict[str, Any] = Field(default_factory=dict)


class ReplyChoice(SparseShape):
    delta: Delta = Field(default_factory=Delta, validation_alias=AliasChoices("delta", "message"))
    finish_reason: str = ""
    logprobs: Any = None
    """The log probabilities, which only the calls that asked for them read as `Logprobs`."""
    provider_specific_fields: dict[str, Any] = Field(default_factory=dict)


class TokenCounts(SparseShape):
    prompt_tokens: _TokenCount = 0
    completion_tokens: _TokenCount = 0
    total_tokens: _TokenCount = 0
    cost: Any = None
    """The cost in dollars, if it is a number. Some providers send a table of their own."""


class GroundingChunk(SparseShape):
    web: UrlCitation | None = None


class Grounding(SparseShape):
    """Gemini's sources. LiteLLM makes no citation of one for the first sentence, whose offset of 0 Google omits."""

    chunks: tuple[GroundingChunk, ...] = Field(default=(), validation_alias="groundingChunks")


class Chunk(SparseShape):
    """A piece of a stream, or the whole of a reply that was not streamed."""

    choices: tuple[ReplyChoice, ...] = ()
    usage: TokenCounts | None = None
    phase: str = ""
    """The Responses API's phase, which is "commentary" for narration on the way to the answer."""
    grounding: tuple[Grounding, ...] = Field(default=(), validation_alias="vertex_ai_grounding_metadata")


class TokenLogprob(Shape):
    token: str
    logprob: float = Field(le=1)  # never above 0, except by rounding


class ChosenToken(TokenLogprob):
    top_logprobs: tuple[TokenLogprob, ...] | None = None


class Logprobs(SparseShape):
    content: tuple[ChosenToken, ...] = ()


class OutputPart(SparseShape):
    type: str = ""
    annotations: tuple[UrlCitation, ...] = ()


class OutputItem(SparseShape):
    """An item in a reply from the Responses API."""

    type: str = ""
    content: tuple[OutputPart, ...] = ()
    action: Any = None
    """What the item did, in a shape that depends on `type`."""


class Incompleteness(SparseShape):
    reason: str = ""


class Output(SparseShape):
    incomplete_details: Incompleteness | None = None
    output: tuple[OutputItem, ...] = ()
