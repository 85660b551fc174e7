"""What a text answers, found with no key and no model.

Only the author's position line is read, an explicit statement, or a reply that does nothing but name its answer. Each
has to give a closed answer. A heading, a bold word and the first word of a longer text are never read.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from massgen_core.grading import extraction
from massgen_core.grading.closed import DOUBT, Closed, closed_answer
from massgen_core.grading.extraction import AnswerStatement
from massgen_core.grading.marks import grade
from massgen_core.grading.qualifiers import FILLER, says_only
from massgen_core.grading.texts import tokens_of
from massgen_core.text.formats import as_label
from massgen_core.text.sentences import sentences_of

_MOST_STATEMENTS, _LONGEST_NAMING = 20, 300
_REASON = re.compile(r",? (?:because|since)\b(?!.*\b(?:but|unless|however|although|if)\b).*| \([^()]{3,}\)$")
_BUT = re.compile(r"\W*(?:However|But|It depends)\b")
_SUPERSEDED = re.compile(r"\b(?:current|proposed|initial|earlier|tentative|preliminary)\b", re.IGNORECASE)
_NEXT_LETTER = re.compile(r"\W*[A-Za-z][).] ")
_ANNOUNCING = "think believe short best conclusion die la el"
"""The words that may lead up to "the answer is", beside those that say nothing."""
_NAMING = "best pick recommendation place city country name number"
_COPULA = re.compile(r"(?: (?:is|are|was|were|has|have|by|equals)|['’]s) ")


class Stated(NamedTuple):
    """The answer that a text gives."""

    answer: str
    label: str
    span: tuple[int, int]
    """The sentence that gives it, or (0, 0) if only the author's position line does."""
    is_exact: bool = False
    """Whether it is a letter or a number, on which an analyst could not improve."""


def grouped(question: str, answers: Sequence[Stated | None]) -> tuple[list[str], list[tuple[int, Stated] | None]]:
    """Groups equal answers, and gives each group's label and each answer's group. None depends on a later answer."""
    groups: list[list[Stated]] = []
    held: list[tuple[int, Stated] | None] = []
    for found in answers:
        if found is None:
            held.append(None)
            continue
        # Each member is compared, since "180" equals both "180 km" and "180 miles".
        likeness = [{_are_the_same(question, found.answer, each.answer) for each in group} for group in groups]
        if all(each == {False} for each in likeness):
            likeness.append({True})
            groups.append([])
        if likeness.count({True}) == 1:
            groups[likeness.index({True})].append(found)
            held.append((likeness.index({True}), found))
        else:
            held.append(None)
    return [group[0].label for group in groups], held


@lru_cache(maxsize=512)
def stated(question: str, text: str, is_cut_off: bool = False, line: str = "") -> Stated | None:
    """The one closed answer that a text or its position `line` plainly gives. If the two disagree, there is none."""
    in_text, in_line = _in_text(question, text, is_cut_off), _in_line(question, line, text)
    if in_line is None:
        return in_text
    if in_text is None:
        return Stated(in_line.answer, as_label(in_line.label), (0, 0), in_line.is_exact)
    return in_text if _are_the_same(question, in_text.answer, in_line.answer) else None


def lines_differ(question: str, one: str, other: str) -> bool:
    """Whether two position lines give closed answers, and different ones."""
    first, second = _in_line(question, one, one), _in_line(question, other, other)
    return first is not None and second is not None and _are_the_same(question, first.answer, second.answer) is False


def _in_line(question: str, line: str, text: str) -> Closed | None:
    """The closed answer of a position line. A line can also be a headline or a topic, and then looks like a name."""
    found = _only_named(question, line) if line else None
    if found is None or found.is_exact or found.answer in ("yes", "no"):
        return found
    name = re.escape(found.answer)
    if re.search(rf"\b{name},? or\b|\bor (?:the |an? )?{name}\b", question, re.IGNORECASE):
        return found
    if re.search(rf"(?<!\w){name}(?!\w)", question, re.IGNORECASE):  # it may only repeat what the task is about
        return found if "?" in question and found.answer in question and not found.answer.islower() else None
    is_in_a_sentence = re.search(rf"^(?![#*\s\"“]*(?:Title: )?[*\"“]*{name}[*\"”\s]*$).*{name}", text, re.MULTILINE)
    return found if " " not in found.answer or is_in_a_sentence else None


def _in_text(question: str, text: str, is_cut_off: bool) -> Stated | None:
    if is_cut_off:
        text = text[: text.rfind("\n") + 1]
    sentences = sentences_of(text)
    if not sentences:
        return None
    if statements := [each for each in extraction.statements(text)[:_MOST_STATEMENTS] if each.text.strip()]:
        found, at = _explicit(question, text, statements)
    else:
        found, at = None if is_cut_off else _only_named(question, text.strip()), 0
    if found is None:
        return None
    sentence = next((each for each in sentences if each.end > at), sentences[-1])
    return Stated(found.answer, as_label(found.label), (sentence.start, sentence.end), found.is_exact)


@lru_cache(maxsize=2048)
def _are_the_same(question: str, one: str, other: str) -> bool | None:
    """Whether two answers are the same, or `None` if we cannot tell."""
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


def _explicit(question: str, text: str, statements: list[AnswerStatement]) -> tuple[Closed | None, int]:
    """The answer of the last label or else the last "the answer is", and where it stands."""
    last = next((each for each in statements if each.labelled), statements[0])
    found = _answer_of(last, question, text)
    if found is None or extraction.CORRECTION.search(text, last.at):
        return None, 0
    for other in statements:
        if _SUPERSEDED.search(other.lead_in):
            continue
        # A label that is used again with no word of correction numbers the parts of an answer.
        is_another_part = _form(other) == _form(last) and not extraction.CORRECTION.search(text, other.at, last.at)
        if other.at > last.at or (is_another_part and "final" not in _form(last).lower()):
            rival = _answer_of(other, question, text)
            if rival and not _are_the_same(question, found.answer, rival.answer):
                return None, 0
    return found, last.at


def _form(statement: AnswerStatement) -> str:
    """The words that announce a statement, with any "final" before them."""
    return "".join(re.findall(r"(?i)final", statement.lead_in) + re.findall(r"[^\W\d_]+", statement.announcement))


def _answer_of(statement: AnswerStatement, question: str, text: str) -> Closed | None:
    line, _, below = statement.text.strip().partition("\n")
    own_clause = statement.lead_in.rpartition(", ")[2]
    is_its_own = statement.labelled or says_only(own_clause, f"{question} {_ANNOUNCING}")
    if not is_its_own or line.startswith("#") or _NEXT_LETTER.match(below):
        return None
    above, _, own_line = text[: statement.at].rpartition("\n")
    is_quoted = own_line.startswith(">") or ("\n" in above.strip() and above.rstrip("*_ \r\n").endswith("?"))
    goes_on = bool(below.strip("`\r\n "))
    if is_quoted and goes_on:  # as in a list of questions and answers
        return None
    line = re.sub(r"\\[()\[\]]|\$\$|\*\*", "", line[:1000]).strip()
    whole = closed_answer(line, question, statement.labelled)
    if goes_on and not own_line.strip("*_ "):  # the line under a label can be the heading of what follows
        return whole if whole and whole.is_exact and " " not in line else None
    if whole:
        elsewhere = f"{question}\n{above}\n{below}"
        return None if goes_on and _may_be_a_title(whole, own_line, elsewhere) else whole
    first, *rest = extraction.sentences(line) or [""]
    reason = _REASON.search(first)
    if extraction.SECOND_THOUGHT.match(line) or (reason and reason[0].startswith(" (") and DOUBT.search(reason[0])):
        return None
    first = _REASON.sub("", first)
    found = _only_named(question, first) if statement.labelled else closed_answer(first, question, is_bare=False)
    return None if any(map(_BUT.match, rest)) and not first[-1:].isdigit() else found


def _may_be_a_title(found: Closed, own_line: str, rest: str) -> bool:
    """Whether a name above further text could be a title, as in "Answer: Key Points". The rest would repeat a name."""
    if found.is_exact or found.answer in ("yes", "no"):
        return False
    return (" " in found.answer or own_line.lstrip().startswith("#")) and found.answer not in rest


def _only_named(question: str, reply: str) -> Closed | None:
    """The answer of a reply that only names it, as "Paris." and "The capital is Paris." do."""
    if len(reply) > _LONGEST_NAMING or "\n" in reply or reply.startswith("#"):
        return None
    if whole := closed_answer(reply, question, is_bare=True):
        return whole
    found = {closed_answer(part, question, is_bare=False) for part in _named_parts(question, reply)} - {None}
    return found.pop() if len(found) == 1 else None


def _named_parts(question: str, sentence: str) -> Iterator[str]:
    """What stands on one side of an "is", where the other side only repeats the question."""
    for copula in _COPULA.finditer(sentence):
        left, right = sentence[: copula.start()], sentence[copula.end() :]
        if says_only(left, f"{question} {_NAMING}"):
            yield right
        if says_only(right, f"{question} {_NAMING}") and not right.endswith("?"):
            yield left
