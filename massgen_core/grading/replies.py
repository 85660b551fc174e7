"""Reads the answer out of a reply, knowing the kind of answer that is wanted.

An explicit statement is the answer. Without one, only a sentence that concludes, works out a sum or takes up the
question's words can give it, and only if no other has more evidence of any kind. A heading is not read. Bold type
and an opening word never give an answer: they can only cast doubt on another.
"""

import re
from itertools import pairwise
from operator import ge
from typing import NamedTuple

from massgen_core.grading import extraction
from massgen_core.grading.kinds import Kind
from massgen_core.grading.qualifiers import FILLER, is_qualified, says_only
from massgen_core.text.sentences import words_of

_MOST_STATEMENTS = 20
_SURE = 3
_LEAD_IN = re.compile(r"(?:[\W_]|\b(?:about|approximately|exactly|option|choice|it|is|s|that|[a-z](?= ?=))\b)*", re.I)
_JOINED = re.compile(r"\W*(?:\w+\W+)?(?:or|oder|ou|或者?)\W*(?:\w+\W+)?|[\s*$()]*(?:and|to|[-–/])[\s*$()]*| ")
_NUMBERING = re.compile(r"^([#* ]*)(?:\d{1,2}[.)](?=\** \S)|step \d+\W?)", re.IGNORECASE | re.MULTILINE)
_WORKING = re.compile(r"=|^\W*(?:first|to \w+|let|we|i need)\b|:\W*$", re.IGNORECASE)
_SUPPOSED = re.compile(r"^\W*(?:(?:if|had)\b[^=]*\bwould|another|otherwise)\b[^=]*$|\bmight\b|\?\W*$", re.IGNORECASE)
_HEADING = re.compile(r"^ *#{1,6} .*\n(?=\s*\S)", re.MULTILINE)
_EMPTY_WORDS = set(words_of(" ".join(FILLER)))


class Extracted(NamedTuple):
    answer: str = ""
    """The answer as written, or empty if the reply gives none plainly."""
    sure: bool = False
    """Whether it is stated outright, or marked as the answer in two ways, such as by "so" and the question's words."""


class _Evidence(NamedTuple):
    """How strongly a sentence shows that it holds the reply's answer."""

    emphasis: int
    """A score of 1 for concluding, plus 2 for an `echo` of 2 or more, or else plus 1 for a sum."""
    echo: int
    """A score of 3 if it takes up all of the question's words, 2 if half of them, and 1 if any."""
    is_new: bool
    """Whether its answer is none of the question's own figures."""
    is_set_off: bool
    """Whether its answer is in bold or alone. That is no ground for taking it, but counts against any other."""

    def beats(self, other: "_Evidence") -> bool:
        mine, theirs = self[:-1], other[:-1]
        is_in_doubt = other.is_set_off and not self.is_set_off and self.echo < 2
        return mine != theirs and all(map(ge, mine, theirs)) and not is_in_doubt


def answer_in(reply: str, kind: Kind, cut_off: bool = False) -> Extracted:
    if cut_off:
        reply = re.sub(r"(?<!\S)\S+\Z", "", reply)
    reply = extraction.ends_of(reply)
    reading = _read(reply, kind, cut_off)
    *before, last = extraction.CORRECTION.split(reply)
    corrected = _read(last, kind, cut_off).answer if before else ""
    if corrected and reading.answer and kind.value(corrected) != kind.value(reading.answer):
        return Extracted()
    return reading


def _read(reply: str, kind: Kind, cut_off: bool) -> Extracted:
    statements = extraction.statements(reply)[:_MOST_STATEMENTS]
    label = next((each for each in statements if each.labelled), None)
    later = statements[: statements.index(label)] if label else statements
    phrase = next((each for each in later if _names_an_answer(each.text, kind)), None)

    if any(extraction.SECOND_THOUGHT.match(each.text) for each in (label, phrase) if each):
        return Extracted()
    labelled = _leading(label.text, kind) if label else ""
    if phrase:
        said = _leading(phrase.text, kind) or _only_answer(_first_sentence(phrase.text, kind), kind)
        if labelled and said and kind.value(labelled) != kind.value(said):
            return Extracted()
        return Extracted(labelled or said, sure=True)
    if labelled:
        return Extracted(labelled, sure=True)
    if label and _begins_with_answer(_first_sentence(label.text, kind), kind):
        return Extracted()  # it offers several, or qualifies the one
    return _unannounced(label.text if label else reply, kind, cut_off)


def first_line(text: str) -> str:
    """A text's first line, without the Markdown and TeX marks around it."""
    line = re.split(r"\n|(?<=[\d$)}])\. (?=[A-Z])", text.strip()[:1000])[0]
    line = re.sub(r"(?<!\\)\$+(.*?[^\\])\$+", r"\1", line)
    return re.sub(r"\\[()\[\]]|\$\$|\*\*(?!\w)|^\*\*|`", "", line).strip(" .。")


def _sentences(text: str, kind: Kind) -> list[str]:
    if len(_NUMBERING.findall(text)) > 1:
        text = _NUMBERING.sub(r"\1Then ", text)
    else:
        text = re.sub(r"^(\W*\d+)\. ", "\\1\n", text)  # in "72. She has…" the number is no step's
    return extraction.sentences(kind.tidy(text))


def _first_sentence(text: str, kind: Kind) -> str:
    if not _NUMBERING.match(text):
        text = text.partition("\n")[0]
    return "".join(_sentences(text[:1000], kind)[:1])


def _names_an_answer(text: str, kind: Kind) -> bool:
    return kind.is_whole(first_line(text)) or _asserts_an_answer(_first_sentence(text, kind), kind)


def _leading(text: str, kind: Kind) -> str:
    """The answer with which the text begins, if it does."""
    if kind.is_whole(first_line(text)):
        return first_line(text)
    sentence = _first_sentence(text, kind)
    return _only_answer(sentence, kind, leads=True) if _begins_with_answer(sentence, kind) else ""


def _begins_with_answer(sentence: str, kind: Kind) -> bool:
    found = kind.find(sentence)
    return bool(found and _LEAD_IN.fullmatch(sentence[: found[0].start()]))


def _affirmed(sentence: str, kind: Kind) -> str:
    return extraction.affirmed(sentence, lambda clause: bool(kind.find(clause)))


def _asserts_an_answer(sentence: str, kind: Kind) -> bool:
    return bool(kind.find(_affirmed(sentence, kind)))


def _only_answer(sentence: str, kind: Kind, leads: bool = False) -> str:
    """The one answer that a sentence gives, unless the rest of the sentence changes it."""
    answer = _chosen_answer(sentence, kind, leads)
    if not answer:
        return ""
    mentions = [match for match in kind.find(sentence) if kind.value(match[0]) == kind.value(answer)]
    mention = mentions[-1] if mentions else re.search(re.escape(answer.split("  ")[0].strip()), sentence)
    if mention is None:
        return ""
    before, after = sentence[: mention.start()], sentence[mention.end() :]
    is_plain = kind.is_understood(mention[0], before, after) and not is_qualified(mention[0], before, after, kind)
    return answer if is_plain else ""


def _chosen_answer(sentence: str, kind: Kind, leads: bool) -> str:
    sentence = _affirmed(sentence, kind)
    if kind.find(main := extraction.without_asides(sentence)):
        sentence = main
    if kind.find(result := re.split("[=≈]", sentence)[-1]):
        sentence = result
    found = kind.find(sentence)
    if any(_are_alternatives(one, other, kind) for one, other in pairwise(found)):
        return ""
    answers = [match[0] for match in found]
    new = [answer for answer in answers if kind.value(answer) not in kind.given]
    asked_for = list(filter(kind.is_asked_for, new))
    first_clause = [match[0] for match in kind.find(re.split(r"[,:] (?!and)", sentence)[0])]
    for some in (answers[:leads], answers, new, asked_for, first_clause):
        if len({kind.value(answer) for answer in some}) == 1:
            return some[0]
    return ""


def _are_alternatives(one: re.Match[str], other: re.Match[str], kind: Kind) -> bool:
    between = one.string[one.end() : other.start()]
    is_alike = one.groupdict().get("unit") in (None, other.groupdict().get("unit"))
    is_joined = _JOINED.fullmatch(between) or (is_alike and between.strip(" *$()") in (",", ";"))
    is_joined = is_joined or (kind.takes_a_gloss and not between.strip(" *().:"))  # a letter with another's text
    return bool(is_joined) and kind.value(one[0]) != kind.value(other[0])


def _unannounced(text: str, kind: Kind, cut_off: bool) -> Extracted:
    """Finds the answer in a text that does not announce one, by weighing the evidence of its sentences."""
    if "\n" not in text.strip() and kind.is_whole(first_line(text)):
        return Extracted(first_line(text), sure=True)
    text = _HEADING.sub("", text)
    every = _sentences(text, kind)
    body = _sentences(extraction.before_afterword(text), kind)
    body += filter(extraction.concludes, every[len(body) :])
    answering = [each for each in body if _is_its_own(each) and _asserts_an_answer(each, kind)]

    evidence_by_value: dict[str, _Evidence] = {}
    answers: dict[str, str] = {}
    for sentence in _candidates(answering, every, kind, cut_off):
        answer = _only_answer(sentence, kind, leads=_stands_alone(sentence, kind))
        evidence = _evidence_for(sentence, answer, kind)
        is_put_forward = _is_put_forward(sentence, answer, evidence, every, kind)
        if is_put_forward or evidence.is_set_off or not kind.is_named_in_passing:
            value = answer and kind.value(answer)
            evidence_by_value[value] = _Evidence._make(map(max, evidence, evidence_by_value.get(value, evidence)))
            if is_put_forward:
                answers[value] = answer
    named = {kind.value(match[0]) for sentence in answering for match in kind.find(sentence)}
    for value, answer in answers.items():
        evidence = evidence_by_value[value]
        is_best = all(evidence.beats(rival) for other, rival in evidence_by_value.items() if other != value)
        if is_best and (evidence.emphasis or len(named) == 1 or len(every) <= 2):
            return Extracted(answer, sure=evidence.emphasis + evidence.is_set_off >= _SURE)
    return Extracted()


def _candidates(answering: list[str], every: list[str], kind: Kind, cut_off: bool) -> list[str]:
    """The sentences that could hold the final answer, of those that hold any."""
    places = []
    if answering and answering[0] in every[:2] and not _WORKING.search(answering[0]):
        answer = _only_answer(answering[0], kind, leads=_stands_alone(answering[0], kind))
        only_restates_the_question = not answer or kind.value(answer) in kind.given
        if _is_set_off(answering[0], answer, kind) or not only_restates_the_question:
            places.append(answering[0])
    if cut_off:
        return places
    bold = [each for each in answering if any(map(kind.find, extraction.bolded(each)))]
    results = [each for each in answering if extraction.concludes(each) or _is_sum(each, kind)]
    return places + bold[-1:] + results[-1:] + answering[-1:]


def _is_put_forward(sentence: str, answer: str, evidence: _Evidence, every: list[str], kind: Kind) -> bool:
    """Whether the sentence gives its answer by what it says, and not by how it looks or where it stands."""
    if extraction.concludes(sentence):
        return True
    if _stands_alone(sentence, kind) and not evidence.emphasis:
        return sentence == every[-1] and all(_adds_nothing(each, answer, kind) for each in every[:-1])
    if kind.is_named_in_passing:
        is_the_close = sentence == every[-1]
        concludes = bool(kind.find(sentence.partition(", so ")[2]))
        return is_the_close and (concludes or says_only(sentence.replace(answer, " "), kind.question))
    return bool(evidence.emphasis) or sentence == every[-1] or evidence.echo > 0


def _adds_nothing(sentence: str, answer: str, kind: Kind) -> bool:
    """Whether a sentence adds nothing to the answer, like "Sure!", or "B." before the text of that option."""
    return says_only(sentence, "") or kind.value(sentence) == kind.value(answer)


def _is_its_own(sentence: str) -> bool:
    sentence = sentence.rpartition(", but ")[2]
    return not (_SUPPOSED.search(sentence) or re.search(extraction.REPORTED, extraction.without_asides(sentence)))


def _is_sum(sentence: str, kind: Kind) -> bool:
    return "=" in sentence and any(match.end() > sentence.rindex("=") for match in kind.find(sentence))


def _is_set_off(sentence: str, answer: str, kind: Kind) -> bool:
    is_bold = any(answer and (answer in bold or bold in answer) for bold in extraction.bolded(sentence))
    return is_bold or _stands_alone(sentence, kind)


def _stands_alone(sentence: str, kind: Kind) -> bool:
    """Whether a sentence opens with its answer and says little else, like "72", "It is 72, because…" or "B) Zinc"."""
    main = re.split(r"[,:;] | ?[–—]| - ", extraction.without_asides(sentence))[0]
    if not _begins_with_answer(main, kind) or main.startswith(("- ", "* ", "|", "#")):
        return False
    found = kind.find(main)
    return len(main[found[-1].end() :].split()) <= 1 and len(found[0][0].split()) <= 3


def _words_that_ask(question: str) -> set[str]:
    asking = re.findall(r"(?<![^.?!\n])[^.?!\n]*\?", question) or extraction.sentences(question)
    words = words_of("".join(asking[-1:]).rpartition(", how ")[2])
    return {word for word in words if len(word) > 1 or not word.isascii()} - _EMPTY_WORDS


def _evidence_for(sentence: str, answer: str, kind: Kind) -> _Evidence:
    asked = _words_that_ask(kind.question[-1000:])
    shared = len(asked & set(words_of(sentence))) or kind.is_asked_for(answer)
    echo = sum((True, 2 * shared >= len(asked), shared >= len(asked))) if shared else 0
    emphasis = int(extraction.concludes(sentence))
    if echo >= 2:
        emphasis += 2
    elif _is_sum(sentence, kind) and not _stands_alone(sentence, kind):  # any step of the working can stand alone
        emphasis += 1
    is_new = not answer or kind.value(answer) not in kind.given
    return _Evidence(emphasis, echo, is_new, _is_set_off(sentence, answer, kind))
