"""Reads a file's text, for attachments, shared folders and studies alike.

A parser cannot be stopped or capped in a thread, so documents are parsed by `worker.py` in a child process. Each result
is kept by its content's digest, so a file is parsed once however many agents, searches or reruns of a page ask for it.
"""

import asyncio
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import Self, TypeVar
from weakref import WeakValueDictionary

import psutil
from cachetools import LRUCache

from massgen_core.documents import kinds
from massgen_core.documents.document import DocumentText, UnreadableError
from massgen_core.errors import InputError
from massgen_core.system.paths import APART_FROM_CTRL_C, child_environment
from massgen_core.system.pipes import REPLIES_BEGIN

MOST_CPU_S = 30
MOST_MEMORY_BYTES = 1_000_000_000
MOST_AT_ONCE = 8
MOST_CHARS = 20_000_000

_MOST_WAIT_S = 4 * MOST_CPU_S
_MOST_KEPT_CHARS = 50_000_000
_POLL_S = 0.02
_TOO_MUCH = "takes over {} to read. Split it, or save the part that matters as a file of its own."

_Returned = TypeVar("_Returned")
_Key = tuple[bytes, int]


class _InterruptedError(Exception):
    """Parsing failed for a temporary cause, so the file is parsed again when it is next asked for."""


_RESULTS: LRUCache[_Key, DocumentText | str] = LRUCache(
    _MOST_KEPT_CHARS, getsizeof=lambda result: len(result if isinstance(result, str) else result.text)
)
"""The documents that were parsed most recently, or why each could not be."""
_PARSING: WeakValueDictionary[_Key, threading.Semaphore] = WeakValueDictionary()
"""The lock that is held while each content is being parsed."""
_GUARD = threading.Lock()
_SLOTS = threading.Semaphore(MOST_AT_ONCE)


class DocumentReader:
    """Reads files one after another, in one child process that ends with its `with` block."""

    def __init__(self) -> None:
        self._worker: _Worker | None = None
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end_worker()

    def stop(self) -> None:
        """Makes `read` raise `CancelledError`, now and from now on. Any thread can call it."""
        self._stopped.set()

    def _raise_if_stopped(self) -> None:
        if self._stopped.is_set():
            raise CancelledError

    def read(self, name: str, content: bytes, most_chars: int = MOST_CHARS) -> DocumentText:
        """The file's text, or an `InputError` that names the file and the cause. Plain text is never cut."""
        self._raise_if_stopped()
        media_type = kinds.media_type_of(content)
        if media_type == kinds.PDF or content.startswith((kinds.ZIP, kinds.OLD_OFFICE)):
            result = self._parsed_once(content, most_chars)
        elif media_type == kinds.TEXT:
            result = _plain(content)
        else:
            result = "is an image, which cannot be read as text."
        if isinstance(result, str):
            raise InputError(f"{name} {result}")
        return result

    def _parsed_once(self, content: bytes, most_chars: int) -> DocumentText | str:
        key = (sha256(content).digest(), most_chars)
        with _GUARD:
            parsing = _PARSING.setdefault(key, threading.Semaphore())
        with self._holding(parsing):
            with _GUARD:
                result = _RESULTS.get(key)
            if result is None:
                try:
                    with self._holding(_SLOTS):
                        result = self._parsed(content, most_chars)
                except _InterruptedError as error:
                    self._end_worker()
                    return str(error)
                with _GUARD:
                    _RESULTS[key] = result
            return result

    def _parsed(self, content: bytes, most_chars: int) -> DocumentText | str:
        self._worker = self._worker or _Worker()
        try:
            return self._worker.parse(content, most_chars, self._raise_if_stopped)
        except UnreadableError as error:
            self._end_worker()
            return str(error)

    @contextmanager
    def _holding(self, lock: threading.Semaphore) -> Iterator[None]:
        while not lock.acquire(timeout=_POLL_S):
            self._raise_if_stopped()
        try:
            yield
        finally:
            lock.release()

    def _end_worker(self) -> None:
        if self._worker:
            self._worker.end()
            self._worker = None


async def with_reader(work: Callable[[DocumentReader], _Returned]) -> _Returned:
    """Calls `work` in a thread of its own. Cancelling this stops the reader, and waits for `work` to notice."""
    reader, thread = DocumentReader(), ThreadPoolExecutor(1, "reader")

    def carry_out() -> _Returned:
        with reader:
            return work(reader)

    result = asyncio.wrap_future(thread.submit(carry_out))
    thread.shutdown(wait=False)
    try:
        return await asyncio.shield(result)
    except asyncio.CancelledError:
        reader.stop()
        await asyncio.gather(result, return_exceptions=True)
        raise


class _Worker:
    """The child process, and a thread that waits on its pipes so that the caller is free to watch it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] = subprocess.Popen(
            [sys.executable, "-P", "-m", "massgen_core.documents.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=child_environment(),
            **APART_FROM_CTRL_C,
        )
        self._exchanging: threading.Thread | None = None
        self._has_begun = False

    def parse(self, content: bytes, most_chars: int, check: Callable[[], None]) -> DocumentText | str:
        """Parses a file, and returns its text or why it has none. If this raises, the worker cannot be used again."""
        began_s, (began_cpu_s, _) = time.monotonic(), self._usage()
        reply, arrived = bytearray(), threading.Event()

        def exchange() -> None:
            reply.extend(self._exchange(content, most_chars))
            arrived.set()

        self._exchanging = threading.Thread(target=exchange, daemon=True)  # so that a program can exit meanwhile
        self._exchanging.start()
        while not arrived.wait(_POLL_S):
            check()
            cpu_s, memory_bytes = self._usage()
            if memory_bytes > MOST_MEMORY_BYTES:
                raise UnreadableError(_TOO_MUCH.format(f"{MOST_MEMORY_BYTES / 1e9:g} GB of memory"))
            if cpu_s - began_cpu_s > MOST_CPU_S:
                raise UnreadableError(_TOO_MUCH.format(f"{MOST_CPU_S} s"))
            if time.monotonic() - began_s > _MOST_WAIT_S:
                raise _InterruptedError(
                    f"was not read within {_MOST_WAIT_S} s. The computer may be busy, so try again."
                )
        if not reply.endswith(b"\n"):
            raise _InterruptedError(
                "could not be read: its parser ended early. Try again, or save it again if that fails."
            )
        result = json.loads(reply)
        return result if isinstance(result, str) else DocumentText(**result)

    def end(self) -> None:
        self._process.kill()
        if self._exchanging:
            self._exchanging.join()
        with suppress(OSError):  # about input that it never took
            self._process.communicate()

    def _exchange(self, content: bytes, most_chars: int) -> bytes:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        self._has_begun = self._has_begun or any(line.endswith(REPLIES_BEGIN) for line in replies)
        with suppress(OSError):  # it has ended, and its reply is empty
            requests.writelines([b"%d %d\n" % (len(content), most_chars), content])
            requests.flush()
        return replies.readline()

    def _usage(self) -> tuple[float, int]:
        """The child's seconds of processor time and bytes of memory."""
        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            if sys.platform == "win32":  # a virtual environment's python.exe only starts the real one
                process = next(iter(process.children()), process)
            return sum(process.cpu_times()[:2]), process.memory_info().rss
        return 0, 0


def _plain(content: bytes) -> DocumentText | str:
    try:
        return kinds.UNKNOWN if b"\0" in content else DocumentText(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return kinds.UNKNOWN
