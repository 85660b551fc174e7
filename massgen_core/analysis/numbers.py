"""Reads numbers as people and models write them."""

import re
from fractions import Fraction
from typing import NamedTuple

_NUMBER = re.compile(
    r"(?=[-−–$€£¥\d.]|minus|negative)(?<![\w.)])"
    r"(?P<minus>[-−–]|(?:minus|negative) )?(?P<money>[$€£¥] ?)?(?P<late_minus>(?<=[$€£¥])-)?"
    r"(?:(?P<whole>\d{1,9}) (?=\d/\d\b))?"
    r"(?P<digits>\d{1,3}(?:[, \u00a0\u202f]\d{3}){1,9}(?!\d)(?:\.\d{1,30})?|\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})"
    r"(?:/(?P<over>[1-9]\d{0,9})(?![\d/])|(?P<power>[eE][-+]?\d{1,2}\b))?(?!\d|st\b|nd\b|rd\b|th\b)"
    r"(?P<percent> ?(?:%|percent\b))?(?:(?P<scale> thousand| million| billion|(?(money)k|(?!)))\b)?"
)
_DIGIT = re.compile(r"\d")
_SCALES = {"k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORTH = {w: n for n, w in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_WORD = rf"(?:{'|'.join(_WORTH)})\b"
_SPELLED = re.compile(
    rf"\b(?<!this )(?<!that )(?<!the )(?<!no ){_WORD}"
    rf"(?:[- ](?:{_WORD}|(?:hundred|thousand|million)\b(?: and(?= {_WORD}))?)){{0,12}}",
    re.IGNORECASE,
)


class Number(NamedTuple):
    text: str
    value: Fraction
    money: bool
    percent: bool
    unit: str
    """The word after it."""

    def equals(self, other: "Number") -> bool:
        """25% equals 25 and 0.25, and 1/3 equals 0.333."""
        plain, percentage = (other, self) if self.percent else (self, other)
        if percentage.percent and not plain.percent and plain.value * 100 == percentage.value:
            return True
        gap = abs(self.value - other.value)
        # Rounding moves a fraction by little, also compared with its size: 1/2500 is not 0.
        rounding = min(Fraction(1, 2000), abs(self.value) / 2, abs(other.value) / 2)
        return gap == 0 or (("/" in self.text) != ("/" in other.text) and gap < rounding)


def numbers_in(text: str) -> list[Number]:
    if not _DIGIT.search(text):
        return []
    text = _plain(text)
    return [_number(match, text) for match in _NUMBER.finditer(text)]


def numbers_or_words_in(text: str) -> list[Number]:
    """Numbers in digits, or failing that in words."""
    return numbers_in(text) or numbers_in(_SPELLED.sub(_in_digits, text))


def as_number(key: str) -> Number | None:
    """The key as a number, if it is one, with at most a unit."""
    match = _NUMBER.match(text := _plain(key).strip())
    return (
        _number(match, text) if match and re.fullmatch(r"\.?(?: ?[a-z€°/]\w*){0,2}\.?", text[match.end() :]) else None
    )


def _plain(text: str) -> str:
    """Without the TeX that surrounds or interrupts a number, and with no minus sign in "16 minus 7"."""
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text).replace("{,}", ",")
    return re.sub(r"\\[,!]|\\(?=[$%])|\*\*|<<[^<>]{0,200}>>", "", re.sub(r"(?<=\d) minus ", " - ", text))


def _in_digits(spelled: re.Match[str]) -> str:
    total = part = 0
    for word in re.findall(r"\w+", spelled[0].lower()):
        if word in _SCALES:
            total, part = total + part * _SCALES[word], 0
        else:
            part = part * 100 if word == "hundred" else part + _WORTH.get(word, 0)
    return str(total + part)


def _number(match: re.Match[str], text: str) -> Number:
    value = Fraction(re.sub(r"[,\s]", "", match["digits"]) + (match["power"] or "")) / int(match["over"] or 1)
    value = (value + int(match["whole"] or 0)) * _SCALES.get((match["scale"] or "").strip(), 1)
    unit = re.match(r" ?([a-z]*)", text[match.end() : match.end() + 30].lower())
    word = unit[1] if unit else ""
    signed = -value if match["minus"] or match["late_minus"] else value
    return Number(match[0], signed, bool(match["money"]) or word.startswith("dollar"), bool(match["percent"]), word)
