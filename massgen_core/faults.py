"""Contains an exception where a piece of work ends, and words it for people.

A `MassGenError` is shown as its message. Anything else is a fault in our own code, which is logged once for as long as
it keeps happening, since a live page meets the same one many times a second.
"""

import inspect
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, TypeVar, cast

from massgen_core.errors import MassGenError
from massgen_core.logfile import is_full_disk, log_fault, log_path

_Work = TypeVar("_Work", bound=Callable[..., Any])
_Result = TypeVar("_Result")

_OVER_AFTER_S = 60
_RECENT: dict[tuple[object, ...], tuple[float, str]] = {}
"""When each fault was last seen, and the sentence that says where it is logged."""
_GUARD = threading.Lock()


@dataclass(frozen=True)
class Fault:
    """An exception, in words for people."""

    error: Exception
    summary: str
    """What happened. It names no path, so it is fit for viewers' phones and exported files."""
    details: str
    """The error's own message, or where it is logged. It is for the owner alone."""
    message: str
    """All that the owner is told."""


def fault_of(doing: str, error: Exception, private: Sequence[str] | None = None) -> Fault:
    """Words an exception, and logs it if it is our own. `doing` is like "drawing this chart".

    `private` are the texts that its message might quote, which are kept out of the log.
    """
    if isinstance(error, MassGenError):
        return Fault(error, f"Something went wrong while {doing}.", str(error), str(error))
    where = _logged_once(doing, error, private)
    if is_full_disk(error):
        summary = f"The disk became full while {doing}. Free some space, then try again."
        return Fault(error, summary, where, summary)
    summary = f"MassGen Dashboard had a fault of its own while {doing} ({type(error).__name__})."
    return Fault(error, summary, where, f"{summary} {where}")


@dataclass(frozen=True)
class contained(Generic[_Result]):
    """Hands any exception in a block or a function to `instead`, and goes on.

    A decorated function, plain or async, then returns what `instead` does.
    """

    doing: str
    instead: Callable[[Fault], _Result]

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, Exception):  # a cancellation, Ctrl-C or a rerun of Streamlit's is not
            self.instead(fault_of(self.doing, error))
        return isinstance(error, Exception)

    def call(self, work: Callable[..., _Result], *args: Any, **named: Any) -> _Result:
        """Returns the result of `work` or, if it raises, that of `instead`."""
        try:
            return work(*args, **named)
        except Exception as error:  # noqa: BLE001  (the work ends here)
            return self.instead(fault_of(self.doing, error))

    def __call__(self, work: _Work) -> _Work:
        @wraps(work)
        def plain(*args: Any, **named: Any) -> _Result:
            return self.call(work, *args, **named)

        @wraps(work)
        async def awaited(*args: Any, **named: Any) -> Any:
            try:
                return await work(*args, **named)
            except Exception as error:  # noqa: BLE001  (the work ends here)
                return self.instead(fault_of(self.doing, error))

        return cast(_Work, awaited if inspect.iscoroutinefunction(work) else plain)


def _logged_once(doing: str, error: Exception, private: Sequence[str] | None) -> str:
    places = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    fault, now = (log_path(), doing, type(error), *places), time.monotonic()
    with _GUARD:
        for over in [each for each, (seen_at, _) in _RECENT.items() if now - seen_at > _OVER_AFTER_S]:
            del _RECENT[over]
        where = _RECENT[fault][1] if fault in _RECENT else log_fault(doing, error, private)
        _RECENT[fault] = now, where
    return where
