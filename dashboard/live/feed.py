"""Sends a run to the browser over a WebSocket, part by part as each changes, live or at any earlier moment.

It reads only the store, so it works alike for a run in the engine, in a terminal, long finished or imported.
"""

import asyncio
import threading
import time
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal
from weakref import WeakValueDictionary

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from dashboard import services
from dashboard.live.parts import Parts, RunView
from massgen_core.analysis.replay import History, disguised
from massgen_core.charts.style import DARK, LIGHT, Theme
from massgen_core.errors import MassGenError
from massgen_core.protocol.state import RunState
from massgen_core.store.log import Signal, as_seen

_LIVE_POLL_S, _IDLE_POLL_S = 0.06, 0.5


class _Look(BaseModel):
    """What one viewer wants to see."""

    kind: Literal["look"] = "look"
    at: int | None = None
    """A moment to replay, or `None` for the run as it is now."""
    blind: bool = False
    paced: bool = False
    """Whether the replay controls are open, and need the run's pace."""


_MESSAGE: TypeAdapter[_Look | Signal] = TypeAdapter(Annotated[_Look | Signal, Field(discriminator="kind")])


class _Feed:
    """One run in one theme, read and rendered once however many are watching."""

    def __init__(self, run_id: str, theme: Theme) -> None:
        self.run_id, self.theme = run_id, theme
        self._view, self._history = RunView(theme), History()
        self._guard = threading.Lock()
        self._read_at = self._probed_at = 0.0
        self._live = False
        self._now: RunState | None = None
        self._parts: tuple[RunState, Parts] | None = None

    def parts(self, look: _Look, own_view: RunView) -> Parts:
        with self._guard:
            if time.monotonic() - self._read_at >= _LIVE_POLL_S:
                self._read_at = time.monotonic()
                self._refresh()
            now, history = self._now, self._history
            if now is None:
                return {}
            earlier = look.at is not None and look.at < len(history)
            if earlier or look.blind:
                state = history.at(look.at) if earlier and look.at is not None else now
                parts = own_view.parts(disguised(state) if look.blind else state, replayed=earlier)
            else:
                if self._parts is None or self._parts[0] is not now:
                    self._parts = (now, self._view.parts(now, replayed=False))
                parts = self._parts[1]
            pace = {"pace": {"times": list(history.times_s), "stops": list(history.stops)}} if look.paced else {}
            return {**parts, **pace, "status": now.status, "at": look.at if earlier else None}

    def _refresh(self) -> None:
        store = services.store()
        # Asked before reading, so that a run that ends in between is not taken for interrupted.
        if not self._live or self._read_at - self._probed_at >= _IDLE_POLL_S:
            self._live, self._probed_at = store.is_live(self.run_id), self._read_at
        entries = store.entries(self.run_id, skip=len(self._history))
        self._history.extend(entries)
        if self._history.latest is None:
            return
        state, before = as_seen(self._history.latest, self._live), self._now
        if state.status == "running":  # the clock goes on while nothing happens
            state = replace(state, updated_at=max(state.updated_at, time.time() // 1))
        if entries or not before or (state.status, state.updated_at) != (before.status, before.updated_at):
            self._now = state


_FEEDS: WeakValueDictionary[tuple[str, Theme], _Feed] = WeakValueDictionary()


class _Viewer:
    """One open page. Nothing is sent before it has said what it wants to see."""

    def __init__(self, socket: WebSocket, feed: _Feed) -> None:
        self._socket, self._feed = socket, feed
        self._look, self._looked = _Look(), asyncio.Event()

    async def listen(self) -> None:
        async for text in self._socket.iter_text():
            with suppress(ValidationError, MassGenError):
                message = _MESSAGE.validate_json(text)
                if isinstance(message, Signal):
                    await asyncio.to_thread(services.store().send_signal, self._feed.run_id, message)
                else:
                    self._look = message
                    self._looked.set()

    async def send_changes(self) -> None:
        sent: Parts = {}
        own_view = RunView(self._feed.theme)
        await self._looked.wait()
        with suppress(WebSocketDisconnect):
            while True:
                self._looked.clear()
                try:
                    parts = await asyncio.to_thread(self._feed.parts, self._look, own_view)
                except MassGenError as error:
                    return await self._socket.send_json({"fault": str(error)})
                if parts.get("frame") != sent.get("frame"):
                    sent = {}  # a new frame empties every slot
                if changed := {name: part for name, part in parts.items() if name not in sent or part != sent[name]}:
                    await self._socket.send_json(changed)
                sent = parts
                with suppress(TimeoutError):
                    live = parts.get("status") == "running" and parts["at"] is None
                    await asyncio.wait_for(self._looked.wait(), _LIVE_POLL_S if live else _IDLE_POLL_S)
        return None


async def serve_feed(socket: WebSocket) -> None:
    run_id, theme = socket.query_params.get("id", ""), DARK if socket.query_params.get("theme") == "dark" else LIGHT
    viewer = _Viewer(socket, _FEEDS.setdefault((run_id, theme), _Feed(run_id, theme)))
    await socket.accept()
    sending = asyncio.create_task(viewer.send_changes())
    try:
        await viewer.listen()
    finally:
        sending.cancel()
