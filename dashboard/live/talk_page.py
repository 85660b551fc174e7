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
from dashboard.live import talk_slot
from dashboard.live.channel import Channel, closing_on_fault
from dashboard.live.endpoints import endpoint
from dashboard.live.room import ROOM, poll_on, talk_styles
from dashboard.live.talk_collection import CollectionSource, talk_source
from dashboard.live.talk_editor import editor_parts
from dashboard.live.talk_slot import SlotRequest
from dashboard.live.talk_source import growing
from dashboard.tray import FILES_ASKED_FOR
from massgen_core.errors import InputError, MassGenError
from massgen_core.faults import Fault, contained
from massgen_core.render.html.answer_files import file_name
from massgen_core.render.html.drawing import Parts
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.files import TalkFormat, talk_file
from massgen_core.reports.talks.makers import handout
from massgen_core.reports.talks.of_collection import RECORDING, Section, section_with
from massgen_core.store.talks import reset_poll, talk_id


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


_Message = _TalkView | _ResetPoll | _FileRequest | SlotRequest
_MESSAGE: TypeAdapter[_Message] = TypeAdapter(Annotated[_Message, Field(discriminator="kind")])
_UNDER_WAY: set[asyncio.Task[None]] = set()


@endpoint("making this talk")
def talk_page(request: Request) -> HTMLResponse:
    html, styles = macros("talk"), talk_styles()
    try:
        source = talk_source(request.query_params.getlist("id"))
    except InputError as error:
        return HTMLResponse(html.missing(styles, str(error)), 404)
    page = "run" if len(source.ids) == 1 else "teams"
    if isinstance(source, CollectionSource):
        page = "collection"
    elif source.is_study:
        page = "study"
    conversation = Markup(FILES.text("conversation_panel.html") if page in ("run", "collection") else "")
    back = f"/{page}?{urlencode([('id', each) for each in source.ids])}"
    return HTMLResponse(html.page(styles, FILES.script("talk/presenter.js"), back, conversation, page == "collection"))


class _WindowClosedError(Exception):
    """Nobody is waiting for the file any more."""


class _TalkWindow:
    def __init__(self, socket: WebSocket) -> None:
        self.source = talk_source(socket.query_params.getlist("id"))
        self.source.forget()
        self.showing = _TalkView()
        self.channel = Channel(self.render)
        self._drawings: dict[tuple[str, bool], tuple[Section, Parts]] = {}
        self._obstacles: dict[str, str] = {}
        """Why each live slot could not start, as far as that has been checked."""
        self._port = socket.scope["server"][1]
        self._export: dict[str, object] = {}
        self._file: Callable[[], bytes] | None = None
        """The last file that was made, which can be fetched for as long as it is held here."""
        self._is_closed = False

    def close(self) -> None:
        self._is_closed, self._file = True, None

    def render(self) -> Parts:
        showing = self.showing
        is_editing = showing.view == "edit"
        blind = showing.blind and not is_editing
        sections = self.source.sections(blind, is_editing, showing.slide)
        section = section_with(showing.slide, sections)
        current = section.slides.get(showing.slide)
        parts = {
            "sections": self._drawn(sections, is_editing),
            "about": {
                "title": sections[0].made.title,
                "blind": blind,
                "editing": is_editing,
                "canHideNames": any(each.made.can_hide_names for each in sections),
                "isOutdated": not blind and any(each.outdated for each in sections),
                "leftOut": sum(bool(each.trouble) for each in sections),
            },
            "status": "running" if section.is_running else "ended",
            "growing": growing(section, current) if current else [],
            "invite": ROOM.invitation(self._port),
            "export": self._export,
            "slots": {each.key: self._slot(each) for each in sections if each.slot and not is_editing},
        }
        return parts | editor_parts(sections, showing.slide) if is_editing else parts

    def _drawn(self, sections: list[Section], is_editing: bool) -> list[Parts]:
        """Draws the sections' slides, unless they are the very ones that were drawn last."""
        kept, self._drawings = self._drawings, {}
        for section in sections:
            drawn_from, drawing = kept.get((section.key, is_editing), (None, {}))
            if drawn_from != section:
                drawing = _drawing(section, is_editing)
            self._drawings[section.key, is_editing] = (section, drawing)
        return [drawing for _, drawing in self._drawings.values()]

    def _slot(self, section: Section) -> Parts:
        """Draws a live slot's buttons, and its line on the first page, which says beforehand if it could not start."""
        html, key = macros("talk_slot"), section.key
        if section.slot == "ready" and key not in self._obstacles:
            self._obstacles[key] = ""
            threading.Thread(target=self._check, args=[key], daemon=True).start()
        buttons = html.buttons(section, talk_slot.is_starting(self.source.id, key))
        return {"buttons": str(buttons), "line": str(html.line(section, self._obstacles.get(key)))}

    def _check(self, item: str) -> None:
        self._obstacles[item] = talk_slot.obstacle(self.source.id, item)

    def reset_poll(self) -> None:
        key = self.showing.slide
        section = section_with(key, self.source.sections(self.showing.blind, on_screen=key))
        reset_poll(services.store(), poll_on(talk_id(section.ids), key.removeprefix(section.prefix)))

    def work_slot(self, request: SlotRequest) -> Parts:
        """Carries out a request about a live slot, and returns what to tell or to ask the presenter."""
        try:
            return request.model_dump() | {"cautions": talk_slot.carry_out(request, self.source.id)}
        except MassGenError as error:
            return request.model_dump() | {"trouble": str(error)}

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
            name = f"{file_name('talk', talk.title).removesuffix('.md')}.{format_}"
            self._export = {"id": entry_id, "name": name, "warning": talk.warning}

    def _tell(self, doing: str, share: float) -> None:
        if self._is_closed:
            raise _WindowClosedError
        self._export = {"doing": doing, "share": round(share, 2)}


def _drawing(section: Section, is_editing: bool) -> Parts:
    slides = section.slides if is_editing else section.shown
    return {
        "key": section.key,
        "run": section.run_id,
        "slot": section.slot,
        "recording": RECORDING if section.slot == "recording" else "",
        "resumesAt": section.resumes_at,
        "slides": [
            {"key": key, "html": slide_html(slide), "notes": slide.notes or slide.lead} for key, slide in slides.items()
        ],
    }


async def serve_talk(socket: WebSocket) -> None:
    """Serves one window. Nothing is sent before it has said what it shows, since the names may have to be hidden."""
    await socket.accept()
    async with closing_on_fault(socket), AsyncExitStack() as held:
        window = await asyncio.to_thread(_TalkWindow, socket)
        held.callback(ROOM.leave, window)
        held.callback(window.close)
        started = False
        async for text in socket.iter_text():
            with suppress(ValidationError):
                await _carry_out(_MESSAGE.validate_json(text), window, socket)
            window.channel.wake()
            if not started:
                started = True
                await held.enter_async_context(window.channel.sending_to(socket))


async def _carry_out(request: _Message, window: _TalkWindow, socket: WebSocket) -> None:
    if isinstance(request, _FileRequest):
        window.export(request.format)
    elif isinstance(request, _ResetPoll):
        await asyncio.to_thread(window.reset_poll)
        ROOM.channel.wake()
    elif isinstance(request, SlotRequest):
        task = asyncio.create_task(_work_slot(request, window, socket))  # the slides turn while a run is starting
        _UNDER_WAY.add(task)
        task.add_done_callback(_UNDER_WAY.discard)
    else:
        window.showing = request
        if request.view == "show":
            ROOM.present_slide(window, window.source, request.slide, request.blind)
        else:
            ROOM.leave(window)


async def _work_slot(request: SlotRequest, window: _TalkWindow, socket: WebSocket) -> None:
    async with closing_on_fault(socket):
        outcome = await asyncio.to_thread(window.work_slot, request)
        window.channel.wake()
        ROOM.channel.wake()
        await socket.send_json({"outcome": outcome})
