"""A line for each event that someone who follows a run as text should be told of."""

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.record import not_presented
from massgen_core.findings.run.cards import why_kept
from massgen_core.findings.run.vote import ballot_text
from massgen_core.protocol.state import RunState


def problems(state: RunState, event: ev.Event) -> list[str]:
    names = state.names
    match event:
        case ev.RunStarted():
            return [f"Warning: {warning}" for warning in event.warnings]
        case ev.WarningRaised():
            return [f"Warning: {event.text}"]
        case ev.CallFailed() if event.retry_in_s == 0:
            return [f"  {names[event.agent]}'s call is still to be made. {event.failure.message}"]
        case ev.CallFailed() if event.retry_in_s is not None:
            return [f"  {names[event.agent]} will retry in {event.retry_in_s:g} s. {event.failure.message}"]
        case ev.AgentDropped():
            return [f"  {names[event.agent]} dropped out. {event.failure.message}"]
        case ev.VoteWithheld():
            return [f"  {names[event.agent]} abstained. {event.failure.message}"]
        case ev.RevisionDropped() if event.failure:
            return [f"  {names[event.agent]} keeps its answer. {event.failure.message}"]
        case ev.FinalAnswerGiven() if event.note:
            return [not_presented(event)]
        case ev.RunEnded() if event.note and event.status not in ("stopped", "failed"):  # the summary says those
            return [event.note]
    return []


def developments(state: RunState, event: ev.Event) -> list[str]:
    names = state.names
    match event:
        case ev.RunStarted() | ev.RunResumed():
            return [f"Run {state.start.run_id}"]
        case ev.StepStarted():
            return [step_title(state.steps[-1])]
        case ev.AnswerSubmitted():
            verb = "answered" if event.version == 1 else "revised its answer"
            if event.hit_length_limit:
                verb += ", up to the length limit"
            return [f"  {names[event.agent]} {verb}."]
        case ev.RevisionDropped() if event.repeats:
            return [f"  {names[event.agent]} keeps its answer: {why_kept(state, event)}."]
        case ev.VoteCast():
            return [f"  {ballot_text(state, event)}"]
    return []
