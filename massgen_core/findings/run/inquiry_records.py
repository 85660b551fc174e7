"""The records of an interview, a probe and a person's turn: JSON that outside programs rely on."""

from typing import Literal

from pydantic import BaseModel

from massgen_core.events import TotalUsage
from massgen_core.findings.run.inquiries import verdict
from massgen_core.findings.run.seats import seat_task
from massgen_core.protocol.inquiries import Interview, Probe
from massgen_core.protocol.seat import Seat
from massgen_core.protocol.state import RunState


class InterviewRecord(BaseModel):
    agent: str
    question: str
    reply: str
    usage: TotalUsage
    hit_length_limit: bool


class ConditionRecord(BaseModel):
    without: str | None
    """`None` for the repeats with everything, or else an agent's id, "note" or "all"."""
    moved: int
    of: int
    unclear: int


class ProbeRecord(BaseModel):
    agent: str
    version: int
    verdict: str
    conditions: list[ConditionRecord]
    usage: TotalUsage


class TurnRecord(BaseModel):
    agent: str
    kind: Literal["answer", "revise", "vote", "rank"]
    task: str
    prompt: str
    notes: list[str]
    answers: dict[str, str]
    """The answers to read, by label."""
    may_revise: bool


def interview_record(interview: Interview) -> InterviewRecord:
    return InterviewRecord.model_validate(interview, from_attributes=True)


def probe_record(state: RunState, probe: Probe) -> ProbeRecord:
    conditions = [
        ConditionRecord(
            without=None if each.without == "nothing" else each.author or each.without,
            moved=each.moved,
            of=each.of,
            unclear=each.unclear,
        )
        for each in probe.conditions
    ]
    if probe.conditions[-1].without != "all":  # the one thing that it had was all
        conditions.append(conditions[-1].model_copy(update={"without": "all"}))
    said = verdict(state, probe)
    return ProbeRecord(agent=probe.agent, version=probe.version, verdict=said, conditions=conditions, usage=probe.usage)


def turn_record(seat: Seat) -> TurnRecord:
    step = seat.step
    kind: Literal["answer", "revise", "vote", "rank"] = "answer" if step.kind == "answer" else "revise"
    if step.is_vote:
        kind = "rank" if step.is_ranking else "vote"
    return TurnRecord(
        agent=seat.agent,
        kind=kind,
        task=seat_task(seat),
        prompt=seat.state.start.prompt,
        notes=[note.given.text for note in seat.state.notes_for(seat.agent)],
        answers={label: answer.text for label, answer in seat.answers.items()},
        may_revise=step.offers_revision,
    )
