"""Everything that can happen in a run. The stored list of these events is the only record of it.

Stored runs must keep opening. A new field needs a default, which then never changes. Any other change needs a
migration.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, PlainSerializer, TypeAdapter

from massgen_core.config.stored import StoredTeam
from massgen_core.validation import FailsFast

StepKind = Literal["answer", "vote", "revise", "runoff", "rank", "present"]
Purpose = Literal["answer", "ballot", "ballot_again", "score", "reason", "revise", "present", "position"]
Ending = Literal["completed", "failed", "timed_out", "over_budget", "stopped"]
Phase = Ending | Literal["running", "interrupted"]
Status = Phase | Literal["paused"]
"""A run's phase as people are told it. A paused run has not ended, so its phase is "running"."""
Sender = Literal["presenter", "room"]
DecidedBy = Literal[
    "unanimous",
    "majority",
    "plurality",
    "runoff",
    "ranking",
    "agreement",
    "draw",
    "uncontested",
    "fallback",
    "imported",
]


class Fact(FailsFast):
    model_config = ConfigDict(frozen=True)


class Message(Fact):
    role: Literal["system", "user", "assistant"]
    content: str


class Usage(Fact):
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    """The cost, or `None` when the price is unknown."""
    estimated: bool = False
    """Whether the counts come from the length of the text, because the provider reported none."""


class TotalUsage(Fact):
    """The usage of several calls that are no part of a run, such as an analyst's."""

    calls: int = Field(default=0, ge=0)
    input_tokens: int = Field(default=0, ge=0)
    output_tokens: int = Field(default=0, ge=0)
    cost_usd: float | None = Field(default=0.0, ge=0, allow_inf_nan=False)
    """The cost, or `None` when the price is unknown."""
    estimated: bool = False

    def plus(self, more: "TotalUsage") -> "TotalUsage":
        cost_usd = None
        if self.cost_usd is not None and more.cost_usd is not None:
            cost_usd = self.cost_usd + more.cost_usd
        return TotalUsage(
            calls=self.calls + more.calls,
            input_tokens=self.input_tokens + more.input_tokens,
            output_tokens=self.output_tokens + more.output_tokens,
            cost_usd=cost_usd,
            estimated=self.estimated or more.estimated,
        )


class Failure(Fact):
    kind: str
    message: str
    """The cause and the fix, for people."""


class Source(Fact):
    url: str
    title: str = ""


class Phrase(Fact):
    """A piece of an agent's reason for a vote or a revision: its words, or its label for `agent`'s answer."""

    text: str
    agent: str | None = None


class Exchange(Fact):
    """An earlier prompt in the same conversation, and the team's final answer to it."""

    prompt: str
    answer: str


class Attachment(Fact):
    """A file that came with the prompt. Text is kept here; the store keeps other content by its digest."""

    name: str
    media_type: str
    text: str = ""
    sha256: str = ""
    size_bytes: int = 0
    longest_side_px: int = 0
    """An image's longer side. This and `size_bytes` are 0 if they are not known."""
    unread: str = ""
    """What `text` lacks of the file, such as its pictures, in words for people."""


class Branch(Fact):
    """Where a what-if leaves another run, whose first `step` steps it reuses."""

    run_id: str
    step: int
    changes: tuple[str, ...] = ()
    """What is different from there on, for people."""


class RunStarted(Fact):
    type: Literal["run_started"] = "run_started"
    run_id: str
    prompt: str
    team: StoredTeam
    seed: int
    warnings: tuple[str, ...] = ()
    follows: str | None = None
    history: tuple[Exchange, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    branch: Branch | None = None
    example: bool = False
    """Whether it is a recorded run that ships with the product. Those stay out of lists and statistics."""
    imported_from: str = ""
    """The other program that made this run, with its version. Its calls and ballot orders are unknown."""
    study: str | None = None
    """The study that this run was made for. There can be thousands, so they stay out of the list of runs."""
    version: str = ""
    """The release that made it, if that was recorded."""
    protocol_version: int = 1
    answer_form: str = ""
    """In a study with keys, how each writing call is asked to end, so that its answer can be graded."""
    asks_for_positions: bool = False
    """Whether each writer is asked for its position in one line, and for its reason for a revision."""
    first_answers_from: dict[str, str] = Field(default_factory=dict)
    """In a search, the run that each agent's first answer was copied from. That run paid for it."""

    @property
    def protocol(self) -> str:
        return self.team.orchestrator.protocol


class RunResumed(Fact):
    type: Literal["run_resumed"] = "run_resumed"
    step_by_step: bool | None = None
    """Whether it pauses after each step from here on, or `None` if that is as before."""


class RunPaused(Fact):
    """The run waits, with no process and no clock, until it is resumed."""

    type: Literal["run_paused"] = "run_paused"
    waits_for: tuple[str, ...] = ()
    """The people whose turn it is. With none, the pause is between two steps."""


class NoteGiven(Fact):
    """A person's fact or objection entered the run, between two steps."""

    type: Literal["note_given"] = "note_given"
    id: str
    text: str
    sender: Sender = "presenter"
    to: str | None = None
    """The one agent that gets it, or `None` for all."""
    attachments: tuple[Attachment, ...] = ()


class UsageImported(Fact):
    """An imported run's totals. A count of 0, or a cost of `None`, means that it was not recorded."""

    type: Literal["usage_imported"] = "usage_imported"
    calls: int = 0
    usage: Usage = Usage()


class TeamChanged(Fact):
    """A what-if begins here: `team` goes on, without `removed`, and every agent is given `note`."""

    type: Literal["team_changed"] = "team_changed"
    team: StoredTeam
    removed: tuple[str, ...] = ()
    note: str = ""


class ModelProgressed(Fact):
    """A local model got closer to ready. `done` and `total` count bytes or tensors."""

    type: Literal["model_progressed"] = "model_progressed"
    model: str
    stage: Literal["downloading", "converting", "loading", "ready", "failed"]
    done: int = 0
    total: int = 0
    download_bytes: int = 0
    """The size of the whole download, given at every stage once it is known."""
    convert_bytes: int = 0
    """The size of the weights that have to be converted, given at every stage once it is known."""


class WarningRaised(Fact):
    type: Literal["warning_raised"] = "warning_raised"
    text: str


class StepStarted(Fact):
    """A step began. Every event up to the next `StepStarted` belongs to it."""

    type: Literal["step_started"] = "step_started"
    kind: StepKind
    round: int
    shown: dict[str, tuple[str, ...]]
    """For each agent that takes part, the authors of the answers it sees, in the order it sees them."""
    offers_revision: bool = False
    after_note: bool = False
    """Whether it is the revision by those who have just been given a note."""


class CallStarted(Fact):
    """One request went out. A retry starts the same `call` again."""

    type: Literal["call_started"] = "call_started"
    call: str
    agent: str
    purpose: Purpose
    about: str | None = None
    """The author of the one answer being scored or explained."""
    messages: Annotated[Sequence[Message], AfterValidator(tuple), PlainSerializer(tuple, tuple[Message, ...])] = ()
    """What was sent. In a run read from the store, they are put together only when they are looked at."""
    continues: int = 0
    """How many paused calls of the same turn it goes on from. Their replies were sent after `messages`."""
    writers_held_back: bool = False
    """Whether the team has tools that may change things, and this call was offered none of them."""


class TextStreamed(Fact):
    type: Literal["text_streamed"] = "text_streamed"
    call: str
    text: str = ""
    thinking: str = ""
    searches: tuple[str, ...] = ()


class ToolRequest(Fact):
    """A model's request to use a tool."""

    id: str
    tool: str
    arguments: str
    """The arguments as the model wrote them, which should be JSON."""

    @property
    def short_name(self) -> str:
        """The tool's name without its server's."""
        return self.tool.split("__", 2)[-1]


class CallFinished(Fact):
    type: Literal["call_finished"] = "call_finished"
    call: str
    text: str
    thinking: str = ""
    hit_length_limit: bool = False
    unknown_ending: str = ""
    """The provider's own word for why the reply ended, where we do not know that it means a whole reply."""
    yes_probability: float | None = None
    searches: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    usage: Usage = Usage()
    paused: bool = False
    """Whether the model has not finished, and goes on from here in a further call of the same turn."""
    to_send_back: str = ""
    """If `paused`, the reply as JSON in the provider's own form, which that further call must repeat."""
    tool_requests: tuple[ToolRequest, ...] = ()
    """The tools that the model has paused for, if any."""
    position: str = ""
    because: str = ""
    """What stood in the tags that ended the reply, which are not in `text`."""


class ToolStarted(Fact):
    """A tool is about to be called. This is stored first, so that a resume knows of a write whose result was lost."""

    type: Literal["tool_started"] = "tool_started"
    call: str
    number: int
    """The request's index in that call's `tool_requests`."""
    may_write: bool = False


class ToolFinished(Fact):
    """The result of a tool request, which goes back to the model. A refused request has no `ToolStarted`."""

    type: Literal["tool_finished"] = "tool_finished"
    call: str
    number: int
    ok: bool
    text: str
    sources: tuple[Source, ...] = ()
    """The pages and files that the result came from. A file has a title and no address."""
    is_unknown: bool = False
    """Whether the tool was called and gave no reply, so that it may or may not have acted."""
    is_late: bool = False
    """Whether it was recorded on resuming, in which case its time does not say how long the tool took."""


class CallFailed(Fact):
    """A request failed, or could not be sent at all, in which case it has no `usage`."""

    type: Literal["call_failed"] = "call_failed"
    call: str
    agent: str
    purpose: Purpose
    failure: Failure
    usage: Usage | None = None
    retry_in_s: float | None = None
    """The wait before the next attempt, or `None` when the call is given up."""


class AnswerSubmitted(Fact):
    type: Literal["answer_submitted"] = "answer_submitted"
    agent: str
    version: int
    text: str
    hit_length_limit: bool = False
    unknown_ending: str = ""
    position: str = ""
    """The author's own line on what it concludes, if it gave one."""
    because: tuple[Phrase, ...] = ()
    """In a revision, the author's own account of what made it change or hold."""


class AgentDropped(Fact):
    type: Literal["agent_dropped"] = "agent_dropped"
    agent: str
    failure: Failure


class RevisionDropped(Fact):
    """The agent keeps its answer: the revision repeated a standing one, or failed."""

    type: Literal["revision_dropped"] = "revision_dropped"
    agent: str
    repeats: str | None = None
    failure: Failure | None = None
    because: tuple[Phrase, ...] = ()
    """If it repeated its own answer, its own account of what made it hold."""


class VoteCast(Fact):
    type: Literal["vote_cast"] = "vote_cast"
    agent: str
    choice: str
    version: int
    reason: tuple[Phrase, ...] = ()
    wants_revision: bool = False
    scores: dict[str, float] = Field(default={})
    """On a score ballot, the probability of "yes" for each author's answer."""
    ranking: tuple[str, ...] = ()
    """In a ranking, every author that it was shown, best first. `choice` is the first."""


class VoteWithheld(Fact):
    type: Literal["vote_withheld"] = "vote_withheld"
    agent: str
    failure: Failure


class WinnerDecided(Fact):
    type: Literal["winner_decided"] = "winner_decided"
    agent: str
    version: int
    decided_by: DecidedBy
    counted_step: int | None = None
    """The index of the step whose votes count."""
    drawn_among: tuple[str, ...] = ()
    agreed: tuple[str, ...] = ()
    """The agents that gave the winning answer, its author included, if that decided the run with no vote."""


class FinalAnswerGiven(Fact):
    type: Literal["final_answer_given"] = "final_answer_given"
    text: str
    presented: bool
    """Whether a presenter wrote it. If not, it is the winning answer as it was written."""
    note: str = ""
    """Why it was not presented, if that was not the plan."""
    position: str = ""
    """The presenter's own line. `RunState.final_position` also covers an answer that stands as it was written."""


class RunEnded(Fact):
    type: Literal["run_ended"] = "run_ended"
    status: Ending
    note: str = ""


Outcome = AnswerSubmitted | AgentDropped | RevisionDropped | VoteCast | VoteWithheld
"""How one agent's part in a step ended."""

Event = (
    RunStarted
    | RunResumed
    | RunPaused
    | NoteGiven
    | UsageImported
    | TeamChanged
    | ModelProgressed
    | WarningRaised
    | StepStarted
    | CallStarted
    | TextStreamed
    | CallFinished
    | CallFailed
    | ToolStarted
    | ToolFinished
    | Outcome
    | WinnerDecided
    | FinalAnswerGiven
    | RunEnded
)

EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


@dataclass(frozen=True)
class Entry:
    """An event in the log, with its time in seconds since the epoch."""

    at: float
    event: Event


def whole_ms(seconds: float) -> float:
    """Rounds a time to the millisecond. Events are timed so, which lets a portable run write their times briefly."""
    return round(seconds, 3)
