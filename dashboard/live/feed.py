"""Sends a run to the browser over a WebSocket, part by part as each changes, and takes its Stop button.

It reads only the store, so it works alike for a run in the engine, in a terminal, or long finished.
"""

import asyncio
import threading
import time
from contextlib import suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from dashboard import services
from dashboard.live.parts import Parts, RunView
from massgen_core.charts.style import DARK, LIGHT, Theme
from massgen_core.errors import MassGenError
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.store.log import Signal, as_seen

_LIVE_POLL_S, _IDLE_POLL_S = 0.04, 0.5


class _Feed:
    """One run in one theme, read and rendered once however many are watching."""

    def __init__(self, run_id: str, theme: Theme) -> None:
        self._run_id, self._view = run_id, RunView(theme)
        self._guard = threading.Lock()
        self._state: RunState | None = None
        self._read, self._read_at = 0, 0.0
        self._shown: RunState | None = None
        self._parts: Parts = {}

    def parts(self) -> Parts:
        with self._guard:
            if time.monotonic() - self._read_at >= _LIVE_POLL_S:
                self._read_at = time.monotonic()
                self._refresh()
            return self._parts

    def _refresh(self) -> None:
        store = services.store()
        live = store.is_live(self._run_id)
        entries = store.entries(self._run_id, skip=self._read)
        if not entries and self._state is None:
            return
        self._state, self._read = fold(entries, self._state), self._read + len(entries)
        state = as_seen(self._state, live)
        if state.status == "running":  # the clock goes on while nothing happens
            state = replace(state, updated_at=max(state.updated_at, time.time() // 1))
        if (
            entries
            or not self._shown
            or (state.status, state.updated_at) != (self._shown.status, self._shown.updated_at)
        ):
            self._shown, self._parts = state, self._view.parts(state)


_FEEDS: WeakValueDictionary[tuple[str, Theme], _Feed] = WeakValueDictionary()


async def serve_feed(socket: WebSocket) -> None:
    run_id, theme = socket.query_params.get("id", ""), DARK if socket.query_params.get("theme") == "dark" else LIGHT
    feed = _FEEDS.setdefault((run_id, theme), _Feed(run_id, theme))
    await socket.accept()
    sending = asyncio.create_task(_send_changes(socket, feed))
    try:
        async for message in socket.iter_text():
            with suppress(ValidationError, MassGenError):
                await asyncio.to_thread(services.store().send_signal, run_id, Signal.model_validate_json(message))
    finally:
        sending.cancel()


async def _send_changes(socket: WebSocket, feed: _Feed) -> None:
    sent: Parts = {}
    with suppress(WebSocketDisconnect):
        while True:
            try:
                parts = await asyncio.to_thread(feed.parts)
            except MassGenError as error:
                await socket.send_json({"fault": str(error)})
                return
            if changed := {
                name: part for name, part in parts.items() if part is not sent.get(name) and part != sent.get(name)
            }:
                await socket.send_json(changed)
            sent = parts
            await asyncio.sleep(_LIVE_POLL_S if parts.get("status") == "running" else _IDLE_POLL_S)
