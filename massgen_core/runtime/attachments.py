"""The files that come with a prompt: which are accepted, and which agents can read them."""

import mimetypes
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from io import BytesIO
from pathlib import Path

from massgen_core.config.keys import REMOVED, KeyRemover
from massgen_core.config.limits import MAX_PROMPT_CHARS, MAX_UPLOAD_BYTES
from massgen_core.config.schema import Agent, Team
from massgen_core.documents.document import PLACE, unread_warning
from massgen_core.documents.kinds import LOCKED, PDF, SIGNATURES, TEXT, media_type_of
from massgen_core.documents.reader import DocumentReader, with_reader
from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.models.exchange import File
from massgen_core.models.file_limits import past_a_limit
from massgen_core.models.routing import route
from massgen_core.store.runs import Store

KEY_IN_REQUEST = f"A key was removed from what you wrote or attached. The agents saw {REMOVED} in its place."
MOST_PDF_CHARS = 1_000_000
"""The limit on a PDF that goes as text. It is above a prompt's, since models that take the PDF are given all of it."""

_TOO_LARGE = f"over the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB. Attach less."
_SHARE_IT = "share it with the team as a file, which the agents can search and read page by page."


def named_file(name: str, content: bytes) -> File:
    return File(name, media_type_of(content), content)


def read_file(path: Path) -> File:
    try:
        if path.stat().st_size > MAX_UPLOAD_BYTES:
            raise InputError(f"{path.name} is {_TOO_LARGE}")
        return named_file(path.name, path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def attach(
    prompt: str,
    files: Sequence[File | Attachment],
    earlier: Sequence[Attachment] = (),
    reader: DocumentReader | None = None,
) -> tuple[Attachment, ...]:
    """Returns the conversation's earlier attachments, and then `files`. A `reader` lets the caller stop the parsing."""
    _check_size(files)
    with reader or DocumentReader() as reading:
        added = [_attachment(file, reading) if isinstance(file, File) else file for file in files]
    return _within_the_limit(prompt, (*earlier, *added))


def keep_files(store: Store, files: Sequence[File | Attachment], attached: Sequence[Attachment]) -> None:
    """Stores the content of those `files` whose attachments hold only a digest."""
    for file, attachment in zip(files, attached, strict=True):
        if attachment.sha256 and isinstance(file, File):
            store.keep_file(attachment.sha256, file.content)


def as_documents(files: Sequence[File | Attachment], reader: DocumentReader | None = None) -> tuple[Attachment, ...]:
    """Turns files into their texts alone, so that every model in a study is given the same."""
    _check_size(files)
    with reader or DocumentReader() as reading:
        texts = tuple(_as_text(file, reading) if isinstance(file, File) else file for file in files)
    return _within_the_limit("", texts)


def unread_warnings(attachments: Sequence[Attachment]) -> list[str]:
    return [unread_warning(each.name, each.unread) for each in attachments if each.unread]


def can_read(agent: Agent, attachment: Attachment) -> bool | None:
    """Says whether the agent's model takes this kind of file, or gives `None` if that is not known."""
    if not attachment.sha256 or agent.is_person:
        return True
    if agent.backend.type == "local":
        return False
    where = route(agent.backend)
    if attachment.media_type.startswith("image/"):
        return where.facts.reads_images
    return False if where.prefix == "ollama_chat" else where.facts.reads_pdfs


def withheld_from(agent: Agent, attachments: Sequence[Attachment]) -> dict[Attachment, str]:
    """Returns the files that the agent works without, each with its provider's limit in words if that is the cause."""
    unreadable = {each: "" for each in attachments if can_read(agent, each) is False}
    readable = [each for each in attachments if each.sha256 and each not in unreadable]
    return unreadable | past_a_limit(route(agent.backend).prefix, readable)


def pdfs_withheld(team: Team, attachments: Sequence[Attachment]) -> list[Attachment]:
    pdfs = [each for each in attachments if each.media_type == PDF]
    return [pdf for pdf in pdfs if any(pdf in withheld_from(agent, attachments) for agent in team.agents)]


async def pdf_as_text(pdf: File, keys: Iterable[str], warn: Callable[[str], None]) -> str:
    """Returns what a model that cannot take the PDF is given in its place. `warn` is told of whatever that lacks."""
    opening = f"Attached file {pdf.name}:"
    try:
        document = await with_reader(lambda reader: reader.read(pdf.name, pdf.content, MOST_PDF_CHARS))
    except InputError as error:
        warn(f"{error} The agents that cannot take a PDF work without it.")
        return f"{opening}\n[Not read: {error} Do not guess what it says.]"
    text = KeyRemover(keys).text(document.text)
    if text != document.text:
        warn(KEY_IN_REQUEST)
    if document.unread:
        warn(unread_warning(pdf.name, document.unread, "The agents that cannot take a PDF"))
    if document.is_cut:
        last = ["its only page", *PLACE.findall(text)][-1].lower()
        warn(
            f"The agents that cannot take a PDF are given {pdf.name} only as far as {last}. For all of it, {_SHARE_IT}"
        )
        opening += f"\n[Not read: all that comes after {last}]"
    return f"{opening}\n{text}"


def attachment_warnings(team: Team, attachments: Sequence[Attachment]) -> list[str]:
    if not attachments:
        return []
    withheld = {agent.id: withheld_from(agent, attachments) for agent in team.agents}
    warnings = unread_warnings(attachments)
    for attachment in attachments:
        unable: dict[str, list[str]] = {}
        unknown = []
        for agent in team.agents:
            if attachment in withheld[agent.id]:
                unable.setdefault(withheld[agent.id][attachment], []).append(agent.name)
            elif can_read(agent, attachment) is None:
                unknown.append(agent.name)
        for limit, names in unable.items():
            instead = "will be given its text alone" if attachment.media_type == PDF else "will work without it"
            sentence = f"{', '.join(names)} cannot read {attachment.name}, and {instead}. {limit}"
            warnings.append(sentence.strip())
        if unknown:
            warnings.append(
                f"It is not known whether {', '.join(unknown)} can read {attachment.name}; it is sent anyway."
            )
    return warnings


def _check_size(files: Sequence[File | Attachment]) -> None:
    if sum(len(file.content) for file in files if isinstance(file, File)) > MAX_UPLOAD_BYTES:
        raise InputError(f"The attached files are {_TOO_LARGE}")


def _within_the_limit(prompt: str, attachments: tuple[Attachment, ...]) -> tuple[Attachment, ...]:
    length = len(prompt) + sum(len(attachment.text) for attachment in attachments)
    if length > MAX_PROMPT_CHARS:
        raise InputError(
            f"The prompt and its text files have {length:,} characters; the limit is {MAX_PROMPT_CHARS:,}. Attach less."
        )
    return attachments


def _attachment(file: File, reader: DocumentReader) -> Attachment:
    if file.media_type not in SIGNATURES:
        return _as_text(file, reader)
    if file.media_type == PDF and b"/Encrypt" in file.content:
        _refuse_if_locked(file, reader)
    return Attachment(
        name=file.name,
        media_type=file.media_type,
        sha256=sha256(file.content).hexdigest(),
        size_bytes=len(file.content),
        longest_side_px=_longest_side_px(file),
    )


def _refuse_if_locked(pdf: File, reader: DocumentReader) -> None:
    """Refuses a PDF that needs a password, as every provider would. Many that are encrypted need none."""
    try:
        reader.read(pdf.name, pdf.content, most_chars=0)
    except InputError as error:
        if str(error).endswith(LOCKED):
            raise


def _as_text(file: File, reader: DocumentReader) -> Attachment:
    if not file.content:
        raise InputError(f"{file.name} is empty. Remove it, or attach the right file.")
    is_named_otherwise = file.name.lower().endswith(".webp") or mimetypes.guess_type(file.name)[0] in SIGNATURES
    if file.media_type == TEXT and is_named_otherwise:
        raise InputError(
            f"{file.name} is not what its name says: it is no PDF, and no PNG, JPEG, GIF or WebP image. "
            "Save it as one, or end its name in .txt if it is text."
        )
    document = reader.read(file.name, file.content, MAX_PROMPT_CHARS)
    if document.is_cut:
        raise InputError(f"{file.name} has over {MAX_PROMPT_CHARS:,} characters. Attach a part of it, or {_SHARE_IT}")
    return Attachment(name=file.name, media_type=TEXT, text=document.text, unread=document.unread)


def _longest_side_px(file: File) -> int:
    """Reads an image's size from its header alone, and gives 0 if it is not known."""
    from PIL import Image  # slow to import

    try:
        return max(Image.open(BytesIO(file.content), formats=["PNG", "JPEG", "GIF", "WEBP"]).size)
    except OSError:
        return 0
    except Image.DecompressionBombError:
        raise InputError(f"{file.name} has too many pixels. Scale it down.") from None
