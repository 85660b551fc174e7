"""A key that is a name, a phrase or a row of signs. Signs and order count, and nothing is stemmed."""

import re
import unicodedata

from massgen_core.grading import numbers
from massgen_core.grading.kinds import Kind
from massgen_core.grading.qualifiers import FILLER, NEVER_IDLE

_MOST_WORDS = 4
"""The most words in a text that can be marked wrong. A longer one may be the key in other words."""
_DECORATION = re.compile(r"(?<!\S)(?:->|[-–—>|])(?!\S)|[→⇒✓✔✅\ufe0f]|^[(\[<]|[)\]>]$")
"""Matches the signs that only set words apart. They are ignored unless the key has signs of its own."""


class FreeText(Kind):
    takes_a_gloss = True
    pattern = re.compile(r"[^\s*_].*?(?=, (?!or|and|maybe|perhaps|possibly)[a-z]+ |;| [-–—] |$)")
    """Matches one clause of a sentence."""

    def __init__(self, key: str, question: str) -> None:
        super().__init__(key, question)
        self._tokens = tokens_of(key)
        self._known = {*tokens_of(question[-6000:]), *FILLER}
        self._is_offered = set(self._tokens) <= self._known
        """Whether the question holds the key, as in "Gold or iron?"."""

    def is_whole(self, line: str) -> bool:
        is_the_key = tokens_of(line) == self._tokens and not line.endswith("?")
        return is_the_key or not re.search(r"[^\W_]", line)

    def find(self, tidied: str) -> list[re.Match[str]]:
        """The first clause that says anything new."""
        is_name_in_prose = self.key.istitle() and len(tidied.split()) > 3
        words = re.compile(r"(?:\w+ )?\b[A-ZÀ-Þ]\w*" if is_name_in_prose else r"\S+")
        old = FILLER if self._is_offered else self._known
        clauses = self.pattern.finditer(tidied)
        return [clause for clause in clauses if set(tokens_of(" ".join(words.findall(clause[0])))) - old][:1]

    def value(self, answer: str) -> str:
        tokens = tokens_of(answer)
        return " ".join([token for token in tokens if token not in self._known] or tokens)

    def equals(self, answer: str) -> bool | None:
        given = tokens_of(answer)
        if _words(self._tokens) == self._tokens:
            given = tokens_of(_DECORATION.sub(" ", answer))
        if self._adds_nothing_to_the_key(given):
            return True
        if self.key.startswith("{") and _members(answer) == _members(self.key):
            return True
        if sorted(given) == sorted(self._tokens) or _words(given) == _words(self._tokens):
            return False  # they differ in order, or in signs
        return None if self._may_mean_the_key(answer, given) else False

    def _adds_nothing_to_the_key(self, given: list[str]) -> bool:
        if "," in self.key:
            return given == self._tokens  # any other word would be a further item
        idle = self._known - NEVER_IDLE
        if self._is_offered:
            pairs = re.findall(r"(\w+),? or (?:an? |the )?(\w+)", self.question.lower())
            idle = idle.difference(*pairs) if pairs else set(FILLER)
        for start in range(len(given)):
            end = start + len(self._tokens)
            if given[start:end] == self._tokens:
                before, after = given[:start], given[end:]
                is_longer_name = (before and not self._introduces(before[-1])) or (after and len(after[-1]) == 1)
                return not is_longer_name and all(token.isalnum() and token in idle for token in before + after)
        return False

    def _introduces(self, word: str) -> bool:
        """Whether a word before the key is no part of a longer name, as "West" is in "West Virginia"."""
        return word in FILLER or re.search(rf"\b(?:which|what) {re.escape(word)}\b", self.question, re.I) is not None

    def _may_mean_the_key(self, answer: str, given: list[str]) -> bool:
        said, key = ([word.removesuffix("s") for word in _words(each)] for each in (given, self._tokens))
        is_sentence = max(len(key), len(self.value(answer).split())) > _MOST_WORDS
        is_longer_or_shorter = len(said) != len(key) and bool(set(said) & set(key) - FILLER)
        shorter, longer = sorted((answer, self.key), key=len)
        is_initials = bool(re.fullmatch("[A-Z.]+", shorter)) and " " in longer and shorter[0] == longer[0]
        is_not_offered = self._is_offered and not set(given) <= self._known
        return said == key or is_sentence or is_longer_or_shorter or is_initials or is_not_offered

    def occurs_in(self, text: str) -> bool:
        return f" {' '.join(self._tokens)} " in f" {' '.join(tokens_of(text))} "


def _members(listed: str) -> list[list[str]]:
    return sorted(map(tokens_of, re.split(r",(?: and )?| and ", listed.strip("{} "))))


def _words(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token[0].isalnum()]


def tokens_of(text: str) -> list[str]:
    """Words and signs, without case, accents, punctuation or a leading "the"."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", numbers.without_tex(text))).casefold()
    text = re.sub(r"_\{(\d+)\}|_(?=\d)", r"\1", text)
    text = re.sub(r"(?<=\b[a-z])\.", "", text.replace(" & ", " and "))
    text = re.sub(r"(?<=[a-z])-(?=[a-z])|\*\*|^\W*(?:the|an) ", " ", text)
    return re.findall(r"\d+\.\d+|[^\W\u3400-\u9fff]+|[^\s.,;!?'\"`’‘“”。、]", text)
