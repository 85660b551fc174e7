"""Listing, reading and searching the files that a config names, and nothing else."""

import asyncio
import os
import re
import time
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

from pydantic import BaseModel, Field

from massgen_core.analysis.tool_use import LIST_FILES, READ_FILE, SEARCH_FILES
from massgen_core.config.limits import MAX_UPLOAD_BYTES
from massgen_core.documents import is_word, text_of_pdf, text_of_word
from massgen_core.errors import InputError
from massgen_core.events import Source
from massgen_core.tools.tool import Tool, ToolError, ToolOutput, own_tool

_MOST_LISTED, _MOST_MATCHES, _MOST_NAMED = 300, 50, 20
_AROUND_CHARS = 100
_MOST_SEARCH_S = 20
_KEPT_OUT = re.compile(
    r"\..*|.*\.(env|pem|key|p12|pfx|jks|keystore|kdbx|ppk|gpg|tfstate)|id_(rsa|dsa|ecdsa|ed25519).*"
    r"|(.*[_.-])?(credentials?|secrets?|(api|access|private)[_-]?keys?|service[_-]?account)(\.(json|ya?ml|toml|ini|txt))?",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY")


class _Folder(BaseModel):
    path: str = Field(default="", description="A folder. Leave it out to list everything.")


class _Page(BaseModel):
    path: str
    start: int = Field(default=0, ge=0, description="The character to start at, for the rest of a long file.")


class _Search(BaseModel):
    query: str = Field(min_length=1, description="The exact words, in any letter case.")
    path: str = Field(default="", description="A file or folder. Leave it out to search everything.")


class SharedFiles:
    """An agent knows each file by the name of what the config gave, and the way from there."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._roots: dict[str, Path] = {}
        for path in dict.fromkeys(filter(os.path.exists, paths)):
            own = Path(path).name or "files"
            names = (own if number == 1 else f"{number}-{own}" for number in count(1))
            self._roots[next(name for name in names if name not in self._roots)] = Path(path).resolve()

    def tools(self, page_chars: int) -> list[Tool]:
        if not self._roots:
            return []
        some = [name for name, _ in islice(self._everything(self._roots), _MOST_NAMED + 1)]
        named = ", ".join(some[:_MOST_NAMED]) + (", and more" if len(some) > _MOST_NAMED else "")
        return [
            own_tool(
                LIST_FILES, "Lists the user's files.", _Folder, lambda given: asyncio.to_thread(self._list, given)
            ),
            own_tool(
                READ_FILE,
                f"Reads one of the user's files as text: {named}.",
                _Page,
                lambda given: asyncio.to_thread(self._read, given, page_chars),
            ),
            own_tool(
                SEARCH_FILES,
                "Finds the lines of the user's files that hold some words.",
                _Search,
                lambda given: asyncio.to_thread(self._search, given),
            ),
        ]

    def _list(self, given: _Folder) -> ToolOutput:
        names = [name for name, _ in islice(self._everything(self._places(given.path)), _MOST_LISTED + 1)]
        if len(names) > _MOST_LISTED:
            names[-1] = "[There are more. List one folder at a time.]"
        return ToolOutput("\n".join(names) or "There is no file there.")

    def _read(self, given: _Page, page_chars: int) -> ToolOutput:
        name, path = self._found(given.path)
        text = self._text(name, path)
        end = given.start + page_chars
        page = text[given.start : end] or f"[There is nothing there. The file has {len(text):,} characters.]"
        if end < len(text):
            page += f"\n[That is up to character {end} of {len(text)}. For more, read it with start={end}.]"
        return ToolOutput(page, (Source(url="", title=name),))

    def _search(self, given: _Search) -> ToolOutput:
        wanted = re.compile(re.escape(given.query), re.IGNORECASE)
        deadline = time.monotonic() + _MOST_SEARCH_S
        matches: list[tuple[str, str]] = []
        unread, remark = 0, ""
        for name, path in self._everything(self._places(given.path)):
            try:
                lines = enumerate(self._text(name, path).splitlines(), 1)
            except ToolError:
                unread += 1
                continue
            found = ((number, match) for number, line in lines if (match := wanted.search(line)))
            for number, match in islice(found, _MOST_MATCHES - len(matches)):
                around = match.string[max(0, match.start() - _AROUND_CHARS) : match.end() + _AROUND_CHARS]
                matches.append((name, f"{name}, line {number}: {around}"))
            if len(matches) == _MOST_MATCHES or time.monotonic() > deadline:
                remark = "[The search stopped here. Use other words, or one folder.]"
                break
        said = [line for _, line in matches] or ["Nothing was found."]
        said += [remark, f"[Files that could not be read as text: {unread}.]" if unread else ""]
        sources = tuple(Source(url="", title=name) for name in dict.fromkeys(name for name, _ in matches))
        return ToolOutput("\n".join(filter(None, said)), sources)

    def _places(self, written: str) -> dict[str, Path]:
        if written.strip() in ("", ".", "./", "/"):
            return self._roots
        return dict([self._found(written)])

    def _found(self, written: str) -> tuple[str, Path]:
        """It gets the same refusal whether or not a file outside is there."""
        first, _, rest = written.strip().replace("\\", "/").removeprefix("./").partition("/")
        tried = [self._roots[first] / rest] if first in self._roots else []
        tried += [root / written.strip() for root in self._roots.values()]
        for path in tried:
            if (name := self._name_of(path)) and os.path.exists(path):  # noqa: PTH110
                return name, path.resolve()
        raise ToolError(f"There is no “{written}” among the files that you were given. List them to see their names.")

    def _name_of(self, path: Path) -> str | None:
        """`None` unless it lies in what was given, once every link is followed, and is not kept out."""
        try:
            real = Path(os.path.realpath(path))
        except (OSError, ValueError):
            return None
        for name, root in self._roots.items():
            if real.is_relative_to(root):
                inside = real.relative_to(root).parts
                if not any(map(_KEPT_OUT.fullmatch, inside)):
                    return "/".join([name, *inside])
        return None

    def _everything(self, places: dict[str, Path]) -> Iterator[tuple[str, Path]]:
        """The files there, without following links to folders."""
        for name, place in places.items():
            if place.is_file():
                yield name, place
            for folder, inner, files in os.walk(place):
                inner[:] = sorted(each for each in inner if not _KEPT_OUT.fullmatch(each))
                for file in sorted(files):
                    path = Path(folder, file)
                    if not _KEPT_OUT.fullmatch(file) and self._name_of(path) and path.is_file():
                        yield f"{name}/{path.relative_to(place).as_posix()}", path

    def _text(self, name: str, path: Path) -> str:
        try:
            if not path.is_file():
                raise ToolError(f"{name} is not a file. If it is a folder, list it.")
            if path.stat().st_size > MAX_UPLOAD_BYTES:
                raise ToolError(f"{name} is over the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB.")
            text = _as_text(name, path.read_bytes())
        except OSError as error:
            raise ToolError(f"{name} cannot be read: {error.strerror}.") from None
        except InputError as error:
            raise ToolError(str(error)) from None
        if _PRIVATE_KEY.search(text) and path not in self._roots.values():
            raise ToolError(f"{name} holds a private key, and is not read.")
        return text


def _as_text(name: str, content: bytes) -> str:
    if content.startswith(b"%PDF"):
        return text_of_pdf(name, content)
    if is_word(name, content):
        return text_of_word(name, content)
    if b"\0" in content:
        raise ToolError(f"{name} is not UTF-8 text, a PDF or a Word file.")
    return content.decode("utf-8-sig", errors="replace")
