"""A request for a chat completion, as the parts of a run."""

import base64
import re
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue, ValidationError

from massgen_core.config.limits import MAX_PROMPT_CHARS
from massgen_core.config.loading import Config
from massgen_core.errors import InputError
from massgen_core.events import Exchange
from massgen_core.models.exchange import File
from massgen_core.runtime.attachments import named_file
from massgen_core.serve.refusals import RefusalError

MOST_MESSAGES, MOST_FILES = 1000, 20

_MOST_PARTS = 1000
_MOST_VALUES = 500_000  # each value of JSON takes many times its length in memory
_NO_WORDS = "(No text.)"
_LEFT_OUT = "(An image or a file was here. It is no longer attached.)"


class _Image(BaseModel):
    url: str


class _File(BaseModel):
    filename: str | None = None
    file_data: str | None = None


class _Part(BaseModel):
    type: Literal["text", "input_text", "output_text", "refusal", "thinking", "reasoning", "image_url", "file"]
    text: str | None = None
    refusal: str | None = None
    image_url: _Image | str | None = None
    file: _File | None = None

    @property
    def words(self) -> str:
        """The text that was said in this part, which leaves out an earlier model's thinking."""
        return "" if self.type in ("thinking", "reasoning") else self.text or self.refusal or ""

    @property
    def is_attachment(self) -> bool:
        return self.type in ("image_url", "file")


_Parts = Annotated[list[_Part], Field(max_length=_MOST_PARTS, fail_fast=True)]


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: _Parts | str | None = Field(default=None, union_mode="left_to_right")
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.words for part in self.content if part.words)
        return self.content or self.refusal or ""

    @property
    def attachments(self) -> list[_Part]:
        return [part for part in self.content if part.is_attachment] if isinstance(self.content, list) else []


class _StreamOptions(BaseModel):
    include_usage: bool = False


class _Format(BaseModel):
    type: str = "text"


class _Body(BaseModel):
    """The fields of a request that we read. Others, such as `temperature`, are set for each agent by its team."""

    model: str
    messages: list[_Message] = Field(min_length=1, max_length=MOST_MESSAGES, fail_fast=True)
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
    warnings: tuple[str, ...]

    def instructing(self, config: Config) -> Config:
        """Returns the team with this chat's system message after each agent's own role."""
        agents = tuple(
            agent.model_copy(update={"system_message": f"{agent.system_message}\n\n{self.system_message}".strip()})
            for agent in config.team.agents
        )
        team = config.team.model_copy(update={"agents": agents})
        return replace(config, team=team, warnings=(*config.warnings, *self.warnings))


def read_chat(content: bytes) -> Chat:
    """Reads a request's body, or raises `InputError` or `RefusalError` with the cause."""
    body = _body(content)
    if sum(len(message.text) for message in body.messages) > MAX_PROMPT_CHARS:
        raise RefusalError(413, "request_too_large", f"The messages can have {MAX_PROMPT_CHARS:,} characters in all.")
    instructions = [message for message in body.messages if message.role in ("system", "developer")]
    said = [message for message in body.messages if message.role in ("user", "assistant")]
    while said and said[-1].role == "assistant" and not said[-1].text.strip():
        said.pop()  # some apps send the empty bubble that the reply will fill
    if not said or said[-1].role != "user":
        raise InputError("The last message must be the user's.")
    warnings = _leave_out_older_attachments(said)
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
        warnings=warnings,
    )


def _body(content: bytes) -> _Body:
    if sum(map(content.count, b",[{")) > _MOST_VALUES:
        raise InputError(f"The request has over {_MOST_VALUES:,} values. Send less.")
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


def _leave_out_older_attachments(messages: list[_Message]) -> tuple[str, ...]:
    """Keeps a long chat within the limit, and returns a warning if it had to. The oldest images go before any file."""
    *earlier, last = messages
    if len(last.attachments) > MOST_FILES:
        raise RefusalError(413, "request_too_large", f"A message can have {MOST_FILES} images and files.")
    older = sorted((part for each in earlier for part in each.attachments), key=lambda part: part.type == "file")
    surplus = len(older) + len(last.attachments) - MOST_FILES
    if surplus <= 0:
        return ()
    for part in older[:surplus]:
        part.type, part.text = "text", _LEFT_OUT
    return (f"The agents were given {MOST_FILES} of this chat's images and files, and not the oldest {surplus}.",)


def _files(messages: list[_Message]) -> tuple[File, ...]:
    files = []
    for number, part in enumerate((part for message in messages for part in message.attachments), 1):
        if part.file:
            name = (part.file.filename or f"file-{number}")[:200]
            files.append(named_file(name, _decoded(part.file.file_data or "")))
        else:
            url = part.image_url.url if isinstance(part.image_url, _Image) else part.image_url
            files.append(named_file(f"image-{number}.png", _decoded(url or "")))
    return tuple(_named_by_kind(file) for file in files)


def _named_by_kind(file: File) -> File:
    if file.media_type.startswith("image/"):
        return replace(file, name=f"{file.name.rsplit('.', 1)[0]}.{file.media_type.removeprefix('image/')}")
    return file


def _decoded(data: str) -> bytes:
    """Reads base64, bare or as a data: URL.

    No address is fetched, or a client could have this computer read what only it can reach.
    """
    encoded = data.partition(";base64,")[2] if data.startswith("data:") else data
    if not encoded or ":" in encoded:
        raise InputError("Send an image or a file as base64, or a base64 data: URL. Addresses and ids are not fetched.")
    try:
        letters = re.sub(r"[\r\n=]", "", encoded)
        return base64.b64decode(letters + "=" * (-len(letters) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise InputError("An image or a file is not valid base64.") from None
