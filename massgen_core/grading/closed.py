"""Whether some words are one closed answer and nothing more: a letter, a number, a yes or no, or a name."""

import re
from typing import NamedTuple

from massgen_core.grading.choices import Choice
from massgen_core.grading.kinds import Date
from massgen_core.grading.maths import Formula, Quantity
from massgen_core.grading.numbers import without_tex
from massgen_core.grading.qualifiers import FILLER, NEVER_IDLE, says_only
from massgen_core.grading.texts import tokens_of

_MOST_WORDS, _MOST_CHARS, _MOST_UNSPACED_CHARS = 5, 200, 8
_YES_OR_NO = re.compile(r"(yes|no|true|false)(?:[,:] (.+)| [-–—] (.+))?", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|cannot)\b|n['’]t\b", re.IGNORECASE)
_LETTER = re.compile(r"(?i:option |choice )?[(\[]?([A-Z]|[a-z](?=\)))(?:[)\]]?|(\)|[.:]| [-–—]| (?=\()) ?(.+))")
DOUBT = re.compile(r"\b(?:or|if|unless|but|maybe|perhaps|probably|possibly|depend\w*|assuming|wrong|incorrect)\b", re.I)
_ABOUT = re.compile(r"^(?:about|approximately|exactly|~|≈) ?|^[a-z] ?= ?|^[\d\s.,()×÷*/+^-]+= ?", re.IGNORECASE)
_PARTICLES = frozenset(("of", "the", "and", "&", "de", "da", "del", "la", "van", "von", "der", "bin", "upon"))
_NO_NAME = (
    "depend depends dependent depending unknown unclear unsure uncertain undecided undetermined indeterminate "
    "inconclusive insufficient ambiguous unanswerable unavailable impossible cannot can none neither both either any "
    "all other some nothing maybe perhaps possibly probably sometimes partly partially mostly varies variable mixed "
    "complicated complex nuanced subjective debatable conditional situational contextual context tbd tbc pending "
    "needed required see sorry okay ok hm hmm um oh well great interesting done hello hi thanks "
    "absolutely certainly yes summary overview introduction conclusion analysis recommendation explanation solution "
    "use avoid choose pick try consider i we you but "
    "depende dépend dipende vielleicht unklar unbekannt зависит неизвестно"
)
_NOT_IN_A_NAME = (frozenset(tokens_of(_NO_NAME)) | FILLER | NEVER_IDLE) - _PARTICLES - {"a", "s"}
_EVASION = re.compile(r"^n/?a$|情况|取决|不确定|无法|未知|不知|場合|次第|不明", re.IGNORECASE)


class Closed(NamedTuple):
    answer: str
    label: str
    is_exact: bool = False
    """Whether it is a letter or a number, on which an analyst could not improve."""


def closed_answer(words: str, question: str, is_bare: bool) -> Closed | None:
    """The closed answer that `words` are, if they are one.

    `is_bare` says that they stand alone or after a label. In a sentence, only a capital marks a word as a name.
    """
    words = without_tex(words[: 2 * _MOST_CHARS]).replace("**", "").strip(' *_`"“”.。!')
    if not words or len(words) > _MOST_CHARS or _EVASION.search(words):
        return None
    return (
        _letter(words, question)
        or _yes_or_no(words, question)
        or _number(words, question)
        or _name(words, question, is_bare)
    )


def _letter(words: str, question: str) -> Closed | None:
    """Reads an option's letter or its text. Where the question lists no options, other words can follow a letter."""
    options = Choice.options_of(question)
    if Choice.suits(words, question) and (options or "," in words) and not _LETTER.fullmatch(words):
        letters = Choice(words, question).key
        if len(letters) > 1:
            return Closed(letters, letters, is_exact=True)
        words = letters
    match = _LETTER.fullmatch(words)
    if not match:
        return None
    letter, gloss = match[1].upper(), (match[3] or "").strip("() ")
    option = without_tex(options.get(letter, ""))
    is_plain = set(tokens_of(gloss)) <= {*tokens_of(option), *FILLER}
    if not (is_plain or option):
        is_initial = gloss[:1].isupper() and match[2] == "."  # as in "J. Smith"
        is_a_gloss = match[2] == ")" or (len(gloss.split()) <= _MOST_WORDS and not is_initial and match[2] != ":")
        is_plain = is_a_gloss and not DOUBT.search(gloss) and not re.search(r"\b[A-Za-z]\)", gloss)
    return Closed(letter, f"{letter}: {option}" if option else letter, is_exact=True) if is_plain else None


def _yes_or_no(words: str, question: str) -> Closed | None:
    """Reads a yes or no, which may go on to repeat the question, as "No, 91 is not prime" does."""
    match = _YES_OR_NO.fullmatch(words)
    if not match:
        return None
    rest, is_yes = match[2] or match[3] or "", match[1].lower() in ("yes", "true")
    if rest and (is_yes == bool(_DENIAL.search(rest)) or not says_only(_DENIAL.sub("", rest), question)):
        return None
    return Closed("yes" if is_yes else "no", match[1].capitalize())


def _number(words: str, question: str) -> Closed | None:
    """Reads a number, a date, a formula or a list of numbers."""
    words = _ABOUT.sub("", words)
    is_a_formula = Formula.suits(words, question) and re.search(r"[\d\\π]", words) and not re.search(" or |[<>]", words)
    counts_what_was_asked = says_only(words.partition(" ")[2], question)  # "twelve legs", but not "two things"
    is_a_number = Quantity.suits(words, question) and (counts_what_was_asked or re.search(r"\d", words))
    if is_a_number or Date.suits(words, question) or is_a_formula:
        return Closed(words, words, is_exact=True)
    return None


def _name(words: str, question: str, is_bare: bool) -> Closed | None:
    name = re.sub(r"^(?:[Tt]he|an?|An) ", "", words)
    parts = name.split()
    if len(parts) > _MOST_WORDS or not re.fullmatch(r"[^\W\d_](?:[^\s,;:!?()/|=，、]| (?! ))*", name):
        return None
    if _NOT_IN_A_NAME & set(tokens_of(name)) or {parts[0], parts[-1]} & _PARTICLES:
        return None
    has_case = name.lower() != name.upper()
    if not has_case:
        is_a_name = is_bare and len(parts) <= 2 and max(map(len, parts)) <= _MOST_UNSPACED_CHARS
    elif all(part in _PARTICLES or not part.islower() for part in parts):
        is_a_name = True
    else:
        is_offered = re.search(rf"\b{re.escape(name)},? or\b|\bor (?:the |an? )?{re.escape(name)}\b", question, re.I)
        is_a_name = (is_bare and len(parts) == 1) or bool(is_offered)
    return Closed(name, name) if is_a_name else None
