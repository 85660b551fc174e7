"""How good the search for the best team is, on simulated models whose true accuracy is known.

python -m benchmarks.recommendations [TRIALS]

It makes the product's own choice of finalists, its pick and its intervals. No model is called.
"""

import sys
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from massgen_core.findings.study.comparison import difference_within
from massgen_core.findings.study.recommendation import finalists_score
from massgen_core.studies.subsets import Members, SoloAnswer, Subset, estimate_subsets, most_promising, pick_among

MODELS, MARGIN = 6, 0.03
SUBSETS = [members for size in range(1, MODELS + 1) for members in combinations(range(MODELS), size)]
_WORLDS, _QUESTIONS_FOR_THE_TRUTH, _WRONG_ANSWERS = 20, 20_000, 4

Answers = NDArray[np.int64]
"""By question and model: 0 if it is right, and otherwise which wrong answer it is."""


class World(NamedTuple):
    accuracies: NDArray[np.float64]
    prices: NDArray[np.float64]
    shared: float
    """How much of a model's luck on a question, and of its choice among wrong answers, is common to all."""

    def answers(self, questions: int, chance: np.random.Generator) -> Answers:
        luck = np.sqrt(self.shared) * chance.normal(size=(questions, 1))
        luck = luck + np.sqrt(1 - self.shared) * chance.normal(size=(questions, MODELS))
        own = chance.integers(1, _WRONG_ANSWERS + 1, (questions, MODELS))
        wrong = np.where(chance.random((questions, MODELS)) < self.shared, 1, own)
        return np.where(luck < ndtri(self.accuracies), 0, wrong)


class Played(NamedTuple):
    right: NDArray[np.bool_]
    calls: int
    cost: float


def play(world: World, answers: Answers, members: Members, chance: np.random.Generator) -> Played:
    """Under `majority`. Without one, all vote and one presents, and one of the commonest answers wins."""
    counts = np.stack([(answers[:, members] == answer).sum(axis=1) for answer in range(_WRONG_ANSWERS + 1)], axis=1)
    right = (counts + chance.random(counts.shape)).argmax(axis=1) == 0
    votes = int((2 * counts.max(axis=1) <= len(members)).sum())
    cost = world.prices[list(members)].sum() * (1 + 2 * votes / len(answers))
    return Played(right, len(answers) * len(members) + votes * (len(members) + 1), cost)


def search(world: World, truth: dict[Members, float], questions: int, chance: np.random.Generator) -> list[float]:
    lone = world.answers(questions // 2, chance)
    table = [[SoloAnswer(float(answer == 0), str(answer)) for answer in row] for row in lone]
    finalists = most_promising(estimate_subsets(table, dict(enumerate(world.prices))), MARGIN, len(lone))
    common = world.answers(len(lone), chance)
    played = {members: play(world, common, members, chance) for members in finalists}
    pick = pick_among(
        [Subset(members, each.right.mean(), each.cost) for members, each in played.items()], MARGIN
    ).members
    scores = {members: [(float(right), float(right)) for right in each.right] for members, each in played.items()}
    low, high = finalists_score(scores[pick]).interval
    loss = max(difference_within(scores[other], scores[pick], 1).interval[1] for other in finalists if other != pick)
    everything = world.answers(questions, chance)
    calls_for_all = sum(play(world, everything, members, chance).calls for members in SUBSETS)
    behind = max(truth.values()) - truth[pick]
    return [
        behind <= MARGIN,
        behind,
        low <= truth[pick] <= high,
        max(truth[other] for other in finalists) - truth[pick] <= max(loss, 0),
        (lone.size + sum(each.calls for each in played.values())) / calls_for_all,
    ]


def measure(shared: float, questions: int, trials: int) -> NDArray[np.float64]:
    chance, results = np.random.default_rng([questions, round(100 * shared)]), []
    for _ in range(_WORLDS):
        accuracies = chance.uniform(0.6, 0.85, MODELS)
        world = World(accuracies, np.exp(10 * accuracies + chance.normal(0, 0.5, MODELS)), shared)
        many = world.answers(_QUESTIONS_FOR_THE_TRUTH, chance)
        truth = {members: float(play(world, many, members, chance).right.mean()) for members in SUBSETS}
        results += [search(world, truth, questions, chance) for _ in range(trials // _WORLDS)]
    return np.array(results).mean(axis=0)  # type: ignore[no-any-return]


if __name__ == "__main__":
    print("Errors, questions | Within 3 points | Points behind | Interval covers | Loss bound holds | Calls")
    for errors, share in {"Independent": 0.0, "Shared": 0.7}.items():
        for size in (60, 200, 1000):
            near, gap, covers, holds, spent = measure(share, size, int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
            print(
                f"{errors}, {size:,} | {near:.0%} | {100 * gap:.1f} | {covers:.1%} | {holds:.1%} | {spent:.1%}",
                flush=True,
            )
