"""Finds where a reply states its answer, and cuts sentences down to what they assert. The key plays no part in this."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from massgen_core.grading.json_replies import field, json_objects

_READ_CHARS = 6000
"""How much of each end of a long reply is read."""

BOXED = re.compile(r"\\(?:boxed|fbox)\s*\{((?:\\.|[^\\{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*+)\}")
_ANSWER = (
    r"\b(?:answers?|(?:correct|right|best) (?:choice|option)s?"
    r"|antwort|réponse|respuesta|resposta|risposta|ответ)(?: final\w*)?"
)
_LABEL = re.compile(
    rf"(?:{_ANSWER}|答案?|答え|정답)[*_ ]{{0,3}}[:：]|^[#* ]{{1,8}}(?:final )?answer[* ]*$"
    r"|<answer>|(?:^|\s)####(?=[^\n]{1,40}\s*\Z)"
    # "Solution:" also heads a piece of working, so it counts only at the end, or before a bare letter or number.
    r"|\bsolution[*_ ]{0,3}[:：](?=[*_\s]{0,9}[^\n]{1,200}[\s`]*\Z"
    r"|[*_ ]{0,9}(?:\(?(?-i:[A-Z])\)|(?:(?-i:[A-Z])|-?\d[\d.,/]*)[*_. ]*$))",
    re.IGNORECASE | re.MULTILINE,
)
_PHRASE = re.compile(
    rf"{_ANSWER}(?: to (?:the|this|your) \w+)?[*_]{{0,2}},? "
    r"(?:therefore,? )?(?:is|are|(?:should|must|will) be|ist|lautet|est|es|é|è)\b|答案[是为為]|答えは|정답은",
    re.IGNORECASE,
)
REPORTED = r"(?<!\bI )(?<!\bI'd )(?<!would )\b(?:says?|said|thinks?|argue[sd]?|claim(?:s|ed)|suggested)\b"
_DISOWNED = re.compile(
    r"\b(?:if|where|whether|otherwise|wrong|incorrect|common|tempting|previous|original|first|an?other|their"
    r"|maybe|perhaps|possibly|suppos\w+|assumes?|doubt|expected|sample|example|naive|obvious|intuitive"
    rf"|check|verify|not \w+ that)\b|\w['’]s \Z|{REPORTED}",
    re.IGNORECASE,
)
SECOND_THOUGHT = re.compile(r"[^.\n]*\.[^\w\n]+(?:Or|Maybe|Perhaps|Possibly|Unless|No|Not)\b")
"""Matches a sentence, and another on its line that takes it back."""
CORRECTION = re.compile(r"\b(?:Wait|Actually|Correction|On second thoughts?)\b")
_CODE = re.compile(r"^ *```.*\n(?:(?! *```).*\n){2,}+ *```", re.MULTILINE)
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.[A-Z])(?<!\b(?:Mr|Ms|Dr|St))(?<!\bMrs)(?<!^\d)(?:\.|(?<!\d)!)(?=\s+[A-Z*(]|\s*$)"
    r"|(?<=\?) |(?<=[.!]\*\*) |。|\n",
    re.MULTILINE,
)
_CONCLUDES = re.compile(r"[\W\d]*(?:so|therefore|thus|hence|in total|altogether|in conclusion|this means)\b", re.I)
_AFTERWORD = re.compile(r"(?:^|(?<=\. ))[#*(> ]*(?:explanation|note\W*:|(?:\w+ )?(?:check|verif))", re.I | re.M)
_BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*(:?)")
_REST_OF_CLAUSE = r"(?:[^,;]|,(?=\d))*?(?=, |;|$| (?:but|so)\b)"
_DENIED = re.compile(
    rf"(?:^|(?<=[,;] ))(?:[^,;]|,(?= \(?[A-Z]\b)){{1,80}}\b(?:is|are|was) (?:wrong|incorrect)\b"
    r"|(?:\b(?:not|never|cannot|rather than|instead of|(?:more |less |(?<=er ))than|unlike|neither|nor|rules? out)"
    rf"|n['’]t)\b{_REST_OF_CLAUSE}",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"(?<=\S )\((?!or )[^()]{3,}\)|(?<=\d) of (?:the|his|her|their|its) \d+"
    r"|\b(?:because|since|after|given|although|though|while|if|when|which|by \w+ing|out of)\b(?:[^,;=]|,(?=\d))*",
    re.IGNORECASE,
)


class AnswerStatement(NamedTuple):
    """A place where a reply announces its answer."""

    text: str
    """All that follows the words that announce the answer."""
    labelled: bool
    """Whether it has a label or a box, and is not just called the answer in a sentence."""
    lead_in: str
    """The start of its sentence, up to the words that announce it."""
    announcement: str
    at: int
    """Where in the reply `text` begins."""


def statements(reply: str) -> list[AnswerStatement]:
    """Each place where the reply says that this is its answer, the last first."""
    text = ends_of(reply)
    found = [*_announced(text), *_boxed(text), *_in_json(text)]
    left_out = len(reply) - len(text)
    found = [each._replace(at=each.at + left_out) if each.at > _READ_CHARS else each for each in found]
    return sorted(found, key=lambda each: each.at)[::-1]


def _announced(text: str) -> Iterator[AnswerStatement]:
    """The answers that a label or "the answer is" announces. In code, "answer:" is only a name and is skipped."""
    code = [range(*block.span()) for block in _CODE.finditer(text)]
    for match in (*_PHRASE.finditer(text), *_LABEL.finditer(text)):
        lead_in = re.split(r"[.!?\n]|\b(?:but|so)\b", text[max(0, match.start() - 200) : match.start()])[-1]
        is_code = "ANSWER" not in match[0] and any(match.start() in block for block in code)
        if not (is_code or _DISOWNED.search(lead_in)):
            after = re.sub(r"^[*_:：]*(?:\s|:(?=\s)|```\w*\n|\\\[|\$\$)*", "", text[match.end() :])
            at = len(text) - len(after)
            yield AnswerStatement(after.partition("</answer>")[0], match.re is _LABEL, lead_in, match[0], at)


def _boxed(text: str) -> Iterator[AnswerStatement]:
    """The answers in TeX boxes. All the boxes of one line make one statement."""
    for line in re.finditer(r"^.*\\(?:boxed|fbox).*", text, re.MULTILINE):
        if boxes := [box for box in BOXED.finditer(text, line.start()) if box.start() < line.end()]:
            contents = [box[1].strip() for box in boxes]
            listed = contents if len(set(contents)) > 1 else contents[:1]
            yield AnswerStatement(", ".join(listed), True, "", "boxed", boxes[-1].end() - 1)


def _in_json(text: str) -> Iterator[AnswerStatement]:
    """The answer in a JSON object that ends the reply. Any other object is only an example."""
    text = text.rstrip("`\n\r ")
    for found in json_objects(text) if text.endswith("}") else ():
        answer = field(found.fields, "final_answer", "final answer", "answer")
        if answer is not None and found.end == len(text):
            spelled = ", ".join(map(str, answer)) if isinstance(answer, list) else str(answer)
            yield AnswerStatement(spelled, True, "", "json", found.end - 1)


def ends_of(reply: str) -> str:
    if len(reply) <= 2 * _READ_CHARS:
        return reply
    return f"{reply[:_READ_CHARS]}\n{reply[-_READ_CHARS:]}"


def before_afterword(reply: str) -> str:
    """The reply without a closing explanation or check."""
    text = ends_of(reply).strip()
    afterword = _AFTERWORD.search(text, 1)
    return text[: afterword.start()] if afterword else text


def bolded(text: str) -> list[str]:
    """Bold passages other than labels."""
    return [bold for bold, colon in _BOLD.findall(text) if not colon and not bold.endswith(":")]


def sentences(text: str) -> list[str]:
    stripped = [part.strip() for part in _SENTENCE_END.split(text)]
    return [sentence for sentence in stripped if sentence]


def concludes(sentence: str) -> bool:
    return _CONCLUDES.match(sentence) is not None


def affirmed(sentence: str, answers: Callable[[str], bool] = bool) -> str:
    """The part of a sentence that it asserts.

    What it denies is left out. So is what comes before a "but" or a "so", if `answers` holds for a clause after that.
    """
    clauses = re.split(r"\bbut\b(?! not\b| only\b| if\b)|\bactually\b|, so\b", sentence, flags=re.IGNORECASE)
    clauses = [_DENIED.sub(" ", clause) for clause in clauses]
    return next(filter(answers, reversed(clauses)), clauses[0])


def without_asides(sentence: str) -> str:
    return _ASIDE.sub(" ", sentence)
