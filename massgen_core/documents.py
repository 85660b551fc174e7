"""The text of a PDF or a Word file, up to the length of a prompt. Each raises `InputError` if there is none."""

import time
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from massgen_core.config.limits import MAX_PROMPT_CHARS, MAX_UPLOAD_BYTES
from massgen_core.errors import InputError

_MOST_PDF_S = 20


def is_word(name: str, content: bytes) -> bool:
    return content.startswith(b"PK") and (name.lower().endswith(".docx") or b"word/document.xml" in content)


def text_of_pdf(name: str, content: bytes) -> str:
    from pypdf import PdfReader  # slow to import

    pages: list[str] = []
    chars, deadline = 0, time.monotonic() + _MOST_PDF_S
    try:
        reader = PdfReader(BytesIO(content))
        for page in reader.pages:
            if chars > MAX_PROMPT_CHARS or time.monotonic() > deadline:
                pages.append(f"[The pages after {len(pages)} of {len(reader.pages)} were not read.]")
                break
            pages.append(page.extract_text())
            chars += len(pages[-1])
    except Exception:  # noqa: BLE001  (pypdf meets a damaged file with errors of every kind)
        raise InputError(f"{name} cannot be read as a PDF. It may be damaged, or locked with a password.") from None
    return _checked(name, "\n\n".join(pages))


def text_of_word(name: str, content: bytes) -> str:
    from docx import Document  # slow to import
    from docx.table import Table

    try:
        if sum(part.file_size for part in ZipFile(BytesIO(content)).infolist()) > 4 * MAX_UPLOAD_BYTES:
            raise InputError(f"{name} is over the limit of {4 * MAX_UPLOAD_BYTES // 1_000_000} MB once unpacked.")
        lines = []
        for block in Document(BytesIO(content)).iter_inner_content():
            if isinstance(block, Table):
                lines += [" | ".join(cell.text for cell in row.cells) for row in block.rows]
            else:
                lines.append(block.text)
    except (BadZipFile, KeyError, ValueError, SyntaxError):
        raise InputError(f"{name} cannot be read as a Word file. Save it again as .docx.") from None
    return _checked(name, "\n".join(lines))


def _checked(name: str, text: str) -> str:
    if not text.strip():
        raise InputError(f"{name} has no text that can be read. It may hold only pictures.")
    return text.encode(errors="replace").decode()
