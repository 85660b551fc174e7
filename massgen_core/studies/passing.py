"""Whether a reply passes: by being right or, under a rubric, by meeting every must and reaching the pass mark."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from massgen_core.store.studies import Slot
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result, Scoring
from massgen_core.studies.rubric import FULL_MARKS, MET
from massgen_core.studies.subsets import Scores

Range = tuple[float, float]


class PassTable(NamedTuple):
    """What each run scored, by question, repeat and mix. It is NaN where there is no score."""

    least: Scores
    most: Scores
    """They differ where a reply is unclear."""

    def mixes_with_a_score(self) -> list[int]:
        mixes: list[int] = np.flatnonzero(~np.isnan(self.least).all(axis=(0, 1))).tolist()
        return mixes

    def questions_with_all(self, mixes: Sequence[int]) -> list[int]:
        """Lists the questions on which those mixes have a score in every repeat."""
        questions: list[int] = np.flatnonzero(~np.isnan(self.least[:, :, list(mixes)]).any(axis=(1, 2))).tolist()
        return questions


def broken_musts(plan: Plan, scores: Sequence[int]) -> list[int]:
    return [at for at, score in enumerate(scores) if score < MET and plan.rubric[at] in plan.musts]


def passes(plan: Plan, scores: Sequence[int]) -> bool:
    return sum(scores) >= plan.pass_mark * plan.steps - 1e-9 and not broken_musts(plan, scores)


def shortfalls(plan: Plan, scores: Sequence[int]) -> list[int]:
    """Lists the criteria for which a reply fails: those that it did not meet, or else those on which it lost marks."""
    if passes(plan, scores):
        return []
    unmet = [at for at, score in enumerate(scores) if score < MET]
    return unmet or [at for at, score in enumerate(scores) if score < FULL_MARKS]


def scored_range(plan: Plan, scoring: Scoring | None) -> Range | None:
    return (float(passes(plan, scoring.standing)),) * 2 if scoring and scoring.scores else None


def pass_range(plan: Plan, slot: Slot, result: Result) -> Range | None:
    """Gives (1, 1) for a pass, (0, 0) for a failure, (0, 1) for an unclear reply, and `None` if there is no score."""
    is_keyed = bool(plan.questions[slot.question].key)
    if result.disruption or not (is_keyed or plan.rubric):
        return None
    return result.range_at("final") if is_keyed or result.error else scored_range(plan, result.scoring)


def passed(plan: Plan, slot: Slot, result: Result) -> bool | None:
    """Says whether a run passed, or gives `None` if that is not known."""
    least, most = pass_range(plan, slot, result) or (0, 1)
    return bool(least) if least == most else None


def first_range(plan: Plan, slot: Slot, result: Result, agent: str) -> Range | None:
    """Gives the same for an agent's first answer, in a team of several."""
    if result.disruption or agent not in result.first:
        return None
    if plan.questions[slot.question].key:
        return result.range_at(f"first {agent}")
    return scored_range(plan, result.first_scorings.get(agent))


def pass_table(plan: Plan, results: Mapping[Slot, Result]) -> PassTable:
    return table_of(plan, {slot: pass_range(plan, slot, result) for slot, result in results.items()})


def table_of(plan: Plan, ranges: Mapping[Slot, Range | None]) -> PassTable:
    table = np.full((len(plan.questions), plan.repeats, len(plan.mixes), 2), np.nan)
    if known := {slot: each for slot, each in ranges.items() if each}:
        table[tuple(zip(*known, strict=True))] = list(known.values())
    return PassTable(table[..., 0], table[..., 1])
