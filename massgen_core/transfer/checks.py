"""Checks that events from elsewhere make a run that every page can show, at every moment of it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, assert_never

from massgen_core import events as ev
from massgen_core.config.limits import MAX_AGENTS, MAX_INQUIRIES, MAX_NOTES, MAX_REPEATS, MAX_VOTES
from massgen_core.config.schema import PROTOCOLS, Team
from massgen_core.errors import InputError
from massgen_core.protocol.inquiries import Inquiries, Probe
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.labels import spelled
from massgen_core.protocol.reducer import apply
from massgen_core.protocol.state import RunState
from massgen_core.transfer.shapes import LATEST_TIME

_RUN_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_CLOCK_SLIP_S = 60  # a computer's clock can be set back during a run
_LARGEST = 1e15
_MOST_STEPS = 2000
_ONE_LINE = re.compile(r"[^\n\r]{0,2000}")  # well above what a run keeps of a position or a reason

_Checks = Iterator[tuple[object, str]]
"""Conditions, each with what is wrong if it is false. Each is reached only if those before it hold."""


def check_run(entries: Sequence[ev.Entry], name: str, fix: str) -> None:
    """Raises `InputError` at the first event that does not follow from those before it."""
    state = None
    for number, entry in enumerate(entries, 1):
        fault = next((fault for holds, fault in _checks(state, entry) if not holds), None)
        if fault:
            raise InputError(f"{name}, event {number} ({entry.event.type}): {fault}. {fix}")
        state = apply(state, entry)
    if state is None:
        raise InputError(f"{name} has no events. {fix}")
    if state.start.imported_from and not state.change and state.status == "running":
        raise InputError(f"{name} is missing its last event, run_ended. {fix}")


def check_inquiries(inquiries: Inquiries, state: RunState, name: str, fix: str) -> None:
    """Raises `InputError` unless the interviews, probes and polls fit the run."""
    if fault := next((fault for holds, fault in _inquiries(inquiries, state) if not holds), None):
        raise InputError(f"{name}, inquiries: {fault}. {fix}")


def _inquiries(inquiries: Inquiries, state: RunState) -> _Checks:
    yield len(inquiries.asked) <= MAX_INQUIRIES, f"a run may have {MAX_INQUIRIES}"
    yield all(sum(votes.values()) <= MAX_VOTES for votes in inquiries.polls.values()), "a poll has too many votes"
    for each in inquiries.asked:
        yield _RUN_ID.fullmatch(each.id) and each.status == "done", "one is unfinished, or has no proper id"
        yield _in_range(each.model_dump()), "a number is too large"
        versions = {answer.version for answer in state.answers if answer.agent == each.agent}
        yield versions, "one is about an agent that gave no answer"
        if isinstance(each, Probe):
            yield each.version > 1 and each.version in versions, "a probe is about a revision that was not written"
            yield 2 <= len(each.conditions) <= MAX_AGENTS + 2, "a probe has too few or too many conditions"
            for way in each.conditions:
                yield way.moved <= way.of <= way.of + way.unclear <= each.repeats <= MAX_REPEATS, "a count is too large"
                yield way.author in state.names if way.without == "answer" else not way.author, "an author is wrong"


def _checks(state: RunState | None, entry: ev.Entry) -> _Checks:
    event = entry.event
    yield 0 <= entry.at <= LATEST_TIME, "its time is not a date in seconds since 1970"
    yield _in_range(event.model_dump(exclude={"team", "seed", "messages"})), "a number is negative or too large"
    if isinstance(event, ev.RunStarted):
        yield state is None, "the run has already started"
        for run_id in (event.run_id, event.follows, event.branch.run_id if event.branch else None):
            yield run_id is None or _RUN_ID.fullmatch(run_id), "a run id may hold only a-z, 0-9, - and _"
        yield event.follows != event.run_id, "a run cannot follow itself"
        yield event.protocol in PROTOCOLS, "its protocol is not known to this release, which may need an upgrade"
        yield from _team(event.team)
        return
    yield state is not None, "a run begins with run_started"
    assert state is not None
    yield entry.at >= max(state.started_at, state.updated_at - _CLOCK_SLIP_S), "its time is before an earlier event's"
    yield state.status == "running" or isinstance(event, ev.RunResumed), "the run has already ended"
    is_from_people = isinstance(event, ev.RunResumed | ev.NoteGiven | ev.Outcome)
    yield not state.pause or is_from_people, "the run is paused"
    match event:
        case ev.RunPaused():
            yield not state.winner and set(event.waits_for) <= state.names.keys(), "there is nothing to wait for"
        case ev.NoteGiven():
            yield state.is_between_steps, "a note enters between two steps"
            yield event.to is None or event.to in state.names, "its agent is not in the team"
            yield len(state.notes) <= MAX_NOTES, f"a run may have {MAX_NOTES} notes"
        case ev.RunResumed() | ev.UsageImported() | ev.ModelProgressed() | ev.WarningRaised():
            pass
        case ev.TeamChanged():
            yield from _team(event.team)
            yield event.team.orchestrator.protocol == state.start.protocol, "it changes the protocol"
            ids = {agent.id for agent in event.team.agents}
            yield {*state.names, *event.removed} <= ids, "the new team leaves out an agent that the run names"
            yield state.winner is None or state.winner.agent not in event.removed, "it removes the winner"
        case ev.StepStarted():
            yield from _step(state, event)
        case ev.CallStarted() | ev.CallFailed() | ev.TextStreamed() | ev.CallFinished():
            yield from _call(state, event)
        case ev.ToolStarted() | ev.ToolFinished():
            call = state.steps[-1].calls.get(event.call) if state.steps else None
            yield call and event.number < len(call.tool_uses), "no call asked for that tool"
        case ev.AnswerSubmitted() | ev.AgentDropped() | ev.RevisionDropped() | ev.VoteCast() | ev.VoteWithheld():
            yield from _outcome(state, event)
        case ev.WinnerDecided():
            yield from _winner(state, event)
        case ev.FinalAnswerGiven():
            yield state.winner and not state.final, "a final answer comes once, after the winner"
            yield not event.presented or state.presenter, "no step presented it"
            yield _ONE_LINE.fullmatch(event.position), "its position is not one short line"
        case ev.RunEnded():
            yield event.status != "completed" or state.final, "a completed run has a final answer"
        case _:
            assert_never(event)


def _in_range(value: Any) -> bool:
    if isinstance(value, dict | tuple):
        return all(map(_in_range, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int | float) or 0 <= value <= _LARGEST


def _team(team: Team) -> _Checks:
    """Checks the little that the pages rely on, since a stored team is not held to the rules for a config."""
    yield 1 <= len(team.agents) <= MAX_AGENTS, f"a team has 1 to {MAX_AGENTS} agents"
    for texts in ([agent.id for agent in team.agents], [agent.name for agent in team.agents]):
        yield all(texts) and len(set(texts)) == len(texts), "each agent needs an id and a name of its own"


def _step(state: RunState, step: ev.StepStarted) -> _Checks:
    yield len(state.steps) < _MOST_STEPS, f"a run may have {_MOST_STEPS:,} steps"
    kinds = ("revise",) if step.after_note else protocol_of(state.team).steps
    yield step.kind in kinds, "its protocol has no such step"
    yield 1 <= step.round <= len(state.steps) + 1, "its round is out of order"
    yield step.shown and step.shown.keys() <= state.names.keys(), "its agents are not in the team"
    for authors in step.shown.values():
        yield set(authors) <= state.standing.keys(), "it shows an answer that has not been written"
        yield len(set(authors)) == len(authors), "it shows an answer twice"
    yield step.kind == "answer" or state.standing, "there is no answer yet"
    yield not state.final, "the final answer has been given"
    if state.winner or step.kind == "present":
        yield state.winner and step.kind == "present", "the final answer is presented once the winner is decided"
        yield len(step.shown) == 1 and step.shown.keys() <= state.standing.keys(), "one agent with an answer presents"
    if step.kind == "runoff":
        before = state.vote_steps[-1] if state.vote_steps else None
        yield before and before.kind == "vote" and before.votes, "a run-off follows a vote"
    if step.kind == "revise" and not state.start.imported_from:
        yield step.shown.keys() <= state.standing.keys(), "a revision follows an answer"


def _call(state: RunState, event: ev.CallStarted | ev.CallFailed | ev.TextStreamed | ev.CallFinished) -> _Checks:
    yield state.steps, "no step has started"
    step = state.steps[-1]
    if isinstance(event, ev.TextStreamed | ev.CallFinished):
        yield event.call in step.calls, "its call has not started"
    else:
        yield event.agent in step.shown, "its agent has no part in this step"
    if isinstance(event, ev.CallStarted):
        yield event.about is None or event.about in step.standing, "it is about an answer that has not been written"
        yield event.purpose != "position" or event.agent in step.writing, "its agent has written nothing to sum up"


def _outcome(state: RunState, event: ev.Outcome) -> _Checks:
    yield state.steps and not state.winner, "no step is open"
    step = state.steps[-1]
    yield event.agent in step.waiting_for, "its agent has no part in this step, or has had its turn"
    if not isinstance(event, ev.AgentDropped):
        yield step.is_vote == isinstance(event, ev.VoteCast | ev.VoteWithheld), "it is in the wrong kind of step"
    if isinstance(event, ev.AnswerSubmitted | ev.RevisionDropped):
        yield not event.because or event.agent in step.standing, "its because is for a revision, and this is none"
        yield _ONE_LINE.fullmatch(spelled(event.because, lambda _: "?")), "its because is not one short line"
        named = {phrase.agent for phrase in event.because if phrase.agent is not None}
        yield named <= state.names.keys(), "its because names an agent that is not in the team"
    if isinstance(event, ev.AnswerSubmitted):
        yield _ONE_LINE.fullmatch(event.position), "its position is not one short line"
        earlier = sum(answer.agent == event.agent for answer in state.answers)
        yield event.version == earlier + 1, f"its version should be {earlier + 1}"
    elif isinstance(event, ev.RevisionDropped):
        yield event.agent in step.standing, "its agent has no answer to keep"
        yield event.repeats is None or event.repeats in state.standing, "it repeats an answer that was not written"
    elif isinstance(event, ev.VoteCast):
        yield event.choice in step.shown[event.agent], "it is for an answer that the voter was not shown"
        yield event.version == step.standing[event.choice].version, "it is not for the standing version"
        to_rank = step.shown[event.agent] if step.is_ranking else ()
        yield sorted(event.ranking) == sorted(to_rank), "it does not rank the answers that it was asked to"
        yield event.ranking[:1] in ((), (event.choice,)), "its choice is not the first in its ranking"
        named = {*event.scores, *(phrase.agent for phrase in event.reason if phrase.agent is not None)}
        yield named <= state.names.keys(), "it names an agent that is not in the team"


def _winner(state: RunState, winner: ev.WinnerDecided) -> _Checks:
    yield state.winner is None, "the winner is already decided"
    written = {(answer.agent, answer.version) for answer in state.answers}
    yield winner.agent in state.standing and (winner.agent, winner.version) in written, "that answer was not written"
    votes = [step.index for step in state.vote_steps]
    yield winner.counted_step is None or winner.counted_step in votes, "its counted_step is not a vote"
    yield {*winner.drawn_among, *winner.agreed} <= state.names.keys(), "it names an agent that is not in the team"
