"""What every kind of key can do, and the two simplest kinds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from dateutil import parser

from massgen_core.grading import numbers


class Kind:
    """A kind of key, which knows what an answer to it looks like, and when one equals the key."""

    pattern: re.Pattern[str]
    is_named_in_passing = False
    """Whether replies discuss answers that they do not give, so that naming one is not enough."""
    takes_a_gloss = False
    """Whether any words may follow an answer, as "plum" does in "B) plum"."""

    def __init__(self, key: str, question: str) -> None:
        self.key, self.question = key, question
        self.given: set[str] = set()
        """The values that the question itself gives."""

    @classmethod
    def suits(cls, key: str, question: str) -> bool:
        return cls.pattern.fullmatch(key.rstrip(".")) is not None

    def tidy(self, text: str) -> str:
        """Rewrites a text so that `find` sees the answers in it."""
        return numbers.without_tex(text)

    def find(self, tidied: str) -> list[re.Match[str]]:
        return list(self.pattern.finditer(tidied))

    def is_whole(self, line: str) -> bool:
        """Whether the line is one answer, which `find` would take apart."""
        return False

    def is_asked_for(self, answer: str) -> bool:
        return False

    def is_understood(self, answer: str, before: str, after: str) -> bool:
        """Whether the text on either side of an answer leaves its value as it reads."""
        return True

    def shown(self, answer: str) -> str:
        return answer

    def value(self, answer: str) -> str:
        """An answer's normal form, which is the same for two spellings of it."""
        return "".join(answer.split())

    def equals(self, answer: str) -> bool | None:
        """Whether an answer equals the key, or `None` if we cannot tell."""
        return self.value(answer) == self.value(self.tidy(self.key))

    def occurs_in(self, text: str) -> bool:
        return any(self.equals(match[0]) for match in self.find(self.tidy(text)))


def in_another_order(key: Sequence[str] | Sequence[Fraction]) -> bool | None:
    """Marks an answer that has the key's items in another order: wrong, or unclear if a sorted key may be a set."""
    steps = {(one < other) - (one > other) for one, other in pairwise(key)}  # type: ignore[operator]
    return None if steps in ({1}, {-1}) else False


class YesOrNo(Kind):
    is_named_in_passing = True
    pattern = re.compile(r"\b(?:yes|no(?![ -]\w)|true|false)\b", re.IGNORECASE)

    def value(self, answer: str) -> str:
        return "yes" if answer.lower().startswith(("yes", "true")) else "no"


class Date(Kind):
    _MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
    _DAY = r"\d{1,2}(?:st|nd|rd|th)?"
    pattern = re.compile(
        rf"(?<!\d)(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
        rf"|{_DAY}(?: of|\.)?[ -]{_MONTH},?[ -]\d{{4}}|{_MONTH} {_DAY},? \d{{4}})(?!\d)",
        re.IGNORECASE,
    )

    def __init__(self, key: str, question: str) -> None:
        super().__init__(key, question)
        self.given = {self.value(match[0]) for match in self.find(question[-6000:])}

    def tidy(self, text: str) -> str:
        return re.sub(r"(\d{4})年(\d\d?)月(\d\d?)日", r"\1-\2-\3", super().tidy(text))

    def value(self, answer: str) -> str:
        return " or ".join(dict.fromkeys(self._readings(answer)))

    def equals(self, answer: str) -> bool | None:
        agreeing = set(map(str.__eq__, self._readings(answer), self._readings(self.tidy(self.key))))
        return agreeing.pop() if len(agreeing) == 1 else None

    def _readings(self, date: str) -> list[str]:
        """A date read with the month first and with the day first, or only as the question says."""
        named = [day_first for day_first, form in enumerate(("MM/DD", "DD/MM")) if form in self.question.upper()]
        orders = [bool(day_first) and not date[:4].isdigit() for day_first in named or (0, 1)]
        with suppress(ValueError):
            return [str(parser.parse(date, dayfirst=day_first).date()) for day_first in orders]
        return [date] * len(orders)
