"""Which of a search's models fail on the same questions, which is why a team of them helps or does not."""

from collections.abc import Mapping
from dataclasses import dataclass

from massgen_core.store.studies import Slot
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result
from massgen_core.studies.search import lone_answers
from massgen_core.text.formats import count

_PASS_MARK = 0.5


@dataclass(frozen=True)
class Overlap:
    names: list[str]
    failed: list[set[int]]
    """For each model, the questions. An unclear reply is not among them."""
    questions: int
    by_rubric: bool

    def both(self, one: int, other: int) -> int:
        return len(self.failed[one] & self.failed[other])

    def share(self, one: int, other: int) -> float:
        """Of the first one's failures."""
        return self.both(one, other) / max(len(self.failed[one]), 1)

    def by_chance(self, one: int, other: int) -> float:
        """How many they would share if each failed with no regard to the other."""
        return len(self.failed[one]) * len(self.failed[other]) / self.questions

    @property
    def sentence(self) -> str:
        by_any, by_all = len(set.union(*self.failed)), len(set.intersection(*self.failed))
        asked = count(self.questions, "question")
        meaning = " To fail by the rubric is to get under half marks." if self.by_rubric else ""
        if not by_any:
            return f"No model clearly failed on any of {asked}, so they leave a team little to mend.{meaning}"
        hopeless = "There was none on which all failed."
        if by_all:
            hopeless = f"All failed on {by_all:,}, where no choice among their answers can help."
        mendable = f"On {by_any - by_all:,} of {asked}, some models failed and others did not: there a team can gain."
        return f"{mendable} {hopeless}{meaning}"

    @property
    def rows(self) -> list[list[str]]:
        """The first is the header."""
        models = range(len(self.names))
        cells = [[self._cell(one, other) for other in models] for one in models]
        return [["Both failed", *self.names], *([name, *row] for name, row in zip(self.names, cells, strict=True))]

    @property
    def has_failures(self) -> bool:
        return any(self.failed)

    def _cell(self, one: int, other: int) -> str:
        if one == other:
            return f"failed {len(self.failed[one]):,} in all"
        return f"{self.both(one, other):,} ({self.by_chance(one, other):.1f} by chance)"


def overlap_of(plan: Plan, results: Mapping[Slot, Result]) -> Overlap | None:
    """On the questions that every model has answered alone, once there are any."""
    rows = lone_answers(plan, results)
    failed: list[set[int]] = [set() for _ in plan.models]
    for question, runs in rows.items():
        for model, run in enumerate(runs):
            _, at_most = run.merit(plan.questions[question]) or (0, 1)
            if at_most < _PASS_MARK:
                failed[model].add(question)
    return Overlap([mix.name for mix in plan.models], failed, len(rows), bool(plan.rubric)) if rows else None
