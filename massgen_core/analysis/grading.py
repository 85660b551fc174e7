"""Grades a reply against a key: a choice, a date, a number, yes or no, or a short text.

The answer is taken from the reply first, and only then compared, so the key occurring somewhere is not enough.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from dateutil import parser

from massgen_core.analysis import extraction
from massgen_core.analysis.numbers import as_number, given_number
from massgen_core.analysis.sentences import words_of

_SHOWN_CHARS = 120
_OPTION = re.compile(r"(?:^|(?<=\s))\(?([A-Z])[).:] +(.+?)(?=,? +(?:or +)?\(?[A-Z][).] |\??$)", re.MULTILINE)
_CHOICE_KEY = re.compile(r"(?i:option )?(?:\(([A-Za-z])\)(?: .*)?|([A-Za-z])[).]?|([A-Z])\) .*)")
_NAMED_LETTER = re.compile(r"\(([A-Za-z])\)|(?<![\w'’.-])([A-Z])(?![\w'’-]|\.\w)")
_ARTICLE = re.compile(r"\b[AI] (?!(?:is|was|and|or|because|since|seems|looks)\b)(?=[a-z])")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(rf"\b(?:\d{{4}}-\d\d-\d\d|{_DAY}(?: of)? {_MONTH},? \d{{4}}|{_MONTH} {_DAY},? \d{{4}})\b", re.I)
_YES_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
_FILLER = frozenset(
    words_of(
        "a an the is are was were be it its that this of in as s so therefore thus answer called known "
        "sure certainly okay ok well course good great question let me us think step by i"
    )
)


class Mark(NamedTuple):
    """The answer found in a reply. Stored with a study, as a list."""

    extracted: str = ""
    """As written, or empty if the reply gives none."""
    value: str = ""
    """Equal for two replies that give the same answer."""
    right: bool = False


def short_key(key: str) -> str:
    """The key without the worked solution that some sets put before it."""
    boxed = next(extraction.declared(key), key) if "\\boxed" in key else key
    return boxed.rpartition("####")[2].strip()


def grade(reply: str, key: str, question: str = "", cut_off: bool = False) -> Mark:
    """`key` may list alternatives, separated by " | "."""
    marks = [_grade(reply, each, question, cut_off) for each in short_key(key).split(" | ")]
    mark = next((mark._replace(value="right") for mark in marks if mark.right), marks[0])
    return mark._replace(extracted=mark.extracted.strip("*_ .")[:_SHOWN_CHARS], value=mark.value[:_SHOWN_CHARS])


def _grade(reply: str, key: str, question: str, cut_off: bool) -> Mark:
    options = {letter: text.strip() for letter, text in _OPTION.findall(question)}
    options = options if {"A", "B"} <= options.keys() else {}
    if letter := _key_letter(key, options):
        letters = options or dict.fromkeys([*"ABCDEFGH", letter], "")
        given = _only(reply, lambda text: _letters(text, letters))
        return Mark(given and f"({given})", given, given == letter)
    if _DATE.fullmatch(key) and (dates := _dates(key)):
        given = _only(reply, _dates)
        return Mark(given, given, given == dates[0])
    if wanted := as_number(key):
        number = given_number(reply, question, cut_off)
        return Mark(number.text, str(number.value), number.equals(wanted)) if number else Mark()
    if truth := _YES_NO.get(key.lower().rstrip(".")):
        given = _only(reply, _yes_or_no, trust_opening=True)
        return Mark(given, given, given == truth)
    return _text(reply, key, question)


def _key_letter(key: str, options: dict[str, str]) -> str:
    spelled_out = [letter for letter, text in options.items() if _words(text) == _words(key) != []]
    match = _CHOICE_KEY.fullmatch(key)
    letter = next(filter(None, match.groups())).upper() if match else ""
    if letter and (letter in options or len(key) > 1 or letter in "ABCDE"):
        return letter
    return spelled_out[0] if len(spelled_out) == 1 else ""


def _only(reply: str, find: Callable[[str], list[str]], trust_opening: bool = False) -> str:
    """The one answer named in the most telling passage that names any. Naming several is no answer."""
    body = extraction.before_afterword(reply)
    found = extraction.sentences(body)
    passages: Iterable[str] = [
        *extraction.declared(reply),
        *(each for each in reversed(found) if extraction.concludes(each)),
        *(each for each in found[:1] if len(each) <= 30 and not _lists_options(found, find)),
        *found[: int(trust_opening)],
        *extraction.bolded(body)[-1:],
        *([] if _lists_options(found, find) else reversed(found)),
    ]
    for passage in passages:
        said = passage if trust_opening else extraction.affirmed(passage)
        if named := set(find(extraction.without_asides(said)) or find(said)):
            return named.pop() if len(named) == 1 else ""
    return ""


def _lists_options(found: list[str], find: Callable[[str], list[str]]) -> bool:
    """Whether the reply ends by going through the options, or opens with them, without choosing."""
    bare = [len(each) <= 30 and bool(find(extraction.affirmed(each))) for each in found]
    return len(bare) > 1 and all(bare)


def _letters(text: str, options: dict[str, str]) -> list[str]:
    if alone := re.fullmatch(r"\W*([a-z])\W*", text):
        text = alone[1].upper()
    named = [(a or b).upper() for a, b in _NAMED_LETTER.findall(_ARTICLE.sub("", text))]
    words = _words(text)
    spelled = [letter for letter, option in options.items() if _holds(words, _words(option))]
    # Of "New York" and "York", a reply that says the first has not also chosen the second.
    whole = [a for a in spelled if not any(a != b and _holds(_words(options[b]), _words(options[a])) for b in spelled)]
    return [letter for letter in named if letter in options] or whole


def _yes_or_no(text: str) -> list[str]:
    return [_YES_NO[word] for word in re.findall(r"(?<!not )\b(?:yes|no|true|false)\b", text.lower())[:1]]


def _dates(text: str) -> list[str]:
    found = []
    for spelled in _DATE.findall(text):
        with suppress(ValueError):
            found.append(parser.parse(spelled).date().isoformat())
    return found


def _text(reply: str, key: str, question: str) -> Mark:
    asked, wanted = set(_words(question)) | _FILLER, _words(key) or [key]
    body = extraction.before_afterword(reply)
    found, bold = extraction.sentences(body), extraction.bolded(body)
    passages = [
        *extraction.declared(reply),
        *filter(extraction.concludes, reversed(found)),
        *bold[: len(bold) == 1],
        *found,
    ]
    for passage in passages:
        said = passage if _words(passage) == wanted else extraction.affirmed(passage)
        main = extraction.without_asides(said)
        said = main if set(_words(main)) - asked and main.strip() and _words(said) != wanted else said
        words = _words(said) or said.split()
        if words and (
            set(words) - asked or len(found) == 1 or _holds(words, wanted) or passage is passages[0] != found[0]
        ):
            hedged = "or" in words and "or" not in wanted
            value = " ".join(word for word in words if word not in asked)
            return Mark(" ".join(said.split()).strip(",; "), value, _holds(words, wanted) and not hedged)
    return Mark()


def _words(text: str) -> list[str]:
    """Without case, accents, punctuation or articles. The signs in C++ and C# count."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    bare = re.sub(r"(?<=\w)#", "sharp", re.sub(r"(?<=\w)\+\+", "plusplus", bare))
    return [word for word in words_of(bare) if word not in ("a", "an", "the")]


def _holds(words: list[str], wanted: list[str]) -> bool:
    return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(words)} "
