"""Answer labels: how answers are shown to a model, and how the labels are kept away from people.

A label is a position on one voter's ballot, so "Answer B" means nothing to anyone else.
"""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from massgen_core.events import Phrase

_TAG_START = re.compile(r"<(?=[\s/]{0,20}answer\b)", re.IGNORECASE)
_LABELLED_TAG = re.compile(r"<answer\s+label=[\"']?([A-Z]{1,2})[\"']?\s*>", re.IGNORECASE)
_ANY_TAG = re.compile(r"</?(?:\w{1,10}_)?answer\b(?:[^<>\n]{0,400}>)?", re.IGNORECASE)
_HEADING = re.compile(r"[#*\s]{0,8}(?:(?:Revised|Improved|Final) )?Answer [A-Z]{1,2}\**(?::|\n)\**")
_NOUN = r"(?i:(?:the )?(?:answer|response|candidate)s?(?: label(?:l?ed)?)?)"
_MENTION = re.compile(
    rf"(?<![\w-])(?P<noun>(?:{_NOUN}|(?P<option>[Oo]ptions?))[ =])?"
    r"(?P<open>[\"“(])?(?P<label>[A-Z]{1,2})(?(open)[\"”)])(?![\w+#-]|\.\w)"
)
# After these, a capital A or I is a label; before anything else it is the article or the pronoun.
_LABEL_FOLLOWS = re.compile(r"['’]s\b|[,.;:)]|$| (?:is|was|has|does|and|or|but|also|only|\w+ly|\w+[^su]s)\b")


def label(position: int) -> str:
    """A, B, … Z, AA, AB, …"""
    high, low = divmod(position, 26)
    return (ascii_uppercase[high - 1] if high else "") + ascii_uppercase[low]


def defused(text: str) -> str:
    """`text`, unable to open or close an answer block."""
    return _TAG_START.sub("&lt;", text)


def answer_block(position: int, text: str) -> str:
    return f'<answer label="{label(position)}">{defused(text)}</answer>'


def bare_answer(reply: str) -> str:
    """A reply without the tags or label heading that a model copied from its prompt."""
    text = reply.strip()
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
    letter = match["label"]
    if match["noun"] and not match["option"] and not (letter == "I" and not match["noun"][0].isupper()):
        return True
    opens_sentence = not reason[max(0, match.start() - 3) : match.start()].strip('"“ ').strip(".!?:") or (
        reason[match.start() - 2 : match.start()] in (". ", "! ", "? ", ": ")
    )
    could_be_word = not match["noun"] and not match["open"] and (letter == "I" or (letter == "A" and opens_sentence))
    if could_be_word and not _LABEL_FOLLOWS.match(reason, match.end()):
        return False
    alone = re.compile(rf"(?<!\w){letter}(?!\w)" + (r"(?! \w|['’])" if letter in ("A", "I") else ""))
    return not any(alone.search(text) for text in material)
