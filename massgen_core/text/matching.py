"""Finds where a sentence's words occur in earlier texts: in a sentence much like it, or in a shared phrase."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from rapidfuzz.distance import LCSseq, Prefix

from massgen_core.text.sentences import Sentence, is_unspaced, words_of

if TYPE_CHECKING:
    from massgen_core.text.pair_index import Lookup, Opening, PairIndex

_ALIKE = 0.6
"""The share of words, in order, from which two sentences count as one sentence reworded."""
_SHORT_WORDS = 4
"""A sentence with fewer words matches only its exact copy."""
_CANDIDATES = 12
"""How many old sentences a new one is compared with."""
_PHRASE_WORDS = 3
_PHRASE_WEIGHT = 200
"""The least weight of a shared phrase: two words that carry meaning, which "on the other hand" lacks."""
_COMMON = frozenset(
    words_of(
        "that this with from have will would could should there their they them then than what when where which while "
        "your about into also some such most more many much other each only very been being were does because these "
        "those over after before between through"
    )
)
_BATCH_WORDS = 4000
"""How many words are looked up at once, which keeps the arrays small."""

TextId = TypeVar("TextId", bound=Hashable)
Score = TypeVar("Score", int, float)


class Spot(NamedTuple, Generic[TextId]):
    """One word of one sentence of one text."""

    text: TextId
    sentence: int
    word: int


class Match(NamedTuple, Generic[TextId]):
    """The words of a sentence from `start` up to `end`, which also occur in an earlier text from `spot` on."""

    start: int
    end: int
    spot: Spot[TextId]


Rank = Callable[[Spot[TextId]], int]
"""Settles ties between spots, and rules one out by giving it 0."""


class Vocabulary(dict[str, str]):
    """Gives each word a character, so that a sentence is a short string: its code. RapidFuzz is fastest on those."""

    def __init__(self) -> None:
        self.weights = array("q", [0, 0])
        """For each character, how much its word counts towards a phrase. The first two end sentences."""
        self._codes: dict[str, str] = {}
        """The codes made so far, by each sentence's text."""

    def __missing__(self, word: str) -> str:
        self[word] = chr(len(self.weights))
        self.weights.append(_weight(word))
        return self[word]

    def code_of(self, sentence: Sentence) -> str:
        if sentence.text not in self._codes:
            self._codes[sentence.text] = "".join(map(self.__getitem__, sentence.words))
        return self._codes[sentence.text]


class Corpus(Generic[TextId]):
    """Texts in which sentences can be looked up. A wording is a sentence's words, however often it occurs."""

    def __init__(
        self, texts: Iterable[tuple[TextId, Iterable[Sentence]]], vocabulary: Vocabulary | None = None
    ) -> None:
        """Indexes `texts`. Corpora that share a `vocabulary` encode no sentence twice."""
        self._vocabulary = Vocabulary() if vocabulary is None else vocabulary
        self._wordings: dict[str, int] = {}
        """The number of each wording, by its code."""
        self._places: defaultdict[int, dict[TextId, int]] = defaultdict(dict)
        """For each wording: every text that has it, and the first sentence there that does."""
        self._wordings_in: dict[TextId, array[int]] = {}
        for text, sentences in texts:
            codes = map(self._vocabulary.code_of, sentences)
            wordings = array("q", (self._wordings.setdefault(code, len(self._wordings)) for code in codes))
            for sentence, wording in enumerate(wordings):
                self._places[wording].setdefault(text, sentence)
            self._wordings_in[text] = wordings
        self._codes = list(self._wordings)

    @cached_property
    def _index(self) -> "PairIndex":
        from massgen_core.text.pair_index import PairIndex  # NumPy is slow to import, and large

        return PairIndex(self._codes, self._vocabulary.weights)

    def matches(
        self, sentences: Iterable[Sentence], among: Container[TextId], rank: Rank[TextId] = lambda _: 1
    ) -> list[list[Match[TextId]]]:
        """For each sentence, its matches in the texts `among`. They do not overlap, and must not be changed."""
        codes = list(map(self._vocabulary.code_of, sentences))
        found: dict[str, list[Match[TextId]]] = {code: [] for code in codes}
        searched = [wordings for text, wordings in self._wordings_in.items() if text in among and wordings]
        if searched:
            self._search(found, searched, _Chooser(self._places, among, rank))
        return [found[code] for code in codes]

    def _search(
        self, found: dict[str, list[Match[TextId]]], searched: list["array[int]"], choose: "_Chooser[TextId]"
    ) -> None:
        """Adds the matches of each code: its copy, or else a sentence much like it and then phrases."""
        not_copied = []
        for code, matches in found.items():
            copy = choose([(self._wordings[code], 0)]) if code in self._wordings else None
            if copy:
                matches.append(Match(0, len(code), copy.spot))
            else:
                not_copied.append(code)
        for codes in _batches(not_copied):
            lookup = self._index.look_up(codes, searched)
            for code, matches in self._reworded(lookup, codes, choose):
                found[code] += matches
            for opening in lookup.openings(_PHRASE_WORDS, _PHRASE_WEIGHT):
                code = codes[opening.sentence]
                if phrase := self._phrase(code, opening, found[code], choose):
                    found[code].append(phrase)

    def _reworded(
        self, lookup: "Lookup", codes: list[str], choose: "_Chooser[TextId]"
    ) -> Iterator[tuple[str, list[Match[TextId]]]]:
        """The words that each sentence shares with the old one that is most like it."""
        alike: defaultdict[str, list[tuple[float, int, int]]] = defaultdict(list)
        for number, wording, likeness in lookup.alike(_ALIKE, _SHORT_WORDS, _CANDIDATES):
            alike[codes[number]].append((likeness, wording, 0))
        for code, candidates in alike.items():
            if best := choose.highest(candidates):
                _, (wording, (text, sentence, _)) = best
                blocks = LCSseq.editops(code, self._codes[wording]).as_matching_blocks()
                yield code, [Match(at, at + size, Spot(text, sentence, word)) for at, word, size in blocks if size]

    def _phrase(
        self, code: str, opening: "Opening", matched: list[Match[TextId]], choose: "_Chooser[TextId]"
    ) -> Match[TextId] | None:
        """The longest shared phrase that starts at `opening` and has no word that is `matched` already."""
        start = opening.word
        limit = len(code)
        for match in matched:
            if match.end > start and match.start < limit:
                limit = match.start
        if limit - start < opening.needed:
            return None
        free = code[start:limit]
        candidates = []
        for wording, word in opening.places:
            length = Prefix.similarity(free, self._codes[wording][word:])
            if length >= opening.needed:
                candidates.append((length, wording, word))
        best = choose.highest(candidates)
        if best is None:
            return None
        length, chosen = best
        return Match(start, start + length, chosen.spot)


class _Choice(NamedTuple, Generic[TextId]):
    wording: int
    spot: Spot[TextId]


@dataclass(frozen=True)
class _Chooser(Generic[TextId]):
    """Chooses between the places that a sentence or a phrase may have come from."""

    places: dict[int, dict[TextId, int]]
    among: Container[TextId]
    rank: Rank[TextId]

    def __call__(self, candidates: Iterable[tuple[int, int]]) -> _Choice[TextId] | None:
        """Picks the first spot of the highest rank among `candidates`, each of which is a wording and a word in it."""
        best = None
        best_rank = 0
        for wording, word in candidates:
            for text, sentence in self.places[wording].items():
                if text not in self.among:
                    continue
                spot = Spot(text, sentence, word)
                rank = self.rank(spot)
                if rank > best_rank:
                    best = _Choice(wording, spot)
                    best_rank = rank
        return best

    def highest(self, candidates: list[tuple[Score, int, int]]) -> tuple[Score, _Choice[TextId]] | None:
        """Picks among candidates that each have a score too. The highest score wins, and rank breaks ties."""
        for score in sorted({score for score, _, _ in candidates}, reverse=True):
            if best := self([(wording, word) for own, wording, word in candidates if own == score]):
                return score, best
        return None


def _batches(codes: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    words = 0
    for code in codes:
        batch.append(code)
        words += len(code)
        if words >= _BATCH_WORDS:
            yield batch
            batch = []
            words = 0
    if batch:
        yield batch


def _weight(word: str) -> int:
    """How much a word counts towards a phrase: 100 if it carries meaning, 34 for an unspaced character, else 10."""
    if is_unspaced(word):
        return 34
    if len(word) <= 3 or word in _COMMON:
        return 10
    return 100
