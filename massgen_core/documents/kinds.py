"""What kind of file some bytes are. Names mislead, so the first bytes decide."""

import re

PDF, TEXT = "application/pdf", "text/plain"
SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
    PDF: rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF",
}
ZIP = b"PK\x03\x04"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
"""The first bytes of an old Office file, and also of a new one that has a password."""

LOCKED = "is locked with a password. Save a copy without one."
UNKNOWN = "is not UTF-8 text, a PDF, a .docx, .xlsx or .pptx file, or a PNG, JPEG, GIF or WebP image. Save it as one."


def media_type_of(content: bytes) -> str:
    """The type under which a file goes to a model. Whatever is no image or PDF goes as text."""
    return next((kind for kind, signature in SIGNATURES.items() if re.match(signature, content)), TEXT)
