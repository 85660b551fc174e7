"""The recommendation record: the JSON that outside programs rely on. Fields may be added, never changed."""

from collections.abc import Sequence

from pydantic import BaseModel

from massgen_core.analysis.record import UsageRecord
from massgen_core.findings.overview import Findings
from massgen_core.findings.record import RecordOfRuns
from massgen_core.findings.study.judgements import cost_usd_of
from massgen_core.findings.study.recommendation import Candidate
from massgen_core.findings.study.statistics import Interval
from massgen_core.studies.results import JudgeRun, Result
from massgen_core.studies.search import Resource


class CandidateRecord(BaseModel):
    agents: list[str]
    protocol: str
    accuracy: float
    interval: Interval | None
    cost_per_1000_usd: float | None
    measured: bool
    accuracy_at_most: float
    mean_duration_s: float | None
    questions: int
    pass_rate: float
    chance: float | None


class RecommendationRecord(RecordOfRuns):
    verdict: str
    usage: UsageRecord
    candidates: list[CandidateRecord]
    pick: CandidateRecord | None
    ranked_by: Resource
    margin: float
    warnings: list[str]
    cheaper: CandidateRecord | None = None
    expected_pass_rate: float | None = None
    """The pick's, corrected for having been picked."""


def recommendation_record(found: Findings) -> RecommendationRecord:
    recommended, pick = found.recommendation, found.pick if found.is_finished else None
    return RecommendationRecord(
        id=found.id,
        status=found.progress.status,
        verdict=found.verdict,
        usage=_usage(list(found.results.values()), found.chores),
        candidates=list(map(_candidate, recommended.candidates)),
        pick=_candidate(pick) if pick else None,
        ranked_by=recommended.ranked_by,
        margin=found.plan.margin,
        warnings=list(filter(None, [found.progress.note, *found.caveats])),
        cheaper=_candidate(recommended.cheaper) if pick and recommended.cheaper else None,
        expected_pass_rate=recommended.expected if pick else None,
    ).made_from(found)


def _candidate(candidate: Candidate) -> CandidateRecord:
    team, marks = candidate.mix.team, candidate.marks
    return CandidateRecord(
        agents=[agent.id for agent in team.agents],
        protocol=team.orchestrator.protocol,
        accuracy=marks.share,
        interval=marks.interval if candidate.measured else None,
        cost_per_1000_usd=candidate.cost_per_1000_usd,
        measured=candidate.measured,
        accuracy_at_most=marks.share + marks.unclear,
        mean_duration_s=candidate.seconds,
        questions=marks.questions,
        pass_rate=candidate.score.share,
        chance=candidate.chance,
    )


def _usage(results: list[Result], chores: Sequence[Result]) -> UsageRecord:
    """Adds up the runs that a search rests on, the judge's and reused ones included."""
    runs: list[Result | JudgeRun] = [*results, *chores, *(each for result in results for each in result.judges_runs)]
    return UsageRecord(
        calls=sum(run.calls for run in runs),
        input_tokens=sum(run.input_tokens for run in runs),
        output_tokens=sum(run.output_tokens for run in runs),
        cost_usd=cost_usd_of(runs),
        estimated=any(result.estimated for result in results),
    )
