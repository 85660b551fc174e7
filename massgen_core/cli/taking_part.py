"""`massgen pause`, `tell`, `interview`, `probe` and `turn`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from massgen_core.analysis.reading import reading_of
from massgen_core.analysis.record import run_record
from massgen_core.api.taking_part import inquire, opened, seat_of
from massgen_core.cli.output import Style, print_json
from massgen_core.cli.pauses import turn_in_words
from massgen_core.cli.run import watch
from massgen_core.cli.terminal import printable, result, say, stop_on_kill
from massgen_core.config.schema import Team
from massgen_core.findings.run import inquiries
from massgen_core.findings.run.inquiry_records import interview_record, probe_record, turn_record
from massgen_core.inquiry.orders import InquiryOrder, prepare_interview, prepare_probe
from massgen_core.models.warmup import load_in_own_process
from massgen_core.protocol.inquiries import Inquiry, Interview, Probe
from massgen_core.protocol.seat import Reply
from massgen_core.runtime import taking_part
from massgen_core.runtime.attachments import read_file
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.teams.requirements import downloads_ahead


def pause(run_id: str) -> int:
    with Store() as store:
        taking_part.pause(store, run_id)
        when = "is paused" if store.state(run_id).pause else "pauses when the step under way ends"
    say(f"The run {when}. To go on: massgen resume {run_id}")
    return 0


def tell(run_id: str, text: str, to: str | None, paths: Sequence[Path], as_json: bool) -> int:
    with Store() as store:
        told = taking_part.tell(store, opened(store, run_id), text, {}, to, [read_file(path) for path in paths])
        for warning in told.warnings:
            say(f"Warning: {warning}")
        if told.what_if:
            say("The team had decided, so the note starts a what-if from that point.")
            return watch(store, told.what_if, Style(as_json))
        state = store.state(told.run_id)
    if told.is_repeat:
        say(f"Run {told.run_id} has that note already.")
    elif state.shown_status == "running":
        say("The note enters when the step under way ends.")
    else:
        say(f"The note is answered when the run goes on: massgen resume {run_id}")
    if as_json:
        print_json(run_record(state).model_dump(mode="json"))
    return 0


def interview(run_id: str, agent: str, question: str, as_json: bool) -> int:
    streams, shown = sys.stdout.isatty() and not as_json, ""

    def stream(so_far: Inquiry) -> None:
        nonlocal shown
        assert isinstance(so_far, Interview)
        if streams:
            is_another_try = not so_far.reply.startswith(shown)
            print(printable(f"\n{so_far.reply}" if is_another_try else so_far.reply[len(shown) :]), end="", flush=True)
            shown = so_far.reply

    with Store() as store:
        order = prepare_interview(store, opened(store, run_id), agent, question, {})
        _get_ready(store, order)
        done = inquire(store, order, stream)
    assert isinstance(done, Interview)
    if as_json:
        print_json(interview_record(done).model_dump(mode="json"))
        return 0
    if not shown.startswith(done.reply):
        stream(done)
    result("" if streams else done.reply)
    say(
        " ".join([*inquiries.remarks_on(done), inquiries.OWN_ACCOUNT, f"It took {inquiries.inquiry_cost(done.usage)}."])
    )
    return 0


def probe(run_id: str, agent: str, repeats: int, as_json: bool) -> int:
    with Store() as store:
        state = opened(store, run_id)
        order, move = prepare_probe(store, state, agent, {}, repeats)
        say(f"The probe takes {inquiries.probe_offer(state, move, repeats)}.")
        _get_ready(store, order)
        done = inquire(store, order)
        reading = reading_of(state, notes_on(store, run_id))
    assert isinstance(done, Probe)
    if as_json:
        print_json(probe_record(state, done).model_dump(mode="json"))
        return 0
    result(f"{inquiries.verdict(state, done)}\n{inquiries.method(state, reading, done)}\n")
    for each in done.conditions:
        dots = "●" * each.moved + "○" * (each.of - each.moved) + "?" * each.unclear
        result(f"{dots}  {inquiries.condition_title(state, done, each)}: {inquiries.tally(each)}")
    say(f"It took {inquiries.inquiry_cost(done.usage)}.")
    return 0


def turn(run_id: str, reply: Reply | None, agent: str | None, as_json: bool) -> int:
    """Sends a person's reply or, without one, shows what they are asked."""
    with Store() as store:
        seat = seat_of(store, opened(store, run_id), agent)
        if reply is None:
            asked = turn_record(seat)
            if as_json:
                print_json(asked.model_dump(mode="json"))
            else:
                result(turn_in_words(asked))
            return 0
        if launch := taking_part.take_turn(store, seat, reply, {}):
            return watch(store, launch, Style(as_json))
        say("That is in. The others are still at work.")
        if as_json:
            print_json(run_record(store.state(run_id)).model_dump(mode="json"))
    return 0


def _get_ready(store: Store, order: InquiryOrder) -> None:
    for sentence in downloads_ahead([Team(agents=(store.state(order.run_id).team.agent(order.inquiry.agent),))]):
        say(sentence)
    stop_on_kill()
    load_in_own_process()
