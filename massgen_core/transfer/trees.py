"""A folder or a zip, read by relative path: never outside itself, and never past the size limit."""

import io
import stat
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from pathlib import Path, PurePosixPath, PureWindowsPath

from massgen_core.config.limits import MAX_UPLOAD_BYTES
from massgen_core.errors import InputError

ROOT = PurePosixPath()
TOO_LARGE = f"over the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB"

_MOST_PARTS = 100
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


def inner_path(written: str) -> PurePosixPath | None:
    """A path from a log or a zip, with either kind of slash; `None` if it could lead outside."""
    path = PureWindowsPath(written)
    if path.anchor or ".." in path.parts or "\0" in written:
        return None
    return PurePosixPath(*path.parts)


class Tree(ABC):
    """Files under one root. `name` is the root's name in messages."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def folders(self, folder: PurePosixPath) -> list[str]:
        """The names of the folders in `folder`, sorted. Links are not followed."""

    @abstractmethod
    def has(self, file: PurePosixPath) -> bool: ...

    @abstractmethod
    def read(self, file: PurePosixPath, most_bytes: int) -> bytes:
        """The start of a file that the tree `has`."""

    def describe(self, path: PurePosixPath) -> str:
        return str(PurePosixPath(self.name) / path)


class Folder(Tree):
    def __init__(self, path: Path) -> None:
        self._root = path.resolve()
        super().__init__(self._root.name)

    def folders(self, folder: PurePosixPath) -> list[str]:
        return sorted(each.name for each in (self._root / folder).iterdir() if not each.is_symlink() and each.is_dir())

    def has(self, file: PurePosixPath) -> bool:
        return (self._root / file).is_file()

    def read(self, file: PurePosixPath, most_bytes: int) -> bytes:
        real = (self._root / file).resolve()
        if not real.is_relative_to(self._root):
            raise InputError(f"{self.describe(file)} is a link that leads outside the log. Put the file itself there.")
        with real.open("rb") as opened:
            return opened.read(most_bytes)


class Zip(Tree):
    """A zip that is read in memory, with nothing extracted."""

    def __init__(self, name: str, content: bytes) -> None:
        super().__init__(name)
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _ZIP_FAULTS:
            raise InputError(f"{name} is not a zip, or is damaged. Zip the log folder again.") from None
        if sum(member.file_size for member in self._zip.infolist()) > MAX_UPLOAD_BYTES:
            raise InputError(f"{name} is {TOO_LARGE} once unzipped. Zip one run, without its workspace folders.")
        self._files: dict[PurePosixPath, zipfile.ZipInfo] = {}
        self._folders: dict[PurePosixPath, set[str]] = defaultdict(set)
        for member in self._zip.infolist():
            path = inner_path(member.filename)
            if path is None:
                if not member.filename.strip("/\\"):
                    continue  # some tools list the root itself
                raise InputError(f"{name} holds a path that leads outside it ({member.filename}). Zip the log again.")
            if "__MACOSX" in path.parts or len(path.parts) > _MOST_PARTS:
                continue
            if member.filename.endswith(("/", "\\")):
                self._add_folder(path)
            else:
                self._files[path] = member
                self._add_folder(path.parent)

    def _add_folder(self, folder: PurePosixPath) -> None:
        """Records a folder and those around it, which a zip need not list."""
        while folder != ROOT and folder.name not in self._folders[folder.parent]:
            self._folders[folder.parent].add(folder.name)
            folder = folder.parent

    def folders(self, folder: PurePosixPath) -> list[str]:
        return sorted(self._folders[folder])

    def has(self, file: PurePosixPath) -> bool:
        return file in self._files

    def read(self, file: PurePosixPath, most_bytes: int) -> bytes:
        member = self._files[file]
        if stat.S_ISLNK(member.external_attr >> 16):
            raise InputError(f"{self.describe(file)} is a link. Zip the log again with the file itself.")
        if member.flag_bits & 1:
            raise InputError(f"{self.name} has a password. Unzip it, and import the folder.")
        # Python cannot bound what the other methods expand to, and a zip may understate its sizes.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{self.name} uses an unusual compression. Unzip it, and import the folder.")
        try:
            with self._zip.open(member) as opened:
                return opened.read(min(most_bytes, member.file_size + 1))
        except _ZIP_FAULTS:
            raise InputError(f"{self.describe(file)} is damaged. Zip the log folder again.") from None
