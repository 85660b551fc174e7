"""The words on a chart of quality against cost, and a place for each name that covers as little as can be."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from massgen_core.findings.study.evidence import Tradeoff

ACROSS = {"cost": "Dollars for 1,000 questions", "time": "Seconds for one question"}

_MOST_CHARS, _DOTS = 30, 12
_CHAR, _LINE, _GAP = 0.0135, 0.075, 0.02
"""A letter's width, a line's height and the room beside a point, as shares of a chart."""


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def overlap(self, other: "_Box") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        return max(0, width) * max(0, min(self.top, other.top) - max(self.bottom, other.bottom))

    def covers(self, others: Iterable["_Box"]) -> float:
        return round(sum(map(self.overlap, others)), 6)


_OUTSIDE = (_Box(-9, -9, 0, 9), _Box(1, -9, 9, 9), _Box(-9, 1.09, 9, 9), _Box(-9, -9, 9, -0.02))
"""A name there would be cut off, or shrink a whole slide, which is worse than covering another."""


def tick_texts(chart: Tradeoff) -> list[str]:
    numbers = [f"{tick:,.6f}".rstrip("0").rstrip(".") for tick in chart.across.ticks]
    if chart.resource == "time":
        return [f"{number} s" for number in numbers]
    return [f"${number}{'0' * (len(number.partition('.')[2]) == 1)}" for number in numbers]


def labels_of(chart: Tradeoff) -> list[tuple[str, str]]:
    """Gives each named point its label, and the side on which that stands."""
    places = [(chart.across.place(each.amount), chart.up.place(each.score.share)) for each in chart.named]
    taken = [_Box(x - _GAP, y - _GAP, x + _GAP, y + _GAP) for x, y in places]
    line = [(chart.across.place(amount), chart.up.place(share)) for amount, share in chart.frontier]
    for (x0, y0), (x1, y1) in pairwise(line):
        along = [(x0 + (x1 - x0) * step / _DOTS, y0 + (y1 - y0) * step / _DOTS) for step in range(_DOTS)]
        taken += [_Box(x - _GAP / 4, y - _GAP / 4, x + _GAP / 4, y + _GAP / 4) for x, y in along]
    labels: list[tuple[str, str]] = []
    for point, (x, y) in zip(chart.named, places, strict=True):
        name = " ".join((point.label or point.name).split())
        text = name if len(name) <= _MOST_CHARS else f"{name[: _MOST_CHARS - 11]}…{name[-10:]}"
        text += f" ({len(labels) + 1})" * (text in dict(labels))
        width = _CHAR * len(text)
        sides = {
            "right": _Box(x + _GAP, y - _LINE / 2, x + _GAP + width, y + _LINE / 2),
            "left": _Box(x - _GAP - width, y - _LINE / 2, x - _GAP, y + _LINE / 2),
            "above": _Box(x - width / 2, y + 2 * _GAP, x + width / 2, y + 2 * _GAP + _LINE),
            "below": _Box(x - width / 2, y - 2 * _GAP - _LINE, x + width / 2, y - 2 * _GAP),
        }
        for level, bottom in (("above", y + _GAP), ("below", y - _GAP - _LINE)):
            sides[f"{level}-left"] = _Box(x - _GAP / 2 - width, bottom, x - _GAP / 2, bottom + _LINE)
            sides[f"{level}-right"] = _Box(x + _GAP / 2, bottom, x + _GAP / 2 + width, bottom + _LINE)
        side = min(sides, key=lambda side: (sides[side].covers(_OUTSIDE), sides[side].covers(taken)))
        taken.append(sides[side])
        labels.append((text, side))
    return labels
