"""The socket of the conversation beside a run or its slides. Only a presenter can open it."""

import asyncio
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.websockets import WebSocket

from dashboard.elements import macros, with_advice
from dashboard.live import steering
from dashboard.live.channel import Channel, closing_on_fault
from dashboard.live.followers import follower
from dashboard.live.lent_keys import lent_to
from dashboard.live.questions import QUESTIONS
from massgen_core.analysis.reading import reading_of
from massgen_core.analysis.replay import hides_a_person, nameless
from massgen_core.errors import MassGenError
from massgen_core.faults import fault_of
from massgen_core.protocol.inbox import waiting_notes
from massgen_core.protocol.state import RunState
from massgen_core.render.html.conversation import conversation_html, probe_offers, probes_html
from massgen_core.render.html.drawing import Parts


class _Say(BaseModel):
    kind: Literal["say"]
    way: str
    text: str


class _Pick(BaseModel):
    """What is to become of a question from the room. With no `way`, it is thrown away."""

    kind: Literal["pick"]
    id: str
    way: str = ""


_Message = _Say | _Pick | steering.Request
_MESSAGE: TypeAdapter[_Message] = TypeAdapter(Annotated[_Message, Field(discriminator="kind")])


class _Conversation:
    def __init__(self, socket: WebSocket) -> None:
        self._run = follower(socket.query_params.get("id", ""))
        self._is_blind = "blind" in socket.query_params
        self._is_on_slides = "slides" in socket.query_params
        self._is_projected = self._is_on_slides and "notes" not in socket.query_params
        self._made_from: object = None
        self._parts: Parts = {}

    def render(self) -> Parts:
        now = self._run.now()
        if now is None:
            return {}
        inbox, questions = self._run.inbox, QUESTIONS.of(self._run.run_id)
        stage = (now.status, now.pause, now.winner, len(now.steps), len(now.answers), len(now.notes))
        made_from = (stage, now.inquiries, inbox, questions, self._run.notes)
        if made_from != self._made_from:
            state = nameless(now) if self._is_blind or hides_a_person(now) else now
            self._made_from = made_from
            self._parts = {
                "said": conversation_html(state, waiting_notes(now, inbox), is_live=True),
                "ways": list(steering.ways_to_speak(state).items()),
                "questions": [] if self._is_projected else [(each.id, each.text) for each in questions],
                "unseen": len(questions) if self._is_projected else 0,
                "status": "running" if any(each.status == "asking" for each in now.inquiries.asked) else "ended",
                **(self._for_slides(state) if self._is_on_slides else {}),
            }
        return self._parts

    def _for_slides(self, state: RunState) -> Parts:
        """Draws what the run's page has in places of its own."""
        reading = reading_of(state, self._run.notes)
        going_on = macros("conversation").going_on(state) if state.pause and state.is_between_steps else ""
        return {
            "steering": going_on or self._run.pausing(),
            "probes": probes_html(state, reading, is_live=True)
            + "".join(map(str, probe_offers(state, reading).values())),
        }

    def carry_out(self, message: _Message) -> Parts:
        """Returns what to tell the presenter of it."""
        run_id, sent = self._run.run_id, steering.Sent()
        try:
            if isinstance(message, _Say):
                sent = steering.say(run_id, message.way, message.text, lent_to(run_id))
            elif isinstance(message, _Pick):
                question = next((each for each in QUESTIONS.of(run_id) if each.id == message.id), None)
                if question and message.way:
                    sent = steering.say(run_id, message.way, question.text, lent_to(run_id), sender="room")
                QUESTIONS.remove(message.id)
            else:
                steering.carry_out(message, run_id)
        except MassGenError as error:
            return {"kind": message.kind, "trouble": with_advice(fault_of("sending that", error))}
        self._run.now(afresh=True)
        return {"kind": message.kind, "whatIf": sent.what_if, "remarks": " ".join(sent.remarks)}


async def serve_conversation(socket: WebSocket) -> None:
    await socket.accept()
    async with closing_on_fault(socket):
        conversation = _Conversation(socket)
        channel = Channel(conversation.render)
        async with channel.sending_to(socket):
            async for text in socket.iter_text():
                with suppress(ValidationError):
                    outcome = await asyncio.to_thread(conversation.carry_out, _MESSAGE.validate_json(text))
                    await socket.send_json({"outcome": outcome})
                channel.wake()
