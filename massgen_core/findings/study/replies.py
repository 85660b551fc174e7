"""A study's replies for reading: which to show first, and what became of each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.failures import badness, failure_groups
from massgen_core.findings.study.grid import Cell, cell_of, slots_where
from massgen_core.store.studies import Slot
from massgen_core.studies.passing import broken_musts, shortfalls

_MOST_CATEGORIES = 200


class Wanted(NamedTuple):
    """Which replies to read."""

    team: int | None = None
    category: str | None = None
    reason: str | None = None
    """One of that team's `failure_groups`."""
    only: str = "all"
    """One of the grid's `FILTERS`."""


class Filters(NamedTuple):
    """What a study's replies can be narrowed to. Teams and categories are each a value and its label."""

    teams: list[tuple[int, str]]
    categories: list[tuple[str, str]]
    kinds: dict[str, str]


class Remark(NamedTuple):
    """What the judge said of a reply, on one criterion."""

    criterion: str
    is_a_must: bool
    score: int
    """The score that counts."""
    judges_score: int
    reason: str
    quote: str
    is_why_it_failed: bool


@dataclass(frozen=True)
class Reply:
    slot: Slot
    team: str
    cell: Cell
    outcome: str
    """In a few words, such as "broke a must"."""
    has_passed: bool | None
    remarks: list[Remark]
    is_checked: bool = False
    judgements: Sequence[str] = ()
    """What a judge of pairs said when it was shown this reply first."""

    @property
    def faults(self) -> list[Remark]:
        """The remarks for which it failed, a must's first."""
        return sorted(
            (each for each in self.remarks if each.is_why_it_failed), key=lambda each: (not each.is_a_must, each.score)
        )


def filters_of(study: Study) -> Filters:
    """Offers only the filters that some reply passes."""
    changes = [each.now - each.was for trend in study.trends for each in trend.changes]
    runs = study.results.values()
    kinds = {
        ("not passed", "Failed"): any(tally.failed for tally in study.tallies),
        ("worse", "Got worse"): min(changes, default=0) < 0,
        ("better", "Got better"): max(changes, default=0) > 0,
        ("differ", "They differ"): len(study.plan.mixes) > 1,
        ("unclear", "Unclear"): any(run.unread or run.readings for run in runs),
        ("marked", "Checked by you"): any(run.is_checked for run in runs),
    }
    categories = (
        [(name, name) for name in sorted(study.categories)[:_MOST_CATEGORIES]] if len(study.categories) > 1 else []
    )
    teams = [(number, mix.name) for number, mix in enumerate(study.plan.mixes)]
    return Filters(teams, categories, dict(each for each, is_offered in kinds.items() if is_offered))


def worst_first(study: Study, wanted: Wanted) -> list[tuple[int, int]]:
    """Lists the questions, each with a repeat, that have such a reply."""
    slots = slots_where(study, wanted.only)
    if wanted.team is not None:
        slots = [slot for slot in slots if slot.mix == wanted.team]
        if wanted.reason:
            slots = list(set(slots).intersection(failure_groups(study, wanted.team).get(wanted.reason, ())))
    if wanted.category:
        within = set(study.categories.get(wanted.category, ()))
        slots = [slot for slot in slots if slot.question in within]
    totals: defaultdict[tuple[int, int], float] = defaultdict(float)
    for slot in slots:
        totals[slot.question, slot.repeat] += badness(study, slot)
    return sorted(totals, key=lambda asked: (-totals[asked], asked))


def contrasts(study: Study, most: int) -> list[list[Reply]]:
    """Gives the worst reply beside the best for the questions that went worst, first those that some team passed."""
    some_passed = (study.passes.least == 1).any(axis=2)
    asked = sorted(worst_first(study, Wanted(only="not passed")), key=lambda each: not some_passed[each])[:most]
    return [side_by_side(study, *each, side_by_side(study, *each)[0].slot.mix) for each in asked]


def side_by_side(study: Study, question: int, repeat: int, team: int | None = None) -> list[Reply]:
    """Gives every team's reply to a question, the worst first, or else one team's and the best of the others'."""
    slots = [slot for mix in range(len(study.plan.mixes)) if (slot := Slot(question, repeat, mix)) in study.results]
    pick = study.pick.team if study.pick else None
    slots.sort(key=lambda slot: (slot.mix != team, -badness(study, slot), slot.mix == pick))
    if team is not None:
        others = [slot for slot in slots[1:] if not study.results[slot].disruption]
        slots = [*slots[:1], *others[-1:]]
    return [reply_at(study, slot) for slot in slots]


def reply_at(study: Study, slot: Slot) -> Reply:
    plan, cell, scoring = study.plan, cell_of(study, slot), study.results[slot].scoring
    name = plan.mixes[slot.mix].name
    if cell.outcome != "scored" or scoring is None:
        outcome = {"failed": "gave no answer", "answered": cell.detail or "answered"}.get(cell.outcome, cell.outcome)
        has_passed = {"right": True, "wrong": False, "failed": False}.get(cell.outcome)
        judged = study.judge.judgements if study.pairs and study.judge else ()
        return Reply(
            slot,
            name,
            cell,
            outcome,
            has_passed,
            [],
            judgements=[each.sentence for each in judged if each.slot.sides[0] == slot],
        )
    failed_on = shortfalls(plan, scoring.standing)
    remarks = [
        Remark(
            plan.rubric[at],
            plan.rubric[at] in plan.musts,
            scoring.standing[at],
            score,
            reason,
            scoring.quotes.get(at, ""),
            at in failed_on,
        )
        for at, (score, reason) in enumerate(scoring.scores)
    ]
    outcome = (
        "broke a must" if broken_musts(plan, scoring.standing) else "passed" if cell.passed else "below the pass mark"
    )
    return Reply(slot, name, cell, outcome, cell.passed, remarks, bool(scoring.checked))
