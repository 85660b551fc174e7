"""What a text answers to a closed question, found with no key and no model: a letter, a number, yes or no, or a name.

The grader's own rules find each answer and tell whether two are the same. Where they are unsure, we give none.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from massgen_core.grading import extraction
from massgen_core.grading.choices import Choice
from massgen_core.grading.kinds import Kind, YesOrNo
from massgen_core.grading.marks import grade
from massgen_core.grading.maths import Quantity
from massgen_core.grading.numbers import without_tex
from massgen_core.grading.replies import answer_in, first_line
from massgen_core.grading.texts import FILLER, tokens_of
from massgen_core.text.formats import as_label
from massgen_core.text.sentences import Sentence, sentences_of, words_of

_MOST_WORDS, _MOST_CHARS = 5, 60
_FEW_SENTENCES = 3
_ASKS_FOR_NUMBER = re.compile(
    r"\bhow (?:many|much|old|long|far|fast|tall|high)\b|\b(?:what|which) (?:number|percent\w*|fraction)\b"
    r"|\b(?:calculate|compute)\b|\bgive a number\b|\d ?[-+*/×÷^] ?\d[^?]*\?"
    r"|\b(?:what(?:'s| is| was)|find) (?:the|my|his|her|its|their) "
    r"(?:sum|total|product|average|mean|area|volume|probability|remainder)\b",
    re.IGNORECASE,
)
_ASKS_YES_OR_NO = re.compile(
    r"(?:is|are|was|were|do|does|did|has|have|can|could|will|would|should|must) (?!you\b)(?!.* or (?!not|no\b))",
    re.IGNORECASE,
)
_ASKS_FOR_NAME = re.compile(
    r"(?:(?:in|on|at|by|to) )?(?:who|which|where|what (?:city|country|planet|river|language|element)"
    r"|what(?:'s| is| was) the (?:capital|name|(?!best)\w+est))\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"\b[A-ZÀ-Þ][\w+#]*(?:(?:[ -]| (?:of|de|da|van|von) |(?<= [A-Z])\. )[A-ZÀ-Þ][\w+#]*)*")
_HEDGE = re.compile(r"\b(?:but|depends?|either|both|or|may|might|often|some|many)\b", re.IGNORECASE)


class Stated(NamedTuple):
    """The answer that a text gives."""

    answer: str
    label: str
    span: tuple[int, int]
    is_exact: bool = False
    """A letter or a number, on which an analyst could not improve."""


def grouped(question: str, answers: Sequence[Stated | None]) -> tuple[list[str], list[tuple[int, Stated] | None]]:
    """The different answers' labels and, for each answer, the index of its own. None depends on a later one."""
    firsts: list[Stated] = []
    held: list[tuple[int, Stated] | None] = []
    for found in answers:
        if found is None:
            held.append(None)
            continue
        likeness = [_are_the_same(question, found.answer, first.answer) for first in firsts]
        if True in likeness:
            held.append((likeness.index(True), found))
        elif None in likeness:
            held.append(None)
        else:
            held.append((len(firsts), found))
            firsts.append(found)
    return [first.label for first in firsts], held


@lru_cache(maxsize=512)
def stated(question: str, text: str, is_cut_off: bool = False) -> Stated | None:
    if not sentences_of(text):
        return None
    choice = Choice("A", question)
    if choice.options:
        return _of_kind(choice, text, is_cut_off)
    if labelled := _labelled(text):
        return labelled
    asked = [sentence.text for sentence in sentences_of(question[-2000:]) if sentence.text.endswith("?")]
    if len(asked) > 1:
        return None
    if _ASKS_FOR_NUMBER.search(question[-300:]):
        return _of_kind(Quantity("0", question), text, is_cut_off)
    if asked and _ASKS_YES_OR_NO.match(asked[0]):
        return _of_kind(YesOrNo("yes", question), text, is_cut_off)
    if asked and _ASKS_FOR_NAME.match(asked[0]):
        return _name(question, text)
    return None


@lru_cache(maxsize=2048)
def _are_the_same(question: str, one: str, other: str) -> bool | None:
    """`None` if we cannot tell."""
    if one == other:
        return True
    marks = [grade(f"ANSWER: {reply}", key, question) for reply, key in ((one, other), (other, one))]
    if any(mark.right for mark in marks):
        return True
    if all(mark.unclear for mark in marks):
        return None
    shares_a_word = set(tokens_of(one)) & set(tokens_of(other)) - FILLER
    if shares_a_word and any(mark.unclear for mark in marks):
        return None
    return False


def _labelled(text: str) -> Stated | None:
    """A short line such as "ANSWER: B", whatever the question."""
    statements = extraction.statements(text)
    if not statements or not statements[0].labelled:
        return None
    answer = first_line(statements[0].text).strip("*_ ")
    if not answer or len(answer) > _MOST_CHARS or len(answer.split()) > _MOST_WORDS or answer.endswith(":"):
        return None
    holding = [sentence for sentence in sentences_of(text) if answer in sentence.text]
    if not holding:
        return None
    plain = without_tex(answer).strip()
    is_exact = bool(re.fullmatch(r"\(?[A-Z]\)?", plain)) or Quantity.suits(plain, "")
    return Stated(answer, as_label(plain), _span(holding[-1]), is_exact)


def _of_kind(kind: Kind, text: str, is_cut_off: bool) -> Stated | None:
    answer, sure = answer_in(text, kind, is_cut_off)
    answer = answer.strip("*_ .,")
    sentences = sentences_of(text)
    if not answer:
        return None
    value = kind.value(answer)
    holding = [each for each in sentences if value in _values_in(each.text, kind)]
    if not holding:
        return None
    is_at_an_end = holding[0] == sentences[0] or holding[-1] == sentences[-1]
    is_plain = len(sentences) <= _FEW_SENTENCES or isinstance(kind, YesOrNo) or kind.is_asked_for(answer)
    if not sure and not (is_at_an_end and is_plain):
        return None
    opens_with_it = holding[0] == sentences[0] and not extraction.statements(text)
    span = _span(holding[0] if opens_with_it else holding[-1])
    if isinstance(kind, Choice):
        option = without_tex(kind.options.get(value, ""))
        return Stated(value, as_label(f"{value}: {option}" if option else value), span, is_exact=True)
    if isinstance(kind, YesOrNo):
        return Stated(value, as_label(value), span)
    label = answer if kind.is_asked_for(answer) or not answer[0].isdigit() else kind.shown(answer)
    return Stated(answer, as_label(label), span, is_exact=True)


def _values_in(sentence: str, kind: Kind) -> list[str]:
    return [kind.value(match[0]) for match in kind.find(kind.tidy(sentence))]


def _name(question: str, text: str) -> Stated | None:
    """The one name that the opening sentence puts forward."""
    opening = sentences_of(text)[0]
    known = {*tokens_of(question), *FILLER, "i"}
    offered = {word.casefold() for pair in re.findall(r"(\w+),? or (?:the )?(\w+)", question) for word in pair}
    whole = extraction.without_asides(re.sub(r"\([^()]*\)", " ", opening.text))
    main = extraction.affirmed(whole, lambda clause: bool(_NAME.search(clause)))
    bold = extraction.bolded(main)
    names = set()
    for name in _NAME.findall(" ; ".join(bold) or main):
        name = name.removeprefix("The ")
        is_new = set(tokens_of(name)) - (known - offered)
        if is_new and _is_a_name(name, text, is_bold=name in bold):
            names.add(name)
    if len(names) != 1:
        return None
    (name,) = names
    rest_of_sentence = whole.partition(name)[2].partition(".")[0]
    if _HEDGE.search(rest_of_sentence):
        return None
    echoes_the_question = set(opening.words) & set(words_of(question)) - set(words_of(" ".join([*FILLER, name])))
    if not (name in bold or echoes_the_question or len(opening.words) <= _MOST_WORDS):
        return None
    return Stated(name, as_label(name), _span(opening))


def _is_a_name(words: str, text: str, is_bold: bool) -> bool:
    """Any word has a capital at the start of a sentence."""
    if " " in words or re.search(rf"[a-z,] \**{re.escape(words)}(?!\w)", text):
        return True
    if words.lower() in text or words.endswith(("ing", "ly")):
        return False
    stands_alone_or_is_the_subject = re.match(rf"\W*{re.escape(words)}\W*(?:$|[.,] |is |was )", text)
    return is_bold or bool(stands_alone_or_is_the_subject and len(sentences_of(text)) <= _FEW_SENTENCES)


def _span(sentence: Sentence) -> tuple[int, int]:
    return sentence.start, sentence.end
