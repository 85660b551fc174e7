"""Traces each sentence of an answer to the agent that first used its wording, which says nothing of its ideas."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from massgen_core.analysis.borrowing import Origin, Traced

_TAKEN = 0.6
"""The share of a sentence that must trace back to agents for the sentence to be credited."""
_OWN_PART = 0.3
"""The share from which agents' phrases are credited in a sentence that is otherwise nobody's."""
_SECOND_VOICE = 0.2
"""With this much from a second agent, a sentence is credited phrase by phrase instead of whole."""


@dataclass(frozen=True)
class Credit:
    author: str
    original: str
    sentence: int


@dataclass(frozen=True)
class Authorship:
    words: tuple[str, ...]
    credits: tuple[Credit | None, ...]
    """The credit for each word. `None` is wording that is new, or that belongs to nobody."""

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each agent's part of the words, largest first."""
        counts = Counter(credit.author for credit in self.credits if credit)
        return {author: words / len(self.credits) for author, words in counts.most_common()}


def authorship(traced: Traced) -> Authorship:
    words = tuple(word for sentence in traced.sentences for word in sentence.words)
    credits = (credit for number, origins in enumerate(traced.origins) for credit in sentence_credits(origins, number))
    return Authorship(words, tuple(credits))


def sentence_credits(origins: tuple[Origin, ...], number: int) -> list[Credit | None]:
    """Gives the credit for each word of the sentence with that `number`."""
    credit_of = {origin: _credit(origin, number) for origin in set(origins)}
    by_word = [credit_of[origin] for origin in origins]
    voices = Counter(credit.author for credit in by_word if credit).most_common()
    credited = sum(words for _, words in voices)
    if credited < _TAKEN * len(origins):
        # What an agent added to wording that belongs to nobody is still that agent's.
        common = sum(origin.author is None for origin in origins)
        stands_out = credited >= _OWN_PART * len(origins) and credited + common == len(origins)
        return by_word if stands_out else [None] * len(origins)
    (main_author, _), *others = voices
    if any(words >= _SECOND_VOICE * len(origins) for _, words in others):
        return by_word
    sources = Counter(credit for credit in by_word if credit and credit.author == main_author)
    main_source, _ = sources.most_common(1)[0]
    return [main_source] * len(origins)


def _credit(origin: Origin, sentence: int) -> Credit | None:
    if origin.author is None or origin.source is None:
        return None
    return Credit(origin.author, origin.original, sentence)
