"""An index of sentences by their pairs of neighbouring words, to find what a new sentence is worth comparing with.

A hit is a pair in a new sentence together with a place where an old sentence has it. Ten long answers give a few
million hits, so many sentences are looked up at once, and their hits are filtered as arrays. The few that remain go to
`matching.py`, which has the rules. Sentences come here as codes, with a character for each word (see `Vocabulary`).
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_MOST_HITS = 64
"""The most hits for one pair, which bounds the work for each word however much the texts repeat."""
# Old and new sentences end differently, so that no match runs on into the next sentence.
_OLD_END = "\0"
_NEW_END = "\1"
_SKETCH_PARTS = 4


class _Sentences:
    """Sentences' codes joined end to end. A position is an index into `text`, or into its numbers in `words`."""

    def __init__(self, codes: Sequence[str], end: str) -> None:
        self.codes = codes
        self.text = end.join(codes) + end
        self.words: Numbers = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
        self.lengths: Numbers = np.fromiter(map(len, codes), np.int64, len(codes))
        self.starts: Numbers = np.cumsum(self.lengths + 1) - self.lengths - 1
        self.sentence_at: Numbers = np.repeat(np.arange(len(codes)), self.lengths + 1)

    def pairs(self, vocabulary: int) -> Numbers:
        """One number for each word together with the next. A word that is not in `vocabulary` pairs with nothing."""
        known: Numbers = np.where(self.words < vocabulary, self.words, ord(_NEW_END))
        return known[:-1] * vocabulary + known[1:]

    @cached_property
    def sketches(self) -> list[NDArray[np.uint64]]:
        """A 256-bit sketch of each sentence, in four parts. Each word of the sentence sets one bit."""
        bits = np.uint64(1) << (self.words % 64).astype(np.uint64)
        bits[self.starts + self.lengths] = 0
        parts = self.words // 64 % _SKETCH_PARTS
        return [np.bitwise_or.reduceat(bits * (parts == part), self.starts) for part in range(_SKETCH_PARTS)]


class PairIndex:
    def __init__(self, codes: Sequence[str], weights: Sequence[int]) -> None:
        """Indexes `codes`. `weights` says how much each word of the vocabulary counts towards a phrase."""
        self.weights: Numbers = np.array(weights)
        self.old = _Sentences(codes, _OLD_END)
        pairs = self.old.pairs(len(weights))
        filed, self._positions = _sorted_rows(pairs, np.arange(len(pairs)))
        self._firsts, self._counts = _runs(filed)
        self._pairs = filed[self._firsts]

    def hits(self, new: _Sentences) -> tuple[Numbers, Numbers]:
        """Finds every hit of a pair of `new`, in order, as its position in `new` and its position in the index."""
        pairs = new.pairs(len(self.weights))
        nearest = np.searchsorted(self._pairs, pairs).clip(max=len(self._pairs) - 1)
        counts = np.where(self._pairs[nearest] == pairs, self._counts[nearest], 0).clip(max=_MOST_HITS)
        return np.repeat(np.arange(len(pairs)), counts), self._positions[_ranges(self._firsts[nearest], counts)]

    def look_up(self, codes: Sequence[str], searched: Iterable[Sequence[int]]) -> "Lookup":
        """Looks up new sentences among the old ones whose numbers are in one of the groups `searched`."""
        flags = np.zeros(len(self.old.codes), bool)
        for numbers in searched:
            flags[np.asarray(numbers)] = True
        return Lookup(self, codes, flags)


class Opening(NamedTuple):
    """A word of a new sentence at which a shared phrase may start."""

    sentence: int
    word: int
    needed: int
    """How many words the phrase must have."""
    places: list[tuple[int, int]]
    """The old sentences that may have it, and at which word."""


class Lookup:
    """New sentences and their hits in the index. Only the old sentences that are `searched` can match."""

    def __init__(self, index: PairIndex, codes: Sequence[str], searched: Flags) -> None:
        self._index = index
        self._searched = searched
        self._old = index.old
        self._new = _Sentences(codes, _NEW_END)
        self._new_at, self._old_at = index.hits(self._new)

    def alike(self, likeness: float, least_words: int, candidates: int) -> Iterator[tuple[int, int, float]]:
        """Yields each new and old sentence that share `likeness` or more of their words in order, with that share.

        Each is compared only with the `candidates` that share most pairs with it.
        """
        if not len(self._new_at):
            return
        promising = self._may_be_alike(likeness)
        if not promising.any():
            return
        new, old = self._nearest(promising, candidates)
        shorter = np.minimum(self._new.lengths[new], self._old.lengths[old])
        possible = self._searched[old] & (shorter >= least_words)
        new = new[possible]
        old = old[possible]
        new_codes = [self._new.codes[number] for number in new.tolist()]
        old_codes = [self._old.codes[number] for number in old.tolist()]
        shared = cpdist(new_codes, old_codes, scorer=LCSseq.similarity)
        shares = 2 * shared / (self._new.lengths[new] + self._old.lengths[old])
        enough = shares >= likeness
        yield from zip(new[enough].tolist(), old[enough].tolist(), shares[enough].tolist(), strict=True)

    def _may_be_alike(self, likeness: float) -> Flags:
        """Says for each new sentence whether any that it hits could reach `likeness`. For most, none could.

        Each bit in which two sketches differ is at least one word that the two sentences do not share.
        """
        new = self._new.sentence_at[self._new_at]
        old = self._old.sentence_at[self._old_at]
        unshared = np.zeros(len(new), np.int16)
        for new_part, old_part in zip(self._new.sketches, self._old.sketches, strict=True):
            unshared += np.bitwise_count(new_part[new] ^ old_part[old])
        words = self._new.lengths[new] + self._old.lengths[old]
        close = np.flatnonzero((words - unshared) / words >= likeness)
        close = close[self._searched[old[close]]]
        promising = np.zeros(len(self._new.codes), bool)
        promising[new[close]] = True
        return promising

    def _nearest(self, wanted: Flags, most: int) -> tuple[Numbers, Numbers]:
        """Pairs each wanted sentence with the old ones that share most pairs with it, the first among equals."""
        kept = np.flatnonzero(self._first_pairs(wanted)[self._new_at])
        new_at = self._new_at[kept]
        new, old, new_at = _sorted_rows(
            self._new.sentence_at[new_at], self._old.sentence_at[self._old_at[kept]], new_at
        )
        is_another_couple = _changes(new) | _changes(old)
        couples = np.flatnonzero(is_another_couple)
        shared = np.add.reduceat(is_another_couple | _changes(new_at), couples, dtype=np.int64)
        new, _, _, old = _sorted_rows(new[couples], shared.max() - shared, new_at[couples], old[couples])
        firsts, counts = _runs(new)
        nearest = _ranges(firsts, counts.clip(max=most))
        return new[nearest], old[nearest]

    def _first_pairs(self, wanted: Flags) -> Flags:
        """For each position, whether it is in a wanted sentence that has not had its pair before."""
        pairs = self._new.pairs(len(self._index.weights))
        sentences = self._new.sentence_at[:-1]
        positions = np.flatnonzero(wanted[sentences])
        _, firsts = np.unique(pairs[positions] * len(wanted) + sentences[positions], return_index=True)
        is_first = np.zeros(len(pairs), bool)
        is_first[positions[firsts]] = True
        return is_first

    def openings(self, least_words: int, least_weight: int) -> Iterator[Opening]:
        """Yields the words at which a shared phrase may start, in order.

        Of the words that a phrase needs, only the first three and the last have been compared.
        """
        new_at, old_at = self._going_on(self._new_at, self._old_at, 2)
        if not len(new_at):
            return
        weights = self._index.weights.take(self._new.words, mode="clip")  # a word that it lacks is in no phrase
        total = np.cumsum(weights)
        last = np.searchsorted(total, total - weights + least_weight)
        needed = (last - np.arange(len(last)) + 1).clip(min=least_words)
        new_at, old_at = self._going_on(new_at, old_at, needed[new_at] - 1)
        is_searched = self._searched[self._old.sentence_at[old_at]]
        new_at = new_at[is_searched]
        old_at = old_at[is_searched]

        old = self._old.sentence_at[old_at]
        places = list(zip(old.tolist(), (old_at - self._old.starts[old]).tolist(), strict=True))
        firsts, counts = _runs(new_at)
        new_at = new_at[firsts]
        new = self._new.sentence_at[new_at]
        rows = np.column_stack([new, new_at - self._new.starts[new], needed[new_at], firsts, counts])
        for sentence, word, words, first, count in rows.tolist():
            yield Opening(sentence, word, words, places[first : first + count])

    def _going_on(self, new_at: Numbers, old_at: Numbers, words_on: Numbers | int) -> tuple[Numbers, Numbers]:
        """Keeps the hits whose two sentences also have the same word `words_on` words later."""
        new_words = self._new.words.take(new_at + words_on, mode="clip")
        old_words = self._old.words.take(old_at + words_on, mode="clip")
        same = np.flatnonzero(new_words == old_words)
        return new_at[same], old_at[same]


def _changes(values: Numbers) -> Flags:
    """Whether each value differs from the one before."""
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _runs(values: Numbers) -> tuple[Numbers, Numbers]:
    """Where each run of equal values starts, and its length."""
    firsts = np.flatnonzero(_changes(values))
    return firsts, np.diff(firsts, append=len(values))


def _ranges(firsts: Numbers, counts: Numbers) -> Numbers:
    """Joins ranges given by their starts and lengths, so [10, 20] and [2, 3] give [10, 11, 20, 21, 22]."""
    before = np.cumsum(counts) - counts
    offsets: Numbers = np.repeat(firsts - before, counts)
    return offsets + np.arange(len(offsets))


def _sorted_rows(*columns: Numbers) -> list[Numbers]:
    """Sorts a table by its columns in turn. Each row is packed into one number, since `lexsort` is slow."""
    widths = [int(column.max(initial=0)).bit_length() for column in columns]
    assert sum(widths) < 64
    rows = np.zeros(len(columns[0]), np.int64)
    for column, width in zip(columns, widths, strict=True):
        rows <<= width
        rows |= column
    rows.sort()
    unpacked = []
    for width in reversed(widths):
        unpacked.append(rows & ((1 << width) - 1))
        rows >>= width
    return unpacked[::-1]
