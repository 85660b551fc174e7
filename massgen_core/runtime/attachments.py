"""The files that come with a prompt: which are accepted, and which agents can read them."""

import mimetypes
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from massgen_core.config.limits import MAX_PROMPT_CHARS, MAX_UPLOAD_BYTES
from massgen_core.config.schema import Agent, Team
from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.models.exchange import File
from massgen_core.models.routing import route

_BINARY_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")
_TOO_LARGE = f"over the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB. Attach less."


def named_file(name: str, content: bytes) -> File:
    """A file whose kind is told by its name. Whatever is not an image or a PDF is taken as text."""
    guessed = "image/webp" if name.lower().endswith(".webp") else mimetypes.guess_type(name)[0]
    return File(name, guessed if guessed in _BINARY_TYPES else "text/plain", content)


def read_file(path: Path) -> File:
    try:
        if path.stat().st_size > MAX_UPLOAD_BYTES:
            raise InputError(f"{path.name} is {_TOO_LARGE}")
        return named_file(path.name, path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def attach(prompt: str, files: Sequence[File], earlier: Sequence[Attachment]) -> tuple[Attachment, ...]:
    """The conversation's earlier attachments, then `files`."""
    if sum(len(file.content) for file in files) > MAX_UPLOAD_BYTES:
        raise InputError(f"The attached files are {_TOO_LARGE}")
    attachments = (*earlier, *map(_attachment, files))
    length = len(prompt) + sum(len(attachment.text) for attachment in attachments)
    if length > MAX_PROMPT_CHARS:
        raise InputError(
            f"The prompt and its text files have {length:,} characters; the limit is {MAX_PROMPT_CHARS:,}. Attach less."
        )
    return attachments


def can_read(agent: Agent, attachment: Attachment) -> bool | None:
    """Whether the agent's model takes this file; `None` if that is not known."""
    if not attachment.sha256:
        return True
    if agent.backend.type == "local":
        return False
    where = route(agent.backend)
    if attachment.media_type.startswith("image/"):
        return where.facts.reads_images
    return False if where.prefix == "ollama_chat" else where.facts.reads_pdfs


def reading_warnings(team: Team, attachments: Sequence[Attachment]) -> list[str]:
    warnings = []
    for attachment in attachments:
        if unable := [agent.name for agent in team.agents if can_read(agent, attachment) is False]:
            warnings.append(f"{', '.join(unable)} cannot read {attachment.name}, and will work without it.")
        if unknown := [agent.name for agent in team.agents if can_read(agent, attachment) is None]:
            warnings.append(
                f"It is not known whether {', '.join(unknown)} can read {attachment.name}; it is sent anyway."
            )
    return warnings


def _attachment(file: File) -> Attachment:
    if not file.content:
        raise InputError(f"{file.name} is empty. Remove it, or attach the right file.")
    if file.media_type in _BINARY_TYPES:
        return Attachment(name=file.name, media_type=file.media_type, sha256=sha256(file.content).hexdigest())
    try:
        text = file.content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{file.name} is not UTF-8 text, a PDF, or a PNG, JPEG, GIF or WebP image. Save it as one.")
    return Attachment(name=file.name, media_type=file.media_type, text=text)
