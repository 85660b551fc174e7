"""Reads what a local model's process prints while it starts, and explains and logs its failure.

Its own JSON lines arrive among tracebacks and llama.cpp's own output. Only the end of that output is kept, and only
from before the model is served, when the process has seen no prompt.
"""

import asyncio
import re
import signal
from collections import deque
from typing import Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from massgen_core.config.keys import KeyRemover
from massgen_core.logfile import log_error

_KEPT_LINES = 60
_LINE_CHARS = 300
_EXCEPTION_LINE = re.compile(r"[\w.]*(Error|Exception)(: .*)?")


class Preparing(BaseModel, extra="forbid"):
    stage: Literal["downloading", "converting", "loading"]
    done: int
    total: int
    download_bytes: int = 0
    convert_bytes: int = 0


class Serving(BaseModel, extra="forbid"):
    url: str
    key: str


class Failed(BaseModel, extra="forbid"):
    error: str


_Status = Preparing | Serving | Failed


class StartupOutput:
    """The output of one process, up to the line that says that it serves its model or cannot."""

    def __init__(self, model: str, pipe: asyncio.StreamReader) -> None:
        self._model = model
        self._pipe = pipe
        self._statuses: TypeAdapter[_Status] = TypeAdapter(_Status)
        self._keys = KeyRemover()
        self._printed: deque[str] = deque(maxlen=_KEPT_LINES)

    async def next_status(self) -> _Status | None:
        """The next status that the process reports, or `None` once it has ended."""
        while True:
            try:
                line = await self._pipe.readline()
            except ValueError:
                continue  # the line was longer than the pipe's buffer, and has been dropped
            if not line:
                return None
            try:
                return self._statuses.validate_json(line)
            except ValidationError:
                self._keep(line.decode(errors="replace").rstrip())

    def explain_failure(self, failed: Failed) -> str:
        """Logs a failure that the process reported itself, and returns what to tell people."""
        where = self._log(failed.error, list(self._printed))
        if not self._printed:
            return failed.error  # the log has nothing to add
        return f"{failed.error} {where}"

    def explain_exit(self, exit_code: int, was_serving: bool) -> str:
        """Logs the end of a process that gave no reason, and returns what to tell people."""
        if was_serving:
            what = f"The process serving {self._model} ended"
            printed = []
        else:
            what = f"The process for {self._model} could not start"
            printed = list(self._printed)
        message = f"{what} ({_cause(exit_code, printed)})."
        if exit_code == -9:
            message += " The system does that when memory runs out. Check that the model fits, and run again."
        return f"{message} {self._log(message, printed)}"

    def _keep(self, line: str) -> None:
        if line:
            # Keys go first, since half of one could not be recognised.
            self._printed.append(self._keys.text(line)[:_LINE_CHARS])

    def _log(self, message: str, printed: list[str]) -> str:
        """Logs a failure, and returns the sentence that says where the log is."""
        lines = [f"Local model {self._model} failed: {message}"]
        if printed:
            lines += ["The last lines that its process printed:", *printed]
        return log_error(lines)


def _cause(exit_code: int, printed: list[str]) -> str:
    if exit_code < 0:
        return f"signal {-exit_code}, {signal.strsignal(-exit_code)}"
    for line in reversed(printed):
        if _EXCEPTION_LINE.fullmatch(line):
            return line
    return f"exit code {exit_code}"
