"""Listing, reading and searching the files that a config names, and nothing else."""

import os
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, Field

from massgen_core.analysis.tool_use import LIST_FILES, READ_FILE, SEARCH_FILES
from massgen_core.config.limits import MAX_UPLOAD_BYTES
from massgen_core.documents.document import DocumentText, unread_warning
from massgen_core.documents.key_files import PRIVATE_KEY, is_kept_out
from massgen_core.documents.reader import MOST_CHARS, DocumentReader, with_reader
from massgen_core.documents.search import matches_in
from massgen_core.errors import InputError
from massgen_core.events import Source
from massgen_core.text.formats import count, listed, storable
from massgen_core.tools.tool import Tool, ToolError, ToolOutput, own_tool

MOST_SEARCH_S = 20

_MOST_LISTED, _MOST_MATCHES, _MOST_NAMED = 300, 50, 20
_MOST_REMARKED, _MOST_SURVEYED = 10, 20_000
_CLUTTER = re.compile(r"\.DS_Store|Thumbs\.db|desktop\.ini|\._.*|~\$.*|\.~lock\..*#")
"""Matches what systems and office programs leave in a folder. It is left out with no remark."""

_Given = TypeVar("_Given")


class _ListArguments(BaseModel):
    path: str = Field(default="", description="A folder. Leave it out to list everything.")


class _ReadArguments(BaseModel):
    path: str
    start: int = Field(default=0, ge=0, description="The character to start at, for the rest of a long file.")


class _SearchArguments(BaseModel):
    query: str = Field(min_length=1, max_length=1000, description="The exact words, in any letter case.")
    path: str = Field(default="", description="A file or folder. Leave it out to search everything.")


@dataclass
class _Unread:
    """What one call could not read, in a sentence for each file."""

    wholly: list[str] = field(default_factory=list)
    partly: list[str] = field(default_factory=list)

    def sentences(self) -> list[str]:
        every = [*self.wholly, *self.partly]
        if (others := len(every) - _MOST_REMARKED) > 1:
            every[_MOST_REMARKED:] = [f"{others:,} more files could not be read, or not in full."]
        return every


class SharedFiles:
    """The files that a config shares. An agent names each by the shared file or folder, and its path inside that."""

    def __init__(self, paths: Sequence[str], warn: Callable[[str], None] = lambda _: None) -> None:
        """Shares `paths`. `warn` tells the user what a call could not read, and is called on the event loop."""
        self._warn = warn
        self._roots: dict[str, Path] = {}
        for path in dict.fromkeys(filter(os.path.exists, paths)):
            own = Path(path).name or "files"
            names = (own if number == 1 else f"{number}-{own}" for number in range(1, len(paths) + 1))
            self._roots[next(name for name in names if name not in self._roots)] = Path(path).resolve()

    def tools(self, page_chars: int) -> list[Tool]:
        if not self._roots:
            return []
        some = [name for name, _ in islice(self._everything(self._roots), _MOST_NAMED + 1)]
        named = ", ".join(some[:_MOST_NAMED]) + (", and more" if len(some) > _MOST_NAMED else "")
        listing = "Lists the user's files. Hidden files and those that hold keys are left out of every tool."
        reading = f"Reads one of the user's files as text: {named}."
        searching = "Finds some words in the user's files, and gives the `start` at which to read each passage."
        return [
            own_tool(LIST_FILES, listing, _ListArguments, self._in_a_thread(self._list)),
            own_tool(READ_FILE, reading, _ReadArguments, self._in_a_thread(partial(self._read, page_chars))),
            own_tool(SEARCH_FILES, searching, _SearchArguments, self._in_a_thread(self._search)),
        ]

    def left_out(self) -> str:
        """A sentence for the user on what the agents are not shown, if there is any."""
        entries = islice(self._entries(self._roots), _MOST_SURVEYED)
        names = [name for name, path in entries if path is None]
        if not names:
            return ""
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} more"]
        return (
            f"Left out of the shared files, as hidden, holding keys or out of reach: {listed(names)}. "
            "To share one, add its own path."
        )

    def _in_a_thread(
        self, work: Callable[[_Given, _Unread, DocumentReader], ToolOutput]
    ) -> Callable[[_Given], Awaitable[ToolOutput]]:
        async def call(given: _Given) -> ToolOutput:
            unread = _Unread()
            try:
                return await with_reader(partial(work, given, unread))
            finally:
                for sentence in unread.sentences():
                    self._warn(sentence)

        return call

    def _list(self, given: _ListArguments, *_: object) -> ToolOutput:
        names = [name for name, _ in islice(self._everything(self._places(given.path)), _MOST_LISTED + 1)]
        if len(names) > _MOST_LISTED:
            names[-1] = "[There are more. List one folder at a time.]"
        return ToolOutput("\n".join(names) or "There is no file there.")

    def _read(self, page_chars: int, given: _ReadArguments, unread: _Unread, reader: DocumentReader) -> ToolOutput:
        name, path = self._found(given.path)
        if not path.is_file():
            raise ToolError(f"{name} is not a file. If it is a folder, list it.")
        document = self._document(name, path, unread, reader)
        text, end = document.text, given.start + page_chars
        page = text[given.start : end] or f"[There is nothing there. The file has {len(text):,} characters.]"
        if end < len(text):
            page += f"\n[That is up to character {end} of {len(text)}. For more, read it with start={end}.]"
        elif document.is_cut:
            page += "\n[The file goes on, but no more of it can be read.]"
        return ToolOutput(page, (Source(url="", title=name),))

    def _search(self, given: _SearchArguments, unread: _Unread, reader: DocumentReader) -> ToolOutput:
        """The matches, and a remark on whatever was not searched."""
        deadline = time.monotonic() + MOST_SEARCH_S
        matches: list[tuple[str, str]] = []
        searched, stopped = 0, ""
        for name, path in self._everything(self._places(given.path)):
            if searched and time.monotonic() > deadline:
                stopped = (
                    f"The search ran out of time after {count(searched, 'file')}, at {name}. "
                    "Search again to get further, or search one folder."
                )
                break
            searched += 1
            try:
                found = matches_in(self._document(name, path, unread, reader).text, given.query)
            except ToolError:
                continue
            matches += [(name, f"{name}, {match}") for match in islice(found, _MOST_MATCHES + 1 - len(matches))]
            if len(matches) > _MOST_MATCHES:
                stopped = f"These are only the first {_MOST_MATCHES} matches. Use other words, or one file or folder."
                break
        del matches[_MOST_MATCHES:]
        lacking = " ".join([*filter(None, [stopped]), *unread.sentences()])
        said = [line for _, line in matches] or ["Nothing was found" + (" in what was searched." if lacking else ".")]
        if lacking:
            said.append(f"[This search is partial. {lacking}]")
        sources = tuple(Source(url="", title=name) for name in dict.fromkeys(name for name, _ in matches))
        return ToolOutput("\n".join(said), sources)

    def _places(self, written: str) -> dict[str, Path]:
        if written.strip() in ("", ".", "./", "/"):
            return self._roots
        return dict([self._found(written)])

    def _found(self, written: str) -> tuple[str, Path]:
        """The name and path of the file that an agent wrote. The error does not show whether one outside exists."""
        first, _, rest = written.strip().replace("\\", "/").removeprefix("./").partition("/")
        tried = [self._roots[first] / rest] if first in self._roots else []
        tried += [root / written.strip() for root in self._roots.values()]
        for path in tried:
            if (name := self._name_of(path)) and os.path.exists(path):  # noqa: PTH110
                return name, path.resolve()
        raise ToolError(f"There is no “{written}” among the files that you were given. List them to see their names.")

    def _name_of(self, path: Path) -> str | None:
        """The agents' name for a path, or `None` if it leads outside what was shared or is kept out."""
        try:
            real = Path(os.path.realpath(path))
        except (OSError, ValueError):
            return None
        for name, root in self._roots.items():
            if real.is_relative_to(root):
                inside = real.relative_to(root).parts
                if not any(is_kept_out(root.joinpath(*inside[:depth])) for depth in range(1, len(inside) + 1)):
                    return "/".join([name, *inside])
        return None

    def _everything(self, places: dict[str, Path]) -> Iterator[tuple[str, Path]]:
        return ((name, path) for name, path in self._entries(places) if path)

    def _entries(self, places: dict[str, Path]) -> Iterator[tuple[str, Path | None]]:
        """The files there, without following links to folders. A file or folder that is left out has no path."""
        for name, place in places.items():
            if place.is_file():
                yield name, place
            for folder, inner, files in os.walk(place):
                prefix = "/".join([name, *Path(folder).relative_to(place).parts])
                shut = [each for each in sorted(inner) if not self._can_enter(Path(folder, each))]
                inner[:] = sorted(each for each in inner if each not in shut and not is_kept_out(Path(folder, each)))
                for file in sorted(files):
                    path = Path(folder, file)
                    if not _CLUTTER.fullmatch(file) and os.path.isfile(path):  # noqa: PTH113
                        is_shared = self._name_of(path) and (path in self._roots.values() or not is_kept_out(path))
                        yield storable(f"{prefix}/{file}"), path if is_shared else None
                yield from ((storable(f"{prefix}/{each}/"), None) for each in shut)

    def _can_enter(self, folder: Path) -> bool:
        return bool(self._name_of(folder)) and os.access(folder, os.R_OK | os.X_OK)

    def _document(self, name: str, path: Path, unread: _Unread, reader: DocumentReader) -> DocumentText:
        try:
            document = reader.read(name, _content(name, path))
            if path not in self._roots.values() and PRIVATE_KEY.search(document.text):
                raise InputError(f"{name} holds a private key, and is not read.")
        except InputError as error:
            unread.wholly.append(str(error))
            raise ToolError(str(error)) from None
        if document.unread:
            unread.partly.append(unread_warning(name, document.unread))
        if document.is_cut:
            unread.partly.append(f"Only the first {MOST_CHARS:,} characters of {name} can be read.")
        return document


def _content(name: str, path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_UPLOAD_BYTES:
            raise InputError(f"{name} is over the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
