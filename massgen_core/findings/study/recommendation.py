"""What a study recommends: each candidate's figures, the pick, and how sure that is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from massgen_core.findings.study.comparison import Score, score_of
from massgen_core.store.studies import Slot
from massgen_core.studies.chances import SURE, Contender, Odds
from massgen_core.studies.mixes import Mix
from massgen_core.studies.passing import PassTable, table_of
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result
from massgen_core.studies.search import Field, Resource, ranking_basis
from massgen_core.studies.subsets import Members

_ENOUGH_SO_FAR, _ENOUGH_IN_THE_END = 0.8, 0.5


@dataclass(frozen=True)
class Candidate:
    members: Members
    mix: Mix
    score: Score
    """The share that passed or, where a judge compared pairs, the share of those that it won."""
    marks: Score
    """The same, but with its share of a rubric's marks in place of passing or failing by that."""
    cost_usd: float | None
    seconds: float | None
    """The cost and the time are for one question."""
    team: int | None
    """Its position among the study's teams, if it has been run."""
    measured: bool
    """Whether it was run on the questions that the pick rests on. If not, its figures come from lone answers."""
    chance: float | None = None
    """That it is within the margin of the best. A team whose score is only a guess has none."""

    @property
    def cost_per_1000_usd(self) -> float | None:
        return None if self.cost_usd is None else 1000 * self.cost_usd

    def expense(self, by: Resource) -> float | None:
        return self.cost_usd if by == "cost" else self.seconds


@dataclass(frozen=True)
class Recommendation:
    candidates: list[Candidate]
    """The measured ones first."""
    ranked_by: Resource
    questions: Sequence[int] = ()
    """Those on which every measured candidate has a score."""
    pick: Candidate | None = None
    cheaper: Candidate | None = None
    """A less certain choice that costs less."""
    frontier: Sequence[Candidate] = ()
    """Those that did better than everything cheaper, cheapest first."""
    luck: float = 0
    """How far having been picked flatters the pick's score."""
    questions_to_be_sure: int | None = None

    @property
    def measured(self) -> list[Candidate]:
        return [each for each in self.candidates if each.measured]

    @property
    def expected(self) -> float | None:
        """The pick's score, corrected for having been picked."""
        return max(0, self.pick.score.share - self.luck) if self.pick else None


def recommendation_of(
    plan: Plan, results: Mapping[Slot, Result], table: PassTable, is_finished: bool
) -> Recommendation:
    by, _ = ranking_basis(plan)
    finalists = plan.search.finalists if plan.search else None
    measured = list(finalists or _far_enough(table, _ENOUGH_IN_THE_END if is_finished else _ENOUGH_SO_FAR))
    field = Field(plan, results, table, measured)
    if not (measured and field.questions):
        return Recommendation([], by)
    marks = table
    if plan.rubric:
        marks = table_of(plan, {slot: run.score_range(plan.questions[slot.question]) for slot, run in results.items()})
    candidates = [_run(plan, field, table, marks, mix) for mix in measured]
    contenders = [field.measured(mix, by) for mix in measured]
    alone = Field(plan, results, table, plan.models) if finalists else field
    tried = {each.members for each in candidates}
    every_team = alone.teams()
    teams = [members for members in every_team if members not in tried]
    others = [_estimated(plan, alone, table, marks, members) for members in teams]
    if finalists:
        unmeasured = [mix for mix in plan.models if mix not in finalists and alone.questions]
        others += [replace(_run(plan, alone, table, marks, mix), measured=False) for mix in unmeasured]
    elif plan.keyed == len(plan.questions):  # a majority is known without being run, so it is a rival too
        for at, each in enumerate(contenders):
            contenders[at] = each.beside(field.estimated(each.members, by)) if each.members in every_team else each
        contenders += [field.estimated(members, by)._replace(can_be_picked=False) for members in teams]
    return _with_odds(plan, [*candidates, *others], contenders, by, field.questions)


def _far_enough(table: PassTable, share: float) -> list[int]:
    """Leaves out a team that lags, as a new one or one with a wrong key does, if that leaves two to compare."""
    covered = {mix: len(table.questions_with_all([mix])) for mix in table.mixes_with_a_score()}
    ahead = [mix for mix, questions in covered.items() if questions > share * max(covered.values())]
    return ahead if len(ahead) > 1 else list(covered)


def _with_odds(
    plan: Plan, candidates: list[Candidate], contenders: list[Contender], by: Resource, questions: list[int]
) -> Recommendation:
    odds = Odds(contenders, plan.margin)
    for at, chance in enumerate(odds.chances):
        candidates[at] = replace(candidates[at], chance=chance)
    in_order = sorted(candidates, key=lambda each: (not each.measured, 0 if each.measured else -each.score.share))
    pick = odds.pick()
    if pick is None:
        return Recommendation(in_order, by, questions)
    cheaper = odds.cheaper_than(pick)
    return Recommendation(
        in_order,
        by,
        questions,
        pick=candidates[pick],
        cheaper=None if cheaper is None else candidates[cheaper],
        frontier=[candidates[at] for at in odds.frontier()],
        luck=odds.luck,
        questions_to_be_sure=odds.questions_to_be_sure(pick) if odds.chances[pick] < SURE else None,
    )


def _run(plan: Plan, field: Field, table: PassTable, marks: PassTable, mix: int) -> Candidate:
    score, by_marks = (
        score_of(each.least[field.questions, :, mix], each.most[field.questions, :, mix]) for each in (table, marks)
    )
    cost_usd, seconds = field.expense(mix, "cost"), field.expense(mix, "time")
    return Candidate(plan.made.get(mix, (mix,)), plan.mixes[mix], score, by_marks, cost_usd, seconds, mix, True)


def _estimated(plan: Plan, field: Field, table: PassTable, marks: PassTable, members: Members) -> Candidate:
    scores, votes = field.together(members, table.least)
    by_marks = scores if marks is table else field.together(members, marks.least)[0]
    score, marked = (Score(float(each.mean()), (0, 1), len(each)) for each in (scores, by_marks))
    cost_usd, seconds = field.estimated_expense(members, votes, "cost"), field.estimated_expense(members, votes, "time")
    return Candidate(members, plan.mix_of(members), score, marked, cost_usd, seconds, None, False)
