"""Pauses a run, gives it a note, takes a person's turn in it, or stops it, from any process. No model is called.

A runner stores the end of a step before it looks in its inbox. So a sender who has posted an item, and then finds a
model still at work, knows that the item will be seen. Otherwise it waits to learn what the runner has made of it.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from massgen_core import events as ev
from massgen_core.config.keys import KeyRemover, with_each_text
from massgen_core.config.limits import MAX_NOTES, MAX_PROMPT_CHARS
from massgen_core.errors import ConfigError, InputError
from massgen_core.models.exchange import File
from massgen_core.protocol import inbox as rules
from massgen_core.protocol.reducer import apply
from massgen_core.protocol.rules import cut_short
from massgen_core.protocol.seat import Reply, Seat
from massgen_core.protocol.state import RunState
from massgen_core.runtime.attachments import KEY_IN_REQUEST, attach, attachment_warnings, keep_files
from massgen_core.runtime.launch import Resumption, prepare_resume
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.inbox import inbox_of, post, take_back
from massgen_core.store.runs import Store
from massgen_core.teams.keys import config_of, keys_for
from massgen_core.text.formats import listed, storable

STOPPED = ev.RunEnded(status="stopped", note="The run was stopped.")

_LOOK_AGAIN_S = 0.02
_MOST_WAIT_S = 3  # a runner that takes longer is loading its models, and has yet to look


@dataclass(frozen=True)
class Told:
    """What became of a note."""

    run_id: str
    """The run that has it, which is a what-if if it came too late for the original."""
    what_if: Resumption | None = None
    """The order to finish that what-if, if it is new."""
    is_repeat: bool = False
    warnings: Sequence[str] = ()


def pause(store: Store, run_id: str) -> None:
    """Has a run pause when the step under way ends."""
    state = _open_to_people(store.state(run_id))
    if not state.is_undecided:
        raise InputError("The team has already decided, so there is no step left to pause before.")
    if not (state.pause and state.is_between_steps):
        post(store, run_id, rules.pause_request(state))


def call_off_pause(store: Store, run_id: str) -> bool:
    """Takes back a request to pause, and says whether there was one."""
    requests = rules.waiting_pauses(store.state(run_id), inbox_of(store, run_id))
    for request in requests:
        take_back(store, run_id, request)
    return bool(requests)


def stop(store: Store, run_id: str) -> None:
    """Stops a run, even a paused one, which no process is carrying out."""
    store.ask_to_stop(run_id)
    if not store.is_live(run_id) and store.exists(run_id):
        _while_paused(store, run_id, _stopping)


def tell(
    store: Store,
    state: RunState,
    text: str,
    typed_keys: Mapping[str, str],
    to: str | None = None,
    files: Sequence[File | ev.Attachment] = (),
    sender: ev.Sender = "presenter",
) -> Told:
    """Gives a note to the team, or to one agent. The same note to the same agents counts once."""
    run_id = state.start.run_id
    note, warnings = _note(store, state, text, typed_keys, to and agent_named(state, to), files, sender)
    if _has(state, note):
        return Told(run_id, is_repeat=True)
    if len(state.notes) + len(rules.waiting_notes(state, inbox_of(store, run_id))) >= MAX_NOTES:
        raise InputError(f"A run can have {MAX_NOTES} notes. Ask a follow-up once it has ended.")
    if state.is_undecided:
        is_new = post(store, _open_to_people(state).start.run_id, note)
        state = _once_seen(store, run_id, lambda now: _has(now, note))
        if _has(state, note) or state.is_undecided:
            return Told(run_id, is_repeat=not is_new, warnings=warnings)
    branch_id = sha256(f"{run_id} {note.id}".encode()).hexdigest()[:12]
    told = Told(branch_id, is_repeat=True)
    if not store.exists(branch_id):
        what_if = WhatIf(_steps_to_reuse(state), told=note)
        told = Told(branch_id, prepare_branch(store, state, what_if, typed_keys, branch_id), warnings=warnings)
    take_back(store, run_id, note)
    return told


def take_turn(store: Store, seat: Seat, reply: Reply, typed_keys: Mapping[str, str]) -> Resumption | None:
    """Sends a person's answer or vote. If the run was waiting only for people, it returns the order to go on."""
    run_id = seat.state.start.run_id
    outcome = with_each_text(seat.outcome(reply), known_keys(store, seat.state, typed_keys).text)
    turn = rules.PersonsTurn(step=seat.step.index, outcome=outcome)
    is_new = post(store, run_id, turn)
    state = _once_seen(store, run_id, lambda now: not rules.waiting_turns(now, [turn]))
    if is_new and state.pause and state.pause.waits_for and not state.steps[-1].waiting_for:
        return prepare_resume(store, state, typed_keys)
    return None


def agent_named(state: RunState, said: str) -> str:
    """Finds an agent by its id or, in any letter case, by its id or name. Raises `InputError`."""
    if said in state.names:
        return said
    typed = said.strip().casefold()
    found = [agent for agent, name in state.roster if typed in (agent.casefold(), name.casefold())]
    if len(found) != 1:
        raise InputError(f"“{said}” is not one agent of this run. Its agents are {listed(list(state.names))}.")
    return found[0]


def known_keys(store: Store, state: RunState, typed_keys: Mapping[str, str]) -> KeyRemover:
    """Makes what takes keys out of a person's words, before those are stored."""
    keys = list(typed_keys.values())
    with suppress(ConfigError):
        keys += keys_for(config_of(store, state).team, typed_keys).values()
    return KeyRemover(keys)


def checked_words(text: str, what: str) -> str:
    text = storable(text.strip())
    if not text:
        raise InputError(f"The {what} is empty. Type it first.")
    if len(text) > MAX_PROMPT_CHARS:
        raise InputError(f"The {what} has {len(text):,} characters; the limit is {MAX_PROMPT_CHARS:,}. Shorten it.")
    return text


def _note(
    store: Store,
    state: RunState,
    text: str,
    typed_keys: Mapping[str, str],
    to: str | None,
    files: Sequence[File | ev.Attachment],
    sender: ev.Sender,
) -> tuple[ev.NoteGiven, list[str]]:
    text = checked_words(text, "note")
    if to in state.dropped or to in state.removed:
        raise InputError(f"{state.names[to]} is no longer in this run. Tell another agent, or the team.")
    attached = attach(state.start.prompt + text, files, state.attachments)[len(state.attachments) :]
    keep_files(store, files, attached)
    typed = ev.NoteGiven(id="", text=text, sender=sender, to=to or None, attachments=attached)
    note = with_each_text(typed, known_keys(store, state, typed_keys).text)
    readers = state.team.without_agents([agent for agent in state.names if to and agent != to])
    warnings = [KEY_IN_REQUEST] * (note is not typed) + attachment_warnings(readers, attached)
    digest = sha256(note.model_dump_json(exclude={"sender"}).encode()).hexdigest()[:16]
    return note.model_copy(update={"id": digest}), warnings


def _has(state: RunState, note: ev.NoteGiven) -> bool:
    return not rules.waiting_notes(state, [note])


def _open_to_people(state: RunState) -> RunState:
    if state.start.study and not state.has_ended:
        raise InputError("This run belongs to a study, whose teams must all be treated alike. Wait for its end.")
    return state


def _steps_to_reuse(state: RunState) -> int:
    """Counts the steps that were finished before the presentation or the run's end."""
    finished = [step for step in state.steps if not step.presents and not step.waiting_for]
    return finished[-1].index + 1 if finished and state.standing else 0


def _once_seen(store: Store, run_id: str, has_entered: Callable[[RunState], bool]) -> RunState:
    """Returns the run once it is clear whether an item that has been posted enters it now, later or never."""
    deadline = time.monotonic() + _MOST_WAIT_S
    while True:
        state = store.state(run_id)
        if state.pause and (amended := _while_paused(store, run_id, _taking_in)):
            return amended
        is_in_doubt = rules.is_due_for_a_look(state) and (state.pause or not has_entered(state))
        if not is_in_doubt or time.monotonic() > deadline:
            return state
        time.sleep(_LOOK_AGAIN_S)


_Amendment = Callable[[RunState, Sequence[rules.Item]], Iterator[ev.Event]]


def _taking_in(state: RunState, inbox: Sequence[rules.Item]) -> Iterator[ev.Event]:
    while event := rules.intake(state, inbox):
        yield event
        state = apply(state, ev.Entry(state.updated_at, event))


def _stopping(state: RunState, _: Sequence[rules.Item]) -> Iterator[ev.Event]:
    yield ev.RunResumed()
    yield from cut_short(state, STOPPED.status, STOPPED.note)


def _while_paused(store: Store, run_id: str, amendment: _Amendment) -> RunState | None:
    """Adds events to a run if it is paused, and returns it. Gives `None` if another process holds the run."""
    if not store.state(run_id).pause:
        return None
    try:
        lock = store.claim(run_id)
    except InputError:
        return None
    try:
        state = store.state(run_id)
        at = ev.whole_ms(max(time.time(), state.updated_at))
        entries = [ev.Entry(at, event) for event in amendment(state, inbox_of(store, run_id))] if state.pause else []
        for entry in entries:
            state = apply(state, entry)
        store.append(state, *entries)
        return state
    finally:
        store.release(lock)
