"""Takes part in a run from Python: pauses it, tells it something, takes a turn in it, or questions an agent."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from massgen_core.analysis.probes import DEFAULT_REPEATS
from massgen_core.analysis.record import RunRecord, run_record
from massgen_core.api.arguments import as_path, require_id
from massgen_core.api.blocking import blocking
from massgen_core.api.runs import Files, carry_out
from massgen_core.errors import InputError, InquiryError
from massgen_core.findings.run.inquiry_records import (
    InterviewRecord,
    ProbeRecord,
    TurnRecord,
    interview_record,
    probe_record,
    turn_record,
)
from massgen_core.inquiry.inquirer import Inquirer
from massgen_core.inquiry.orders import InquiryOrder, prepare_interview, prepare_probe
from massgen_core.models.routing import load_dotenv
from massgen_core.protocol.inquiries import Inquiry, Interview, Probe
from massgen_core.protocol.seat import Reply, Seat, open_seats
from massgen_core.protocol.state import RunState
from massgen_core.runtime import taking_part
from massgen_core.runtime.attachments import read_file
from massgen_core.runtime.host import Runtime
from massgen_core.store.inbox import inbox_of
from massgen_core.store.runs import Store
from massgen_core.text.formats import listed
from massgen_core.transfer.recordings import stored_run


def pause(run_id: str) -> None:
    """Has a run, in any process, pause when the step under way ends. `resume` goes on with it."""
    require_id(run_id)
    with Store() as store:
        taking_part.pause(store, run_id)


def tell(run_id: str, text: str, *, to: str | None = None, files: Files = ()) -> RunRecord:
    """Gives a note to the team, or `to` one agent, and returns the run as it stands.

    The note enters when the step under way ends. If the team has decided, a what-if is run, and that is returned.
    """
    _require_texts(text, to or "")
    paths = [files] if isinstance(files, str | Path) else files
    attached = [read_file(as_path(file, "file")) for file in paths]
    with Store() as store:
        told = taking_part.tell(store, opened(store, run_id), text, {}, to, attached)
        for warning in told.warnings:
            warnings.warn(warning, stacklevel=2)
        return run_record(blocking(carry_out(store, told.what_if)) if told.what_if else store.state(told.run_id))


def interview(run_id: str, agent: str, question: str) -> InterviewRecord:
    """Asks one agent a question that no other hears. It is reminded of earlier ones. Raises `InquiryError`."""
    _require_texts(agent, question)
    with Store() as store:
        done = inquire(store, prepare_interview(store, opened(store, run_id), agent, question, {}))
    assert isinstance(done, Interview)
    return interview_record(done)


def probe(run_id: str, agent: str, *, repeats: int = DEFAULT_REPEATS) -> ProbeRecord:
    """Tests what made an agent change position, by asking for that revision again. Raises `InquiryError`."""
    _require_texts(agent)
    with Store() as store:
        state = opened(store, run_id)
        done = inquire(store, prepare_probe(store, state, agent, {}, repeats)[0])
    assert isinstance(done, Probe)
    return probe_record(state, done)


def turn(run_id: str, agent: str | None = None) -> TurnRecord:
    """Returns what the person in a team is asked to do now, with the answers that they are shown, unnamed."""
    with Store() as store:
        return turn_record(seat_of(store, opened(store, run_id), agent))


def take_turn(
    run_id: str,
    text: str = "",
    *,
    position: str = "",
    reason: str = "",
    vote: str | Sequence[str] = (),
    revise: bool = False,
    skip: bool = False,
    agent: str | None = None,
) -> RunRecord:
    """Sends the person's answer, or their `vote` by label, and runs on to their next turn or to the end."""
    _require_texts(text, position, reason, *vote)
    reply = Reply(text, position, reason, labels_in(vote) if isinstance(vote, str) else vote, revise, skip)
    with Store() as store:
        launch = taking_part.take_turn(store, seat_of(store, opened(store, run_id), agent), reply, {})
        return run_record(blocking(carry_out(store, launch)) if launch else store.state(run_id))


def opened(store: Store, run_id: str) -> RunState:
    require_id(run_id)
    load_dotenv()
    return stored_run(store, run_id)


def labels_in(typed: str) -> list[str]:
    """Reads labels as people type them, such as "b, a > c"."""
    return "".join(letter if letter.isalpha() else " " for letter in typed).split()


def seat_of(store: Store, state: RunState, agent: str | None) -> Seat:
    seats = open_seats(state, inbox_of(store, state.start.run_id))
    if agent:
        seats = [seat for seat in seats if seat.agent == taking_part.agent_named(state, agent)]
    if not seats:
        raise InputError("It is no person's turn in this run just now.")
    if len(seats) > 1:
        raise InputError(f"It is the turn of {listed([seat.agent for seat in seats])}. Say whose this is.")
    return seats[0]


def inquire(store: Store, order: InquiryOrder, watcher: Callable[[Inquiry], None] = lambda _: None) -> Inquiry:
    """Carries out an inquiry in this process, and raises `InquiryError` unless it is finished."""

    async def carry_on() -> Inquiry:
        async with Runtime(store) as runtime:
            return await (await Inquirer.begin(runtime, order)).finish(watcher)

    ended = blocking(carry_on())
    if ended.status != "done":
        raise InquiryError(f"{ended.trouble or 'It was stopped.'} The run is as it was.")
    return ended


def _require_texts(*values: object) -> None:
    for value in values:
        if not isinstance(value, str):
            raise InputError(f"A text is needed here, and not {type(value).__name__}.")
