"""Renders something again and again, and sends each browser the parts that changed."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from dashboard.live.patches import changes
from massgen_core.charts.style import DARK, LIGHT, Theme
from massgen_core.errors import MassGenError
from massgen_core.web.run_parts import Parts

_LIVE_POLL_S, _LONGEST_LIVE_POLL_S, _IDLE_POLL_S = 0.04, 0.12, 0.5


class Channel:
    """One rendering for any number of sockets. It is made only while one of them waits for it."""

    def __init__(self, render: Callable[[], Parts], pause_s: float = _LIVE_POLL_S) -> None:
        """While a run is live, it pauses for `pause_s` between renderings, or for longer if they are slow."""
        self._render, self._pause_s, self._woken = render, pause_s, asyncio.Event()
        self._latest: Parts | None = None
        self._next: asyncio.Task[None] | None = None
        self._edition, self._took_s = 0, 0.0
        self._messages: dict[int | None, str] = {}
        """What brings a socket up to date, by the edition that it has."""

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
        sent_extra: Parts = {}
        edition = self._edition  # what was rendered before it came may be stale
        self.wake()
        with suppress(WebSocketDisconnect):
            while True:
                if edition == self._edition:
                    if self._next is None or self._next.done():
                        self._next = asyncio.create_task(self._render_when_due())
                    await asyncio.shield(self._next)
                latest, extra = self._latest or {}, own()
                # Sockets that keep up all need the same message.
                since = edition if sent else None
                if since not in self._messages:
                    self._messages[since] = changes(sent, latest)
                message = self._messages[since]
                edition, sent = self._edition, latest
                if message:
                    await socket.send_text(message)
                if extra != sent_extra:
                    await socket.send_json(sent_extra := extra)

    async def _render_when_due(self) -> None:
        live = self._latest and self._latest.get("status") == "running" and self._latest.get("at") is None
        pause_s = min(max(self._pause_s, 2 * self._took_s), _LONGEST_LIVE_POLL_S) if live else _IDLE_POLL_S
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), pause_s)
        self._woken.clear()
        began = time.monotonic()
        try:
            self._latest = await asyncio.to_thread(self._render)
        except MassGenError as error:
            self._latest = {"fault": str(error)}
        self._edition, self._messages, self._took_s = self._edition + 1, {}, time.monotonic() - began


def theme_of(socket: WebSocket) -> Theme:
    return DARK if socket.query_params.get("theme") == "dark" else LIGHT
