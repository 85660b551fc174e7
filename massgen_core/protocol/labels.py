"""Answer labels: how answers are shown to a model, and how the labels are kept away from people.

A label is a position on one voter's ballot, so "Answer B" means nothing to anyone else.
"""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from massgen_core.events import Phrase

TASK = "Task: "
TOOLS_TAG = "answer-tools"
"""The tag around an answer's tools line. It begins as the answer tag does, so `defused` escapes it too."""

_BETWEEN_ANSWERS = re.compile(r'(<(?:/answer>(?:\n<answer label="[A-Z]+">)?|answer label="[A-Z]+">))')
_TAG_START = re.compile(r"<(?=[\s/]{0,20}answer\b)", re.IGNORECASE)
_LABELLED_TAG = re.compile(r"<answer\s+label=[\"']?([A-Z]{1,2})[\"']?\s*>", re.IGNORECASE)
_ANY_TAG = re.compile(r"</?(?:\w{1,10}_)?answer\b(?:[^<>\n]{0,400}>)?", re.IGNORECASE)
_TOOLS_LINE = re.compile(rf"<{TOOLS_TAG}\b[^\n]{{0,4000}}?</{TOOLS_TAG}>")
_HEADING = re.compile(r"[#*\s]{0,8}(?:(?:Revised|Improved|Final) )?Answer [A-Z]{1,2}\**(?::|\n)\**")
_NOUN = r"(?i:(?:the )?(?:answer|response|candidate)s?(?: label(?:l?ed)?)?)"
_MENTION = re.compile(
    rf"(?<![\w-])(?P<noun>(?:{_NOUN}|(?P<option>[Oo]ptions?))[ =])?"
    r"(?P<open>[\"“(])?(?P<label>[A-Z]{1,2})(?(open)[\"”)])(?![\w+#-]|\.\w)"
)
# After these, a capital A or I is a label; before anything else it is the article or the pronoun.
_LABEL_FOLLOWS = re.compile(r"['’]s\b|[,.;:)]|$| (?:is|was|has|does|and|or|but|also|only|\w+ly|\w+[^su]s)\b")


def label(position: int) -> str:
    """The label of the answer at a position on a ballot: A, B, … Z, AA, AB and so on."""
    high, low = divmod(position, 26)
    if high:
        return ascii_uppercase[high - 1] + ascii_uppercase[low]
    return ascii_uppercase[low]


def first_labels(how_many: int) -> list[str]:
    return [label(position) for position in range(how_many)]


def defused(text: str) -> str:
    """Escapes the answer tags in `text`, so that it cannot open or close an answer block."""
    return _TAG_START.sub("&lt;", text)


def answer_block(position: int, text: str) -> str:
    return f'<answer label="{label(position)}">{defused(text)}</answer>'


def tools_block(position: int, line: str) -> str:
    return f'<{TOOLS_TAG} of="{label(position)}">{defused(line)}</{TOOLS_TAG}>'


def split_at_answers(text: str) -> list[str]:
    """Splits a prompt so that the task and each answer is a piece of its own. Joined, the pieces give `text`."""
    body = text.removeprefix(TASK)
    pieces = [text[: len(text) - len(body)]]
    for part in _BETWEEN_ANSWERS.split(body):
        core = part.strip()
        start = len(part) - len(part.lstrip())
        pieces += [part[:start], core, part[start + len(core) :]]
    return [piece for piece in pieces if piece]


def bare_answer(reply: str) -> str:
    """A reply without the tags or label heading that a model copied from its prompt."""
    text = _TOOLS_LINE.sub("", reply).strip()
    if _LABELLED_TAG.search(text) or _ANY_TAG.match(text) or "<answer" not in text.lower():
        text = _ANY_TAG.sub("", text).strip()
    heading = _HEADING.match(text)
    return text[heading.end() :].strip() if heading else text


def phrases(reason: str, shown: Sequence[str], material: Sequence[str]) -> tuple[Phrase, ...]:
    """Splits a reason at each label, noting whose answer the voter meant.

    A bare letter that also occurs in `material` (the prompt and answers) is left alone: "vitamin C".
    """
    authors = {label(i): author for i, author in enumerate(shown)}
    reason = " ".join(_ANY_TAG.sub("", _LABELLED_TAG.sub(r"Answer \1 ", reason)).split())
    parts: list[Phrase] = []
    end, in_list = 0, False
    for match in _MENTION.finditer(reason):
        listed = in_list and re.fullmatch(r",? ?(?:and |or |& )?|/", reason[end : match.start()])
        if match["label"] in authors and (listed or _is_label(match, reason, material)):
            parts += [Phrase(text=reason[end : match.start()]), Phrase(text=match[0], agent=authors[match["label"]])]
            end, in_list = match.end(), bool(listed or (match["noun"] or "").endswith("s "))
    return tuple(part for part in [*parts, Phrase(text=reason[end:])] if part.text)


def spelled(reason: Sequence[Phrase], name_of: Callable[[str], str]) -> str:
    """The reason with each label replaced by `name_of` the answer's author."""
    return "".join(part.text if part.agent is None else name_of(part.agent) for part in reason)


def _is_label(match: re.Match[str], reason: str, material: Sequence[str]) -> bool:
    letter, noun = match["label"], match["noun"]
    is_the_pronoun = letter == "I" and noun and not noun[0].isupper()  # "the answer I prefer"
    if noun and not match["option"] and not is_the_pronoun:
        return True
    stands_bare = not noun and not match["open"]
    could_be_word = letter == "I" or (letter == "A" and _opens_sentence(reason, match.start()))
    if stands_bare and could_be_word and not _LABEL_FOLLOWS.match(reason, match.end()):
        return False
    alone = rf"(?<!\w){letter}(?!\w)"
    if letter in ("A", "I"):
        alone += r"(?! \w|['’])"
    return not any(re.search(alone, text) for text in material)


def _opens_sentence(text: str, at: int) -> bool:
    just_before = text[max(0, at - 3) : at]
    only_marks_before = not just_before.strip('"“ ').strip(".!?:")
    return only_marks_before or just_before.endswith((". ", "! ", "? ", ": "))
