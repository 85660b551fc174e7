"""Checks a run's votes for two habits of model judges: backing a place in the order, or the longest answer."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from massgen_core import events as ev
from massgen_core.protocol.state import RunState, Step, per_step

LAST = -1

# Fewer votes than this, or a smaller share of them, line up by chance too often to mention.
_FEWEST_VOTES, _SUSPICIOUS_SHARE = 3, 0.8
_CLEARLY_LONGER = 1.2


class Bias(NamedTuple):
    """A number of votes that followed a habit, which is too many to pass over."""

    followed: int
    votes: int
    place: int = 0
    """Where the chosen answers were shown, from 1 or as `LAST`, if the habit is one of order."""


def order_bias(state: RunState, steps: Sequence[Step]) -> Bias | None:
    chosen = Counter(place for step in steps for place in _places(state, step))
    return next((_if_suspicious(Bias(times, chosen.total(), place)) for place, times in chosen.most_common(1)), None)


def length_bias(state: RunState, steps: Sequence[Step]) -> Bias | None:
    longest = [each for step in steps for each in _went_to_longest(state, step)]
    return _if_suspicious(Bias(sum(longest), len(longest)))


def _if_suspicious(bias: Bias) -> Bias | None:
    return bias if bias.votes >= _FEWEST_VOTES and bias.followed >= _SUSPICIOUS_SHARE * bias.votes else None


@per_step
def _places(_: RunState, step: Step) -> list[int]:
    """Gives where each vote's choice was shown. A score ballot sees each answer alone, so it has no place."""
    chosen = [(step.shown[vote.agent], vote.choice) for vote in step.votes if not vote.scores]
    return [LAST if choice == shown[-1] else shown.index(choice) + 1 for shown, choice in chosen]


@per_step
def _went_to_longest(_: RunState, step: Step) -> list[bool]:
    return [_is_longest(step, vote) for vote in step.votes]


def _is_longest(step: Step, vote: ev.VoteCast) -> bool:
    others = [len(step.standing[author].text) for author in step.shown[vote.agent] if author != vote.choice]
    return bool(others) and len(step.standing[vote.choice].text) >= _CLEARLY_LONGER * max(others)
