"""How often a probe names the right cause, on simulated agents: `python -m benchmarks.probes`.

An agent has read two other answers and a note. It moves at one rate when it has its planted cause, and at another
when it has not. With no cause the two rates are equal.
"""

import random

from massgen_core.analysis.probes import DEFAULT_REPEATS, causes
from massgen_core.protocol.inquiries import Condition

_PROBES = 4000
_WAYS = [
    Condition(without="nothing"),
    Condition(without="answer", author="birch"),
    Condition(without="answer", author="cedar"),
    Condition(without="note"),
    Condition(without="all"),
]
_PLANTED = [(0.95, 0.05), (0.9, 0.1), (0.8, 0.2)]
_UNCAUSED = [0.2, 0.5, 0.8]


def _named(chance: random.Random, repeats: int, with_it: float, without_it: float) -> set[str]:
    """Simulates one probe in which the note is the cause, and gives what its verdict would name."""
    rates = [without_it if way.without in ("note", "all") else with_it for way in _WAYS]
    counts = [sum(chance.random() < rate for _ in range(repeats)) for rate in rates]
    tried = [way.model_copy(update={"moved": moved, "of": repeats}) for way, moved in zip(_WAYS, counts, strict=True)]
    return {way.author or way.without for way in causes(tried)}


def main() -> None:
    for repeats in sorted({4, 5, 6, DEFAULT_REPEATS, 12}):
        chance, cells = random.Random(repeats), []
        for rates in _PLANTED:
            named = [_named(chance, repeats, *rates) - {"all"} for _ in range(_PROBES)]
            right, wrong = sum(each == {"note"} for each in named), sum(bool(each - {"note"}) for each in named)
            cells.append(f"{rates}: {right / _PROBES:.0%} right, {wrong / _PROBES:.1%} wrong")
        false = max(sum(bool(_named(chance, repeats, rate, rate)) for _ in range(_PROBES)) for rate in _UNCAUSED)
        print(f"{repeats} repeats. {'; '.join(cells)}. A cause where there is none: at most {false / _PROBES:.1%}")


if __name__ == "__main__":
    main()
