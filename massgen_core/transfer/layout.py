"""Finds the runs in a tree of MassGen's log folders, and reads the files of one."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from massgen_core.config.document import read_document
from massgen_core.config.limits import MAX_UPLOAD_BYTES
from massgen_core.errors import InputError
from massgen_core.transfer.trees import ROOT, TOO_LARGE, Tree, inner_path

METADATA = "execution_metadata.yaml"
COORDINATION = "coordination_events.json"
MAPPINGS = "snapshot_mappings.json"
STREAM = "events.jsonl"
STATUS = "status.json"
METRICS = "metrics_summary.json"
COPY_AGAIN = "Copy the whole log folder again."

_WRAPPERS = 3  # folders of any name that may lie around a log
_LOG_FOLDER = re.compile(r"log_\d{8}_\d+(_\d+)?|(turn|attempt)_\d+")
_EXPECTED = {
    "model": "an object",
    "model_attributes": "an object",
    "dict": "an object",
    "list": "a list",
    "tuple": "a list",
    "is_instance_of": "a list",
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}
# PyYAML writes these before a tuple, a path or an enum. Without its tag, each is plain data.
_PYTHON_TAG = re.compile(rb"(?<=[:-] )!!python/\S+")
_Shape = TypeVar("_Shape", bound=BaseModel)


@dataclass(frozen=True)
class LogFolder:
    """Where one run lies."""

    folder: PurePosixPath
    turn: tuple[PurePosixPath, int] | None = None
    """The folder of the conversation that it belongs to, and its number there."""
    other_attempts: tuple[str, ...] = ()


def find_runs(tree: Tree, folder: PurePosixPath = ROOT, wrappers: int = _WRAPPERS) -> list[LogFolder]:
    """Finds each turn's folder, oldest first. One that only looks like a log is listed too, so that it is reported."""
    names = tree.folders(folder)
    found = []
    attempts = [name for _, name in _numbered(names, "attempt")]
    if attempts:
        found.append(_last_attempt(tree, folder, attempts))
    elif tree.has(folder / COORDINATION):
        found.append(LogFolder(folder))
    for number, name in _numbered(names, "turn"):
        found += [replace(place, turn=(folder, number)) for place in find_runs(tree, folder / name, 0)]
    if found:
        return found
    if tree.has(folder / METADATA) or tree.has(folder / MAPPINGS) or _LOG_FOLDER.fullmatch(folder.name):
        return [LogFolder(folder)]
    known = [name for name in names if name in (".massgen", "massgen_logs")]
    if known:
        return [place for name in known for place in find_runs(tree, folder / name, max(wrappers, 1))]
    if not wrappers:
        return []
    visible = [name for name in names if not name.startswith(".")]
    return [place for name in visible for place in find_runs(tree, folder / name, wrappers - 1)]


def _last_attempt(tree: Tree, folder: PurePosixPath, attempts: list[str]) -> LogFolder:
    """The last attempt that recorded any events, or else the very last."""
    recorded = [name for name in attempts if tree.has(folder / name / COORDINATION) or tree.has(folder / name / STREAM)]
    last = (recorded or attempts)[-1]
    return LogFolder(folder / last, other_attempts=tuple(name for name in attempts if name != last))


def _numbered(names: list[str], word: str) -> list[tuple[int, str]]:
    matches = (re.fullmatch(rf"{word}_([0-9]{{1,9}})", name) for name in names)
    return sorted((int(match[1]), match[0]) for match in matches if match)


class RunFiles:
    """The files of one run, by their path in its folder. What is read of them counts towards one size limit."""

    def __init__(self, tree: Tree, folder: PurePosixPath) -> None:
        self._tree = tree
        self._folder = folder
        self._left_bytes = MAX_UPLOAD_BYTES
        self.name = tree.describe(folder)

    def text(self, written: str) -> str | None:
        content = self._bytes(written)
        if content is None:
            return None
        return content.decode("utf-8-sig", errors="replace")

    def parsed(self, written: str, shape: type[_Shape]) -> _Shape | None:
        """A JSON file, checked against `shape`; `None` if it is not there."""
        content = self._bytes(written)
        if content is None:
            return None
        try:
            data = json.loads(content)
        except (ValueError, RecursionError):
            raise InputError(f"{self.name}/{written} is not valid JSON, and may be cut short. {COPY_AGAIN}") from None
        return self.checked(data, shape, written)

    def checked(self, data: Any, shape: type[_Shape], written: str) -> _Shape:
        try:
            return shape.model_validate(data)
        except ValidationError as error:
            raise InputError(
                f"{self.name}/{written} is not as MassGen writes it ({first_problem(error)}). {COPY_AGAIN}"
            ) from None

    def metadata(self) -> Any:
        """The data in `execution_metadata.yaml`, which may lie beside the attempt or turn folders."""
        folder = self._folder
        while not self._tree.has(folder / METADATA):
            if not folder.name.startswith(("attempt_", "turn_")):
                return None
            folder = folder.parent
        content = _PYTHON_TAG.sub(b"", self._counted(folder / METADATA))
        return read_document(content, self._tree.describe(folder / METADATA)).data

    def _bytes(self, written: str) -> bytes | None:
        path = inner_path(written)
        if path is None:
            raise InputError(f"{self.name}/{MAPPINGS} names a path outside the log ({written}). {COPY_AGAIN}")
        if not self._tree.has(self._folder / path):
            return None
        return self._counted(self._folder / path)

    def _counted(self, path: PurePosixPath) -> bytes:
        content = self._tree.read(path, self._left_bytes + 1)
        self._left_bytes -= len(content)
        if self._left_bytes < 0:
            raise InputError(f"The run in {self.name} is {TOO_LARGE}, counting {path.name}. Import a smaller run.")
        return content


def first_problem(error: ValidationError) -> str:
    """Where the data is wrong and how, without quoting it, since it may hold a key."""
    problem = error.errors(include_input=False)[0]
    kind = problem["type"]
    place = ".".join(map(str, problem["loc"]))
    if not any(isinstance(part, str) for part in problem["loc"]):
        place = "a part of it" if place else "it"
    if kind == "missing":
        return f"{place} is missing"
    if kind.startswith("union_tag"):
        return "its type is missing, or is not known to this release"
    if expected := _EXPECTED.get(kind.removesuffix("_type").removesuffix("_parsing")):
        return f"{place} should be {expected}"
    if problem["msg"].startswith("Input should"):
        return place + problem["msg"].removeprefix("Input")
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}"
