"""Runs an MCP server for its parent: `python tether.py PARENT_ID COMMAND …`. It needs only the standard library.

A server can ignore the end of its input, or write without end. So this ends it, and whatever it has started, when the
parent goes, even by kill -9; and it passes on only lines that can be messages. What went wrong goes to standard error.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from typing import IO, NoReturn

_MOST_MESSAGE_BYTES = 8_000_000
_MOST_JUNK_BYTES = 1_000_000
_KEPT_BYTES = 600
_POLL_S = 0.2


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _end(why: str = "") -> NoReturn:
    """Ends this process and all that it started. The SDK gave it a process group or, on Windows, a job of its own."""
    if why:
        _tell(why)
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _end_with_parent(parent_id: int) -> None:
    while sys.platform == "win32" or os.getppid() == parent_id:
        time.sleep(_POLL_S)
    _end()


def _keep_the_end_of(errors: IO[bytes], kept: bytearray) -> None:
    while chunk := os.read(errors.fileno(), 65536):
        kept[:] = (kept + chunk)[-_KEPT_BYTES:]


def _pass_on(output: IO[bytes]) -> None:
    junk_bytes = 0
    while line := output.readline(_MOST_MESSAGE_BYTES):
        if len(line) == _MOST_MESSAGE_BYTES:
            _end(f"It wrote over {_MOST_MESSAGE_BYTES // 1_000_000} MB in one message, and was stopped.")
        if line.lstrip().startswith(b"{") and b'"jsonrpc"' in line:
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
            continue
        if not junk_bytes and line.strip():
            _tell(f"It wrote something that is not MCP: {line[:100].decode(errors='replace').strip()!r}.")
        junk_bytes += len(line) if line.strip() else 0
        if junk_bytes > _MOST_JUNK_BYTES:
            _end("It went on doing so, and was stopped.")


def main(parent_id: int, command: str, arguments: list[str]) -> NoReturn:
    threading.Thread(target=_end_with_parent, args=[parent_id], daemon=True).start()
    try:
        program = shutil.which(command) or command
        server = subprocess.Popen([program, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        _end(f"Its command, {command}, could not be run: {error.strerror}. Install it, or give its whole path.")
    assert server.stdout and server.stderr
    stderr_end = bytearray()
    readers = [
        threading.Thread(target=_keep_the_end_of, args=[server.stderr, stderr_end], daemon=True),
        threading.Thread(target=_pass_on, args=[server.stdout], daemon=True),
    ]
    for reader in readers:
        reader.start()
    code = server.wait()
    for reader in readers:
        reader.join(_POLL_S)
    _end(f"It ended with code {code}. {' '.join(stderr_end.decode(errors='replace').split())}")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
