"""Numbers, as people and models write them."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12, "万": 10**4, "亿": 10**8}
_SCALES |= {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
NUMBER = re.compile(
    r"""
    (?<![A-Za-z\d.)^_√/])(?<![\^_t]\{|\d:)                     # not the end of a word or of a formula
    (?<![<>≤≥](?<![-=]>))(?<![<>≤≥](?<![-=]>)\ )                # nor a bound
    (?P<number>
        (?P<minus>-|minus\ |negative\ )?(?P<money>[$€£¥]\ ?)?(?P<late_minus>(?<=[$€£¥])-)?
        (?:(?P<whole>\d{1,9})\ (?=\d{1,3}/\d))?                 # the 2 of 2 1/2
        (?>(?P<grouped>[1-9]\d{0,2}(?:[, ]\d{3}){1,9}(?!\d)(?:\.\d{1,30})?)
          |(?P<continental>[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,9})|\d{1,30},\d{1,30}(?!,?\d))
          |(?P<digits>\d{1,40}(?:\.\d{1,30})?|\.\d{1,30}))
        (?:/(?P<over>[1-9]\d{0,30})|(?:[eE]|\ ?[x×*·]\ ?10\^)[({]?(?P<power>[-+]?\d{1,3})[)}]?)?+
        (?![\d^_√π]|[/:.]\d|\ ?\\(?:sqrt|pi)|(?:st|nd|rd|th|(?(money)(?!)|b)|[ad-fijnp-rt-z])\b)  # nor the start of one
        (?P<percent>\ ?%|\ per\ ?cent\b)?
        (?P<scale>(?:(?(money)(?i:k|[mb]n?)|k)                  # without money, 5m can be a length
          |\ ?(?i:thousand|[mb]illion|trillion|[万亿]))(?![A-Za-z]))?
    )
    (?:\ ?(?!(?:or|and|to|x|is|are|of|in|a|as|at|because|since)\b)
        (?P<unit>[€£]|°[CF]?|(?:square\ |cubic\ )?[A-Za-zμΩ]+(?:\^\d|/[A-Za-z]+|\ per\ [a-z]+)*))?
    """,
    re.VERBOSE,
)
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORTH = {w: n for n, w in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_WORD = rf"(?:{'|'.join(_WORTH)})\b"
_SPELLED = re.compile(
    rf"\b(?<!this )(?<!that )(?<!the )(?<!no )(?>{_WORD}"
    rf"(?:[- ](?:{_WORD}|(?:hundred|thousand|million)\b(?: and(?= {_WORD}))?)){{0,12}})"
    r"(?!-| (?:of|and a|point|half|third|quarter|\w+ths?\b))",
    re.IGNORECASE,
)


class Number(NamedTuple):
    text: str
    value: Fraction
    percent: bool
    unit: str
    """The word after the number, in lower case."""

    def compared(self, other: "Number") -> bool | None:
        """Whether two numbers are equal, as 25% and 0.25 are, or `None` if one may be the other, rounded."""
        if self.share == other.share:
            return True
        if self.percent == other.percent:
            return self._as_rounded(other)
        shares = self._replace(value=self.share)._as_rounded(other._replace(value=other.share))
        if shares is not False:
            return shares
        as_written, bare = self._as_rounded(other), other if self.percent else self
        return None if as_written and abs(bare.value) < 1 else as_written  # 0.5 is as likely to mean 50% as 0.5%

    def _as_rounded(self, other: "Number") -> bool | None:
        if self.value == other.value:
            return True
        for exact, rounded in ((self, other), (other, self)):
            decimal = re.search(r"[\d,]*\.(\d+)|^\d+(?= ?%)", rounded.text)
            if not decimal or not rounded.value:
                continue
            places = len(decimal[1] or "")
            last_digit = abs(rounded.value) / int(re.sub(r"\D", "", decimal[0]))
            if abs(exact.value - rounded.value) <= last_digit / 2:
                return True if "/" in exact.text and places + 2 * rounded.percent >= 3 else None
            if places == 3 and abs(rounded.value) >= 1 and rounded.value * 1000 == exact.value:
                return None  # as thousands are written in much of Europe
        return False

    @property
    def share(self) -> Fraction:
        return self.value / 100 if self.percent else self.value


def numbers_in(text: str) -> list[Number]:
    return [number_of(match) for match in NUMBER.finditer(without_tex(text))]


def numbers_or_words_in(text: str) -> list[Number]:
    """Numbers in digits, or failing that in words."""
    return numbers_in(text) or numbers_in(in_digits(text))


def as_number(key: str) -> Number | None:
    """The key as a number, if it is one, with at most a unit."""
    match = NUMBER.fullmatch(without_tex(key).strip().rstrip("."))
    return number_of(match) if match and not match["continental"] else None


def number_of(match: re.Match[str]) -> Number:
    if match["continental"]:
        digits = match["continental"].replace(".", "").replace(",", ".")
    else:
        digits = re.sub("[, ]", "", match["grouped"] or match["digits"])
    value = Fraction(digits) * Fraction(10) ** int(match["power"] or 0) / int(match["over"] or 1)
    value = (value + int(match["whole"] or 0)) * _SCALES.get((match["scale"] or "").strip().lower(), 1)
    if match["minus"] or match["late_minus"]:
        value = -value
    return Number(match["number"], value, bool(match["percent"]), (match["unit"] or "").lower())


def without_tex(text: str) -> str:
    """Rewrites numbers in plain digits and signs, without the TeX that surrounds or interrupts them."""
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞]|\\[dt]?frac\{?\d)", " ", text)
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("⁄−–", "/--")).replace("{,}", ",")
    text = re.sub(r"\\q?quad|(?<!\\)\\;", " ", text)
    text = re.sub(r"\\(?:text\w*|mathrm|mathbf|mbox)\s*\{([^{}]*)\}", r"\1", text)
    text = re.sub(r"\$\$|(?<!\\)\$(?=\S)([^$\n]*[^\s$\\])\$(?!\d)", r"\1", text)
    text = re.sub(r"\\[dt]?frac ?(?:\{(-?\d+)\}|(\d)) ?(?:\{(\d+)\}|(\d))", r"\1\2/\3\4", text)
    text = re.sub(r"\^\{?\\circ\}? ?| degrees? (?=[CF]\b|Celsius|Fahrenheit)", "°", text)
    text = re.sub(r"\\times|\\cdot", "×", text).replace("\\approx", "≈")
    text = re.sub(r"\\[,!()\[\]]|\\(?=[$% ])|<<[^<>]{0,200}>>|(?<=°C)elsius|(?<=°F)ahrenheit", "", text)
    return re.sub(r" {2,}", " ", re.sub(r"(?<=\d) minus ", " - ", text))


def in_digits(text: str) -> str:
    return _SPELLED.sub(_digits_of, text)


def _digits_of(spelled: re.Match[str]) -> str:
    total = part = 0
    for word in re.findall(r"\w+", spelled[0].lower()):
        if word in _SCALES:
            total, part = total + part * _SCALES[word], 0
        elif word == "hundred":
            part *= 100
        else:
            part += _WORTH.get(word, 0)
    return str(total + part)
