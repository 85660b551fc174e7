"""The run page's socket: one run, live or at any earlier moment."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.websockets import WebSocket

from dashboard.elements import with_advice
from dashboard.live import steering
from dashboard.live.channel import Channel, closing_on_fault, theme_of
from dashboard.live.followers import follower
from dashboard.live.room import ROOM
from massgen_core.errors import MassGenError
from massgen_core.faults import fault_of
from massgen_core.render.html.drawing import Parts

_PACE_EVERY_S = 3


class Look(BaseModel):
    """What one page wants to see."""

    kind: Literal["look"] = "look"
    at: int | None = None
    """A moment to replay, or `None` for the run as it is now."""
    blind: bool = False
    paced: bool = False
    """Whether the replay controls are open, and need the run's pace."""
    presenting: bool = False
    """Whether the room's phones follow the replay."""


_Message = Look | steering.Request
_MESSAGE: TypeAdapter[_Message] = TypeAdapter(Annotated[_Message, Field(discriminator="kind")])


async def looks_from(socket: WebSocket, run_ids: list[str]) -> AsyncIterator[Look]:
    """Yields each thing that the page asks to see. Any other request is carried out for each of the runs."""
    fault = ""
    async for text in socket.iter_text():
        try:
            message = _MESSAGE.validate_json(text)
        except ValidationError:
            continue
        if isinstance(message, Look):
            yield message
            continue
        earlier, fault = fault, await asyncio.to_thread(_pass_on, message, run_ids)
        if fault != earlier:
            await socket.send_json({"fault": fault})


def _pass_on(request: steering.Request, run_ids: list[str]) -> str:
    """Carries out a request for each run, and returns why that failed for any of them."""
    fault = ""
    for run_id in run_ids:
        try:
            steering.carry_out(request, run_id)
        except MassGenError as error:
            fault = f"That could not be passed on. {with_advice(fault_of('passing it on', error))}"
    return fault


class _Page:
    def __init__(self, socket: WebSocket) -> None:
        self.run = follower(socket.query_params.get("id", ""))
        self.look = Look()
        self._theme = theme_of(socket)
        self._port = socket.scope["server"][1]
        self._view = self.run.new_view(self._theme)
        self._abridged_to_come = [False, True]
        """For each abridged rendering that is yet to be sent, whether it has the chart of borrowed wording."""
        self._pace: dict[str, object] = {}
        self._paced_to: tuple[object, ...] = ()

    def render(self) -> Parts:
        if self.look != Look():
            self._abridged_to_come.clear()
        while self._abridged_to_come:
            if parts := self.run.abridged(self._theme, traced=self._abridged_to_come.pop(0)):
                return parts
        look = self.look
        seen = self.run.view(self._theme, look.at, look.blind, self._view)
        if seen is None:
            return {}
        parts = seen | {"invite": ROOM.invitation(self._port) if look.presenting else ""}
        if look.paced:
            parts["pace"] = self._pace_so_far(parts["status"])
        return parts

    def _pace_so_far(self, status: str) -> dict[str, object]:
        """Returns the replay's timeline. It grows with the run, so it is not made again for every token."""
        history = self.run.history
        reached = (status, len(history.stops), len(history.titles), int(history.times_s[-1]) // _PACE_EVERY_S)
        if reached != self._paced_to:
            self._paced_to = reached
            self._pace = {"times": list(history.times_s), "stops": list(history.stops), "titles": list(history.titles)}
        return self._pace


async def serve_feed(socket: WebSocket) -> None:
    """Serves one run's page. Nothing is sent before the page has said what it wants to see."""
    await socket.accept()
    async with closing_on_fault(socket), AsyncExitStack() as held:
        page = _Page(socket)
        held.callback(ROOM.leave, page)
        channel = Channel(page.render)
        started = False
        async for look in looks_from(socket, [page.run.run_id]):
            page.look = look
            channel.wake()
            if look.presenting:
                ROOM.present(page, page.run, look.at, look.blind)
            else:
                ROOM.leave(page)
            if not started:
                started = True
                await held.enter_async_context(channel.sending_to(socket))
