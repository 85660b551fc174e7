"""How good a study's pick is, on simulated models whose true accuracy is known.

python -m benchmarks.recommendations [TRIALS]

It makes the product's own choice of teams, its pick and its chance. No model is called.
"""

import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from massgen_core.studies.chances import Contender, Odds
from massgen_core.studies.search import likeliest_teams
from massgen_core.studies.subsets import Members, team_expense, teams_of, together

MODELS, MARGIN = 6, 0.03
SINGLES: list[Members] = [(model,) for model in range(MODELS)]
SUBSETS = [*SINGLES, *teams_of(range(MODELS))]
_TRIALS_IN_A_WORLD, _QUESTIONS_FOR_THE_TRUTH, _WRONG_ANSWERS = 5, 20_000, 4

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
    right: NDArray[np.float64]
    later_calls: int
    """Those after the first answers."""
    cost: float


def play(world: World, answers: Answers, members: Members, chance: np.random.Generator) -> Played:
    """Under `majority`. Without one, all vote and one presents, and one of the commonest answers wins."""
    counts = np.stack([(answers[:, members] == answer).sum(axis=1) for answer in range(_WRONG_ANSWERS + 1)], axis=1)
    right = (counts + chance.random(counts.shape)).argmax(axis=1) == 0
    votes = int((2 * counts.max(axis=1) <= len(members)).sum())
    cost = world.prices[list(members)].sum() * (1 + 2 * votes / len(answers))
    return Played(right.astype(float), votes * (len(members) + 1), cost)


def estimated(world: World, answers: Answers, members: Members) -> Contender:
    scores, votes = together(answers[:, members], (answers[:, members] == 0).astype(float))
    expense = team_expense({member: world.prices[member] for member in members}, float(votes.mean()))
    return Contender(members, scores, scores, expense)


def study(world: World, truth: dict[Members, Played], questions: int, chance: np.random.Generator) -> list[float]:
    """Simulates a study of the contenders in `truth`, which is a search if those include teams."""
    answers = world.answers(questions, chance)
    estimates = [estimated(world, answers, members) for members in truth]
    tried = [*SINGLES, *likeliest_teams(estimates, MARGIN, has_majorities=True)]
    played = {members: play(world, answers, members, chance) for members in truth}
    odds = Odds(
        [
            Contender(members, each.right, each.right, each.cost).beside(guess)
            if members in tried
            else guess._replace(can_be_picked=False)
            for (members, each), guess in zip(played.items(), estimates, strict=True)
        ],
        MARGIN,
    )
    at = odds.pick()
    assert at is not None
    pick, true = estimates[at].members, {members: each.right.mean() for members, each in truth.items()}
    good_enough = [members for members in truth if true[members] >= max(true.values()) - MARGIN]
    calls = answers.size + sum(played[members].later_calls for members in tried)
    return [
        pick in good_enough,
        odds.chances[at],
        truth[pick].cost / min(truth[members].cost for members in good_enough),
        100 * (played[pick].right.mean() - true[pick]),
        100 * (played[pick].right.mean() - odds.luck - true[pick]),
        calls / sum(questions * len(members) + each.later_calls for members, each in played.items()),
    ]


def measure(shared: float, sizes: tuple[int, ...], trials: int, contenders: list[Members]) -> NDArray[np.float64]:
    """Gives the mean results for each number of questions."""
    chance, results = np.random.default_rng([len(contenders), round(100 * shared)]), []
    for _ in range(max(1, trials // _TRIALS_IN_A_WORLD)):
        accuracies = chance.uniform(0.6, 0.85, MODELS)
        world = World(accuracies, np.exp(10 * accuracies + chance.normal(0, 0.5, MODELS)), shared)
        many = world.answers(_QUESTIONS_FOR_THE_TRUTH, chance)
        truth = {members: play(world, many, members, chance) for members in contenders}
        results += [[study(world, truth, size, chance) for size in sizes] for _ in range(_TRIALS_IN_A_WORLD)]
    return np.array(results).mean(axis=0)  # type: ignore[no-any-return]


if __name__ == "__main__":
    print("Study, errors, questions | Within 3 points | Stated chance | Cost | Flattery | Corrected | Calls")
    for kind, among in {"A search": SUBSETS, "Single models": SINGLES}.items():
        for errors, share in {"independent": 0.0, "shared": 0.7}.items():
            numbers = (20, 60, 200)
            rows = measure(share, numbers, int(sys.argv[1]) if len(sys.argv) > 1 else 1000, among)
            for size, (near, stated, cost, raw, corrected, spent) in zip(numbers, rows, strict=True):
                figures = f"{near:.0%} | {stated:.0%} | {cost:.1f} | {raw:+.1f} | {corrected:+.1f} | {spent:.1%}"
                print(f"{kind}, {errors}, {size} | {figures}", flush=True)
