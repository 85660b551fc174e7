"""Has one agent take a turn that is no part of its run, with the same prompts and retries. Nothing is stored."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from massgen_core import events as ev
from massgen_core.errors import LocalModelError
from massgen_core.models.warmup import load_adapter
from massgen_core.protocol.interface import type_of
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState, Spending
from massgen_core.protocol.turns import Ask
from massgen_core.runtime.calls import CANCELLED, Caller
from massgen_core.runtime.recorder import Recorder
from massgen_core.runtime.resources import SharedResources
from massgen_core.store.runs import Store

_TICK_S = 0.05


def first_step(start: ev.RunStarted) -> RunState:
    """Gives the state in which a team of one is about to answer its prompt."""
    step = ev.StepStarted(kind="answer", round=1, shown={start.team.agents[0].id: ()})
    return fold(ev.Entry(0, event) for event in (start, step))


class SideTurn(Recorder):
    """The turn of the one agent in the last step of `state`."""

    def __init__(self, state: RunState, keys: dict[str, str], store: Store, shared: SharedResources) -> None:
        super().__init__(keys.values())
        self.state = replace(state, spending=Spending(), warnings=())
        self._shared = shared
        (self._agent,) = state.steps[-1].shown
        self._caller = Caller(self, store, keys, shared)

    @property
    def usage(self) -> ev.TotalUsage:
        return ev.TotalUsage.model_validate(self.state.spending, from_attributes=True)

    @property
    def text(self) -> str:
        """What has been written so far."""
        call = self.state.steps[-1].writing.get(self._agent)
        return call.text if call else ""

    async def take(self, on_progress: Callable[[], None] = lambda: None) -> ev.Outcome:
        """Makes the turn's calls. If it is cancelled, `usage` still counts what they had used."""
        await load_adapter()
        async with AsyncExitStack() as held:
            backend = self.state.team.agent(self._agent).backend
            if backend.type == "local":
                server = await held.enter_async_context(self._shared.local.use(backend))
                self._caller.servers[self._agent] = server
                with suppress(LocalModelError):  # the call then fails with this cause
                    await server.ready(lambda _: None)
            while isinstance(move := type_of(step := self.state.steps[-1]).turn(self.state, step, self._agent), list):
                await self._make(move[0], on_progress)
        assert isinstance(move, ev.Outcome)
        return move

    def hold_replies_to(self, schema: dict[str, object]) -> None:
        self._caller.reply_schema = schema

    async def _make(self, ask: Ask, on_progress: Callable[[], None]) -> None:
        call = asyncio.create_task(self._caller.make(ask))
        try:
            while not call.done():
                await asyncio.wait([call], timeout=_TICK_S)
                self.flush()
                on_progress()
        finally:
            if call.cancel():
                await asyncio.gather(call, return_exceptions=True)
                self._caller.give_up(ask, CANCELLED)
        call.result()
