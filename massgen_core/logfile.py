"""The log file in the data folder: what went wrong and where in the code, without keys, prompts or answers.

An exception's message can quote anything. So it is logged only if Python or the system wrote it, or if the caller
names the `private` texts that it might quote, which are then blanked.
"""

import errno
import logging
import os
import traceback
from collections.abc import Sequence
from contextlib import closing, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import FileLock

from massgen_core.config.keys import KeyRemover
from massgen_core.system.paths import data_home, make_private_home
from massgen_core.version import VERSION

MOST_BYTES = 1_000_000
OLDER_FILES = 3

_FORMAT = logging.Formatter("%(asctime)s %(levelname)s [%(process)d] %(message)s")
_ABOUT_CODE = (OSError, ImportError, AttributeError, NameError, TypeError)
_MESSAGE_CHARS = 500
_QUOTATION_CHARS = 12
_FEWEST_PRIVATE_CHARS = 4  # a reply of "B" would blank that letter everywhere
_LOCK_WAIT_S = 1


class _LogFile(RotatingFileHandler):
    """Raises a fault in writing, such as a full disk, where Python's own handler would print a traceback."""

    def handleError(self, record: logging.LogRecord) -> None:
        raise


def log_path() -> Path:
    return data_home() / "massgen.log"


def log(line: str, level: int = logging.INFO) -> bool:
    """Writes our own words, and says whether it could. Every process shares the file, so each opens it in turn."""
    record = logging.LogRecord("massgen", level, "", 0, KeyRemover().text(line), None, None)
    path = log_path()
    with suppress(OSError):
        make_private_home(path.parent)
        path.touch(0o600)
        with (
            FileLock(path.parent / "live" / "logging", timeout=_LOCK_WAIT_S),
            closing(_LogFile(path, "a", MOST_BYTES, OLDER_FILES, "utf-8", errors="replace")) as file,
        ):
            file.setFormatter(_FORMAT)
            file.emit(record)
            return True
    return False


def log_fault(doing: str, error: BaseException, private: Sequence[str] | None = None) -> str:
    """Logs an exception with its traceback, and returns the sentence that says where to find it."""
    lines = [f"{type(error).__name__} while {doing} (version {VERSION}, on {os.name})"]
    for each in reversed(_with_causes(error)):
        lines.append("Traceback (most recent call last):")
        lines.append("".join(traceback.format_tb(each.__traceback__)).rstrip())
        lines.append(f"{type(each).__name__}: {_message(each, private)}")
    return log_error(lines)


def log_error(lines: Sequence[str]) -> str:
    """Logs lines that hold nothing private, and returns the sentence that says where to find them."""
    if log("\n".join(lines), logging.ERROR):
        return f"The details are in {log_path()}"
    return f"The details could not be written to {log_path()}"


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _with_causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    for each in chain:
        causes = each.exceptions if isinstance(each, BaseExceptionGroup) else [each.__cause__ or each.__context__]
        chain += [cause for cause in causes if cause is not None and cause not in chain]
    return chain


def _message(error: BaseException, private: Sequence[str] | None) -> str:
    if private is None and not isinstance(error, _ABOUT_CODE):
        return "(its message is left out, since it may quote a prompt)"
    message = KeyRemover().text(str(error))[:_MESSAGE_CHARS]
    kept = list(message)
    for text in private or ():
        if len(text) < _FEWEST_PRIVATE_CHARS:
            continue
        length = min(len(text), _QUOTATION_CHARS)
        for start in range(len(message) - length + 1):
            if message[start : start + length] in text:
                kept[start : start + length] = "·" * length
    return "".join(kept)
