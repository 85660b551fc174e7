"""How many of each team's replies passed: in all and by category, and against an earlier edition."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from massgen_core.findings.study import statistics
from massgen_core.studies.passing import PassTable
from massgen_core.studies.plan import Plan

NO_CATEGORY = "No category"


class Tally(NamedTuple):
    passed: int
    of: int
    unclear: int = 0

    @property
    def share(self) -> float | None:
        return self.passed / self.of if self.of else None

    @property
    def failed(self) -> int:
        return self.of - self.passed - self.unclear

    @property
    def spelled_share(self) -> str:
        """The share that passed, such as "60%" or, with unclear replies, "60%–80%"."""
        ends = (self.passed, self.passed + self.unclear) if self.of else ()
        return "–".join(dict.fromkeys(f"{passed / self.of:.0%}" for passed in ends))

    @property
    def spelled(self) -> str:
        """The tally in words, such as "3 of 5" or "3 of 5, 1 unclear"."""
        return f"{self.passed:,} of {self.of:,}" + f", {self.unclear:,} unclear" * bool(self.unclear)


def tally_of(table: PassTable, mix: int | slice, questions: Sequence[int] | slice = slice(None)) -> Tally:
    least, most = (each[:, :, mix][questions] for each in table)
    return Tally(int(np.nansum(least)), int((~np.isnan(least)).sum()), int((most > least).sum()))


def categories_of(plan: Plan) -> dict[str, list[int]]:
    """Gives each category's questions. Names that differ only in case or spacing are one, under the commonest."""
    if not any(question.category for question in plan.questions):
        return {}
    names = [" ".join(question.category.split()) or NO_CATEGORY for question in plan.questions]
    questions = defaultdict(list)
    for number, name in enumerate(names):
        questions[name.casefold()].append(number)
    return {Counter(names[at] for at in each).most_common(1)[0][0]: each for each in questions.values()}


class Change(NamedTuple):
    mix: int
    question: int
    was: float
    now: float
    """The share of its repeats that passed."""


@dataclass(frozen=True)
class Trend:
    """How one team did in two editions, on the questions that have a clear result in both."""

    mix: int
    was: Tally
    now: Tally
    changes: list[Change]
    p_value: float
    """The p after correcting for the number of teams."""

    @property
    def is_more_than_chance(self) -> bool:
        return self.p_value < statistics.ALPHA

    @property
    def is_a_regression(self) -> bool:
        return self.is_more_than_chance and self.now.passed < self.was.passed


def trends_of(plan: Plan, table: PassTable, earlier_plan: Plan, earlier: PassTable) -> list[Trend]:
    """Compares each team that both editions have. An earlier one may have been added to since."""
    found, tests = [], []
    for mix, (team, then) in enumerate(zip(plan.mixes, earlier_plan.mixes, strict=False)):
        is_clear = [(each.least[:, :, mix] == each.most[:, :, mix]).all(axis=1) for each in (earlier, table)]
        questions = np.flatnonzero(is_clear[0] & is_clear[1]).tolist()
        if team.settings == then.settings and questions:
            was, now = (each.least[questions, :, mix].sum(axis=1).astype(int).tolist() for each in (earlier, table))
            pairs = zip(questions, was, now, strict=True)
            changes = [Change(mix, at, old / plan.repeats, new / plan.repeats) for at, old, new in pairs if old != new]
            found.append((mix, tally_of(earlier, mix, questions), tally_of(table, mix, questions), changes))
            tests.append(
                statistics.paired([new - old for old, new in zip(was, now, strict=True)], plan.repeats).p_value
            )
    # A team with too few changes to show anything cannot raise a false alarm, so it does not count (Tarone's way).
    can_tell = [at for at, (*_, changes) in enumerate(found) if len(changes) >= statistics.FEWEST_TO_TELL]
    corrected = dict(zip(can_tell, statistics.holm([tests[at] for at in can_tell]), strict=True))
    return [Trend(*each, corrected.get(at, 1)) for at, each in enumerate(found)]
