"""Folds events into a state. It records what happened and decides nothing, so old runs never change."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import assert_never, cast

from massgen_core import events as ev
from massgen_core.protocol.state import Call, RunState, Spending, Step, TeamNote, ToolUse


def fold(entries: Iterable[ev.Entry], state: RunState | None = None) -> RunState:
    """The state after `entries`, starting from `state` or from the run's first event."""
    for kind, group in groupby(entries, key=lambda entry: type(entry.event)):
        batch = list(group)
        if kind is ev.TextStreamed:
            batch = _joined(batch)
        for entry in batch:
            state = apply(state, entry)
    if state is None:
        raise ValueError("A run has at least one event.")
    return state


def _joined(batch: list[ev.Entry]) -> list[ev.Entry]:
    """Joins each call's streamed pieces into one. A long run is nearly all pieces, and each would cost a new state."""
    if len(batch) == 1:
        return batch
    by_call: defaultdict[str, list[ev.TextStreamed]] = defaultdict(list)
    for entry in batch:
        piece = cast(ev.TextStreamed, entry.event)
        by_call[piece.call].append(piece)
    joined = []
    for call, pieces in by_call.items():
        text = "".join(piece.text for piece in pieces)
        thinking = "".join(piece.thinking for piece in pieces)
        searches = tuple(query for piece in pieces for query in piece.searches)
        joined.append(ev.TextStreamed(call=call, text=text, thinking=thinking, searches=searches))
    return [ev.Entry(batch[-1].at, piece) for piece in joined]


def apply(state: RunState | None, entry: ev.Entry) -> RunState:
    """The state after one more event."""
    event, at = entry.event, entry.at
    if isinstance(event, ev.RunStarted):
        step_by_step = event.team.orchestrator.step_by_step
        return RunState(start=event, started_at=at, updated_at=at, warnings=event.warnings, step_by_step=step_by_step)
    if state is None:
        raise ValueError("A run begins with run_started.")
    if state.pause or isinstance(event, ev.RunResumed):
        state = _with_time_paused(state, at - state.updated_at)
    state = replace(state, updated_at=at)
    match event:
        case ev.RunResumed():
            step_by_step = state.step_by_step if event.step_by_step is None else event.step_by_step
            return replace(state, status="running", pause=None, step_by_step=step_by_step, models={})
        case ev.RunPaused():
            return replace(state, pause=event, paused_after=state.paused_after if event.waits_for else len(state.steps))
        case ev.NoteGiven():
            return replace(state, notes=(*state.notes, TeamNote(event, len(state.steps))))
        case ev.UsageImported():
            return replace(state, spending=_with_usage(Spending(calls=event.calls), event.usage))
        case ev.TeamChanged():
            return _changed(state, event)
        case ev.ModelProgressed():
            return replace(state, models=state.models | {event.model: event})
        case ev.WarningRaised():
            return replace(state, warnings=(*state.warnings, event.text))
        case ev.StepStarted():
            return replace(state, steps=(*state.steps, _new_step(state, event, at)))
        case ev.CallStarted() | ev.TextStreamed() | ev.CallFinished() | ev.CallFailed():
            step = state.steps[-1]
            step = replace(step, calls=step.calls | {event.call: _call_after(step.calls.get(event.call), event, at)})
            return replace(state, steps=(*state.steps[:-1], step), spending=_spending_after(state.spending, event))
        case ev.ToolStarted() | ev.ToolFinished():
            step = state.steps[-1]
            step = replace(step, calls=step.calls | {event.call: _with_tool_use(step.calls[event.call], event, at)})
            return replace(state, steps=(*state.steps[:-1], step))
        case ev.AnswerSubmitted():
            return replace(_with_outcome(state, event), standing=state.standing | {event.agent: event})
        case ev.AgentDropped():
            return replace(_with_outcome(state, event), dropped=state.dropped | {event.agent: event.failure})
        case ev.RevisionDropped() | ev.VoteCast() | ev.VoteWithheld():
            return _with_outcome(state, event)
        case ev.WinnerDecided():
            return replace(state, winner=event)
        case ev.FinalAnswerGiven():
            return replace(state, final=event)
        case ev.RunEnded():
            return replace(state, status=event.status, ending_note=event.note)
        case _:
            assert_never(event)


_CallEvent = ev.CallStarted | ev.TextStreamed | ev.CallFinished | ev.CallFailed


def _with_time_paused(state: RunState, seconds: float) -> RunState:
    if not state.steps:
        return state
    step = replace(state.steps[-1], paused_s=state.steps[-1].paused_s + seconds)
    return replace(state, paused_s=state.paused_s + seconds, steps=(*state.steps[:-1], step))


def _changed(state: RunState, change: ev.TeamChanged) -> RunState:
    """Begins a what-if. The original paid for the steps up to here, and the note of a second one repeats the first."""
    reused, notes = len(state.steps), state.notes
    if text := change.note.removeprefix(state.change.note if state.change else "").strip():
        notes += (TeamNote(ev.NoteGiven(id=f"what-if {len(notes)}", text=text), reused, has_a_round=False),)
    standing = {agent: answer for agent, answer in state.standing.items() if agent not in change.removed}
    state = replace(state, change=change, standing=standing, notes=notes)
    return replace(state, spending=Spending(), reused_steps=reused, paused_after=reused)


def _new_step(state: RunState, event: ev.StepStarted, at: float) -> Step:
    return Step(
        index=len(state.steps),
        kind=event.kind,
        round=event.round,
        shown=event.shown,
        offers_revision=event.offers_revision,
        started_at=at,
        standing=state.standing,
        ordinal=1 + sum((each.kind, each.after_note) == (event.kind, event.after_note) for each in state.steps),
        protocol=state.start.protocol,
        after_note=event.after_note,
    )


def _with_outcome(state: RunState, outcome: ev.Outcome) -> RunState:
    step = state.steps[-1]
    return replace(state, steps=(*state.steps[:-1], replace(step, outcomes=step.outcomes | {outcome.agent: outcome})))


def _call_after(call: Call | None, event: _CallEvent, at: float) -> Call:
    if isinstance(event, ev.CallStarted):
        attempt = Call(
            event.agent,
            event.purpose,
            at,
            event.about,
            event.messages,
            continues=event.continues,
            writers_held_back=event.writers_held_back,
        )
        if call is None:
            return attempt
        interrupted = call.interrupted
        if call.ended_at is None or any(last.failure.kind == "interrupted" for last in call.failures[-1:]):
            interrupted += (replace(call, interrupted=()),)
        return replace(
            attempt, started_at=call.started_at, failures=call.failures, retried_at=at, interrupted=interrupted
        )
    if isinstance(event, ev.CallFailed):
        call = call or Call(event.agent, event.purpose, at)
        return replace(call, failures=(*call.failures, event), ended_at=at)
    assert call is not None
    if isinstance(event, ev.CallFinished):
        uses = tuple(ToolUse(call.agent, request) for request in event.tool_requests)
        call = replace(call, text=event.text, thinking=event.thinking, searches=event.searches)
        return replace(call, reply=event, ended_at=at, tool_uses=uses)
    return replace(
        call,
        text=call.text + event.text,
        thinking=call.thinking + event.thinking,
        searches=call.searches + event.searches,
    )


def _with_tool_use(call: Call, event: ev.ToolStarted | ev.ToolFinished, at: float) -> Call:
    uses = list(call.tool_uses)
    if isinstance(event, ev.ToolStarted):
        may_write = event.may_write or uses[event.number].may_write  # a call that is made again has two starts
        uses[event.number] = replace(uses[event.number], started_at=at, may_write=may_write)
    else:
        uses[event.number] = replace(uses[event.number], result=event, ended_at=None if event.is_late else at)
    return replace(call, tool_uses=tuple(uses))


def _spending_after(total: Spending, event: _CallEvent) -> Spending:
    if isinstance(event, ev.CallStarted):
        return replace(total, calls=total.calls + 1)
    if isinstance(event, ev.TextStreamed) or event.usage is None:
        return total
    return _with_usage(total, event.usage)


def _with_usage(total: Spending, usage: ev.Usage) -> Spending:
    return replace(
        total,
        input_tokens=total.input_tokens + usage.input_tokens,
        output_tokens=total.output_tokens + usage.output_tokens,
        known_cost_usd=total.known_cost_usd + (usage.cost_usd or 0.0),
        unpriced_calls=total.unpriced_calls + (usage.cost_usd is None),
        estimated=total.estimated or usage.estimated,
    )
