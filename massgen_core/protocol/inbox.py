"""What people send to a run that has not ended, and when it enters. Only one process writes a run's events.

Whether an item is still waiting follows from the run's state, so none enters twice, whatever is killed when.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from massgen_core import events as ev
from massgen_core.protocol.state import RunState


class PauseRequest(ev.Fact):
    type: Literal["pause_request"] = "pause_request"
    after_steps: int

    @property
    def id(self) -> str:
        return f"pause {self.after_steps}"


class PersonsTurn(ev.Fact):
    """A person's answer or vote in the step with that index."""

    type: Literal["persons_turn"] = "persons_turn"
    step: int
    outcome: Annotated[ev.Outcome, Field(discriminator="type")]

    @property
    def id(self) -> str:
        return f"turn {self.step} {self.outcome.agent}"


Item = ev.NoteGiven | PauseRequest | PersonsTurn


def pause_request(state: RunState) -> PauseRequest:
    """A request to pause after the step under way or, if the run has just left a pause, after the next."""
    return PauseRequest(after_steps=max(len(state.steps), state.paused_after + 1))


def waiting_notes(state: RunState, inbox: Sequence[Item]) -> list[ev.NoteGiven]:
    entered = {note.given.id for note in state.notes}
    return [item for item in inbox if isinstance(item, ev.NoteGiven) and item.id not in entered]


def waiting_turns(state: RunState, inbox: Sequence[Item]) -> list[ev.Outcome]:
    turns = [item.outcome for item in inbox if isinstance(item, PersonsTurn) and item.step == len(state.steps) - 1]
    return [outcome for outcome in turns if outcome.agent in state.steps[-1].waiting_for]


def waiting_pauses(state: RunState, inbox: Sequence[Item]) -> list[PauseRequest]:
    return [item for item in inbox if isinstance(item, PauseRequest) and item.after_steps > state.paused_after]


def is_due_for_a_look(state: RunState) -> bool:
    """Whether no model is at work on an undecided run, which is when it takes what is in its inbox."""
    if state.status != "running" or state.winner:
        return False
    return not state.steps or all(state.team.agent(agent).is_person for agent in state.steps[-1].waiting_for)


def intake(state: RunState, inbox: Sequence[Item]) -> ev.Event | None:
    """The next event that the inbox brings about. Turns end a step, notes enter after it, and a pause comes last."""
    if not is_due_for_a_look(state):
        return None
    if not state.is_between_steps:
        return next(iter(waiting_turns(state, inbox)), None)
    if notes := waiting_notes(state, inbox):
        return notes[0]
    steps = len(state.steps)
    is_asked = any(request.after_steps <= steps for request in waiting_pauses(state, inbox))
    is_stepping = state.step_by_step and steps > max(state.paused_after, 0)
    has_failed = steps and not state.standing
    return ev.RunPaused() if (is_asked or is_stepping) and not (state.pause or has_failed) else None
