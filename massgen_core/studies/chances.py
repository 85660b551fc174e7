"""Each contender's chance of being about as good as the best, and which of them to pick.

The questions are resampled, as the Bayesian bootstrap does. That alone claims too much from few questions: two
contenders that pass all of ten would be certain to be level. So each model is also in doubt by about one question, and
a team that a search has made by over half of one more. Those sizes were set by simulation.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from massgen_core.studies.subsets import Members, Scores

SURE_ENOUGH, SURE = 0.8, 0.9

_RESAMPLES = 2000
_MOST_GROUPS = 400
"""More questions than this are resampled in random groups, which gives the same spread in less time."""
_PRIOR_QUESTIONS, _TEAMS_OWN_DOUBT = 0.5, 0.7
_WORTH_SHOWING = 0.25
_MORE_QUESTIONS = (1.5, 2, 3, 5, 10)
_TOLERANCE = 1e-9


class Contender(NamedTuple):
    members: Members
    """The models of a team that a search has made. Any other contender has only its own place here."""
    scores: Scores
    at_most: Scores
    """Its score on each question, from 0 to 1, if its unclear replies are wrong, and if they are right."""
    expense: float | None
    """Its cost or its time for one question, or `None` if it never answered."""
    can_be_picked: bool = True
    steadier: Scores | None = None
    """Scores with less luck in them, which its chance then goes by."""

    def beside(self, estimate: "Contender") -> "Contender":
        """Lets a team that was run go by its models' majority, unless its votes did clearly better or worse than that.

        A tie that happened to fall well or badly says nothing of the team, and the teams that were not run have none.
        """
        gaps = self.scores - estimate.scores
        is_luck = abs(gaps.sum()) <= 2 * np.sqrt((gaps**2).sum())
        return self._replace(steadier=estimate.scores) if is_luck else self


class Odds:
    """Compares contenders that have a score on the same questions. The same scores always give the same odds."""

    def __init__(self, contenders: Sequence[Contender], margin: float) -> None:
        self._contenders, self._margin = contenders, margin
        scores = np.stack([each.scores if each.steadier is None else each.steadier for each in contenders], axis=1)
        self._questions, self._expected = len(scores), scores.mean(axis=0)
        self._means = np.array([each.scores.mean() for each in contenders])
        chance = np.random.default_rng(0)
        self._noise = _resampled(scores, chance) - self._expected + _prior_doubt(contenders, chance) / self._questions
        unclear = np.array([each.at_most.mean() for each in contenders]) - self._means
        self._centres = self._expected + unclear * chance.random(self._noise.shape)
        self.chances: list[float] = self._chances().tolist()

    def pick(self) -> int | None:
        """Picks the cheapest that is sure enough, or else the likeliest, but none that a cheaper one has matched."""
        unbeaten = self.frontier()
        sure = [each for each in unbeaten if self.chances[each] >= SURE_ENOUGH]
        return sure[0] if sure else max(unbeaten, key=self.chances.__getitem__, default=None)

    def cheaper_than(self, pick: int) -> int | None:
        """Finds the less certain choice: the cheapest that has a fair chance, or that is within the margin so far."""
        least, expense = self._means.max() - self._margin - _TOLERANCE, self._contenders[pick].expense or 0
        cheaper = [at for at in self.frontier(of_all=True) if (self._contenders[at].expense or 0) < expense]
        return next((at for at in cheaper if self.chances[at] >= _WORTH_SHOWING or self._means[at] >= least), None)

    def frontier(self, of_all: bool = False) -> list[int]:
        """Lists those that can be picked, or else all, that did better than everything cheaper, cheapest first."""
        order = [
            (each.expense, -self._means[at], len(each.members), at)
            for at, each in enumerate(self._contenders)
            if each.expense is not None and (of_all or each.can_be_picked)
        ]
        kept: list[int] = []
        for *_, at in sorted(order):
            if not kept or self._means[at] > self._means[kept[-1]] + _TOLERANCE:
                kept.append(at)
        return kept

    @property
    def luck(self) -> float:
        """How far being chosen flatters a score: what each resample's leader gains there over all the questions."""
        leaders = (self._expected + self._noise).argmax(axis=1)
        centred = self._noise - self._noise.mean(axis=0)
        return max(0.0, round(float(centred[np.arange(_RESAMPLES), leaders].mean()), 6))

    def questions_to_be_sure(self, pick: int) -> int | None:
        """About how many questions in all would make the pick `SURE`, if the gaps stayed as they are."""
        for times in _MORE_QUESTIONS:
            if self._chances(times)[pick] >= SURE:
                return int(np.ceil(self._questions * times / 10) * 10)
        return None

    def _chances(self, times_the_questions: float = 1) -> Scores:
        drawn = self._centres + self._noise / np.sqrt(times_the_questions)
        is_close = drawn >= drawn.max(axis=1, keepdims=True) - self._margin - _TOLERANCE
        chances: Scores = is_close.mean(axis=0)
        return chances


def _resampled(scores: Scores, chance: np.random.Generator) -> Scores:
    """Gives each contender's mean in each resample."""
    starts = np.linspace(0, len(scores), min(len(scores), _MOST_GROUPS), endpoint=False).astype(int)
    totals = np.add.reduceat(chance.permutation(scores), starts)
    weights = chance.exponential(size=(_RESAMPLES, len(starts)))
    means: Scores = weights @ totals / (weights @ np.diff(starts, append=len(scores)))[:, None]
    return means


def _prior_doubt(contenders: Sequence[Contender], chance: np.random.Generator) -> Scores:
    """Draws the doubt, in questions, that the scores cannot show. A team shares that of its models."""
    places = range(max(max(each.members) for each in contenders) + 1)
    shares = np.array([[(place in each.members) / len(each.members) for each in contenders] for place in places])
    passes, failures = chance.gamma(_PRIOR_QUESTIONS, size=(2, _RESAMPLES, len(places)))
    own = np.array([_TEAMS_OWN_DOUBT * (len(each.members) > 1) for each in contenders])
    doubt: Scores = (passes - failures) @ shares + own * chance.normal(size=(_RESAMPLES, len(contenders)))
    return doubt
