"""Replaces files whole, or not at all."""

import os
import secrets
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from massgen_core.errors import InputError


def replace_files(contents: Mapping[Path, bytes], new_mode: int = 0o666) -> None:
    """Writes each file beside its place, and moves them in once all are on the disk. Raises `OSError`.

    A file keeps its permissions and the symbolic links to it. A device or a pipe, such as /dev/stdout, is written to.
    """
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.exists() and not path.is_file():
                path.write_bytes(content)
                continue
            target = Path(os.path.realpath(path))
            draft = staged[target] = target.with_name(f".massgen-{secrets.token_hex(4)}.tmp")
            draft.touch(_mode_of(target) if target.exists() else new_mode, exist_ok=False)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):  # there is no old file, or the disk has no permissions
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
        for target, draft in staged.items():
            draft.replace(target)
    finally:
        for draft in staged.values():
            with suppress(OSError):
                draft.unlink()


def write_file(path: Path, content: bytes, beside: Mapping[str, bytes] | None = None) -> None:
    """Writes a file and those that go `beside` it, by relative path. After a fault, what was there before is whole."""
    others = {path.parent / name: each for name, each in (beside or {}).items()}
    try:
        for other in others:
            other.parent.mkdir(exist_ok=True)
        replace_files({**others, path: content})
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _mode_of(old: Path) -> int:
    """The permissions of an existing file. It raises for a read-only file, which a rename would replace silently."""
    with old.open("ab"):
        return stat.S_IMODE(old.stat().st_mode)
