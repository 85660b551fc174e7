"""Starts and stops the child processes that serve local models, one for each model in use."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from weakref import WeakValueDictionary

from massgen_core.config.schema import Backend
from massgen_core.errors import LocalModelError
from massgen_core.events import ModelProgressed
from massgen_core.models.local.files import CONTEXT_TOKENS
from massgen_core.paths import child_environment

_KEEP_IDLE_S = 900
_REPORT_EVERY_S = 0.5


class LocalServer:
    """One model's process, shared by the runs that use it."""

    def __init__(self, model: str, window_tokens: int) -> None:
        self.model, self.window_tokens = model, window_tokens
        self.url = self.key = self.error = ""
        self.users = 0
        self.progress = ModelProgressed(model=model, stage="loading")
        self.idle_timer: asyncio.TimerHandle | None = None
        self._readers: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.task = asyncio.create_task(self._supervise())

    async def ready(self, report: Callable[[ModelProgressed], None]) -> None:
        """Waits until the model is served, reporting progress. Raises `LocalModelError` if it cannot be."""
        reported, reported_at = None, 0.0
        while True:
            due = reported is None or reported.stage != self.progress.stage
            if due or (reported != self.progress and time.monotonic() - reported_at > _REPORT_EVERY_S):
                reported, reported_at = self.progress, time.monotonic()
                report(reported)
            if self.error:
                raise LocalModelError(self.error)
            if self.url:
                return
            await asyncio.sleep(0.05)

    def reader_of(self, opening: str) -> asyncio.Lock:
        """Calls that begin alike take turns: the server then reads their shared opening once, not once each."""
        return self._readers.setdefault(opening, asyncio.Lock()) if opening else asyncio.Lock()

    async def _supervise(self) -> None:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "massgen_core.models.local.server", self.model, str(self.window_tokens)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=child_environment(),
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )
        assert process.stdout
        try:
            async for line in process.stdout:
                if line.startswith(b"{"):
                    self._hear(json.loads(line))
                if self.error:
                    return
            self._hear(
                {"error": f"The process serving {self.model} ended. Check that it fits in memory, and run again."}
            )
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    def _hear(self, message: dict[str, str]) -> None:
        self.url, self.key, self.error = (message.get(name, "") for name in ("url", "key", "error"))
        told = {"stage": "ready"} if self.url else {"stage": "failed"} if self.error else message
        self.progress = ModelProgressed.model_validate({"model": self.model, **told})


class LocalPool:
    """Keeps a model loaded for a while after its last run, so that the next starts at once."""

    def __init__(self) -> None:
        self._servers: dict[tuple[str, int], LocalServer] = {}

    @asynccontextmanager
    async def use(self, backend: Backend) -> AsyncIterator[LocalServer]:
        which = (backend.model, backend.context_window or CONTEXT_TOKENS)
        server = self._servers.get(which)
        if server is None or server.error or server.task.done() or server.task.cancelling():
            server = self._servers[which] = LocalServer(*which)
        if server.idle_timer:
            server.idle_timer.cancel()
        server.users += 1
        try:
            yield server
        finally:
            server.users -= 1
            if not server.users and server.url:
                server.idle_timer = asyncio.get_running_loop().call_later(_KEEP_IDLE_S, server.task.cancel)
            elif not server.users and not server.error:
                server.task.cancel()  # nobody is waiting for the download any more

    async def close(self) -> None:
        tasks = [server.task for server in self._servers.values()]
        for task in tasks:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
