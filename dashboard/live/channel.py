"""Renders something again and again, and sends each browser the parts that changed."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from massgen_core.charts.style import DARK, LIGHT, Theme
from massgen_core.errors import MassGenError
from massgen_core.web.run_parts import Parts

_LIVE_POLL_S, _IDLE_POLL_S = 0.04, 0.5


class Channel:
    """One rendering for any number of sockets. It is made only while one of them waits for it."""

    def __init__(self, render: Callable[[], Parts]) -> None:
        self._render, self._woken = render, asyncio.Event()
        self._latest: Parts | None = None
        self._next: asyncio.Task[None] | None = None
        self._edition = 0

    def wake(self) -> None:
        """Something other than the run has changed."""
        self._woken.set()

    @asynccontextmanager
    async def sending_to(self, socket: WebSocket, own: Callable[[], Parts] = dict) -> AsyncIterator[None]:
        """`own` adds the parts that are this socket's alone."""
        task = asyncio.create_task(self._send_changes(socket, own))
        try:
            yield
        finally:
            task.cancel()

    async def _send_changes(self, socket: WebSocket, own: Callable[[], Parts]) -> None:
        sent: Parts = {}
        edition = self._edition  # what was rendered before it came may be stale
        self.wake()
        with suppress(WebSocketDisconnect):
            while True:
                if edition == self._edition:
                    if self._next is None or self._next.done():
                        self._next = asyncio.create_task(self._render_when_due())
                    await asyncio.shield(self._next)
                edition, parts = self._edition, {**(self._latest or {}), **own()}
                if parts.get("frame") != sent.get("frame"):
                    sent = {}  # a new frame empties every slot
                if changed := {name: part for name, part in parts.items() if name not in sent or part != sent[name]}:
                    await socket.send_json(changed)
                sent = parts

    async def _render_when_due(self) -> None:
        live = self._latest and self._latest.get("status") == "running" and self._latest.get("at") is None
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), _LIVE_POLL_S if live else _IDLE_POLL_S)
        self._woken.clear()
        try:
            self._latest = await asyncio.to_thread(self._render)
        except MassGenError as error:
            self._latest = {"fault": str(error)}
        self._edition += 1


def theme_of(socket: WebSocket) -> Theme:
    return DARK if socket.query_params.get("theme") == "dark" else LIGHT
