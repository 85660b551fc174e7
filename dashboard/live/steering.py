"""What a presenter can do to a run from its page or its slides, and how each is carried out. These calls block."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from pydantic import BaseModel

from dashboard import services
from dashboard.live.lent_keys import lend, lent_to
from massgen_core import events as ev
from massgen_core.analysis.replay import hides_a_person
from massgen_core.errors import EngineError
from massgen_core.inquiry.orders import prepare_interview, prepare_probe
from massgen_core.models.exchange import File
from massgen_core.protocol.state import RunState
from massgen_core.runtime import taking_part
from massgen_core.runtime.launch import Resumption, prepare_resume
from massgen_core.store.inquiries import lock_name
from massgen_core.store.live import Signal
from massgen_core.store.readings import StoredReading

TO_THE_TEAM = "tell"


class _Plain(BaseModel):
    kind: Literal["pause", "call off pause", "stop reading"]


class _GoOn(BaseModel):
    kind: Literal["go on"]
    steps: int
    """How many steps the run had in the pause that was on the screen."""
    step_by_step: bool


class _ProbeRequest(BaseModel):
    kind: Literal["probe"]
    agent: str


class _StopInquiry(BaseModel):
    kind: Literal["stop inquiry"]
    id: str


Request = Signal | _Plain | _GoOn | _ProbeRequest | _StopInquiry


def carry_out(request: Request, run_id: str) -> None:
    store = services.store()
    match request:
        case Signal(kind="stop"):
            taking_part.stop(store, run_id)
        case Signal():
            store.send_signal(run_id, request)
        case _Plain(kind="pause"):
            taking_part.pause(store, run_id)
        case _Plain(kind="call off pause"):
            taking_part.call_off_pause(store, run_id)
        case _Plain(kind="stop reading"):
            StoredReading(store, run_id).stop()
        case _GoOn():
            state = store.state(run_id)
            if state.pause and len(state.steps) == request.steps:
                go_on(prepare_resume(store, state, lent_to(run_id), step_by_step=request.step_by_step))
        case _ProbeRequest():
            services.ENGINE.inquire(prepare_probe(store, store.state(run_id), request.agent, lent_to(run_id))[0])
        case _StopInquiry():
            store.ask_to_stop(lock_name(run_id, request.id))


def go_on(launch: Resumption) -> None:
    """Resumes a paused run. It is no fault if another window was quicker."""
    try:
        services.ENGINE.launch(launch)
    except EngineError:
        if services.store().state(launch.run_id).pause:
            raise


def ways_to_speak(state: RunState) -> dict[str, str]:
    """Lists whom a person can tell or ask, each with its label. To single one out would show who is a person."""
    is_late = state.status != "running" or state.winner
    ways = {TO_THE_TEAM: "Tell the team" + ", as a what-if" * bool(is_late)}
    if state.is_veiled or hides_a_person(state):
        return ways
    answered = {answer.agent for answer in state.answers} if is_late else set(state.names)
    models = [agent for agent in state.team.agents if agent.id in answered and not agent.is_person]
    ways |= {f"ask {agent.id}": f"Ask {agent.name}" for agent in models}
    present = [agent for agent in models if agent.id not in (*state.dropped, *state.removed)]
    return ways | {f"tell {agent.id}": f"Tell {agent.name} alone" for agent in present if len(state.names) > 1}


class Sent(NamedTuple):
    what_if: str = ""
    """The id of the what-if that a late note led to."""
    remarks: Sequence[str] = ()


def say(
    run_id: str,
    way: str,
    text: str,
    typed_keys: Mapping[str, str],
    files: Sequence[File | ev.Attachment] = (),
    sender: ev.Sender = "presenter",
) -> Sent:
    """Sends a note or a question in one of the `ways_to_speak`."""
    store, (verb, _, agent) = services.store(), way.partition(" ")
    state = store.state(run_id)
    if verb == "ask":
        services.ENGINE.inquire(prepare_interview(store, state, agent, text, typed_keys, sender))
        return Sent()
    told = taking_part.tell(store, state, text, typed_keys, agent or None, files, sender)
    if told.run_id == run_id:
        return Sent(remarks=["That note has been sent already."] if told.is_repeat else told.warnings)
    lend(told.run_id, typed_keys)
    if told.what_if:
        with suppress(EngineError):  # its page offers to resume it
            services.ENGINE.launch(told.what_if)
    return Sent(told.run_id, told.warnings)
