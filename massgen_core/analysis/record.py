"""The run record: the JSON that outside programs rely on. Fields may be added, never changed."""

from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from massgen_core import events as ev
from massgen_core.analysis.tool_use import arguments_of
from massgen_core.analysis.votes import because_text, reason_text
from massgen_core.protocol.state import RunState, ToolUse
from massgen_core.protocol.writes import writes_notice


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)


class AgentRecord(_Record):
    id: str
    name: str
    model: str
    error: str | None


class AnswerRecord(_Record):
    agent: str
    version: int
    text: str
    hit_length_limit: bool
    position: str | None = None
    because: str | None = None


class VoteRecord(_Record):
    voter: str
    for_: str = Field(alias="for")
    version: int
    reason: str
    counted: bool
    round: int
    runoff: bool
    shown: tuple[str, ...]
    ranking: tuple[str, ...] = ()


class ToolCallRecord(_Record):
    agent: str
    tool: str
    arguments: JsonValue
    """The arguments as an object or, if the model sent no such thing, as its text."""
    ok: bool
    may_have_written: bool = False
    """Whether it can change things and gave no reply, so that it may have been carried out although it is not `ok`."""


class NoteRecord(_Record):
    text: str
    from_: ev.Sender = Field(alias="from")
    to: str | None
    """The one agent that got it, or `None` for all."""


class UsageRecord(_Record):
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    estimated: bool


class RunRecord(_Record):
    id: str
    prompt: str
    status: ev.Status
    final_answer: str | None
    winner: str | None
    decided_by: ev.DecidedBy | None
    tally: dict[str, int]
    warnings: list[str]
    agents: list[AgentRecord]
    answers: list[AnswerRecord]
    votes: list[VoteRecord]
    usage: UsageRecord
    started_at: datetime
    duration_s: float
    seed: int
    follows: str | None
    branch_of: str | None
    imported_from: str | None
    protocol: str = "vote"
    points: dict[str, float] = {}
    presenter: str | None = None
    tool_calls: list[ToolCallRecord] = []
    agreed: tuple[str, ...] = ()
    final_position: str | None = None
    notes: list[NoteRecord] = []


def run_record(state: RunState) -> RunRecord:
    counted, spending = state.counted_step, state.spending
    errors = agent_errors(state)
    return RunRecord(
        id=state.start.run_id,
        prompt=state.start.prompt,
        status=state.shown_status,
        final_answer=state.final.text if state.final else None,
        winner=state.winner.agent if state.winner else None,
        decided_by=state.winner.decided_by if state.winner else None,
        tally=dict(counted.tally.most_common()) if counted else {},
        warnings=run_warnings(state),
        agents=[
            AgentRecord(id=a.id, name=a.name, model=a.backend.model, error=errors.get(a.id)) for a in state.team.agents
        ],
        answers=[_answer(state, answer) for answer in state.answers],
        votes=[
            VoteRecord(
                voter=vote.agent,
                for_=vote.choice,
                version=vote.version,
                reason=reason_text(state, vote),
                counted=step is counted,
                round=step.round,
                runoff=step.kind == "runoff",
                shown=step.shown[vote.agent],
                ranking=vote.ranking,
            )
            for step in state.vote_steps
            for vote in step.votes
        ],
        usage=UsageRecord.model_validate(spending, from_attributes=True),
        started_at=datetime.fromtimestamp(state.started_at, UTC),
        duration_s=round(state.duration_s, 3),
        seed=state.start.seed,
        follows=state.start.follows,
        branch_of=state.start.branch.run_id if state.start.branch else None,
        imported_from=state.start.imported_from or None,
        protocol=state.start.protocol,
        points=counted.points if counted and counted.votes else {},
        presenter=state.presenter,
        tool_calls=[_tool_call(use) for use in state.tool_uses],
        agreed=state.winner.agreed if state.winner else (),
        final_position=state.final_position or None,
        notes=[NoteRecord(text=each.given.text, from_=each.given.sender, to=each.given.to) for each in state.notes],
    )


def _answer(state: RunState, answer: ev.AnswerSubmitted) -> AnswerRecord:
    return AnswerRecord(
        agent=answer.agent,
        version=answer.version,
        text=answer.text,
        hit_length_limit=answer.hit_length_limit,
        position=answer.position or None,
        because=because_text(state, answer) or None,
    )


def _tool_call(use: ToolUse) -> ToolCallRecord:
    arguments = arguments_of(use.request)
    return ToolCallRecord(
        agent=use.agent,
        tool=use.request.tool,
        arguments=use.request.arguments if arguments is None else arguments,
        ok=use.result is not None and use.result.ok,
        may_have_written=use.may_have_written,
    )


def agent_errors(state: RunState) -> dict[str, str]:
    """Gives each agent's latest failure that no retry mended. A call cut off by a stop is no fault of its own."""
    errors: dict[str, str] = {}
    for step in state.steps:
        failures = [(call.agent, call.failure) for call in step.calls.values() if call.purpose != "position"]
        failures += [(agent, getattr(outcome, "failure", None)) for agent, outcome in step.outcomes.items()]
        errors |= {agent: failure.message for agent, failure in failures if failure and failure.kind != "cancelled"}
    return errors


def run_warnings(state: RunState) -> list[str]:
    """Lists everything that a reader of the result should be told."""
    names = state.names
    cut = [
        f"{names[answer.agent]}: version {answer.version} hit the length limit, so it may end abruptly."
        for answer in state.answers
        if answer.hit_length_limit
    ]
    warnings = [*state.warnings, *cut]
    if writes_notice(state):
        warnings.append(writes_notice(state))
    if state.ending_note:
        warnings.append(state.ending_note)
    if state.final and state.final.note:
        warnings.append(not_presented(state.final))
    return warnings


def not_presented(final: ev.FinalAnswerGiven) -> str:
    """Warns that the winning answer stands as it was written, if that was not the plan."""
    return f"{final.note} The winning answer is the final answer." if final.note else ""
