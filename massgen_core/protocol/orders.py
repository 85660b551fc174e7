"""Seeded orders and draws. Those that decide a run do not depend on the order of agents in the config."""

from collections.abc import Sequence
from hashlib import sha256


def shuffled(seed: int, occasion: str, agents: Sequence[str]) -> tuple[str, ...]:
    """Puts `agents` in an order that the seed and the occasion fix, on any version of Python."""
    return tuple(sorted(agents, key=lambda agent: sha256(f"{seed}:{occasion}:{agent}".encode()).digest()))


def reshuffled(seed: int, occasion: str, agents: Sequence[str]) -> tuple[str, ...]:
    """Shuffles `agents` into any order but the one given, so that an audience cannot tell who is who by position."""
    order = shuffled(seed, occasion, agents)
    if len(order) > 1 and order == tuple(agents):
        return _rotated(order, 1)
    return order


def rotations(seed: int, round_: int, authors: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """A different rotation for each author as voter, so every answer is in every position once."""
    order = shuffled(seed, f"answers {round_}", authors)
    voters = shuffled(seed, f"voters {round_}", authors)
    return {voter: _rotated(order, voters.index(voter)) for voter in sorted(authors)}


def rotations_without_own(seed: int, occasion: str, authors: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """For each author, the others' answers, so that every answer is in every position once."""
    order = shuffled(seed, occasion, authors)
    return {author: _rotated(order, order.index(author))[1:] for author in sorted(authors)}


def runoff_rotations(seed: int, voters: Sequence[str], tied: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The tied answers without each voter's own. A voter left with fewer than two sits out."""
    if len(tied) < 2:
        return {}
    order = shuffled(seed, "runoff", tied)
    outsiders = shuffled(seed, "runoff voters", [voter for voter in voters if voter not in tied])
    shown = rotations_without_own(seed, "runoff", tied)
    shown |= {voter: _rotated(order, i) for i, voter in enumerate(outsiders)}
    return {voter: shown[voter] for voter in sorted(shown) if len(shown[voter]) >= 2}


def _rotated(order: tuple[str, ...], by: int) -> tuple[str, ...]:
    by %= len(order)
    return order[by:] + order[:by]
