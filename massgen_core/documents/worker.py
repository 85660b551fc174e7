"""The child process that parses documents. It ends as soon as its input closes, so it never outlives its parent.

A request is a line with the content's size and the most characters wanted, and then the content. A reply is a line of
JSON: a `DocumentText`, or a string that says why the file has no text.
"""

import json
import os
import threading
import unicodedata
from collections.abc import Iterator
from dataclasses import asdict
from importlib import import_module
from queue import SimpleQueue
from typing import BinaryIO

from massgen_core.documents import kinds
from massgen_core.documents.document import DocumentText, Gaps, UnreadableError, has_words
from massgen_core.system.pipes import take_parents_pipe, take_reply_pipe
from massgen_core.text.formats import UNPRINTABLE

_READERS = {"document": "word", "workbook": "excel", "presentation": "powerpoint"}
"""The module for each kind of Office file, by its main part's root. Each is imported when a file needs it."""


def parse(content: bytes, most_chars: int) -> DocumentText:
    gaps, lines, chars = Gaps(), [], 0
    for line in _lines(content, gaps):
        lines.append(line)
        chars += len(line) + 1
        if chars > most_chars + 1:
            break
    text = unicodedata.normalize("NFC", UNPRINTABLE.sub("", "\n".join(lines)))
    if not has_words(text):
        if not str(gaps):
            raise UnreadableError("has no text in it.")
        raise UnreadableError(f"has no text that can be read, only {gaps}.")
    return DocumentText(text[:most_chars], str(gaps), is_cut=chars > most_chars + 1)


def _lines(content: bytes, gaps: Gaps) -> Iterator[str]:
    if content.startswith(kinds.OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise UnreadableError(kinds.LOCKED)
        raise UnreadableError(
            "is in an old Office format, such as .doc, .xls or .ppt. Save it as .docx, .xlsx or .pptx."
        )
    if content.startswith(kinds.ZIP):
        from massgen_core.documents.office import Package

        package = Package(content)
        if package.kind not in _READERS:
            raise UnreadableError(kinds.UNKNOWN)
        yield from import_module(f"massgen_core.documents.{_READERS[package.kind]}").lines(package, gaps)
    else:
        from massgen_core.documents import pdf

        yield from pdf.lines(content, gaps)


def _reply(content: bytes, most_chars: int) -> object:
    try:
        return asdict(parse(content, most_chars))
    except UnreadableError as error:
        return str(error)
    except ImportError as error:
        return f"cannot be read without {error.name}. Install MassGen Dashboard again."
    except Exception:  # noqa: BLE001  (the libraries meet a damaged file with errors of every kind)
        return "cannot be read, and may be damaged. Open it in its own program, and save it again."


def _listen(pipe: BinaryIO, requests: SimpleQueue[tuple[bytes, int]]) -> None:
    try:
        while line := pipe.readline():
            size, most_chars = map(int, line.split())
            requests.put((pipe.read(size), most_chars))
    finally:
        os._exit(0)


def main() -> None:
    requests = SimpleQueue[tuple[bytes, int]]()
    threading.Thread(target=_listen, args=[take_parents_pipe(), requests], daemon=True).start()
    replies = take_reply_pipe()
    while True:
        replies.write(json.dumps(_reply(*requests.get())).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    main()
