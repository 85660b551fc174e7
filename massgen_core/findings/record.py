"""The study record: the JSON that outside programs rely on. Fields may be added, never changed."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel, Field, PrivateAttr

from massgen_core.events import Status
from massgen_core.findings.overview import Findings, findings_of
from massgen_core.findings.study.baselines import Baseline
from massgen_core.findings.study.comparison import Comparison, Measure, Verdict
from massgen_core.findings.study.facts import Study, TeamFigures
from massgen_core.findings.study.grid import CellOutcome, cell_of
from massgen_core.findings.study.judgements import Judgement, JudgesWork
from massgen_core.findings.study.ladder import Ladder
from massgen_core.findings.study.mind_changes import MindChanges
from massgen_core.findings.study.statistics import Interval
from massgen_core.findings.study.tallies import tally_of
from massgen_core.findings.study.trust import agreement, has_passed_exam
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot
from massgen_core.studies.estimate import Estimate
from massgen_core.studies.passing import passed
from massgen_core.studies.results import Marker, Result, Scoring

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class _Source:
    """The study that a record was made from, which makes no difference to whether two records are equal."""

    study: Study | None = field(default=None, compare=False)


class RecordOfRuns(BaseModel):
    """What the records of a study and of a search share."""

    id: str
    status: Status
    estimate: Estimate | None = Field(default=None, exclude=True)
    """The calls and the cost that are still to come, in the record of a dry run."""
    _source: _Source = PrivateAttr(default_factory=_Source)

    def to_dataframe(self) -> "pd.DataFrame":
        """Returns a row for each team's run on each question, with the columns of the CSV.

        The answers are read from the data folder, so the study must still be stored there.
        """
        from massgen_core.findings.study.table import results_table  # pandas is slow to import

        study = self._source.study
        with Store(study.home if study else None) as store:
            return results_table(store, study or findings_of(store, self.id)).convert_dtypes()

    def made_from(self, study: Study) -> Self:
        self._source.study = study
        return self


class LadderRecord(BaseModel):
    first_answers: dict[str, float]
    majority: float | None
    winning: float | None
    """Both are null only in a ladder by the rubric."""
    final: float
    fixed: int
    broke: int
    outvoted: int
    p_value: float
    hangs_on_unclear: bool = False


class MindChangesRecord(BaseModel):
    right_to_wrong: int
    began_right: int
    wrong_to_right: int
    began_wrong: int
    unclear: int


class BaselineRecord(BaseModel):
    name: str
    pass_rate: float
    measured: bool
    difference: float
    """The team's lead over it."""
    p_value: float


class MixRecord(BaseModel):
    name: str
    runs: int
    failed: int
    correct: int | None
    accuracy: float | None
    preferred: float | None
    interval: Interval | None
    """The 95% interval of `accuracy` if there are keys, else of `preferred` or `rubric_score`."""
    mean_cost_usd: float | None
    mean_duration_s: float | None
    ladder: LadderRecord | None
    disrupted: int = 0
    unclear: int | None = None
    accuracy_at_most: float | None = None
    """The accuracy if every unclear reply were right. `accuracy` counts none of them."""
    questions: int = 0
    """How many questions its score rests on."""
    mind_changes: dict[str, MindChangesRecord] = {}
    """The changes by agent id, in a mix that has a ladder."""
    cost_per_1000_usd: float | None = None
    rubric_score: float | None = None
    """Its share of the rubric's marks."""
    passed: int | None = None
    pass_rate: float | None = None
    by_category: dict[str, float] = {}
    chance: float | None = None
    rubric_ladder: LadderRecord | None = None
    baseline: BaselineRecord | None = None


class ChangeRecord(BaseModel):
    mix: str
    question: int
    was: float
    now: float


class PairRecord(BaseModel):
    a: str
    b: str
    measure: Measure
    questions: int
    difference: float
    interval: Interval
    p_value: float
    uncorrected_p_value: float
    verdict: Verdict
    hangs_on_unclear: bool = False


class ScoreRecord(BaseModel):
    criterion: str
    score: int
    reason: str
    quote: str | None = None
    group: str | None = None
    overruled_to: int | None = None


class CellRecord(BaseModel):
    mix: str
    question: int
    repeat: int
    """The question and the repeat count from 1."""
    run_id: str
    extracted: str | None
    correct: bool | None
    error: str | None
    outcome: CellOutcome = "answered"
    unclear: bool = False
    disruption: str | None = None
    marked_by: Marker | None = None
    right_to_wrong: list[str] = []
    wrong_to_right: list[str] = []
    """Both lists hold agents' ids."""
    scores: list[ScoreRecord] = []
    passed: bool | None = None


class JudgeRecord(BaseModel):
    name: str
    calls: int
    cost_usd: float | None
    readings: int
    passed_exam: bool | None = None
    checked: int = 0
    agreed: int = 0


class JudgementRecord(BaseModel):
    question: int
    repeat: int
    first: str
    second: str
    preferred: str | None
    reason: str | None
    error: str | None
    cost_usd: float | None
    run_id: str


class StudyRecord(RecordOfRuns):
    questions: int
    repeats: int
    verdict: str
    warnings: list[str]
    mixes: list[MixRecord]
    pairs: list[PairRecord]
    judged_pairs: list[PairRecord]
    """Where only some questions have a key, the pairs by preference on the others."""
    cells: list[CellRecord]
    answer_line: bool = False
    known_cost_usd: float = 0
    judge: JudgeRecord | None = None
    judgements: list[JudgementRecord] = []
    mind_changes: dict[str, MindChangesRecord] = {}
    """The changes by model, over all mixes."""
    name: str = ""
    pick: str | None = None
    standing: str = ""
    edition: int = 1
    compared_with: str | None = None
    changes: list[ChangeRecord] = []
    regressions: list[str] = []
    """The mixes that got worse by more than chance."""


def study_record(found: Findings) -> StudyRecord:
    plan, judge = found.plan, found.judge
    return StudyRecord(
        id=found.id,
        status=found.progress.status,
        questions=len(plan.questions),
        repeats=plan.repeats,
        verdict=found.verdict,
        warnings=list(filter(None, [found.progress.note, *found.caveats])),
        mixes=[_mix_record(found, number, mix) for number, mix in enumerate(found.mixes)],
        pairs=_pair_records(found.by_marks[:1]),
        judged_pairs=_pair_records(found.by_marks[1:]),
        cells=[_cell_record(found, slot, result) for slot, result in found.results.items()],
        answer_line=plan.answer_line,
        known_cost_usd=found.progress.known_cost_usd,
        judge=judge and _judge_record(found, judge),
        judgements=[_judgement_record(each) for each in judge.judgements] if judge else [],
        mind_changes={model: _changes_record(changes) for model, changes in found.mind_changes.items()},
        name=plan.name,
        pick=found.pick.mix.name if found.pick else None,
        standing=found.standing,
        edition=plan.edition,
        compared_with=plan.compared_with,
        changes=[
            ChangeRecord(mix=plan.mixes[each.mix].name, question=each.question + 1, was=each.was, now=each.now)
            for trend in found.trends
            for each in trend.changes
        ],
        regressions=[plan.mixes[trend.mix].name for trend in found.trends if trend.is_a_regression],
    ).made_from(found)


def _changes_record(changes: MindChanges) -> MindChangesRecord:
    return MindChangesRecord(
        right_to_wrong=len(changes.right_to_wrong),
        began_right=changes.began_right,
        wrong_to_right=len(changes.wrong_to_right),
        began_wrong=changes.began_wrong,
        unclear=changes.unclear,
    )


def _pair_records(comparisons: list[Comparison]) -> list[PairRecord]:
    return [
        PairRecord(
            a=comparison.names[pair.a],
            b=comparison.names[pair.b],
            measure=comparison.measure,
            questions=pair.difference.questions,
            difference=pair.difference.mean,
            interval=pair.difference.interval,
            p_value=pair.p_value,
            uncorrected_p_value=pair.difference.p_value,
            verdict=pair.verdict,
            hangs_on_unclear=pair.hangs_on_unclear,
        )
        for comparison in comparisons
        for pair in comparison.pairs
    ]


def _cell_record(found: Findings, slot: Slot, result: Result) -> CellRecord:
    outcome = cell_of(found, slot).outcome
    is_graded = bool(found.plan.questions[slot.question].key) and outcome != "disrupted"
    return CellRecord(
        mix=found.plan.mixes[slot.mix].name,
        question=slot.question + 1,
        repeat=slot.repeat + 1,
        run_id=result.run_id,
        extracted=result.final.extracted or None,
        correct=result.final.right if is_graded and outcome != "unclear" else None,
        error=result.error or None,
        outcome=outcome,
        unclear=outcome == "unclear",
        disruption=result.disruption.message if result.disruption else None,
        marked_by=result.final_marker if is_graded else None,
        right_to_wrong=result.agents_who_turned(right=False) if is_graded else [],
        wrong_to_right=result.agents_who_turned(right=True) if is_graded else [],
        scores=_score_records(found.plan.rubric, result.scoring) if result.scoring else [],
        passed=passed(found.plan, slot, result),
    )


def _score_records(rubric: tuple[str, ...], scoring: Scoring) -> list[ScoreRecord]:
    return [
        ScoreRecord(
            criterion=rubric[at],
            score=score,
            reason=reason,
            quote=scoring.quotes.get(at),
            group=scoring.groups.get(at) or None,
            overruled_to=None if scoring.standing[at] == score else scoring.standing[at],
        )
        for at, (score, reason) in enumerate(scoring.scores)
    ]


def _judge_record(found: Findings, judge: JudgesWork) -> JudgeRecord:
    checked, agreed = agreement(found)
    return JudgeRecord(
        name=judge.name,
        calls=judge.calls,
        cost_usd=judge.cost_usd,
        readings=len(judge.readings),
        passed_exam=has_passed_exam(found, judge),
        checked=checked,
        agreed=agreed,
    )


def _judgement_record(judgement: Judgement) -> JudgementRecord:
    result = judgement.result
    return JudgementRecord(
        question=judgement.slot.question + 1,
        repeat=judgement.slot.repeat + 1,
        first=judgement.first,
        second=judgement.second,
        preferred=judgement.preferred or None,
        reason=judgement.reason or None,
        error=result.error or None,
        cost_usd=result.known_cost_usd if result.priced else None,
        run_id=result.run_id,
    )


def _mix_record(found: Findings, number: int, mix: TeamFigures) -> MixRecord:
    scores = {each.measure: each.scores[number] for each in found.by_marks if number in each.scores}
    accuracy, preference = scores.get("accuracy"), scores.get("preference")
    by_rubric = scores.get("rubric")
    score = accuracy if found.plan.keyed else preference or by_rubric
    agents = mix.mix.team.agents if mix.ladder else ()
    changes = {agent.id: found.mind_changes_by_agent.get((number, agent.id), MindChanges()) for agent in agents}
    tally = found.tallies[number]
    by_category = {name: tally_of(found.passes, number, each).share for name, each in found.categories.items()}
    return MixRecord(
        name=mix.mix.name,
        runs=mix.runs,
        failed=mix.failed,
        correct=mix.correct if found.plan.keyed else None,
        accuracy=accuracy.share if accuracy else None,
        preferred=preference.share if preference else None,
        interval=score.interval if score else None,
        mean_cost_usd=mix.cost_usd.mean if mix.cost_usd else None,
        mean_duration_s=mix.duration_s.mean if mix.duration_s else None,
        ladder=mix.ladder and _ladder_record(mix.ladder),
        disrupted=mix.disrupted,
        unclear=mix.unclear if found.plan.keyed else None,
        accuracy_at_most=accuracy.share + accuracy.unclear if accuracy else None,
        questions=score.questions if score else 0,
        mind_changes={agent: _changes_record(each) for agent, each in changes.items()},
        cost_per_1000_usd=mix.cost_per_1000_usd,
        rubric_score=by_rubric.share if by_rubric else None,
        passed=tally.passed if found.has_passes else None,
        pass_rate=tally.share,
        by_category={name: share for name, share in by_category.items() if share is not None},
        chance=next((each.chance for each in found.recommendation.measured if each.team == number), None),
        rubric_ladder=mix.rubric_ladder and _ladder_record(mix.rubric_ladder),
        baseline=_baseline_record(found.baselines.get(number)),
    )


def _baseline_record(baseline: Baseline | None) -> BaselineRecord | None:
    if not (baseline and baseline.score and baseline.lead):
        return None
    return BaselineRecord(
        name=baseline.mix.name,
        pass_rate=baseline.score.share,
        measured=baseline.team is not None,
        difference=baseline.lead.mean,
        p_value=baseline.lead.p_value,
    )


def _ladder_record(ladder: Ladder) -> LadderRecord:
    return LadderRecord(
        first_answers={agent: score.share for agent, score in ladder.first.items()},
        majority=ladder.majority.share if ladder.majority else None,
        winning=ladder.winning.share if ladder.winning else None,
        final=ladder.final.share,
        fixed=len(ladder.turns["fixed"]),
        broke=len(ladder.turns["broke"]),
        outvoted=len(ladder.turns["outvoted"]),
        p_value=ladder.p_value,
        hangs_on_unclear=ladder.hangs_on_unclear,
    )
