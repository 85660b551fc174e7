"""The state of a run at one moment. Only `reducer.apply` builds one."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from massgen_core import events as ev
from massgen_core.config.schema import Team
from massgen_core.protocol.inquiries import NO_INQUIRIES, Inquiries


@dataclass(frozen=True)
class ToolUse:
    """One request to use a tool, and what has come of it."""

    agent: str
    request: ev.ToolRequest
    started_at: float | None = None
    may_write: bool = False
    result: ev.ToolFinished | None = None
    ended_at: float | None = None

    @property
    def is_open(self) -> bool:
        """Whether the tool has been called, and has not replied."""
        return self.started_at is not None and self.result is None

    @property
    def has_begun(self) -> bool:
        """Whether the tool has been called, or the request refused."""
        return self.started_at is not None or self.result is not None

    @property
    def has_written(self) -> bool:
        """Whether it is a write that its tool has confirmed."""
        return self.may_write and self.result is not None and self.result.ok

    @property
    def may_have_written(self) -> bool:
        """Whether it is a write of which nobody knows the outcome."""
        return self.may_write and (self.result is None or self.result.is_unknown)


@dataclass(frozen=True)
class Call:
    """One request to a model, with its retries."""

    agent: str
    purpose: ev.Purpose
    started_at: float
    about: str | None = None
    messages: Sequence[ev.Message] = ()
    text: str = ""
    thinking: str = ""
    searches: tuple[str, ...] = ()
    reply: ev.CallFinished | None = None
    failures: tuple[ev.CallFailed, ...] = ()
    ended_at: float | None = None
    """The time at which the latest attempt ended, or `None` while one is under way."""
    continues: int = 0
    retried_at: float | None = None
    """When the latest attempt began, if it is not the first."""
    tool_uses: tuple[ToolUse, ...] = ()
    writers_held_back: bool = False
    interrupted: tuple["Call", ...] = ()
    """The earlier attempts that were under way when the run was interrupted, as far as they had got."""

    @property
    def failure(self) -> ev.Failure | None:
        """Why the call was given up, if it was."""
        if self.failures and self.failures[-1].retry_in_s is None:
            return self.failures[-1].failure
        return None

    @property
    def settled(self) -> bool:
        return self.reply is not None or self.failure is not None

    def continued_by(self, later: "Call") -> "Call":
        """Joins this call and the next of its turn into one, for showing. The usage is that of the later call alone."""
        assert self.reply
        text, searches = self.text + later.text, self.searches + later.searches
        thinking = f"{self.thinking}\n\n{later.thinking}".strip()
        if self.reply.tool_requests:  # what it said on its way to a tool is no part of its answer
            text = later.text
            thinking = "\n\n".join(filter(None, [self.thinking, self.text.strip(), later.thinking]))
        joined = replace(later, started_at=self.started_at, text=text, thinking=thinking, searches=searches)
        joined = replace(joined, tool_uses=self.tool_uses + later.tool_uses)
        if later.reply is None:
            return joined
        sources = tuple(dict.fromkeys(self.reply.sources + later.reply.sources))
        whole = {"text": text, "thinking": thinking, "searches": searches, "sources": sources}
        return replace(joined, reply=later.reply.model_copy(update=whole))


@dataclass(frozen=True)
class Step:
    """One stage of a run, in which several agents do the same job at once."""

    index: int
    kind: ev.StepKind
    round: int
    shown: dict[str, tuple[str, ...]]
    offers_revision: bool
    started_at: float
    standing: dict[str, ev.AnswerSubmitted]
    """Each author's answer when the step began."""
    ordinal: int
    """The step's number among the steps of its kind, from 1."""
    calls: dict[str, Call] = field(default_factory=dict)
    outcomes: dict[str, ev.Outcome] = field(default_factory=dict)
    protocol: str = "vote"
    after_note: bool = False
    paused_s: float = 0.0
    """How much of the time until the next step the run was paused or interrupted for."""

    @cached_property
    def derived(self) -> dict[Hashable, Any]:
        """Where analyses keep what they have worked out from this step."""
        return {}

    @property
    def is_vote(self) -> bool:
        """Whether the agents judge answers in it, in whichever way."""
        return self.kind in ("vote", "runoff", "rank")

    @property
    def is_ranking(self) -> bool:
        return self.kind == "rank"

    @property
    def is_open_vote(self) -> bool:
        """Whether every standing answer is judged in it, which is not so in a run-off."""
        return self.kind in ("vote", "rank")

    @property
    def gives_answers(self) -> bool:
        return self.kind in ("answer", "revise")

    @property
    def presents(self) -> bool:
        return self.kind == "present"

    @cached_property
    def writing(self) -> dict[str, Call]:
        """What each agent has written in this step, with the calls of its turn joined into one."""
        turns: dict[str, Call] = {}
        if self.is_vote:
            return turns
        for call in self.calls.values():
            if call.purpose == "position":
                continue
            before = turns.get(call.agent)
            turns[call.agent] = before.continued_by(call) if before and before.reply else call
        return turns

    @property
    def tool_uses(self) -> list[ToolUse]:
        return [use for call in self.calls.values() for use in call.tool_uses if use.has_begun]

    @property
    def waiting_for(self) -> list[str]:
        return [agent for agent in self.shown if agent not in self.outcomes]

    @cached_property
    def votes(self) -> list[ev.VoteCast]:
        return [outcome for outcome in self.outcomes.values() if isinstance(outcome, ev.VoteCast)]

    @cached_property
    def answers(self) -> list[ev.AnswerSubmitted]:
        return [outcome for outcome in self.outcomes.values() if isinstance(outcome, ev.AnswerSubmitted)]

    @property
    def tally(self) -> Counter[str]:
        """Each author's votes or, in a ranking, first places."""
        return Counter(vote.choice for vote in self.votes)

    @cached_property
    def points(self) -> dict[str, float]:
        """Each author's points, most first. Equals are in order of id, so that the order of arrival cannot matter.

        A vote is one point. In a ranking, an answer gets a point for each one ranked below it (a Borda count).
        """
        earned = self._borda_count() if self.is_ranking else self.tally
        return {author: earned[author] for author in sorted(earned, key=lambda author: (-earned[author], author))}

    @property
    def leaders(self) -> list[str]:
        """The authors with most points; nobody until someone has voted."""
        if not self.votes:
            return []
        most = max(self.points.values())
        return [author for author, earned in self.points.items() if earned == most]

    def _borda_count(self) -> Mapping[str, float]:
        """Counts each author's points in a ranking.

        A missing ranking gives its answers equal points. Nobody ranks its own answer, so an agent would otherwise gain
        by abstaining.
        """
        earned = dict.fromkeys(self.standing, 0.0)
        rankings = {vote.agent: vote.ranking for vote in self.votes}
        for voter, shown in self.shown.items():
            if voter in rankings:
                for below, author in enumerate(reversed(rankings[voter])):
                    earned[author] += below
            else:
                for author in shown:
                    earned[author] += (len(shown) - 1) / 2
        return earned


@dataclass(frozen=True)
class TeamNote:
    """A person's note, which those who get it have in every prompt from then on."""

    given: ev.NoteGiven
    step: int
    """The index of the first step in which it could be used."""
    has_a_round: bool = True
    """Whether those who get it write again. A what-if's own note only joins the steps that were due."""

    def has_reached(self, agent: str, step: int) -> bool:
        return self.given.to in (None, agent) and self.step <= step


@dataclass(frozen=True)
class Spending:
    """Totals over every request sent, failed ones included."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    known_cost_usd: float = 0.0
    unpriced_calls: int = 0
    estimated: bool = False

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced_calls else self.known_cost_usd


@dataclass(frozen=True)
class RunState:
    """Everything known about a run."""

    start: ev.RunStarted
    started_at: float
    updated_at: float
    status: ev.Phase = "running"
    pause: ev.RunPaused | None = None
    paused_after: int = -1
    """How many steps there were when it last paused between two."""
    step_by_step: bool = False
    paused_s: float = 0.0
    """The time for which it has been paused or interrupted."""
    steps: tuple[Step, ...] = ()
    standing: dict[str, ev.AnswerSubmitted] = field(default_factory=dict)
    dropped: dict[str, ev.Failure] = field(default_factory=dict)
    models: dict[str, ev.ModelProgressed] = field(default_factory=dict)
    change: ev.TeamChanged | None = None
    reused_steps: int = 0
    """In a what-if, how many steps came before the change."""
    winner: ev.WinnerDecided | None = None
    final: ev.FinalAnswerGiven | None = None
    ending_note: str = ""
    warnings: tuple[str, ...] = ()
    spending: Spending = Spending()
    notes: tuple[TeamNote, ...] = ()
    inquiries: Inquiries = NO_INQUIRIES
    """What people have asked about the run. That is kept beside the events, and the store adds it."""
    is_veiled: bool = False
    """Whether what would show which member is a person has been left out, for an audience."""

    @property
    def shown_status(self) -> ev.Status:
        return "paused" if self.pause else self.status

    @property
    def has_ended(self) -> bool:
        """Whether it is over for good. A paused or interrupted run can still go on."""
        return self.status not in ("running", "interrupted")

    @property
    def is_undecided(self) -> bool:
        """Whether the team has yet to decide, and still can."""
        return not self.has_ended and not self.winner

    @property
    def is_between_steps(self) -> bool:
        """Whether it is undecided, with no step under way. Only then can a note enter."""
        return self.status == "running" and not self.winner and not (self.steps and self.steps[-1].waiting_for)

    def notes_for(self, agent: str) -> list[TeamNote]:
        return [note for note in self.notes if note.given.to in (None, agent)]

    def attachments_for(self, agent: str | None) -> tuple[ev.Attachment, ...]:
        """The prompt's files and those of the notes to that agent or, given `None`, to the whole team."""
        notes = [note.given for note in self.notes if note.given.to in (None, agent)]
        return (*self.start.attachments, *(file for note in notes for file in note.attachments))

    @property
    def attachments(self) -> tuple[ev.Attachment, ...]:
        """Every file in the run, in the order of arrival."""
        return (*self.start.attachments, *(file for note in self.notes for file in note.given.attachments))

    @property
    def team(self) -> Team:
        return self.change.team if self.change else self.start.team

    @property
    def names(self) -> dict[str, str]:
        return dict(self.roster)

    @cached_property
    def roster(self) -> tuple[tuple[str, str], ...]:
        """Each agent's id and name, in a hashable form that can key a cache."""
        return tuple((agent.id, agent.name) for agent in self.team.agents)

    @property
    def duration_s(self) -> float:
        """The time the team worked: without downloading or loading before it, or pauses during it."""
        if not self.steps:
            return 0.0
        return self.updated_at - self.steps[0].started_at - self.paused_s

    @property
    def removed(self) -> tuple[str, ...]:
        return self.change.removed if self.change else ()

    @property
    def answers(self) -> list[ev.AnswerSubmitted]:
        """Every version of every answer, in the order written."""
        return [answer for step in self.steps for answer in step.answers]

    @property
    def tool_uses(self) -> list[ToolUse]:
        return [use for step in self.steps for use in step.tool_uses]

    @property
    def vote_steps(self) -> list[Step]:
        return [step for step in self.steps if step.is_vote]

    @property
    def counted_step(self) -> Step | None:
        """The vote that decided the run."""
        if self.winner is None or self.winner.counted_step is None:
            return None
        return self.steps[self.winner.counted_step]

    @property
    def presenter(self) -> str | None:
        """Who was asked to write the final answer. In a council it need not be the winner."""
        if self.steps and self.steps[-1].presents:
            return next(iter(self.steps[-1].shown))
        return None

    @property
    def final_author(self) -> str | None:
        """Whose words the final answer is."""
        if not (self.final and self.winner):
            return None
        return self.presenter if self.final.presented else self.winner.agent

    @property
    def final_position(self) -> str:
        """The final answer in one line of its author's own, if it gave one."""
        if not (self.final and self.winner):
            return ""
        if self.final.presented:
            return self.final.position
        return self.answer(self.winner.agent, self.winner.version).position

    @property
    def private_texts(self) -> list[str]:
        """What people and models have written in it, none of which may reach the log file."""
        start = self.start
        texts = [start.prompt, *(file.text for file in self.attachments)]
        texts += [text for exchange in start.history for text in (exchange.prompt, exchange.answer)]
        texts += [agent.system_message for agent in self.team.agents]
        texts += [text for step in self.steps for call in step.calls.values() for text in (call.text, call.thinking)]
        texts += [text for answer in self.answers for text in (answer.text, answer.position)]
        replies = [call.reply for step in self.steps for call in step.calls.values() if call.reply]
        texts += [text for reply in replies for text in (reply.position, reply.because)]
        texts += [use.request.arguments for use in self.tool_uses]
        texts += [use.result.text for use in self.tool_uses if use.result]
        texts += [note.given.text for note in self.notes]
        texts += [text for each in self.inquiries.interviews for text in (each.question, each.reply)]
        if self.final:
            texts.append(self.final.text)
        return texts

    def answer(self, agent: str, version: int) -> ev.AnswerSubmitted:
        return next(answer for answer in self.answers if (answer.agent, answer.version) == (agent, version))

    def is_replaced(self, vote_step: Step) -> bool:
        """Whether a revision or a run-off has set this vote aside."""
        if self.counted_step is vote_step:
            return False
        return any(later.answers or later.votes for later in self.steps[vote_step.index + 1 :])


More = ParamSpec("More")
Made = TypeVar("Made")


def per_step(
    make: Callable[Concatenate[RunState, Step, More], Made],
) -> Callable[Concatenate[RunState, Step, More], Made]:
    """Caches a function's result on each finished step, so that a long run is no slower to follow.

    Later states share a finished step's object, while the step under way is a new object after every event. So what
    is kept on a step is never stale, and goes when the run does.

    `make` may use the step, earlier steps, the agents' names and its positional arguments, which must be hashable.

    Keyword arguments are for what follows from those. The result is shared, so it must not be changed.
    """

    @wraps(make)
    def remembered(state: RunState, step: Step, /, *args: More.args, **derived: More.kwargs) -> Made:
        key = (make, state.roster, args)
        made: Made | None = step.derived.get(key)
        if made is None:
            made = step.derived[key] = make(state, step, *args, **derived)
        return made

    return remembered
