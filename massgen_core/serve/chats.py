"""A request for a chat completion, as the parts of a run."""

import base64
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from pydantic import BaseModel, Field, JsonValue, ValidationError

from massgen_core.config.limits import MAX_PROMPT_CHARS
from massgen_core.config.loading import Config
from massgen_core.errors import InputError
from massgen_core.events import Exchange
from massgen_core.models.exchange import File
from massgen_core.runtime.attachments import named_file
from massgen_core.serve.refusals import RefusalError

MOST_MESSAGES, MOST_FILES = 1000, 20

_NO_WORDS = "(No text.)"


class _Image(BaseModel):
    url: str


class _File(BaseModel):
    filename: str = "file"
    file_data: str


class _Part(BaseModel):
    type: Literal["text", "image_url", "file"]
    text: str = ""
    image_url: _Image | str | None = None
    file: _File | None = None


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: list[_Part] | str | None = Field(default=None, union_mode="left_to_right")

    @property
    def parts(self) -> list[_Part]:
        return self.content if isinstance(self.content, list) else [_Part(type="text", text=self.content or "")]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if part.text)


class _StreamOptions(BaseModel):
    include_usage: bool = False


class _Format(BaseModel):
    type: str = "text"


class _Body(BaseModel):
    """Other fields, such as `temperature`, are ignored: each agent has its own settings."""

    model: str
    messages: list[_Message] = Field(min_length=1, max_length=MOST_MESSAGES)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: int | None = None
    tool_choice: JsonValue = None
    response_format: _Format | None = None


@dataclass(frozen=True)
class Chat:
    model: str
    prompt: str
    system_message: str
    history: tuple[Exchange, ...]
    files: tuple[File, ...]
    streams: bool
    wants_usage: bool

    def instructing(self, config: Config) -> Config:
        """The system message follows each agent's own role."""
        agents = tuple(
            agent.model_copy(update={"system_message": f"{agent.system_message}\n\n{self.system_message}".strip()})
            for agent in config.team.agents
        )
        return replace(config, team=config.team.model_copy(update={"agents": agents}))


def read_chat(content: bytes) -> Chat:
    """Raises `InputError` or `RefusalError` with the cause."""
    body = _body(content)
    if sum(len(message.text) for message in body.messages) > MAX_PROMPT_CHARS:
        raise RefusalError(413, "request_too_large", f"The messages can have {MAX_PROMPT_CHARS:,} characters in all.")
    instructions = [message for message in body.messages if message.role in ("system", "developer")]
    said = [message for message in body.messages if message.role in ("user", "assistant")]
    if not said or said[-1].role != "user":
        raise InputError("The last message must be the user's.")
    turns = [_joined(list(messages)) for _, messages in groupby(said, key=lambda message: message.role)]
    if said[0].role == "assistant":  # an app's greeting
        turns.insert(0, "")
    *earlier, prompt = turns
    files = _files(said)
    return Chat(
        model=body.model,
        prompt=prompt or (_NO_WORDS if files else ""),
        system_message=_joined(instructions),
        history=tuple(
            Exchange(prompt=asked or _NO_WORDS, answer=answered or _NO_WORDS)
            for asked, answered in zip(earlier[::2], earlier[1::2], strict=True)
        ),
        files=files,
        streams=bool(body.stream),
        wants_usage=bool(body.stream_options and body.stream_options.include_usage),
    )


def _body(content: bytes) -> _Body:
    try:
        body = _Body.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
        raise InputError(f"{place or 'The request'}: {problem['msg']}.") from None
    if body.n not in (None, 1):
        raise InputError("A team gives one answer. Leave out n.")
    if body.tool_choice not in (None, "auto", "none"):
        raise InputError("A team cannot call the client's tools. Leave out tool_choice.")
    if body.response_format and body.response_format.type != "text":
        raise InputError("A team cannot promise a format. Leave out response_format, and ask for it in the prompt.")
    return body


def _joined(messages: list[_Message]) -> str:
    return "\n\n".join(message.text for message in messages).strip()


def _files(messages: list[_Message]) -> tuple[File, ...]:
    parts = [part for message in messages for part in message.parts if part.type != "text"]
    if len(parts) > MOST_FILES:
        raise RefusalError(413, "request_too_large", f"A request can have {MOST_FILES} images and files.")
    files = []
    for number, part in enumerate(parts, 1):
        if part.file:
            files.append(named_file(part.file.filename[:200], _decoded(part.file.file_data)))
        else:
            url = part.image_url.url if isinstance(part.image_url, _Image) else part.image_url
            files.append(named_file(f"image-{number}.png", _decoded(url or "")))
    return tuple(_named_by_kind(file) for file in files)


def _named_by_kind(file: File) -> File:
    if file.media_type.startswith("image/"):
        return replace(file, name=f"{file.name.rpartition('.')[0]}.{file.media_type.removeprefix('image/')}")
    return file


def _decoded(url: str) -> bytes:
    """No address is fetched, or a client could have this computer read what only it can reach."""
    opening, _, encoded = url.partition(";base64,")
    if not (opening.startswith("data:") and encoded):
        raise InputError("Send an image or a file as a base64 data: URL. Addresses are not fetched.")
    try:
        return base64.b64decode(encoded)
    except ValueError:
        raise InputError("An image or a file is not valid base64.") from None
