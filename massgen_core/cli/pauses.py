"""A run that has paused in a terminal: asks a person for their turn, or whether to go on."""

from massgen_core.api.taking_part import labels_in
from massgen_core.cli.terminal import say
from massgen_core.errors import InputError
from massgen_core.findings.run.inquiry_records import TurnRecord, turn_record
from massgen_core.findings.run.pause import paused
from massgen_core.protocol.seat import Reply, Seat, open_seats
from massgen_core.protocol.state import RunState
from massgen_core.runtime import taking_part
from massgen_core.runtime.launch import Resumption, prepare_resume
from massgen_core.store.inbox import inbox_of
from massgen_core.store.runs import Store

_SKIP = "/skip"


def ask_how_to_go_on(store: Store, run_id: str) -> Resumption | None:
    """Returns the order to go on, or `None` to leave the run as it is, which another process may have resumed."""
    while (state := store.state(run_id)).pause:
        try:
            if seats := open_seats(state, inbox_of(store, run_id)):
                launch = taking_part.take_turn(store, seats[0], _reply(seats[0]), {})
            else:
                launch = _after_a_step(store, state)
        except InputError as error:
            say(str(error))
        except (EOFError, KeyboardInterrupt):
            return None
        else:
            if launch:
                return launch
    return None


def turn_in_words(turn: TurnRecord) -> str:
    answers = [f"== Answer {label} ==\n{text}" for label, text in turn.answers.items()]
    return "\n\n".join([turn.prompt, *(f"A note: {note}" for note in turn.notes), *answers, turn.task])


def _after_a_step(store: Store, state: RunState) -> Resumption | None:
    typed = _line(
        f"{paused(state)}. Press Enter for the next step, type a note to the team, or /end to run to the end:"
    )
    if typed.lower() in ("", "/end"):
        return prepare_resume(store, state, step_by_step=not typed)
    told = taking_part.tell(store, state, typed, {})
    for warning in told.warnings:
        say(f"Warning: {warning}")
    return told.what_if


def _reply(seat: Seat) -> Reply:
    turn = turn_record(seat)
    say(f"\nYour turn, {seat.state.names[seat.agent]}.\n\n{turn_in_words(turn)}\n")
    if turn.kind in ("vote", "rank"):
        typed = _line(f"{'The letters, best first' if turn.kind == 'rank' else 'Its letter'}, or {_SKIP}:")
        if typed == _SKIP:
            return Reply(skips=True)
        reason = _line("Why, in a sentence:")
        wants_revision = turn.may_revise and _line("Do you want to revise your answer? [y/N]").lower().startswith("y")
        return Reply(reason=reason, labels=labels_in(typed), wants_revision=wants_revision)
    keeping = " Leave it empty to keep your answer." * (turn.kind == "revise")
    lines = [_line(f"Type it, and end with a line that has only a full stop. Or type {_SKIP}.{keeping}")]
    while lines[-1].strip() != "." and lines not in ([""], [_SKIP]):
        lines.append(input())
    if lines == [_SKIP]:
        return Reply(skips=True)
    text = "\n".join(lines[:-1])
    position = _line("Your conclusion, in a few words:") if text else ""
    return Reply(text, position, _line("Why, in a sentence:") if turn.kind == "revise" else "")


def _line(question: str) -> str:
    say(question)
    return input().strip()
