"""How every subset of some models would do as a team, worked out from their lone answers with no call."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NO_ANSWER, OPEN_ANSWER = -1, -2

_VOTE_OVER_ANSWERS = 2
"""About what a vote and a presentation take, as a multiple of the first answers."""

Members = tuple[int, ...]
"""Models, by their place in a study's teams."""
Scores = NDArray[np.float64]


class Together(NamedTuple):
    """What to expect of a team on each question."""

    scores: Scores
    needs_a_vote: NDArray[np.bool_]


def together(answers: NDArray[np.int_], scores: Scores) -> Together:
    """Gives a team the score of its commonest answer, and a tie its chance. Both arrays are by question and model.

    In `answers`, a number from 0 stands for each different answer. Open answers have no majority, so their team's
    score is only a guess: halfway between their mean and their best.
    """
    backers = (answers[:, :, None] == answers[:, None, :]).sum(axis=2) * (answers >= 0)
    most = backers.max(axis=1)
    leading = backers == most[:, None]
    by_majority = (scores * leading).sum(axis=1) / leading.sum(axis=1)
    guessed = (scores.mean(axis=1) + scores.max(axis=1)) / 2
    is_open = (answers == OPEN_ANSWER).any(axis=1)
    return Together(np.where(is_open, guessed, by_majority), 2 * most <= answers.shape[1])


def teams_of(models: Collection[int]) -> Iterator[Members]:
    for size in range(2, len(models) + 1):
        yield from combinations(models, size)


def team_expense(alone: Mapping[int, float], votes: float, side_by_side: Collection[int] = ()) -> float:
    """Estimates a team's cost or time for one question, from its models' own and the share of questions voted on.

    They add up, but for the times of models that work `side_by_side`, where the longest counts.
    """
    in_turn = sum(expense for model, expense in alone.items() if model not in side_by_side)
    return max(in_turn, *alone.values()) * (1 + _VOTE_OVER_ANSWERS * votes)
