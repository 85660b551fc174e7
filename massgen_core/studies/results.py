"""What a study keeps of each finished run, so that it can open without reading the runs again."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from massgen_core import events as ev
from massgen_core.grading.marks import GRADING, Mark
from massgen_core.questions.sets import Question
from massgen_core.store.studies import PairSlot, Slot
from massgen_core.studies.mixes import digest
from massgen_core.studies.rubric import FULL_MARKS

RESULTS_VERSION = 4
"""Raise it when a result gains something that stored ones lack, so that they are worked out again."""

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


def _chance_to_lead(right: int, wrong: list[int]) -> float:
    if not right or right < max(wrong, default=0):
        return 0
    return 1 / (1 + wrong.count(right))
