"""Checks a study's statistics by seeded simulation: `python -m benchmarks.calibration`.

Questions differ in difficulty, which all mixes share, and each mix also has its own knack for each question, which
its repeats share. The mixes are equally good.
"""

from typing import NamedTuple

import numpy as np

from massgen_core.config.loading import load_config
from massgen_core.findings.study.comparison import by_accuracy
from massgen_core.findings.study.statistics import ALPHA, paired
from massgen_core.grading.marks import grade
from massgen_core.questions.sets import Question
from massgen_core.store.studies import Slot
from massgen_core.studies.mixes import Mix
from massgen_core.studies.plan import make_plan
from massgen_core.studies.results import Result

_DIFFICULTY = (2.0, 1.0)
_TRUE_ACCURACY = _DIFFICULTY[0] / sum(_DIFFICULTY)
_AGENTS = 3


class Calibration(NamedTuple):
    """Each is a share of the simulated studies."""

    score_covered: float
    difference_covered: float
    called_different: float
    teamwork_called: float
    """A team whose final answer is a random agent's first answer was called better or worse than its agents."""


def simulate(questions: int, repeats: int, mixes: int, studies: int, seed: int = 1) -> Calibration:
    random = np.random.default_rng(seed)
    asked = [Question(text=str(number), key="1") for number in range(questions)]
    plan = make_plan([Mix.of(load_config())] * mixes, asked, "simulation", repeats=repeats)
    graded = [Result(final=grade(f"ANSWER: {answer}", "1")) for answer in (0, 1)]
    rows = []
    for _ in range(studies):
        ease = random.beta(*_DIFFICULTY, (questions, 1, 1)).clip(1e-6, 1 - 1e-6)
        knack = random.beta(3 * ease, 3 * (1 - ease), (questions, 1, mixes))
        right = random.random((questions, repeats, mixes)) < knack
        found = by_accuracy(plan, {Slot(*at): graded[int(each)] for at, each in np.ndenumerate(right)})
        first = random.random((questions, repeats, _AGENTS)) < ease
        gain = paired((_AGENTS * first[:, :, 0] - first.sum(axis=2)).sum(axis=1).tolist(), _AGENTS * repeats)
        (low, high), (least, most) = found.scores[0].interval, found.pairs[0].difference.interval
        different = any(pair.verdict != "unclear" for pair in found.pairs)
        rows.append((low <= _TRUE_ACCURACY <= high, least <= 0 <= most, different, gain.p_value < ALPHA))
    return Calibration(*np.mean(rows, axis=0).tolist())


def main() -> None:
    print("Questions | Repeats | Mixes | Accuracy covered | Difference covered | Called different | Teamwork called")
    for shape in ((10, 1, 2), (40, 1, 2), (200, 1, 2), (40, 5, 2), (100, 3, 4)):
        print(*shape, *(f"{share:.1%}" for share in simulate(*shape, studies=2000)), sep=" | ")


if __name__ == "__main__":
    main()
