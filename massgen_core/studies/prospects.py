"""How well every subset of some models would do, from their lone answers, and which are worth running for real."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

MOST_SINGLES, MOST_TEAMS = 2, 3

_VOTE_OVER_ANSWERS = 2
"""About what a vote and a presentation take, as a multiple of the first answers."""
_HAIR = 1e-9

Members = tuple[int, ...]
"""Models, by their place in the list."""


class LoneAnswer(NamedTuple):
    merit: float
    """1 if it is right, 0 if it is not known to be, or else its share of a rubric's marks."""
    value: str | None
    """Equal for the same answer, and empty if there is no clear one. `None` for a question without a key."""


_Pattern = tuple[LoneAnswer, ...]


class Prospect(NamedTuple):
    members: Members
    merit: float
    expense: float
    """For one question, in dollars or in seconds."""


def prospects(
    answers: Sequence[Sequence[LoneAnswer]], expenses: Mapping[int, float], side_by_side: Collection[int] = ()
) -> list[Prospect]:
    """`answers` has every model's to each question. Only the models in `expenses` are used.

    Expenses add up, but for the times of models that work `side_by_side`, where the longest counts.
    """
    patterns = tuple(Counter(map(_pattern, answers)).items())
    found = []
    for members, merit, votes in _totals(patterns, tuple(expenses)):
        in_turn = sum(expenses[member] for member in members if member not in side_by_side)
        for_answers = max(in_turn, *(expenses[member] for member in members))
        expense = for_answers * (1 + _VOTE_OVER_ANSWERS * votes / len(answers))
        found.append(Prospect(members, merit / len(answers), expense))
    return found


@lru_cache(maxsize=2)  # a page asks by cost and by time, and again whenever it is drawn
def _totals(patterns: tuple[tuple[_Pattern, int], ...], models: Members) -> list[tuple[Members, float, int]]:
    """Each subset's merit and its number of votes, over all the questions."""
    totals = []
    for size in range(1, len(models) + 1):
        for members in combinations(models, size):
            merit, votes = 0.0, 0
            for pattern, times in patterns:
                together, needs_a_vote = _together([pattern[member] for member in members])
                merit += times * together
                votes += times * needs_a_vote
            totals.append((members, merit, votes))
    return totals


def _pattern(answers: Sequence[LoneAnswer]) -> _Pattern:
    """Only who agrees with whom matters, and most questions are alike in that."""
    values = [each.value for each in answers]
    return tuple(each._replace(value=str(values.index(each.value))) if each.value else each for each in answers)


def _together(answers: list[LoneAnswer]) -> tuple[float, bool]:
    """The merit to expect, and whether it would take a vote. We do not know how one goes until it is held."""
    merits = [each.merit for each in answers]
    if len(answers) == 1:
        return merits[0], False
    if answers[0].value is None:
        return (fmean(merits) + max(merits)) / 2, True
    camps = Counter(each for each in answers if each.value)
    most = max(camps.values(), default=0)
    leading = [each.merit for each, size in camps.items() if size == most]
    return sum(leading) / max(len(leading), 1), 2 * most <= len(answers)


def most_promising(found: Sequence[Prospect], margin: float, questions: int) -> list[Members]:
    """Of the single models and of the teams: the best, and the cheapest that may prove good enough."""
    singles = [each for each in found if len(each.members) == 1]
    teams = [each for each in found if len(each.members) > 1]
    top = max(each.merit for each in found)
    chance = math.sqrt(max(top * (1 - top), 1 / questions) / questions)
    chosen = [_best(singles), _cheapest(singles, top - margin - chance)]
    if teams:
        unbeaten = [each for each in frontier(found) if len(each.members) > 1]
        chosen += [_best(teams), _cheapest(unbeaten, top - margin), _cheapest(unbeaten, top - margin - chance)]
    return list(dict.fromkeys(each.members for each in chosen if each))


def frontier(found: Sequence[Prospect]) -> list[Prospect]:
    """Those that do better than everything cheaper, cheapest first."""
    kept: list[Prospect] = []
    for each in sorted(found, key=lambda each: (each.expense, -each.merit, len(each.members))):
        if not kept or each.merit > kept[-1].merit + _HAIR:
            kept.append(each)
    return kept


def _best(found: Sequence[Prospect]) -> Prospect:
    return min(found, key=lambda each: (-round(each.merit, 9), each.expense, len(each.members)))


def _cheapest(found: Sequence[Prospect], least_merit: float) -> Prospect | None:
    good_enough = [each for each in found if each.merit >= least_merit - _HAIR]
    return min(good_enough, key=lambda each: (each.expense, len(each.members), -each.merit), default=None)


def pick_among(measured: Sequence[Prospect], margin: float) -> Prospect:
    """The cheapest within `margin` of the best."""
    pick = _cheapest(measured, max(each.merit for each in measured) - margin)
    assert pick
    return pick
