"""Renders something again and again, and sends each browser the parts that changed.

One part is always there: "fault", which says why the others are not up to date, or is empty.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from starlette.status import WS_1011_INTERNAL_ERROR
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from dashboard.live.endpoints import fault_for_presenter
from massgen_core.render.charts.style import DARK, LIGHT, Theme
from massgen_core.render.html.drawing import Parts
from massgen_core.render.html.patches import changes

Explain = Callable[[Exception], str]

_LIVE_POLL_S = 0.04
_LONGEST_LIVE_POLL_S = 0.12
_IDLE_POLL_S = 0.5


class Channel:
    """One rendering for any number of sockets. It is made only while one of them waits for it."""

    def __init__(self, render: Callable[[], Parts], explain: Explain = fault_for_presenter) -> None:
        self._render = render
        self._explain = explain
        self._woken = asyncio.Event()
        self._latest: Parts = {}
        self._next: asyncio.Task[None] | None = None
        self._version = 0
        self._took_s = 0.0
        self._messages: dict[int | None, str] = {}
        """What brings a socket up to date, by the version that it has. Sockets that keep up all need the same."""

    def wake(self) -> None:
        """Renders again at once, because something other than the run has changed."""
        self._woken.set()

    @asynccontextmanager
    async def sending_to(self, socket: WebSocket, own: Callable[[], Parts] = dict) -> AsyncIterator[None]:
        """Keeps a socket up to date during the block. `own` adds the parts that are this socket's alone."""
        task = asyncio.create_task(self._send_changes(socket, own))
        try:
            yield
        finally:
            task.cancel()

    async def _send_changes(self, socket: WebSocket, own: Callable[[], Parts]) -> None:
        sent: Parts = {}
        sent_own: Parts = {}
        version = self._version  # what was rendered before it came may be stale
        self.wake()
        async with closing_on_fault(socket, self._explain):
            while True:
                if version == self._version:
                    await self._next_version()
                own_parts = own()
                message = self._message_for(sent, version)
                version, sent = self._version, self._latest
                if message:
                    await socket.send_text(message)
                if own_parts != sent_own:
                    sent_own = own_parts
                    await socket.send_json(own_parts)

    def _message_for(self, sent: Parts, version: int) -> str:
        since = version if sent else None
        if since not in self._messages:
            changed = changes(sent, self._latest)
            self._messages[since] = json.dumps(changed, separators=(",", ":")) if changed else ""
        return self._messages[since]

    async def _next_version(self) -> None:
        if self._next is None or self._next.done():
            self._next = asyncio.create_task(self._render_when_due())
        await asyncio.shield(self._next)

    async def _render_when_due(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), self._pause_now_s())
        self._woken.clear()
        began = time.monotonic()
        self._latest = await asyncio.to_thread(self._rendering)
        self._took_s = time.monotonic() - began
        self._version += 1
        self._messages = {}

    def _rendering(self) -> Parts:
        try:
            return self._render() | {"fault": ""}
        except Exception as error:  # noqa: BLE001  (a rendering ends here, and the next may work)
            return self._latest | {"fault": self._explain(error)}

    def _pause_now_s(self) -> float:
        is_live = self._latest.get("status") == "running" and self._latest.get("at") is None
        if not is_live or self._latest["fault"]:
            return _IDLE_POLL_S
        return min(max(_LIVE_POLL_S, 2 * self._took_s), _LONGEST_LIVE_POLL_S)


@asynccontextmanager
async def closing_on_fault(socket: WebSocket, explain: Explain = fault_for_presenter) -> AsyncIterator[None]:
    """Closes an accepted socket after a fault in the block. The browser is told why, and connects afresh."""
    try:
        yield
    except WebSocketDisconnect:
        pass
    except Exception as error:  # noqa: BLE001  (a socket ends here)
        if not _is_open(socket):
            return
        with suppress(WebSocketDisconnect):
            await socket.send_json({"fault": explain(error)})
            await socket.close(WS_1011_INTERNAL_ERROR)


def _is_open(socket: WebSocket) -> bool:
    """Says whether neither side has closed the socket. Using a closed one raises too, but is nobody's fault."""
    return socket.client_state == socket.application_state == WebSocketState.CONNECTED


def theme_of(socket: WebSocket) -> Theme:
    return DARK if socket.query_params.get("theme") == "dark" else LIGHT
