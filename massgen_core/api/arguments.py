"""Refuses an argument of the wrong type before any work is done with it."""

import os
from pathlib import Path

from massgen_core.errors import InputError


def require_id(given: object) -> None:
    if not isinstance(given, str):
        raise InputError(f"An id is a text, such as a record's .id, and not {type(given).__name__}.")


def as_path(given: object, name: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"The {name} must be a path, and not {type(given).__name__}.")
    return Path(os.path.expanduser(given))  # noqa: PTH111  (Path.expanduser fails on a name such as "~draft")
