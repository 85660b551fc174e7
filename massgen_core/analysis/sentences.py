"""Splits text into sentences and words, and finds the sentence most like another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from typing import Generic, TypeVar

from rapidfuzz.distance import LCSseq

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_SENTENCE = re.compile(
    r"\S[^\n]*?(?:(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)(?<!\be\.g)(?<!\bi\.e)[.!?…][\"'”’)*_]{0,3}(?=\s+[^\sa-z])"
    r"|[。！？][」』”]?|$)",
    re.MULTILINE,
)
_MARKER = re.compile(r"^[ \t]*(?:(?:[-*+>]|#{1,6}|\d{1,3}[.)])[ \t]+)+|^[ \t]*```.*", re.MULTILINE)

ALIKE = 0.6
"""The share of words, in order, from which two sentences count as the same wording."""
_SHORT_WORDS = 4
_CANDIDATES = 12
_POSTINGS = 64

Words = tuple[str, ...]
Owner = TypeVar("Owner")


@dataclass(frozen=True)
class Sentence:
    """A sentence, list item or line of code, and where it lies in its text."""

    start: int
    end: int
    text: str
    words: Words


def words_of(text: str) -> Words:
    return tuple(_WORD.findall(text.casefold()))


@lru_cache(maxsize=512)
def sentences_of(text: str) -> tuple[Sentence, ...]:
    unmarked = _MARKER.sub(lambda marker: " " * len(marker[0]), text)
    found = ((match.start(), match[0].rstrip()) for match in _SENTENCE.finditer(unmarked))
    return tuple(Sentence(at, at + len(part), part, words) for at, part in found if (words := words_of(part)))


def likeness(new: Words, old: Words) -> float:
    """From 0 to 1: how much of the two sentences is the same words in the same order."""
    if min(len(new), len(old)) < _SHORT_WORDS:
        return float(new == old)
    return 2 * LCSseq.similarity(new, old) / (len(new) + len(old))


class SentenceIndex(Generic[Owner]):
    """Sentences filed under their word pairs, so that a look-up need not compare against them all."""

    def __init__(self, sentences: Iterable[tuple[Sentence, Owner]]) -> None:
        self._owners: defaultdict[Words, list[Owner]] = defaultdict(list)
        for sentence, owner in sentences:
            self._owners[sentence.words].append(owner)
        self._wordings = list(self._owners)
        self._by_pair: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for number, words in enumerate(self._wordings):
            for pair in set(pairwise(words)):
                self._by_pair[pair].append(number)

    def alike(self, sentence: Sentence) -> list[tuple[float, Owner]]:
        """The owners of sentences with much the same wording, each with its likeness."""
        shared: Counter[int] = Counter()
        for pair in dict.fromkeys(pairwise(sentence.words)):
            shared.update(islice(self._by_pair.get(pair, ()), _POSTINGS))
        candidates = dict.fromkeys([sentence.words, *(self._wordings[n] for n, _ in shared.most_common(_CANDIDATES))])
        scored = ((likeness(sentence.words, words), words) for words in candidates)
        return [(score, owner) for score, words in scored if score >= ALIKE for owner in self._owners.get(words, ())]
