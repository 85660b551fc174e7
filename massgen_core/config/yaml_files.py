"""Reads and writes the small YAML files in the data folder, which several tabs and processes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import yaml
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from massgen_core.config.document import read_document
from massgen_core.errors import ConfigError, StoreError
from massgen_core.system.atomic import replace_files
from massgen_core.system.paths import data_home, make_private_home

_LOCK_WAIT_S = 10

_Record = TypeVar("_Record", bound=BaseModel)


@contextmanager
def changing() -> Iterator[None]:
    """Holds the lock under which these files are written or deleted, one change at a time."""
    try:
        make_private_home(data_home())
        with FileLock(data_home() / "live" / "saving", timeout=_LOCK_WAIT_S):
            yield
    except OSError as error:
        cause = error.strerror or "another program is writing there"
        raise StoreError(f"Cannot write to {data_home()}: {cause}. Check that folder, then try again.") from None


def write(path: Path, record: BaseModel) -> None:
    """Writes a record as YAML, within `changing`. A reader finds the old file or the new one, and never a part."""
    data = record.model_dump(mode="json", exclude_defaults=True)
    path.parent.mkdir(0o700, exist_ok=True)
    replace_files({path: yaml.safe_dump(data, sort_keys=False, allow_unicode=True, encoding="utf-8")}, new_mode=0o600)


def read(path: Path, kind: type[_Record]) -> _Record:
    """Reads a YAML file as a record. Raises `ConfigError` if the file is missing or damaged."""
    try:
        return kind.model_validate(read_document(path.read_bytes(), path.name).data)
    except OSError as error:
        raise ConfigError(f"Cannot read {path.name}: {error.strerror}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "its content"
        raise ConfigError(f"{path.name} is damaged ({where}: {problem['msg']}).") from None
