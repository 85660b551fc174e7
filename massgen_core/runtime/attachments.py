"""The files that come with a prompt: which are accepted, and which agents can read them."""

import mimetypes
import re
from collections.abc import Sequence
from hashlib import sha256
from io import BytesIO
from pathlib import Path

from massgen_core.config.limits import MAX_PROMPT_CHARS, MAX_UPLOAD_BYTES
from massgen_core.config.schema import Agent, Team
from massgen_core.documents import is_word, text_of_pdf, text_of_word
from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.models.exchange import File
from massgen_core.models.file_limits import past_a_limit
from massgen_core.models.routing import route

_PDF = "application/pdf"
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
    _PDF: rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF",
}
_TOO_LARGE = f"over the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB. Attach less."


def named_file(name: str, content: bytes) -> File:
    """A file whose kind is told by its first bytes, since names mislead. Whatever is no image or PDF is text."""
    kinds = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, content))
    return File(name, next(kinds, "text/plain"), content)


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


def as_documents(files: Sequence[File]) -> tuple[Attachment, ...]:
    """Their texts alone, so that every model in a study is given the same."""
    texts = []
    for file in files:
        if file.media_type.startswith("image/"):
            raise InputError(f"{file.name} is an image. A study's documents are text, PDF or Word files.")
        is_a_pdf = file.media_type == _PDF
        texts.append(File(file.name, "text/plain", text_of_pdf(file.name, file.content).encode()) if is_a_pdf else file)
    return attach("", texts, ())


def can_read(agent: Agent, attachment: Attachment) -> bool | None:
    """Whether the agent's model takes this kind of file; `None` if that is not known."""
    if not attachment.sha256:
        return True
    if agent.backend.type == "local":
        return False
    where = route(agent.backend)
    if attachment.media_type.startswith("image/"):
        return where.facts.reads_images
    return False if where.prefix == "ollama_chat" else where.facts.reads_pdfs


def withheld_from(agent: Agent, attachments: Sequence[Attachment]) -> dict[Attachment, str]:
    """The files that the agent works without. If its provider's limit is the cause, each has that in words."""
    unreadable = {each: "" for each in attachments if can_read(agent, each) is False}
    readable = [each for each in attachments if each.sha256 and each not in unreadable]
    return unreadable | past_a_limit(route(agent.backend).prefix, readable)


def pdfs_withheld(team: Team, attachments: Sequence[Attachment]) -> list[Attachment]:
    pdfs = [each for each in attachments if each.media_type == _PDF]
    return [pdf for pdf in pdfs if any(pdf in withheld_from(agent, attachments) for agent in team.agents)]


def attached_as_text(name: str, pdf: bytes) -> str:
    """For a prompt. Raises `InputError` if it has none."""
    return f"Attached file {name}:\n{text_of_pdf(name, pdf)}"


def reading_warnings(team: Team, attachments: Sequence[Attachment]) -> list[str]:
    if not attachments:
        return []
    withheld = {agent.id: withheld_from(agent, attachments) for agent in team.agents}
    warnings = []
    for attachment in attachments:
        unable: dict[str, list[str]] = {}
        unknown = []
        for agent in team.agents:
            if attachment in withheld[agent.id]:
                unable.setdefault(withheld[agent.id][attachment], []).append(agent.name)
            elif can_read(agent, attachment) is None:
                unknown.append(agent.name)
        for limit, names in unable.items():
            instead = "will be given its text alone" if attachment.media_type == _PDF else "will work without it"
            sentence = f"{', '.join(names)} cannot read {attachment.name}, and {instead}. {limit}"
            warnings.append(sentence.strip())
        if unknown:
            warnings.append(
                f"It is not known whether {', '.join(unknown)} can read {attachment.name}; it is sent anyway."
            )
    return warnings


def _attachment(file: File) -> Attachment:
    if not file.content:
        raise InputError(f"{file.name} is empty. Remove it, or attach the right file.")
    if file.media_type in _SIGNATURES:
        return Attachment(
            name=file.name,
            media_type=file.media_type,
            sha256=sha256(file.content).hexdigest(),
            size_bytes=len(file.content),
            longest_side_px=_longest_side_px(file),
        )
    if is_word(file.name, file.content):
        return Attachment(name=file.name, media_type="text/plain", text=text_of_word(file.name, file.content))
    if file.name.lower().endswith(".webp") or mimetypes.guess_type(file.name)[0] in _SIGNATURES:
        raise InputError(
            f"{file.name} is not what its name says: it is no PDF, and no PNG, JPEG, GIF or WebP image. "
            "Save it as one, or end its name in .txt if it is text."
        )
    try:
        text = file.content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"{file.name} is not UTF-8 text, a PDF, a .docx, or a PNG, JPEG, GIF or WebP image. Save it as one."
        )
    return Attachment(name=file.name, media_type=file.media_type, text=text)


def _longest_side_px(file: File) -> int:
    """0 if it is not known. Only the header is read."""
    from PIL import Image  # slow to import

    try:
        return max(Image.open(BytesIO(file.content), formats=["PNG", "JPEG", "GIF", "WEBP"]).size)
    except OSError:
        return 0
    except Image.DecompressionBombError:
        raise InputError(f"{file.name} has too many pixels. Scale it down.") from None
