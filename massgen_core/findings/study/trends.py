"""The finding on what got better and worse since a study's earlier edition."""

from collections.abc import Iterator
from datetime import datetime

from massgen_core.findings.study.evidence import StudyFinding, TableCell, finding, table_of
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.tallies import Trend
from massgen_core.store.studies import Slot
from massgen_core.text.formats import count_in_words, in_words


def since(study: Study) -> Iterator[StudyFinding]:
    if not (study.earlier and study.trends):
        return
    then = f"edition {study.earlier.plan.edition} ({day_of(study.earlier.started_at)})"
    changes = [each for trend in study.trends for each in trend.changes]
    better = sum(each.now > each.was for each in changes)
    headline = f"Since {then}, no result has changed."
    if changes:
        gained = count_in_words(better, "result") if better else "no result"
        headline = f"Since {then}, {gained} got better, and {in_words(len(changes) - better)} got worse."
    real = [_beyond_chance(study, trend) for trend in study.trends if trend.is_more_than_chance]
    rows: list[list[str | TableCell]] = [
        [
            TableCell(study.plan.mixes[each.mix].name, each.mix),
            each.was.spelled,
            each.now.spelled,
            _turned(each, True),
            _turned(each, False),
        ]
        for each in study.trends
    ]
    yield finding(
        "since",
        "What changed",
        headline,
        *real or [_within_chance(study)] * bool(changes),
        "Another judge scored some of the replies then, which can account for a change." * _has_another_judge(study),
        table=table_of(["Team", "Passed then", "Passed now", "Got better", "Got worse"], rows),
    )


def why_it_fails(study: Study) -> str:
    """Says why an edition fails a check for regressions, if it does. It passes only on evidence."""
    if regressions := [_beyond_chance(study, trend) for trend in study.trends if trend.is_a_regression]:
        return " ".join(regressions)
    lacks_scores = study.progress.disrupted or any(run.scoring_failed for run in study.results.values())
    if lacks_scores or not (study.is_finished and study.trends):
        return "A regression cannot be ruled out, since some runs have no score."
    return ""


def day_of(timestamp: float) -> str:
    day = datetime.fromtimestamp(timestamp)
    return f"{day.day} {day:%B %Y}"


def _within_chance(study: Study) -> str:
    worst = min(study.trends, key=lambda each: each.now.passed - each.was.passed)
    fall = f"{study.plan.mixes[worst.mix].name} fell from {worst.was.passed:,} to {worst.now.spelled}. "
    return f"{fall * (worst.now.passed < worst.was.passed)}No team's change is shown to be more than chance."


def _has_another_judge(study: Study) -> bool:
    assert study.earlier
    pairs = ((run.scoring, study.results.get(slot)) for slot, run in study.earlier.results.items())
    return any(then and now and now.scoring and then.judge != now.scoring.judge for then, now in pairs)


def _beyond_chance(study: Study, trend: Trend) -> str:
    way = "worse" if trend.is_a_regression else "better"
    figures = f"from {trend.was.passed:,} to {trend.now.spelled}"
    return f"{study.plan.mixes[trend.mix].name} got {way} by more than chance, {figures}."


def _turned(trend: Trend, better: bool) -> TableCell:
    slots = [Slot(each.question, 0, each.mix) for each in trend.changes if (each.now > each.was) == better]
    return TableCell(f"{len(slots):,}", runs=slots)
