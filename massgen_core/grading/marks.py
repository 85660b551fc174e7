"""Grades a reply against a key as right, wrong or unclear.

The answer is taken from the reply first, and only then compared, so the key occurring somewhere is not enough.
"""

import re
from typing import NamedTuple

from massgen_core.grading import extraction
from massgen_core.grading.choices import Choice
from massgen_core.grading.kinds import Date, Kind, YesOrNo
from massgen_core.grading.maths import Formula, Quantity
from massgen_core.grading.numbers import without_tex
from massgen_core.grading.replies import answer_in
from massgen_core.grading.texts import FreeText

GRADING = 5
"""The version of the grading rules. Raise it when they change, so that stored studies are graded again."""

_SHOWN_CHARS = 120
_ANNOUNCED = re.compile(r"\A(?:the )?(?:final |correct )?(?:answer|option)(?: is:?|:) +(?=\S)", re.IGNORECASE)
"""Matches the start of a key that is written as a sentence, such as "The answer is"."""


class Mark(NamedTuple):
    """The answer found in a reply, and whether it is right. A study stores it as a list."""

    extracted: str = ""
    """The answer as written, or empty if the reply gives none plainly."""
    value: str = ""
    """The answer's normal form, which two equal answers share. It is empty if we cannot tell whether it is right."""
    right: bool = False

    @property
    def unclear(self) -> bool:
        """Whether the rules could mark it neither right nor wrong."""
        return not self.right and not self.value


def answer_form(question: str) -> str:
    """What to ask of a writer so that its answer can be graded. It follows from the question, and never from a key."""
    form = "the answer alone, in as few words as it takes"
    if Choice.options_of(_single_spaced(question)):
        form = "the letter of your choice (or, if several are right, their letters with commas between)"
    return f'End with a last line that reads "ANSWER: " and then {form}.'


def type_of_key(key: str, question: str) -> type[Kind]:
    """The kind of a key, going by its first alternative."""
    return _type_of(_alternatives(short_key(key))[0], _single_spaced(question))


def short_key(key: str) -> str:
    """The key without the worked solution that some sets put before it."""
    if boxes := extraction.BOXED.findall(key):
        return str(boxes[-1]).strip()
    return key.rpartition("####")[2].strip()


def grade(reply: str, key: str, question: str = "", cut_off: bool = False, exactly: bool = False) -> Mark:
    """Marks a reply against `key`, which may list alternatives separated by " | ".

    With `exactly`, a text that adds words to the key is wrong.
    """
    marks = [_grade(reply, kind, cut_off, exactly) for kind in _kinds(key, question)]
    mark = max(marks, key=lambda mark: (mark.right, mark.unclear, bool(mark.extracted)))
    if not (mark.right or cut_off) and (same := _stated_word_for_word(reply, key)):
        mark = Mark(same, "right", True)
    return Mark(mark.extracted.strip("*_ .,")[:_SHOWN_CHARS], mark.value[:_SHOWN_CHARS], mark.right)


def _stated_word_for_word(reply: str, key: str) -> str:
    """The key or an alternative, if the reply ends by stating just that, so that every key equals itself."""
    short = short_key(key)
    for each in filter(None, map(str.strip, (short, *_alternatives(short), key))):
        before, found, after = reply.rpartition(each)
        if found and not after.strip("*_`.。 \r\n"):
            stated = sorted(extraction.statements(f"{before}X"), key=lambda each: not each.labelled)
            if not before.strip("*_` \r\n") or (stated and stated[0].text.strip("*_` ") == "X"):
                return each
    return ""


def _alternatives(key: str) -> list[str]:
    return [_ANNOUNCED.sub("", each) for each in ([key] if "\\" in key else key.split(" | "))]


def _kinds(key: str, question: str) -> list[Kind]:
    key = short_key(key)
    alternatives = _alternatives(key)
    if re.fullmatch(r"-?\d+,\d\d?", key):
        alternatives.append(key.replace(",", "."))  # a list of two, or a decimal comma
    return [_kind_of(each, question) for each in alternatives]


def _kind_of(key: str, question: str) -> Kind:
    question = _single_spaced(question)
    return _type_of(key, question)(key, question)


def _type_of(key: str, question: str) -> type[Kind]:
    plain = without_tex(key).strip()
    return next((kind for kind in (Choice, Date, Quantity, YesOrNo, Formula) if kind.suits(plain, question)), FreeText)


def _single_spaced(question: str) -> str:
    return re.sub(r"[^\S\n]+", " ", question)


def _grade(reply: str, kind: Kind, cut_off: bool, exactly: bool) -> Mark:
    answer, sure = answer_in(reply, kind, cut_off)
    if not answer and isinstance(kind, Choice):
        answer = _option_in_other_words(reply, kind, cut_off)
    if not answer:
        return Mark()
    equal = kind.equals(answer)
    if equal is None and exactly and isinstance(kind, FreeText) and kind.occurs_in(answer):
        equal = False
    elif equal is False and not sure and kind.occurs_in(extraction.ends_of(reply)):
        equal = None  # we may have read the wrong sentence
    if equal is None:
        return Mark(kind.shown(answer))
    return Mark(kind.shown(answer), "right" if equal else kind.value(answer), equal)


def _option_in_other_words(reply: str, choice: Choice, cut_off: bool) -> str:
    """The letter of the option whose number or date the reply gives, if it names no option."""
    if choice.find(choice.tidy(extraction.ends_of(reply))):
        return ""
    kinds = {letter: _kind_of(option, "") for letter, option in choice.options.items()}
    comparable = {letter: kind for letter, kind in kinds.items() if isinstance(kind, Quantity | Date)}
    letters = [letter for letter, kind in comparable.items() if _grade(reply, kind, cut_off, False).right]
    return letters[0] if len(letters) == 1 else ""
