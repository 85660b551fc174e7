"""Reads numbers as people and models write them, and picks the one that a reply gives as its answer."""

import re
from fractions import Fraction
from typing import NamedTuple

from massgen_core.analysis import extraction

_NUMBER = re.compile(
    r"(?<![\w.)])(?P<minus>[-−])?(?P<money>[$€£¥] ?)?(?P<late_minus>(?<=[$€£¥])-)?"
    r"(?P<digits>\d{1,3}(?:(?:,|[ \u00a0\u202f])\d{3}){1,9}(?!\d)(?:\.\d{1,30})?|\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})"
    r"(?:/(?P<over>[1-9]\d{0,9})(?![\d/])|(?P<power>[eE][-+]?\d{1,2}\b))?(?!\d|st\b|nd\b|rd\b|th\b)"
    r"(?P<percent> ?(?:%|percent\b))?(?: (?P<scale>thousand|million|billion)\b)?"
)
_SCALES = {None: 1, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORTH = {w: n for n, w in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_SPELLED = re.compile(rf"\b(?:({'|'.join(_TENS.split())})[- ])?({'|'.join(_WORTH)})\b(?! hundred)", re.IGNORECASE)
_HEDGE = re.compile(r"\d\W{0,2} (?:\w+ )?or (?:maybe |perhaps )?\W{0,2}\d|between \W?\d[\d,.]* and \W?\d")
_ALONE = re.compile(r"[\W_]{0,4}[\d.,/]+%?[*_]{0,2}(?: [a-z]+){0,3}[*_]{0,2}(?:$|,? (?:because|since)\b| [-–—(]\D| \()")
_RESULT = re.compile(r"\b(?:is|are|be|total|makes?|leaves?|gives?)\b[^\d.]{0,12}\d[\d.,]*\W*$")


class Number(NamedTuple):
    text: str
    value: Fraction
    money: bool
    percent: bool
    unit: str
    """The word after it."""

    def equals(self, other: "Number") -> bool:
        """25% equals 25 and 0.25, and 1/3 equals 0.333."""
        if self.percent != other.percent and (
            self.value * 100 == other.value if other.percent else self.value == other.value * 100
        ):
            return True
        gap = abs(self.value - other.value)
        return gap == 0 or (("/" in self.text) != ("/" in other.text) and gap < Fraction(1, 2000))


def numbers_in(text: str) -> list[Number]:
    text = _plain(text)
    return [_number(match, text) for match in _NUMBER.finditer(text)]


def as_number(key: str) -> Number | None:
    """The key as a number, if it is one, with at most a unit."""
    match = _NUMBER.match(text := _plain(key).strip())
    return (
        _number(match, text) if match and re.fullmatch(r"\.?(?: ?[a-z€°/]\w*){0,2}\.?", text[match.end() :]) else None
    )


def given_number(reply: str, question: str, cut_off: bool) -> Number | None:
    """A reply that was `cut_off` gives a number only if it says outright that this is the answer."""
    asked = _Asked(question)
    for passage in extraction.declared(reply):
        if _in(passage):
            return asked.choose(passage, declared=True)
    body = extraction.before_afterword(reply)
    found = extraction.sentences(body if numbers_in(body) else reply)
    found = [re.sub(r"^(?:\d{1,2}[.)] |\W*step \d+\W*)", "", each, flags=re.IGNORECASE) for each in found]
    opening = re.match(r"\W*([\d,.]*\d)\W{0,2}\.\s+[A-Z]", reply)
    if opening and not re.search(r"^\W*2[.)] ", reply, re.MULTILINE):  # "18. She sells…", and not a list
        return next(iter(numbers_in(opening[1])), None)
    if found and _ALONE.match(found[0]) and numbers_in(found[0]):
        return None if _HEDGE.search(found[0]) else numbers_in(found[0])[0]
    if cut_off:
        found = [each for each in found[:-1][-1:] if extraction.concludes(each)]
    bold = {number.value: number for each in extraction.bolded(" ".join(found)) for number in numbers_in(each)}
    if len(bold) == 1:
        return bold.popitem()[1]
    with_numbers = [each for each in found if numbers_in(extraction.affirmed(each))] or found[-1:]
    if len(with_numbers) > 1 and not any("=" in each or extraction.concludes(each) for each in with_numbers[-1:]):
        # A closing remark that only repeats the question's figures is not the answer.
        with_numbers = [each for each in with_numbers if asked.news(numbers_in(each))] or with_numbers
        # Nor is one that counts something else than was asked for.
        if "=" not in with_numbers[-1] and not _RESULT.search(with_numbers[-1]):
            with_numbers = [each for each in with_numbers if asked.fitting(numbers_in(each))] or with_numbers
    return asked.choose(with_numbers[-1]) if with_numbers else None


class _Asked:
    """What the question says about which of several numbers in a sentence answers it."""

    def __init__(self, question: str) -> None:
        self._given = {number.value for number in numbers_in(question)}
        ask = question[-300:].lower()
        counted = re.findall(r"how many (?:more |total )?(\w+?)s?\b", ask)
        self._unit = counted[-1] if counted else ""
        self._about_money = bool(re.search(r"[$€£¥]|dollar", question))

    def news(self, numbers: list[Number]) -> list[Number]:
        return [number for number in numbers if number.value not in self._given]

    def fitting(self, numbers: list[Number]) -> list[Number]:
        """Those in the unit that was asked for."""
        if self._unit and self._unit != "dollar":
            return [number for number in numbers if number.unit.startswith(self._unit)]
        return [number for number in numbers if number.money and self._about_money]

    def choose(self, sentence: str, declared: bool = False) -> Number | None:
        sentence = extraction.affirmed(sentence)
        main = extraction.without_asides(sentence)
        sentence = main if _in(main) else sentence
        if "=" in sentence and (results := _in(sentence.rpartition("=")[2])):
            return results[0]
        numbers = _in(sentence)
        if _HEDGE.search(sentence) and not numbers[0].equals(numbers[-1]):
            return None
        if declared and re.match(r"\W*\d", sentence):
            return numbers[0]
        fitting = self.fitting(numbers)
        likely = self.news(fitting) or (fitting if len(fitting) == 1 else []) or self.news(numbers) or numbers
        return likely[-1] if likely else None


def _in(text: str) -> list[Number]:
    """Numbers in digits, or failing that in words."""
    spelled = _SPELLED.sub(lambda m: str(_WORTH[m[2].lower()] + _WORTH.get((m[1] or "").lower(), 0)), text)
    return numbers_in(text) or numbers_in(spelled)


def _plain(text: str) -> str:
    """Without the TeX that surrounds or interrupts a number."""
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text).replace("{,}", ",")
    return re.sub(r"\\[,!]|\\(?=[$%])|\*\*|<<[^<>]{0,200}>>", "", text)


def _number(match: re.Match[str], text: str) -> Number:
    value = Fraction(re.sub(r"[,\s]", "", match["digits"]) + (match["power"] or ""))
    value = value / int(match["over"] or 1) * _SCALES[match["scale"]]
    unit = re.match(r" ?([a-z]*)", text[match.end() : match.end() + 30].lower())
    word = unit[1] if unit else ""
    signed = -value if match["minus"] or match["late_minus"] else value
    return Number(match[0], signed, bool(match["money"]) or word.startswith("dollar"), bool(match["percent"]), word)
