"""What the dashboard says about an exception. One of our own is logged, once for as long as it keeps happening."""

import threading
import time
import traceback
from dataclasses import dataclass

from massgen_core.errors import MassGenError, MissingKeyError
from massgen_core.faults import fault_of

_KEY_ADVICE = "Paste it under “Needs a key”, or put it in a .env file in the folder where you start the dashboard."
_OVER_AFTER_S = 60


@dataclass
class _Sighting:
    sentence: str
    at: float


_LAST_SEEN: dict[tuple[object, ...], _Sighting] = {}
_GUARD = threading.Lock()


def explanation(doing: str, error: Exception) -> str:
    """It can name a path, so it is never for viewers. `doing` is like "drawing this run"."""
    if isinstance(error, MissingKeyError):
        return f"{error.lacking}\n{_KEY_ADVICE}"
    if isinstance(error, MassGenError):
        return str(error)
    places = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    fault = (doing, type(error), *places)
    now = time.monotonic()
    with _GUARD:
        last = _LAST_SEEN.get(fault)
        if last is None or now - last.at > _OVER_AFTER_S:
            last = _LAST_SEEN[fault] = _Sighting(fault_of(doing, error).message, now)
        last.at = now
        return last.sentence
