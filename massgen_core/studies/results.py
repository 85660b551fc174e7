"""What a study keeps of each finished run, so that it can open without reading the runs again."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from massgen_core import events as ev
from massgen_core.analysis.authorship import authorship
from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.record import agent_errors
from massgen_core.grading.marks import GRADING, Mark, answer_form, grade
from massgen_core.protocol.state import RunState
from massgen_core.questions.sets import Question
from massgen_core.store.derived import derived
from massgen_core.store.runs import Store
from massgen_core.store.studies import PairSlot, Slot
from massgen_core.studies.disruptions import busy_s, disruption_of
from massgen_core.studies.earlier_rules import rests_on_a_guess
from massgen_core.studies.first_answers import borrowed_usage, borrowed_usd
from massgen_core.studies.mixes import digest
from massgen_core.studies.rubric import FULL_MARKS

RESULTS_VERSION = 4
"""Raise it when a result gains something that stored ones lack, so that they are worked out again."""

_SHARES_VERSION = 1

Marker = Literal["rules", "judge", "user"]


class Reply(NamedTuple):
    """A text that is marked. Equal texts in one run are one reply, with one mark."""

    text: str
    cut_off: bool = False

    def id_for(self, question: Question) -> str:
        return digest([question.key, self.text])[:12]


class JudgeRun(BaseModel):
    """The judge's run on one reply: what it took an unclear one to answer, and what that cost."""

    run_id: str
    judge: str
    statement: str = ""
    """Its ANSWER line, or empty if it found no answer."""
    error: str = ""
    calls: int = 0
    known_cost_usd: float = 0
    priced: bool = True
    input_tokens: int = 0
    output_tokens: int = 0


class Scoring(JudgeRun):
    """What the judge made of an answer, by the rubric."""

    scores: list[tuple[int, str]] = []
    """For each criterion, with its reason."""
    quotes: dict[int, str] = Field(default_factory=dict)
    """By criterion, the passage that the judge points at, if that is in the answer."""
    groups: dict[int, str] = Field(default_factory=dict)
    """By criterion, the group into which the judge put its reason. It is empty if it put it into none."""
    checked: list[int] = Field(default_factory=list)
    """The user's own scores, once they have agreed with the judge's or overruled them."""

    @property
    def by_the_judge(self) -> list[int]:
        return [score for score, _ in self.scores]

    @property
    def standing(self) -> list[int]:
        """The scores that count."""
        return self.checked or self.by_the_judge


class Result(BaseModel):
    """The outcome of one cell. It is stored with its study, so a new field needs a default.

    Empty collections come from factories, since copying a default takes much of the time that a large study opens in.
    """

    run_id: str = ""
    """Empty for a judgement that needed no call."""
    error: str = ""
    """Why there is no final answer, if there is none."""
    calls: int = 0
    known_cost_usd: float = 0
    priced: bool = True
    duration_s: float = 0
    alone_cost_usd: float = 0
    alone_s: float = 0
    """What one agent's first answer took, on average."""
    first_usd: dict[str, float] = Field(default_factory=dict)
    """In a team of several, what each agent's first answer cost."""
    first: dict[str, Mark] = Field(default_factory=dict)
    last: dict[str, Mark] = Field(default_factory=dict)
    """Of each agent that could revise, whether it did or not."""
    winning: Mark = Mark()
    final: Mark = Mark()
    outvoted: bool = False
    """A right answer stood in the deciding vote or against the majority, and a wrong one won."""
    winner: str | None = None
    votes: dict[str, str] = Field(default_factory=dict)
    """Each voter's choice in the latest vote that was open to all answers."""
    shares: dict[str, float] = Field(default_factory=dict)
    grading: int = 0
    """The version of the rules that gave the marks."""
    preferred: int | None = None
    """In a judgement, the mix whose answer was preferred."""
    judge: str = ""
    reason: tuple[ev.Phrase, ...] = ()
    """In a judgement. A phrase that names an answer has its mix's number as its `agent`."""
    disruption: ev.Failure | None = None
    """A fault that was not the team's. Such a run is in no score, and no other study reuses it."""
    user_marks: dict[str, bool] = Field(default_factory=dict)
    readings: dict[str, JudgeRun] = Field(default_factory=dict)
    """Both by the reply's id."""
    marked_by: dict[str, Marker] = Field(default_factory=dict)
    """By place, as in `replies_of`, where it was not the rules."""
    unread: int = 0
    failed_readings: int = 0
    """Of the unclear replies, those that the judge has not been shown, and those that it failed to read."""
    version: int = 0
    scoring: Scoring | None = None
    first_scorings: dict[str, Scoring] = Field(default_factory=dict)
    """In a team of several, by agent. One that was taken over from another scoring has no calls of its own."""
    borrowed_usd: float = 0
    """What the first answers cost, if they were taken from other runs. It is not in `known_cost_usd`."""
    prices: str = ""
    """Which of the user's own its costs go by."""
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    warnings: list[str] = Field(default_factory=list)
    """What the run said of its agents' calls, such as that a provider refused a setting or a tool."""
    guessed_agreement: bool = False
    told_key_type: bool = False
    """Both only in the run of an earlier release: see `earlier_rules.py`."""

    @property
    def judges_runs(self) -> list[JudgeRun]:
        return [*self.readings.values(), *self.scorings]

    @property
    def scorings(self) -> list[Scoring]:
        return [self.scoring, *self.first_scorings.values()] if self.scoring else []

    @property
    def is_checked(self) -> bool:
        """Whether the user has marked or scored any of its replies."""
        return bool(self.user_marks or (self.scoring and self.scoring.checked))

    @property
    def is_overruled(self) -> bool:
        """Whether the final answer has a mark of the user's, or scores that are not the judge's."""
        return self.final_marker == "user" or bool(self.scoring and self.scoring.standing != self.scoring.by_the_judge)

    @property
    def whole_cost_usd(self) -> float:
        """What the run would cost its team."""
        return self.known_cost_usd + self.borrowed_usd

    @property
    def scoring_failed(self) -> bool:
        return any(each.error for each in self.scorings)

    def score_range(self, question: Question) -> tuple[float, float] | None:
        """The least and the most that it scores, from 0 to 1, by the key or the rubric. `None` if it has no score."""
        if self.disruption:
            return None
        if question.key or self.error:
            return self.range_at("final")
        if not (self.scoring and self.scoring.scores):
            return None
        share = fmean(self.scoring.standing) / FULL_MARKS
        return share, share

    @property
    def is_current(self) -> bool:
        return not self.run_id or (self.version, self.grading) == (RESULTS_VERSION, GRADING)

    @property
    def unclear(self) -> bool:
        """Whether the final answer to a question with a key is unclear. A run without one is wrong."""
        return not self.error and self.final.unclear

    @property
    def has_unclear_reply(self) -> bool:
        """Whether any first, last, winning or final answer to a question with a key is unclear."""
        marks = (*self.first.values(), *self.last.values(), self.winning, self.final)
        return not self.error and any(mark.unclear for mark in marks)

    @property
    def final_marker(self) -> Marker:
        return self.marked_by.get("final", "rules")

    @property
    def majority_range(self) -> tuple[float, float]:
        return majority_range(self.first.values())

    def agents_who_turned(self, right: bool) -> list[str]:
        """Returns the agents whose last answer is right, or wrong, and whose first was the opposite."""
        clear = [agent for agent, last in self.last.items() if not (last.unclear or self.first[agent].unclear)]
        return sorted(agent for agent in clear if self.first[agent].right != self.last[agent].right == right)

    def mark_at(self, place: str) -> Mark:
        if place in ("final", "winning"):
            return self.final if place == "final" else self.winning
        which, _, agent = place.partition(" ")
        return self.first[agent] if which == "first" else self.last[agent]

    def range_at(self, place: str) -> tuple[float, float]:
        """The least and the most that the reply at `place` scores: (0, 1) if it is unclear."""
        if self.error:
            return 0, 0
        mark = self.mark_at(place)
        return mark.right, mark.right or mark.unclear

    def as_stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


@dataclass(frozen=True)
class Results:
    """A study's finished cells: the teams' own runs, and the judge's choices between their answers."""

    runs: dict[Slot, Result]
    pairs: dict[PairSlot, Result]

    @property
    def cells(self) -> list[tuple[Slot | PairSlot, Result]]:
        return [*self.runs.items(), *self.pairs.items()]


def majority_range(marks: Collection[Mark]) -> tuple[float, float]:
    """The least and the most that a majority of these answers could score, were the unclear ones known.

    It scores 1 if the commonest answer is right, and 0 if it is wrong. A tie has the chance of a draw.
    """
    right = sum(mark.right for mark in marks)
    values = [mark.value for mark in marks if mark.value and not mark.right]
    wrong = sorted(map(values.count, set(values)), reverse=True)
    unclear = len(marks) - right - len(values)
    commonest, *others = wrong or [0]
    return _chance_to_lead(right, [commonest + unclear, *others]), _chance_to_lead(right + unclear, wrong)


def spending_of(state: RunState) -> Result:
    """The part of a result that a judge's run has too."""
    calls = [call for step in state.steps for call in step.calls.values()]
    cause = next(iter(agent_errors(state).values()), state.ending_note)
    agents = tuple(f"{name}: " for name in state.names.values())
    borrowed = borrowed_usage(state)
    return Result(
        run_id=state.start.run_id,
        error="" if state.final else cause or "It gave no answer.",
        disruption=disruption_of(state),
        calls=state.spending.calls - len(borrowed),
        known_cost_usd=max(0, state.spending.known_cost_usd - borrowed_usd(state)),
        borrowed_usd=borrowed_usd(state),
        priced=state.spending.cost_usd is not None,
        input_tokens=state.spending.input_tokens - sum(each.input_tokens for each in borrowed),
        output_tokens=state.spending.output_tokens - sum(each.output_tokens for each in borrowed),
        estimated=state.spending.estimated,
        warnings=[text for text in state.warnings if text.startswith(agents) and text not in state.start.warnings],
        duration_s=round(min(busy_s(calls), state.duration_s), 3),
        grading=GRADING,
        version=RESULTS_VERSION,
    )


def result_of(state: RunState, question: Question, store: Store | None = None) -> Result:
    """Grades a team's run. Given its `store`, its wording is traced only once, however often it is graded."""
    result = spending_of(state)
    if not (state.final and state.winner):
        return result
    first_step = state.steps[0]
    answered = [agent for agent, turn in first_step.writing.items() if turn.reply]
    turns = [[call for call in first_step.calls.values() if call.agent == agent] for agent in answered]
    costs = [sum(call.reply.usage.cost_usd or 0 for call in turn if call.reply) for turn in turns]
    result.alone_cost_usd = fmean(costs)
    result.first_usd = dict(zip(answered, costs, strict=True)) if len(state.names) > 1 else {}
    result.alone_s = round(min(fmean(map(busy_s, turns)), result.duration_s), 3)
    result.winner = state.winner.agent
    open_votes = [step for step in state.steps if step.is_open_vote]
    if open_votes:
        result.votes = {vote.agent: vote.choice for vote in open_votes[-1].votes}
    if len(state.names) > 1:
        work_out = partial(_shares, state)
        shares = derived(store, result.run_id, "shares", _SHARES_VERSION, work_out) if store else work_out()
        result.shares = json.loads(shares)
    return graded(result, state, question)


def replies_of(state: RunState) -> dict[str, Reply]:
    """The replies that a study marks, by their place: "final", "winning", and "first" or "last" with an agent's id."""
    if not (state.final and state.winner):
        return {}
    winning = _reply(state.answer(state.winner.agent, state.winner.version))
    final = winning if state.final.text == winning.text else Reply(state.final.text)
    first = {f"first {answer.agent}": _reply(answer) for answer in state.steps[0].answers}
    last = {f"last {agent}": reply for agent, reply in _last_replies(state).items() if f"first {agent}" in first}
    return {"final": final, "winning": winning, **first, **last}


def _last_replies(state: RunState) -> dict[str, Reply]:
    """The last replies of the agents that could revise. A ballot or a revision that failed shows nothing."""
    last = {}
    for step in state.steps:
        for agent, outcome in step.outcomes.items():
            if agent not in step.standing:
                continue
            if isinstance(outcome, ev.AnswerSubmitted):
                last[agent] = _reply(outcome)
            elif isinstance(outcome, ev.RevisionDropped) and outcome.repeats:
                # The run sets aside a copy of another's answer, but its writer has left its own all the same.
                last[agent] = Reply(step.writing[agent].text.strip())
            elif isinstance(outcome, ev.VoteCast) and step.offers_revision and not outcome.wants_revision:
                last.setdefault(agent, _reply(step.standing[agent]))
    return last


def graded(earlier: Result, state: RunState, question: Question) -> Result:
    """Marks a result again, by today's rules, the judge's readings and the user's own marks, with no call."""
    result = earlier.model_copy(update={"grading": GRADING, "version": RESULTS_VERSION})
    result.disruption = disruption_of(state)
    result.guessed_agreement = rests_on_a_guess(state)
    result.told_key_type = state.start.answer_form not in ("", answer_form(question.text))
    replies = replies_of(state)
    if not replies:
        return result

    @cache
    def marked(reply: Reply) -> tuple[Mark, Marker]:
        return _marked(reply, question, earlier)

    ids = {reply.id_for(question) for reply in replies.values()}  # another study of this run can have another key
    result.user_marks = {reply_id: right for reply_id, right in earlier.user_marks.items() if reply_id in ids}
    marks = {place: marked(reply)[0] for place, reply in replies.items()}
    result.final, result.winning = marks["final"], marks["winning"]
    result.first, result.last = _by_agent(marks, "first "), _by_agent(marks, "last ")
    result.marked_by = {place: marked(reply)[1] for place, reply in replies.items() if marked(reply)[1] != "rules"}
    a_wrong_one_won = not (result.winning.right or result.winning.unclear)
    result.outvoted = a_wrong_one_won and any(marked(_reply(answer))[0].right for answer in _contenders(state))
    readings = [result.readings.get(reply_id) for reply_id in unclear_replies(result, state, question)]
    result.unread = readings.count(None)
    result.failed_readings = sum(bool(reading.error) for reading in readings if reading)
    return result


def _contenders(state: RunState) -> list[ev.AnswerSubmitted]:
    """The answers among which the winner was chosen."""
    if state.winner and state.winner.agreed:
        return list(state.standing.values())
    return list(state.counted_step.standing.values()) if state.counted_step else []


def unclear_replies(result: Result, state: RunState, question: Question) -> dict[str, Reply]:
    """Returns the replies that a judge is to read, by id. No score rests on a last answer or a disrupted run."""
    if not question.key or result.disruption:
        return {}
    scored = {place: reply for place, reply in replies_of(state).items() if not place.startswith("last ")}
    return {reply.id_for(question): reply for place, reply in scored.items() if result.mark_at(place).unclear}


def _by_agent(marks: dict[str, Mark], prefix: str) -> dict[str, Mark]:
    return {place.removeprefix(prefix): mark for place, mark in marks.items() if place.startswith(prefix)}


def _marked(reply: Reply, question: Question, result: Result) -> tuple[Mark, Marker]:
    """Marks a reply. The user's word comes first, and the judge's counts only where the rules cannot tell."""
    if not question.key:
        return Mark(), "rules"
    mark, reply_id = grade(reply.text, question.key, question.text, reply.cut_off), reply.id_for(question)
    if reply_id in result.user_marks:
        right = result.user_marks[reply_id]
        if right == mark.right and not mark.unclear:
            return mark, "user"
        return Mark(mark.extracted, "right" if right else f"wrong: {mark.extracted or reply_id}", right), "user"
    reading = result.readings.get(reply_id)
    if mark.unclear and reading and reading.statement:
        as_read = grade(reading.statement, question.key, question.text)
        if not as_read.unclear:
            return as_read, "judge"
    return mark, "rules"


def _reply(answer: ev.AnswerSubmitted) -> Reply:
    return Reply(answer.text, answer.hit_length_limit)


def _chance_to_lead(right: int, wrong: list[int]) -> float:
    if not right or right < max(wrong, default=0):
        return 0
    return 1 / (1 + wrong.count(right))


def _shares(state: RunState) -> str:
    """Each agent's part of the final answer's wording, as JSON."""
    traced = trace_run(state).final
    assert traced
    return json.dumps({agent: round(share, 3) for agent, share in authorship(traced).shares.items()})
