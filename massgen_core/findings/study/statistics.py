"""Intervals and tests for studies. The question is the unit throughout: its repeats are not new evidence."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, reduce
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import scipy  # `scipy.stats` takes seconds to load, and does so when first used
from numpy.typing import NDArray

ALPHA = 0.05
_POWER = 0.8
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
# No exact test can pass ALPHA on fewer questions that went one way.
FEWEST_TO_TELL = 6

Interval = tuple[float, float]


class Difference(NamedTuple):
    """One score minus another, over the questions that both have."""

    questions: int
    mean: float
    interval: Interval
    p_value: float
    spread: float
    least_p_value: float = 1
    """The smallest that marking the unclear replies could give."""
    doubt: Interval = (0, 0)
    """How far marking them could lower `mean`, and raise it."""


def share_interval(totals: NDArray[np.float64], sizes: NDArray[np.int_]) -> Interval:
    """Wilson's interval for the mean of scores from 0 to 1, given each question's total and its number of repeats.

    Repeats count for as much as they vary: from nothing, if a question always goes the same way, to a question each.
    """
    questions, runs = len(sizes), int(sizes.sum())
    share = totals.sum() / runs
    variance = ((totals - share * sizes) ** 2).sum() / runs**2 * questions / max(questions - 1, 1)
    trials = questions
    if variance > 1e-15:
        trials = int(np.clip(share * (1 - share) / variance, questions, runs))
    # Wilson's interval takes a whole number of successes, so it is read between the two nearest.
    successes = share * trials
    nearest = sorted({math.floor(successes + 1e-9), math.ceil(successes - 1e-9)})
    lows, highs = zip(*(_wilson(right, trials) for right in nearest), strict=True)
    return float(np.interp(successes, nearest, lows)), float(np.interp(successes, nearest, highs))


def paired(differences: Sequence[int], out_of: int = 1) -> Difference:
    """Tests and bounds a difference, given as a whole number for each question, from -`out_of` to `out_of`.

    The test is the exact sign-flip test, which is McNemar's when there are no repeats. The interval is Bonett and
    Price's: a normal one, after adding a question that each side won. It is widened to 0 if the test cannot rule 0 out.
    """
    if not differences:
        return Difference(0, 0.0, (-1.0, 1.0), 1.0, 1.0)
    shares = np.array(differences) / out_of
    padded = np.append(shares, [-1, 1])
    mean = float(shares.mean())
    middle = padded.mean()
    spread = float(padded.std())
    half = _Z * spread / math.sqrt(len(padded))
    p_value = _sign_flip(differences)
    inside = [middle - half, middle + half, mean]
    if p_value >= ALPHA:
        inside.append(0)
    low = float(max(-1, min(inside)))
    high = float(min(1, max(inside)))
    return Difference(len(shares), mean, (low, high), p_value, spread, least_p_value=p_value)


def paired_with_doubt(marked: Sequence[int], least: Sequence[int], most: Sequence[int], out_of: int) -> Difference:
    """Tests a difference that unclear replies leave, on each question, anywhere from its `least` to its `most`.

    The interval and the test hold however those replies are marked.
    """
    difference = paired(marked, out_of)
    if least == most:
        return difference
    low, high = paired(least, out_of), paired(most, out_of)
    could_be_level = low.mean <= 0 <= high.mean
    return difference._replace(
        interval=(low.interval[0], high.interval[1]),
        p_value=1.0 if could_be_level else max(low.p_value, high.p_value),
        least_p_value=min(low.p_value, high.p_value),
        doubt=(difference.mean - low.mean, high.mean - difference.mean),
    )


def corrected(differences: Sequence[Difference]) -> list[tuple[float, bool]]:
    """Each one's p by Holm's correction, and whether marking the unclear replies could turn it into a finding."""
    surest = holm([difference.p_value for difference in differences])
    least = holm([difference.least_p_value for difference in differences])
    return [(p_value, least_p < ALPHA <= p_value) for p_value, least_p in zip(surest, least, strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrects p values so that the chance of any false finding among them stays under ALPHA."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(min(1, corrected[rank])) for rank in np.argsort(order)]


def questions_needed(difference: Difference, gap: float, tests: int = 1) -> int:
    """About how many questions would show a true `gap` four times in five."""
    z = scipy.stats.norm.ppf(1 - ALPHA / 2 / tests) + scipy.stats.norm.ppf(_POWER)
    needed = max((z * difference.spread / gap) ** 2, FEWEST_TO_TELL / gap, 1.25 * difference.questions)
    step = 10 ** max(1, int(math.log10(needed)) - 1)
    return int(math.ceil(needed / step) * step)


@lru_cache(maxsize=1024)
def _wilson(right: int, total: int) -> Interval:
    low, high = scipy.stats.binomtest(right, total).proportion_ci(1 - ALPHA, "wilson")
    return float(low), float(high)


def _sign_flip(differences: Sequence[int]) -> float:
    """The chance of a total this far from 0 if each question could as well have gone the other way."""
    spreads = []
    for size, times in Counter(abs(each) for each in differences if each).items():
        spread = np.zeros(size * times + 1)
        spread[::size] = scipy.stats.binom.pmf(np.arange(times + 1), times, 0.5)
        spreads.append(spread)
    chances = reduce(np.convolve, spreads, np.ones(1))
    ahead = sum(each for each in differences if each > 0)
    behind = -sum(each for each in differences if each < 0)
    smaller_side = min(ahead, behind)
    return float(np.clip(2 * chances[: smaller_side + 1].sum(), 0, 1))
