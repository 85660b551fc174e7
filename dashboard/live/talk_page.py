"""The presenter's side of a talk: a plain page, and the socket that keeps it, its editor and its notes up to date."""

import asyncio
import secrets
import threading
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Annotated, Literal
from urllib.parse import urlencode

from markupsafe import Markup
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.websockets import WebSocket

from dashboard import services
from dashboard.elements import FILES, macros
from dashboard.live.channel import Channel, closing_on_fault
from dashboard.live.endpoints import endpoint
from dashboard.live.room import ROOM, poll_on, talk_styles
from dashboard.live.talk_editor import editor_parts
from dashboard.live.talk_source import TalkSource, talk_source
from dashboard.tray import FILES_ASKED_FOR
from massgen_core.errors import InputError
from massgen_core.faults import Fault, contained
from massgen_core.render.html.answer_files import file_name
from massgen_core.render.html.drawing import Parts
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.edits import outdated
from massgen_core.reports.talks.files import TalkFormat, talk_file
from massgen_core.reports.talks.makers import handout
from massgen_core.store.talks import reset_poll


class _TalkView(BaseModel):
    """What one window is showing of the talk."""

    kind: Literal["look"] = "look"
    view: Literal["start", "show", "edit", "notes"] = "start"
    slide: str = ""
    blind: bool = False


class _ResetPoll(BaseModel):
    kind: Literal["reset poll"]


class _FileRequest(BaseModel):
    kind: Literal["export"]
    format: TalkFormat


_Message = _TalkView | _ResetPoll | _FileRequest
_MESSAGE: TypeAdapter[_Message] = TypeAdapter(Annotated[_Message, Field(discriminator="kind")])


@endpoint("making this talk")
def talk_page(request: Request) -> HTMLResponse:
    html, styles = macros("talk"), talk_styles()
    try:
        source = talk_source(request.query_params.getlist("id"))
    except InputError as error:
        return HTMLResponse(html.missing(styles, str(error)), 404)
    page = "study" if source.is_study else "run"
    if len(source.ids) > 1:
        page = "mixes"
    conversation = Markup(FILES.text("conversation_panel.html") if page == "run" else "")
    back = f"/{page}?{urlencode([('id', each) for each in source.ids])}"
    return HTMLResponse(html.page(styles, FILES.script("talk/presenter.js"), back, conversation))


class _WindowClosedError(Exception):
    """Nobody is waiting for the file any more."""


class _TalkWindow:
    def __init__(self, socket: WebSocket) -> None:
        self.source: TalkSource = talk_source(socket.query_params.getlist("id"))
        self.source.forget()
        self.showing = _TalkView()
        self._port = socket.scope["server"][1]
        self._export: dict[str, object] = {}
        self._file: Callable[[], bytes] | None = None
        """The last file that was made, which can be fetched for as long as it is held here."""
        self._is_closed = False

    def close(self) -> None:
        self._is_closed, self._file = True, None

    def render(self) -> Parts:
        showing, source = self.showing, self.source
        is_editing = showing.view == "edit"
        blind = showing.blind and not is_editing
        talk = source.talk(blind)
        slides = talk.slides if is_editing else talk.shown
        current = next((slide for slide in slides if slide.key == showing.slide), None)
        stale = outdated(source.unedited(), source.edits())
        parts = {
            "slides": [
                {"key": each.key, "html": slide_html(each), "notes": each.notes or each.lead} for each in slides
            ],
            "about": {
                "title": talk.title,
                "blind": blind,
                "editing": is_editing,
                "canHideNames": talk.can_hide_names,
                "isOutdated": bool(stale),
            },
            "status": "running" if talk.is_live else "ended",
            "growing": source.growing(current) if current else [],
            "invite": ROOM.invitation(self._port),
            "export": self._export,
        }
        if is_editing:
            parts |= editor_parts(talk, current, source.edits(), stale)
        return parts

    def export(self, format_: TalkFormat) -> None:
        """Starts making a file, unless one is being made."""
        if "doing" not in self._export:
            self._tell("Starting", 0)
            threading.Thread(target=self._make_file, args=[format_], daemon=True).start()

    def _make_file(self, format_: TalkFormat) -> None:
        entry_id = secrets.token_hex(16)

        def report(fault: Fault) -> None:
            self._export = {"id": entry_id, "error": fault.message}

        with contained("making this file", report), suppress(_WindowClosedError):
            talk = handout(services.store(), self.source.ids)
            content = talk_file(talk, format_, self._tell)
            self._tell("Saving", 1)
            FILES_ASKED_FOR[entry_id] = self._file = lambda: content
            self._export = {"id": entry_id, "name": f"{file_name('talk', talk.title).removesuffix('.md')}.{format_}"}

    def _tell(self, doing: str, share: float) -> None:
        if self._is_closed:
            raise _WindowClosedError
        self._export = {"doing": doing, "share": round(share, 2)}


async def serve_talk(socket: WebSocket) -> None:
    """Serves one window. Nothing is sent before it has said what it shows, since the names may have to be hidden."""
    await socket.accept()
    async with closing_on_fault(socket), AsyncExitStack() as held:
        window = await asyncio.to_thread(_TalkWindow, socket)
        held.callback(ROOM.leave, window)
        held.callback(window.close)
        channel = Channel(window.render)
        started = False
        async for text in socket.iter_text():
            with suppress(ValidationError):
                await _carry_out(_MESSAGE.validate_json(text), window)
            channel.wake()
            if not started:
                started = True
                await held.enter_async_context(channel.sending_to(socket))


async def _carry_out(request: _Message, window: _TalkWindow) -> None:
    if isinstance(request, _FileRequest):
        window.export(request.format)
    elif isinstance(request, _ResetPoll):
        await asyncio.to_thread(reset_poll, services.store(), poll_on(window.source.id, window.showing.slide))
        ROOM.channel.wake()
    else:
        window.showing = request
        if request.view == "show":
            ROOM.present_slide(window, window.source, request.slide, request.blind)
        else:
            ROOM.leave(window)
