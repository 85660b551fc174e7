"""Which models have passed the exam and which have failed it, kept as one small file each in the data folder."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel, ValidationError

from massgen_core.analyst.exam import VERSION
from massgen_core.config.local_models import KNOWN
from massgen_core.config.schema import Backend
from massgen_core.errors import ConfigError, InputError
from massgen_core.models.routing import route
from massgen_core.store.runs import Store
from massgen_core.system.atomic import write_file
from massgen_core.system.threads import in_store_thread

_POLL_S = 0.1


class ExamResult(BaseModel):
    model: str
    mistakes: list[str]


def has_passed(store: Store, backend: Backend) -> bool | None:
    """Says whether a model has passed the exam, or gives `None` if it has yet to sit it."""
    known = KNOWN.get(backend.model) if backend.type == "local" else None
    if known and known.passes_exam is not None:
        return known.passes_exam
    with suppress(FileNotFoundError, ValidationError, ConfigError):
        return not ExamResult.model_validate_json(_path(store, backend).read_bytes()).mistakes
    return None


def keep_result(store: Store, backend: Backend, mistakes: list[str]) -> None:
    path = _path(store, backend)
    path.parent.mkdir(exist_ok=True)
    write_file(path, ExamResult(model=backend.model, mistakes=mistakes).model_dump_json(indent=2).encode())


@asynccontextmanager
async def sole_sitting(store: Store, backend: Backend) -> AsyncIterator[None]:
    """Waits until no other reading, in any process, is examining this model, and keeps the others waiting."""
    while True:
        # Shielded and watched, so that a reading that is stopped just now does not keep the lock for good.
        claiming = asyncio.ensure_future(in_store_thread(store.claim, f"exam+{_name(backend)}"))
        try:
            lock = await asyncio.shield(claiming)
            break
        except InputError:
            await asyncio.sleep(_POLL_S)
        except asyncio.CancelledError:
            with suppress(InputError):
                store.release(await claiming)
            raise
    try:
        yield
    finally:
        store.release(lock)


def _path(store: Store, backend: Backend) -> Path:
    return store.home / "exams" / f"{_name(backend)}.json"


def _name(backend: Backend) -> str:
    """Names a model at its provider. It is a digest, since an address can hold a password."""
    where = route(backend)
    return sha256(f"{VERSION} {where.prefix} {where.endpoint} {where.model}".encode()).hexdigest()[:16]
