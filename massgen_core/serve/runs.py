"""Carries out the endpoint's runs, so that a client always hears of a write and cannot repeat one by retrying."""

import asyncio
from dataclasses import replace
from hashlib import sha256

from massgen_core import events as ev
from massgen_core.errors import MassGenError
from massgen_core.protocol.state import RunState
from massgen_core.protocol.writes import writes_notice
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.journal import Watcher
from massgen_core.runtime.launch import Launch
from massgen_core.serve.refusals import RUN_FAILED, RefusalError

_REMEMBERED_S = 600


class Runs:
    """The endpoint's runs. It remembers their writes, since a client often sends a failed request again by itself."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._unanswered: dict[bytes, RunState] = {}
        """By a digest of its request, each recent run that has begun a write and has given no answer."""

    async def run(self, request: bytes, launch: Launch, watcher: Watcher | None = None) -> RunState:
        """Carries out a run, unless the same request has just led to a write and to no answer."""
        digest, latest = sha256(request).digest(), None
        if (earlier := self._unanswered.get(digest)) and (writes := _writes_of(earlier)):
            refusal = f"This request repeats that of run {earlier.start.run_id}, and is not run again. {writes}"
            advice = f"To run it all the same, change it, or wait {_REMEMBERED_S // 60} minutes."
            raise RefusalError(409, "already_acted", f"{refusal} {advice}")

        def watch(state: RunState, event: ev.Event) -> None:
            nonlocal latest
            if latest or (isinstance(event, ev.ToolStarted) and event.may_write):
                latest = self._unanswered[digest] = state
            if watcher:
                watcher(state, event)

        try:
            state = await self._runtime.run(launch, watch, batched=True)
            if state.status == "completed":
                self._forget(digest, launch.run_id)
            return state
        except MassGenError as error:
            if latest and (writes := _writes_of(latest)):
                raise RefusalError(RUN_FAILED, "failed", f"{error} {writes}") from error
            raise
        finally:
            if latest:
                asyncio.get_running_loop().call_later(_REMEMBERED_S, self._forget, digest, launch.run_id)

    def _forget(self, digest: bytes, run_id: str) -> None:
        if digest in self._unanswered and self._unanswered[digest].start.run_id == run_id:
            del self._unanswered[digest]


def _writes_of(state: RunState) -> str:
    """Tells of a run's writes to a client that will not see its final answer."""
    return writes_notice(replace(state, status="interrupted", final=None))
