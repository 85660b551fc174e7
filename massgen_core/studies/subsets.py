"""How well every subset of some models would do, from their solo answers, and which are worth running for real."""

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
_TOLERANCE = 1e-9

Members = tuple[int, ...]
"""Models, by their place in the list."""


class SoloAnswer(NamedTuple):
    score: float
    """1 if it is right, 0 if it is not known to be, or else its share of a rubric's marks."""
    value: str | None
    """Equal for the same answer, and empty if there is no clear one. `None` for a question without a key."""


_Pattern = tuple[SoloAnswer, ...]


class Subset(NamedTuple):
    members: Members
    score: float
    expense: float
    """For one question, in dollars or in seconds."""


def estimate_subsets(
    answers: Sequence[Sequence[SoloAnswer]], expenses: Mapping[int, float], side_by_side: Collection[int] = ()
) -> list[Subset]:
    """Estimates each subset of the models in `expenses`, from every model's answer to each question.

    Expenses add up, but for the times of models that work `side_by_side`, where the longest counts.
    """
    patterns = tuple(Counter(map(_pattern, answers)).items())
    found = []
    for members, score, votes in _totals(patterns, tuple(expenses)):
        in_turn = sum(expenses[member] for member in members if member not in side_by_side)
        for_answers = max(in_turn, *(expenses[member] for member in members))
        expense = for_answers * (1 + _VOTE_OVER_ANSWERS * votes / len(answers))
        found.append(Subset(members, score / len(answers), expense))
    return found


@lru_cache(maxsize=2)  # a page asks by cost and by time, and again whenever it is drawn
def _totals(patterns: tuple[tuple[_Pattern, int], ...], models: Members) -> list[tuple[Members, float, int]]:
    """Each subset's score and its number of votes, over all the questions."""
    totals = []
    for size in range(1, len(models) + 1):
        for members in combinations(models, size):
            score, votes = 0.0, 0
            for pattern, times in patterns:
                together, needs_a_vote = _together([pattern[member] for member in members])
                score += times * together
                votes += times * needs_a_vote
            totals.append((members, score, votes))
    return totals


def _pattern(answers: Sequence[SoloAnswer]) -> _Pattern:
    """Reduces the answers to who agrees with whom, which is all that matters, and is alike for most questions."""
    values = [each.value for each in answers]
    return tuple(each._replace(value=str(values.index(each.value))) if each.value else each for each in answers)


def _together(answers: list[SoloAnswer]) -> tuple[float, bool]:
    """The score to expect, and whether it would take a vote. We do not know how one goes until it is held."""
    scores = [each.score for each in answers]
    if len(answers) == 1:
        return scores[0], False
    if answers[0].value is None:
        return (fmean(scores) + max(scores)) / 2, True
    groups = Counter(each for each in answers if each.value)
    most = max(groups.values(), default=0)
    leading = [each.score for each, size in groups.items() if size == most]
    return sum(leading) / max(len(leading), 1), 2 * most <= len(answers)


def most_promising(found: Sequence[Subset], margin: float, questions: int) -> list[Members]:
    """Chooses, of the single models and of the teams, the best and the cheapest that may prove good enough."""
    singles = [each for each in found if len(each.members) == 1]
    teams = [each for each in found if len(each.members) > 1]
    top = max(each.score for each in found)
    chance = math.sqrt(max(top * (1 - top), 1 / questions) / questions)
    chosen = [_best(singles), _cheapest(singles, top - margin - chance)]
    if teams:
        unbeaten = [each for each in frontier(found) if len(each.members) > 1]
        chosen += [_best(teams), _cheapest(unbeaten, top - margin), _cheapest(unbeaten, top - margin - chance)]
    return list(dict.fromkeys(each.members for each in chosen if each))


def frontier(found: Sequence[Subset]) -> list[Subset]:
    """Returns the subsets that do better than everything cheaper, cheapest first."""
    kept: list[Subset] = []
    for each in sorted(found, key=lambda each: (each.expense, -each.score, len(each.members))):
        if not kept or each.score > kept[-1].score + _TOLERANCE:
            kept.append(each)
    return kept


def _best(found: Sequence[Subset]) -> Subset:
    return min(found, key=lambda each: (-round(each.score, 9), each.expense, len(each.members)))


def _cheapest(found: Sequence[Subset], least_score: float) -> Subset | None:
    good_enough = [each for each in found if each.score >= least_score - _TOLERANCE]
    return min(good_enough, key=lambda each: (each.expense, len(each.members), -each.score), default=None)


def pick_among(measured: Sequence[Subset], margin: float) -> Subset:
    """Returns the cheapest subset within `margin` of the best."""
    pick = _cheapest(measured, max(each.score for each in measured) - margin)
    assert pick
    return pick
