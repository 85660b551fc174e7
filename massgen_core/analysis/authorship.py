"""Who wrote this? Credits each sentence of an answer to the agent that first wrote it."""

from collections import Counter
from dataclasses import dataclass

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
    """For each word. `None` is wording that is new, or that belongs to nobody."""
    common: float
    """The share of the words that came from the prompt, or that several agents wrote independently."""

    @property
    def shares(self) -> dict[str, float]:
        """Each agent's part of the words, largest first."""
        counts = Counter(credit.author for credit in self.credits if credit)
        return {author: words / len(self.credits) for author, words in counts.most_common()}


def authorship(traced: Traced) -> Authorship:
    words = tuple(word for sentence in traced.sentences for word in sentence.words)
    credits = tuple(credit for n, origins in enumerate(traced.origins) for credit in sentence_credits(origins, n))
    flat = (origin for origins in traced.origins for origin in origins)
    common = sum(origin.author is None and credit is None for origin, credit in zip(flat, credits, strict=True))
    return Authorship(words, credits, common / (len(words) or 1))


def sentence_credits(origins: tuple[Origin, ...], number: int) -> list[Credit | None]:
    each = [Credit(o.author, o.original, number) if o.author and o.source else None for o in origins]
    voices = Counter(credit.author for credit in each if credit).most_common()
    credited, common = sum(words for _, words in voices), sum(origin.author is None for origin in origins)
    if credited < _TAKEN * len(origins):
        # What an agent added to wording that belongs to nobody is still that agent's.
        stands_out = credited >= _OWN_PART * len(origins) and credited + common == len(origins)
        return each if stands_out else [None] * len(origins)
    if len(voices) > 1 and voices[1][1] >= _SECOND_VOICE * len(origins):
        return each
    main = Counter(credit for credit in each if credit and credit.author == voices[0][0]).most_common(1)[0][0]
    return [main] * len(origins)
