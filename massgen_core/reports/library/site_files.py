"""Puts a site's files into a folder or a zip."""

import json
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import TypeAdapter, ValidationError

from massgen_core.errors import InputError
from massgen_core.system.atomic import replace_files

_LIST = ".site-files.json"
"""Names the files that were written, so that the next export can take away those that it no longer has."""


def as_zip(files: dict[str, bytes]) -> bytes:
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, each in _with_list(files).items():
            archive.writestr(name, each)
    return content.getvalue()


def write_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Writes a site in place of the one that was there. Any other file stays, and is never written over."""
    try:
        earlier = _written_before(folder)
        others = [folder / name for name in files if name not in earlier and (folder / name).exists()]
        if in_the_way := [path for path in others if path.read_bytes() != files[path.relative_to(folder).as_posix()]]:
            raise InputError(f"{in_the_way[0]} is not from an earlier export, so it stays. Choose another folder.")
        for name in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        stale = earlier.difference(files)
        for path in [each for each in folder.glob("*") if each.is_file()] + _in_our_folders(folder):
            if path.relative_to(folder).as_posix() in stale:
                path.unlink()
        replace_files({folder / name: content for name, content in _with_list(files).items()})
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}. Choose another place.") from None


def _in_our_folders(folder: Path) -> list[Path]:
    return [path for name in ("assets", "files", "previews") for path in (folder / name).glob("*")]


def _with_list(files: dict[str, bytes]) -> dict[str, bytes]:
    return files | {_LIST: json.dumps(sorted(files), indent=1).encode()}


def _written_before(folder: Path) -> set[str]:
    with suppress(FileNotFoundError, ValidationError):
        return TypeAdapter(set[str]).validate_json((folder / _LIST).read_bytes())
    return set()
