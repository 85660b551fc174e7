"""The keys that a person has asked us to remember, which are kept in the system's keychain and nowhere else.

A file in the data folder lists which keys those are. The keychain is asked only for what that list names, so it never
troubles someone who has remembered nothing. It can wait for a password for ever, so it is read in threads.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from massgen_core.config import yaml_files
from massgen_core.errors import ConfigError, MassGenError, StoreError
from massgen_core.system.paths import data_home

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "MassGen Dashboard"
UNLOCKING_S = 30
"""How long a run waits for a key that it needs."""

_SHORT_WAIT_S = 5

_Answer = TypeVar("_Answer")


class KeychainError(MassGenError):
    """There is no keychain, or it would not do what was asked."""


class KeySlot(BaseModel):
    """Identifies a remembered key by its variable and by where it may be sent."""

    model_config = ConfigDict(frozen=True)

    variable: str
    recipient: str
    """A provider's name, or the scheme, host and port of any other server."""

    def __str__(self) -> str:
        return f"{self.variable} for {self.recipient}"


class _Entry(KeySlot):
    stamp: str = ""
    """A token that changes each time the key is remembered, so that other processes read the key again."""


class _Listing(BaseModel):
    keys: tuple[_Entry, ...] = ()


class _Lookup(Generic[_Answer]):
    """One request to the keychain, made in a thread. Its answer is `None` until it comes, or if it is refused."""

    def __init__(self, ask: Callable[[], _Answer | None]) -> None:
        self._asked_at = time.monotonic()
        self._outcome = Future[_Answer | None]()
        threading.Thread(target=self._run, args=(ask,), daemon=True).start()

    def _run(self, ask: Callable[[], _Answer | None]) -> None:
        try:
            self._outcome.set_result(ask())
        except Exception:  # noqa: BLE001  (each system's keychain has errors of its own)
            self._outcome.set_result(None)

    def answer(self, within_s: float) -> _Answer | None:
        """Waits for the answer until `within_s` after the request, so a keychain that hangs is waited for only once."""
        wait([self._outcome], max(0, self._asked_at + within_s - time.monotonic()))
        return self._outcome.result() if self._outcome.done() else None

    @property
    def was_refused(self) -> bool:
        return self._outcome.done() and self._outcome.result() is None

    @property
    def is_overdue(self) -> bool:
        return not self._outcome.done() and time.monotonic() >= self._asked_at + UNLOCKING_S


_LOOKUPS: dict[_Entry, _Lookup[str]] = {}
_GUARD = threading.Lock()


def remembered() -> list[KeySlot]:
    return list(_entries())


def has(slot: KeySlot) -> bool:
    """Whether the keychain is expected to give this key. The keychain itself is not asked."""
    entry = _entries().get(slot)
    if entry is None:
        return False
    lookup = _LOOKUPS.get(entry)
    return lookup is None or not (lookup.was_refused or lookup.is_overdue)


def fetch(slots: Iterable[KeySlot]) -> dict[KeySlot, str]:
    """Reads these keys from the keychain, leaving out any that it does not give. A refused key is asked for again."""
    entries = _entries()
    lookups = {slot: _lookup(entries[slot], again=True) for slot in set(slots) if slot in entries}
    return {slot: key for slot, lookup in lookups.items() if (key := lookup.answer(UNLOCKING_S))}


def all_keys() -> list[str]:
    """Every remembered key, for recognising them in text. A locked or slow keychain is waited for only briefly."""
    lookups = [_lookup(entry, again=False) for entry in _entries().values()]
    return [key for lookup in lookups if (key := lookup.answer(_SHORT_WAIT_S))]


def is_absent() -> bool:
    """Whether this computer is known to have no keychain that we would use. Nothing is unlocked to find out."""
    search = _search()
    search.answer(_SHORT_WAIT_S)
    return search.was_refused


def how_to_use_dotenv(variable: str) -> str:
    return (
        f"To keep the key, add a line {variable}=… to a file named .env in {Path.cwd()}, and start the dashboard again."
    )


def remember(slot: KeySlot, key: str) -> None:
    """Stores a key in the keychain. It blocks for as long as the keychain does."""
    advice = how_to_use_dotenv(slot.variable)
    try:
        _keychain().set_password(SERVICE, str(slot), key)
    except KeychainError as error:
        raise KeychainError(f"{error} {advice}") from None
    except Exception:  # noqa: BLE001  (each system's keychain has errors of its own, which may quote the key)
        raise KeychainError(f"The keychain did not take the key. Unlock it and try again. {advice}") from None
    try:
        with yaml_files.changing():
            entry = _Entry(variable=slot.variable, recipient=slot.recipient, stamp=secrets.token_hex(4))
            _write_listing(_entries() | {slot: entry})
    except StoreError:
        with suppress(KeychainError):
            _delete(slot)  # a key that is not listed could be neither used nor forgotten
        raise


def forget(slot: KeySlot) -> None:
    """Deletes a key from the keychain, and blocks for as long as that takes. If it fails, the key stays listed."""
    _delete(slot)
    with yaml_files.changing():
        _write_listing({other: entry for other, entry in _entries().items() if other != slot})


def _delete(slot: KeySlot) -> None:
    try:
        keychain = _keychain()
        if keychain.get_password(SERVICE, str(slot)) is not None:
            keychain.delete_password(SERVICE, str(slot))
    except Exception:  # noqa: BLE001  (each system's keychain has errors of its own)
        raise KeychainError(
            f"The keychain is locked or out of reach, so {slot} may still be in it. Unlock it and try again."
        ) from None


def _listing_path() -> Path:
    return data_home() / "remembered.yaml"


def _entries() -> dict[KeySlot, _Entry]:
    try:
        listing = yaml_files.read(_listing_path(), _Listing)
    except ConfigError:
        return {}
    return {KeySlot(variable=entry.variable, recipient=entry.recipient): entry for entry in listing.keys}


def _write_listing(entries: dict[KeySlot, _Entry]) -> None:
    yaml_files.write(_listing_path(), _Listing(keys=tuple(entries.values())))


def _lookup(entry: _Entry, again: bool) -> _Lookup[str]:
    with _GUARD:
        if entry not in _LOOKUPS or (again and _LOOKUPS[entry].was_refused):
            _LOOKUPS[entry] = _Lookup(partial(_read, entry))
        return _LOOKUPS[entry]


def _read(slot: KeySlot) -> str | None:
    return _keychain().get_password(SERVICE, str(slot)) or None


@cache
def _search() -> "_Lookup[KeyringBackend]":
    return _Lookup(_keychain)


def _keychain() -> "KeyringBackend":
    """The system's keychain. `keyring`'s own chain is not used, since it falls back to a plain file on a refusal."""
    import keyring  # slow to import
    from keyring.backends.chainer import ChainerBackend

    chosen = keyring.get_keyring()
    candidates: list[KeyringBackend] = chosen.backends if isinstance(chosen, ChainerBackend) else [chosen]
    for candidate in candidates:
        keeps_a_file = hasattr(type(candidate), "file_path")
        if candidate.priority >= 1 and not keeps_a_file:  # below 1, `keyring` itself advises against it
            return candidate
    raise KeychainError("This computer has no keychain that can be used.")
