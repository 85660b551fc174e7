"""Aligns two sequences, such as the words of two versions of an answer, by their longest common subsequence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

_WINDOW = 20_000
"""The most items that are aligned at once, since time and memory grow with the product of the two lengths."""


class SharedStretch(NamedTuple):
    """Items that two sequences share: where they start in each, and how many there are."""

    old: int
    new: int
    size: int


def shared_stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[SharedStretch]:
    """A longest common subsequence, in order. Very long sequences are aligned a window at a time."""
    old_at = new_at = 0
    while old_at < len(old) and new_at < len(new):
        edits = LCSseq.editops(old[old_at : old_at + _WINDOW], new[new_at : new_at + _WINDOW])
        found = [SharedStretch(old_at + a, new_at + b, size) for a, b, size in edits.as_matching_blocks() if size]
        if len(old) - old_at <= _WINDOW and len(new) - new_at <= _WINDOW:
            yield from found
            return
        # The far half of a window may match better with what lies beyond it, so it is aligned again.
        old_middle = old_at + _WINDOW // 2
        new_middle = new_at + _WINDOW // 2
        near = [each for each in found if each.old < old_middle and each.new < new_middle]
        yield from near
        if near:
            old_at = near[-1].old + near[-1].size
            new_at = near[-1].new + near[-1].size
        beyond = found[len(near)] if len(near) < len(found) else SharedStretch(old_middle, new_middle, 0)
        old_at = max(old_at, min(beyond.old, old_middle))
        new_at = max(new_at, min(beyond.new, new_middle))
