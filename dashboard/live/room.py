"""The room: viewers see the slide that is being presented, vote in its polls, and send the presenter questions.

A viewer's socket takes no id, so there is no way to ask it for anything else.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple

import segno
from markupsafe import Markup
from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.status import WS_1013_TRY_AGAIN_LATER
from starlette.websockets import WebSocket

from dashboard import services
from dashboard.elements import FILES, macros
from dashboard.guard import VOTER_COOKIE
from dashboard.live.channel import Channel, closing_on_fault
from dashboard.live.endpoints import fault_for_viewers, viewers_endpoint
from dashboard.live.followers import Follower
from dashboard.live.questions import MOST_CHARS, QUESTIONS
from dashboard.live.talk_collection import Source
from dashboard.live.talk_source import growing
from dashboard.sharing import SHARING
from massgen_core.config.limits import MAX_VOTES
from massgen_core.errors import InputError, MassGenError
from massgen_core.render.html.drawing import Parts
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.as_html import STYLES, slide_html
from massgen_core.reports.talks.of_collection import RECORDING, section_with
from massgen_core.reports.talks.of_live_run import growing_html, live_slide
from massgen_core.reports.talks.poll import FIRST_POLL
from massgen_core.reports.talks.slides import Slide
from massgen_core.reports.typeface import font_faces
from massgen_core.store.inquiries import poll_id
from massgen_core.store.talks import poll_votes, record_poll_vote, talk_id

MOST_VIEWERS = 300

_PAUSE_AFTER_MESSAGE_S = 0.2


class _Favourite(BaseModel):
    kind: Literal["favourite"]
    run: str
    """The poll's id, so that a late vote cannot land in another poll."""
    option: int
    """An answer's place in the poll, since an agent's id would give away a hidden name."""


class _Question(BaseModel):
    kind: Literal["question"]
    text: str


_MESSAGE: TypeAdapter[_Favourite | _Question] = TypeAdapter(_Favourite | _Question)


class _OnScreen(NamedTuple):
    talk_id: str
    slide: Slide
    growing: list[str]
    is_one_run: bool = True
    is_running: bool = True
    is_recording: bool = False

    @property
    def poll(self) -> str:
        return poll_on(self.talk_id, self.slide.key)


def poll_on(talk: str, slide_key: str) -> str:
    """Gives the id of the poll that a slide holds, or has the result of."""
    return poll_id(talk, "first" if slide_key.startswith(FIRST_POLL) else "latest")


class Room:
    """What the viewers are shown, which is chosen by the last page to present. If that leaves, it is the one before."""

    def __init__(self) -> None:
        self.channel = Channel(self._render, fault_for_viewers)
        self.viewers = 0
        self._showing: dict[object, Callable[[], _OnScreen | None]] = {}
        """What finds each presenter's slide, with the latest to have turned one last. It is replaced, never changed."""
        self._seen: tuple[_OnScreen, dict[str, str]] | None = None
        """What the viewers were last sent, and each one's vote in it."""

    @property
    def shown(self) -> Slide | None:
        """The slide that the viewers have."""
        seen = self._seen
        return seen[0].slide if seen and self._showing else None

    def present_slide(self, presenter: object, source: Source, key: str, blind: bool) -> None:
        def on_screen() -> _OnScreen | None:
            section = section_with(key, source.sections(blind, on_screen=key))
            slide = section.shown.get(key)
            if slide is None:
                return None
            about = (bool(section.run_id), section.is_running, section.slot == "recording")
            return _OnScreen(talk_id(section.ids), slide, growing(section, slide), *about)

        self._show(presenter, on_screen)

    def present(self, presenter: object, run: Follower, at: int | None, blind: bool) -> None:
        """Shows a replay, which is the run as it stood at that moment."""

        def on_screen() -> _OnScreen | None:
            state = run.at(at)
            if state is None:
                return None
            slide = live_slide(ReportedRun(state, run.notes).with_names_hidden(blind and state.status == "running"))
            return _OnScreen(run.run_id, slide, growing_html(slide, state))

        self._show(presenter, on_screen)

    def leave(self, presenter: object) -> None:
        if presenter in self._showing:
            self._showing = self._without(presenter)
            self.channel.wake()

    def invitation(self, port: int) -> str:
        if SHARING is None:
            return ""
        link = SHARING.link("viewer", port)
        return str(macros("room").invite(link, _qr_code(link), self.viewers, MOST_VIEWERS))

    def favourite_of(self, voter: str) -> Parts:
        if self._seen:
            screen, votes = self._seen
            for number, option in enumerate(screen.slide.options):
                if votes.get(voter) in (option.choice, *option.picked_as):
                    return {"favourite": number}
        return {"favourite": ""}

    def vote(self, voter: str, favourite: _Favourite) -> None:
        """Records a viewer's vote, but only while the poll is on the screen."""
        if not (self._showing and self._seen):
            return
        screen, votes = self._seen
        option = dict(enumerate(screen.slide.options)).get(favourite.option)
        has_room = voter in votes or len(votes) < MAX_VOTES
        if option and favourite.run == screen.poll and has_room:
            record_poll_vote(services.store(), screen.poll, voter, option.choice)

    def ask(self, voter: str, text: str) -> str:
        """Queues a question about the run on the screen, and returns why not if it cannot."""
        seen = self._seen
        if not (self._showing and seen and seen[0].is_one_run):
            return "The presenter is not taking questions just now."
        try:
            QUESTIONS.add(seen[0].talk_id, voter, text)
        except InputError as error:
            return str(error)
        return ""

    def _show(self, presenter: object, on_screen: Callable[[], _OnScreen | None]) -> None:
        self._showing = self._without(presenter) | {presenter: on_screen}
        self.channel.wake()

    def _without(self, presenter: object) -> dict[object, Callable[[], _OnScreen | None]]:
        return {other: on_screen for other, on_screen in self._showing.items() if other is not presenter}

    def _render(self) -> Parts:
        showing = list(self._showing.values())
        try:
            screen = showing[-1]() if showing else None
            votes = poll_votes(services.store(), screen.poll) if screen and screen.slide.options else {}
        except MassGenError:  # the presenter's own page shows it
            screen = None
        if screen is None:
            self._seen = None
            return _message("waiting")
        self._seen = (screen, votes)
        return {
            "slide": slide_html(screen.slide),
            "growing": screen.growing,
            "poll": screen.poll if screen.slide.options else "",
            "takesQuestions": screen.is_one_run,
            "recording": RECORDING if screen.is_recording else "",
            "status": "running" if screen.slide.key == "live" and screen.is_running else "ended",
        }


def _message(name: Literal["waiting", "full"]) -> Parts:
    return {
        "slide": str(getattr(macros("room"), name)()),
        "growing": [],
        "poll": "",
        "takesQuestions": False,
        "recording": "",
        "status": "ended",
    }


@cache
def _qr_code(link: str) -> Markup:
    return Markup(segno.make(link, error="l").svg_inline(omitsize=True, light="#fff", border=3, title="QR code"))


ROOM = Room()


def talk_styles() -> Markup:
    return Markup(
        font_faces("/watch/typeface?file=")
        + FILES.text(*STYLES, "conversation.css", "conversation_panel.css", "talk.css")
    )


@viewers_endpoint
def viewers_page(_: Request) -> HTMLResponse:
    """Serves a plain page, so that a viewer never reaches Streamlit."""
    return HTMLResponse(macros("room").page(talk_styles(), FILES.script("talk/phone.js"), MOST_CHARS))


async def serve_viewer(socket: WebSocket) -> None:
    await socket.accept()
    if ROOM.viewers >= MOST_VIEWERS:
        await socket.send_json(_message("full"))
        await socket.close(WS_1013_TRY_AGAIN_LATER)
        return
    voter = socket.cookies.get(VOTER_COOKIE, "")[:32]
    ROOM.viewers += 1
    try:
        async with (
            closing_on_fault(socket, fault_for_viewers),
            ROOM.channel.sending_to(socket, lambda: ROOM.favourite_of(voter)),
        ):
            await _take_messages(socket, voter)
    finally:
        ROOM.viewers -= 1


async def _take_messages(socket: WebSocket, voter: str) -> None:
    while True:
        message = await socket.receive()
        if message["type"] == "websocket.disconnect":
            return
        with suppress(ValidationError, MassGenError):
            sent = _MESSAGE.validate_json(message.get("text") or "")
            if isinstance(sent, _Question):
                await socket.send_json({"refusal": ROOM.ask(voter, sent.text)})
            else:
                await asyncio.to_thread(ROOM.vote, voter, sent)
                ROOM.channel.wake()
        await asyncio.sleep(_PAUSE_AFTER_MESSAGE_S)
