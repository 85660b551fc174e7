"""Chooses sentences for an analyst, and puts them in a form that cannot pass for our own words."""

import re
from collections import Counter
from collections.abc import Sequence
from collections.abc import Set as AbstractSet

from massgen_core.text.sentences import Sentence, is_unspaced

MOST_SENTENCE_CHARS = 3000
_TAG_START = re.compile(r"<(?=[\s/]{0,20}(?:text|given|answer)\b)", re.IGNORECASE)
_ONLY_FORMATTING = re.compile(r"\*\*|\\[()\[\]]|\$\$|\\(?:text|left|right|quad)\b|\\[,;!]")
_FEWEST_LETTERS = 3


def shown(text: str) -> str:
    """Puts text on one line, without its formatting, so that it can neither open nor close one of our tags."""
    return _TAG_START.sub("&lt;", " ".join(_ONLY_FORMATTING.sub("", text).split()))[:MOST_SENTENCE_CHARS]


def by_likeness(sentences: Sequence[Sentence], words: AbstractSet[str]) -> list[Sentence]:
    """Lists the sentences that have some of `words`, the most alike first. A word counts for less the more have it."""
    telling = {word for word in words if len(word) >= _FEWEST_LETTERS or word.isdigit() or is_unspaced(word)}
    shared = [telling.intersection(sentence.words) for sentence in sentences]
    having = Counter(word for each in shared for word in each)
    likeness = [sum(sorted(1 / having[word] for word in each)) for each in shared]
    return [sentences[at] for at in sorted(range(len(sentences)), key=lambda at: -likeness[at]) if likeness[at]]
