"""Starts and stops the child processes that serve local models, one for each model in use."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from weakref import WeakValueDictionary

from massgen_core.config.schema import Backend
from massgen_core.errors import LocalModelError
from massgen_core.events import ModelProgressed
from massgen_core.faults import fault_of
from massgen_core.logfile import log_fault
from massgen_core.models.local.files import CONTEXT_TOKENS, on_disk
from massgen_core.models.local.output import Failed, Preparing, Serving, StartupOutput
from massgen_core.system.paths import APART_FROM_CTRL_C, child_environment

_KEEP_IDLE_S = 900
_REPORT_EVERY_S = 0.5
_POLL_S = 0.05
_READ_BYTES = 65_536
# Otherwise a thread that waits for its fellows spins on a core that another model needs.
_SHARING_CORES = {"OMP_WAIT_POLICY": "passive"}


class LocalServer:
    """One model's process, shared by the runs that use it."""

    def __init__(self, model: str, window_tokens: int) -> None:
        self.model = model
        self.window_tokens = window_tokens
        self.url = ""
        self.key = ""
        self.error = ""
        self.users = 0
        self.progress = ModelProgressed(model=model, stage="loading" if on_disk(model) else "downloading")
        self.idle_timer: asyncio.TimerHandle | None = None
        self.scorer = asyncio.Lock()
        """The lock for scores. They all begin with the task, which the server reads only once if they take turns."""
        self._readers: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.task = asyncio.create_task(self._supervise())

    async def ready(self, report: Callable[[ModelProgressed], None]) -> None:
        """Waits until the model is served, reporting progress. Raises `LocalModelError` if it cannot be."""
        reported: ModelProgressed | None = None
        reported_at = 0.0
        while True:
            new_stage = reported is None or reported.stage != self.progress.stage
            further_on = reported != self.progress and time.monotonic() - reported_at > _REPORT_EVERY_S
            if new_stage or further_on:
                reported = self.progress
                reported_at = time.monotonic()
                report(reported)
            if self.error:
                raise LocalModelError(self.error)
            if self.url:
                return
            if self.task.done():
                raise LocalModelError(f"The process for {self.model} was stopped before it was ready. Run again.")
            await asyncio.sleep(_POLL_S)

    def reader_of(self, opening: str) -> asyncio.Lock:
        """The lock for calls whose prompts share `opening`. They take turns, so the server reads it only once."""
        return self._readers.setdefault(opening, asyncio.Lock())

    async def _supervise(self) -> None:
        """Runs the process and then sets `error`, so that nobody waits for a process that is gone."""
        try:
            error = await self._run_process()
        except Exception as fault:  # noqa: BLE001  (the process's life ends here)
            error = (await asyncio.to_thread(fault_of, f"running {self.model}", fault)).message
        self.url = ""
        self.key = ""
        self.error = error
        self.progress = ModelProgressed(model=self.model, stage="failed")

    async def _run_process(self) -> str:
        """Starts the process and, once it has failed or ended, returns what to tell people."""
        command = [sys.executable, "-P", "-m", "massgen_core.models.local.server", self.model, str(self.window_tokens)]
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                env=_SHARING_CORES | child_environment(),
                **APART_FROM_CTRL_C,
            )
        except OSError as error:
            where = await asyncio.to_thread(log_fault, f"starting the process for {self.model}", error)
            return f"The system could not start the process for {self.model} ({error.strerror}). {where}"
        try:
            return await self._follow(process)
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
            await process.communicate()

    async def _follow(self, process: asyncio.subprocess.Process) -> str:
        assert process.stdout
        output = StartupOutput(self.model, process.stdout)
        while isinstance(status := await output.next_status(), Preparing):
            self.progress = ModelProgressed(model=self.model, **status.model_dump())
        if isinstance(status, Failed):
            return await asyncio.to_thread(output.explain_failure, status)
        if isinstance(status, Serving):
            self.url = status.url
            self.key = status.key
            self.progress = self.progress.model_copy(update={"stage": "ready"})
            # From here on llama.cpp may quote prompts, so what it prints is read only to keep the pipe from filling.
            while await process.stdout.read(_READ_BYTES):
                pass
        exit_code = await process.wait()
        return await asyncio.to_thread(output.explain_exit, exit_code, was_serving=status is not None)


class LocalPool:
    """Keeps a model loaded for a while after its last run, so that the next starts at once."""

    def __init__(self) -> None:
        self._servers: dict[tuple[str, int], LocalServer] = {}

    @asynccontextmanager
    async def use(self, backend: Backend) -> AsyncIterator[LocalServer]:
        """Borrows a model's server, starting it if need be."""
        which = (backend.model, backend.context_window or CONTEXT_TOKENS)
        server = self._servers.get(which)
        if server is None or server.task.done() or server.task.cancelling():
            server = LocalServer(*which)
            self._servers[which] = server
        if server.idle_timer:
            server.idle_timer.cancel()
        server.users += 1
        try:
            yield server
        finally:
            server.users -= 1
            if not server.users:
                _release(server)

    async def close(self) -> None:
        tasks = [server.task for server in self._servers.values()]
        for task in tasks:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _release(server: LocalServer) -> None:
    if server.url:
        server.idle_timer = asyncio.get_running_loop().call_later(_KEEP_IDLE_S, server.task.cancel)
    else:
        server.task.cancel()  # nobody is waiting for the download any more
