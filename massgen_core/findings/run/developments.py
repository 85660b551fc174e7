"""A line for each event that someone who follows a run as text should be told of."""

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.record import not_presented
from massgen_core.analysis.replay import hides_a_person
from massgen_core.analysis.votes import because_text
from massgen_core.findings.run.cards import why_kept
from massgen_core.findings.run.notes import note_title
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
        case ev.NoteGiven():
            return [f"{note_title(state, event)}: “{event.text}”"]
        case _ if hides_a_person(state):  # the person may be reading this
            return []
        case ev.AnswerSubmitted():
            return [f"  {_written(state, event)}"]
        case ev.RevisionDropped() if event.repeats:
            return [f"  {names[event.agent]} keeps its answer: {why_kept(state, event)}.{_reason(state, event)}"]
        case ev.VoteCast():
            return [f"  {ballot_text(state, event)}"]
    return []


def own_account(state: RunState, outcome: ev.Outcome) -> str:
    """Tells of an answer or of keeping one, with its agent's whole line and reason. Without either, it is empty."""
    if isinstance(outcome, ev.AnswerSubmitted) and (outcome.position or outcome.because):
        return _written(state, outcome)
    if isinstance(outcome, ev.RevisionDropped) and outcome.because:
        return f"{state.names[outcome.agent]} kept its answer.{_reason(state, outcome)}"
    return ""


def final_account(state: RunState) -> str:
    author = state.final_author
    return final_line(state.names[author], state.final_position) if author else ""


def final_line(author_name: str, line: str) -> str:
    return f"The final answer, as {author_name} sums it up: “{line}”" if line else ""


def in_own_words(state: RunState, since_step: int = 0) -> list[str]:
    """Gives every own line and reason of the agents' answers, step by step and in the team's order."""
    outcomes = (step.outcomes.get(agent) for step in state.steps[since_step:] for agent in state.names)
    return [said for outcome in outcomes if outcome and (said := own_account(state, outcome))]


def _written(state: RunState, answer: ev.AnswerSubmitted) -> str:
    verb = "answered" if answer.version == 1 else "revised its answer"
    if answer.hit_length_limit:
        verb += ", up to the length limit"
    line = f": “{answer.position}”" if answer.position else "."
    return f"{state.names[answer.agent]} {verb}{line}{_reason(state, answer)}"


def _reason(state: RunState, revision: ev.AnswerSubmitted | ev.RevisionDropped) -> str:
    return f" Its reason: “{because_text(state, revision)}”" if revision.because else ""
