"""Axes that fit their data, worked out once for every surface that draws a study's chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_LOGARITHMIC_FROM = 8
_MOST_TICKS = 6


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: tuple[float, ...]
    is_logarithmic: bool = False

    @classmethod
    def for_shares(cls, shares: Sequence[float]) -> "Scale":
        least, most = min(shares, default=0), max(shares, default=1)
        step = next(each for each in (0.01, 0.02, 0.05, 0.1, 0.2) if (most - least) / each <= _MOST_TICKS - 1 + 1e-9)
        first, last = math.floor(least / step + 1e-9), math.ceil(most / step - 1e-9)
        ticks = tuple(round(step * number, 2) for number in range(first, last + 1))
        return cls(ticks[0] - step / 4, ticks[-1] + step / 4, ticks)

    @classmethod
    def for_amounts(cls, amounts: Sequence[float]) -> "Scale":
        """Makes an axis from 0, or a logarithmic one where the cheapest would otherwise be crowded together."""
        least, most = min(amounts, default=0), max(amounts, default=0) or 1
        if least and most / least >= _LOGARITHMIC_FROM:
            low, high = least / 1.5, most * 1.5
            ticks = tuple(each for each in _round_numbers(low, high, (1, 3)) if low <= each <= high)
            return cls(low, high, ticks[:: math.ceil(len(ticks) / _MOST_TICKS)], is_logarithmic=True)
        step = next(each for each in _round_numbers(most / 10, most, (1, 2, 5)) if most / each < _MOST_TICKS - 1)
        return cls(-0.03 * most, 1.12 * most, tuple(step * number for number in range(int(1.12 * most / step) + 1)))

    def place(self, value: float) -> float:
        """Says how far along the axis a value lies, from 0 to 1."""
        if self.is_logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def _round_numbers(low: float, high: float, digits: Sequence[int]) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [float(f"{digit}e{power}") for power in powers for digit in digits]
