"""The `<position>` and `<because>` tags that end a writer's reply, and how they are kept out of its text.

Only tags that end the reply count, and never inside code or a quotation. Any others are part of the answer.
"""

import re
from typing import NamedTuple

from massgen_core.text.code_blocks import ends_inside_a_fence

MOST_POSITION_CHARS, MOST_BECAUSE_CHARS = 400, 600
"""Anything longer is left out, since cutting it short could turn its meaning round."""

POSITION_HINT = "your conclusion or, for a story or design, approach: 12 words at most, the bare answer if there is one"
BECAUSE_HINT = "one sentence on what made you change, or hold"

# A model that writes in another language sometimes translates the tags too.
_POSITION = ("position", "posición", "posicion", "posição", "posizione", "positie", "позиция", "立场", "立場", "입장")
_BECAUSE = ("because", "porque", "perché", "weil", "parce que", "omdat", "потому что", "因为", "理由", "이유")
_NAME = "|".join(_POSITION + _BECAUSE)
_TAG = re.compile(
    rf"""
    <(?P<name>(?-x:{_NAME}))\ ?> \s{{0,20}}+
    (?P<words> (?: (?! </?(?-x:{_NAME})\ ?> | \n[ \t\r]{{0,20}}\n ) . ){{0,2000}}+ ) \s{{0,20}}+
    (?P<closing> </(?-x:{_NAME})\ ?> )?
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HALF_A_TAG = re.compile(r"</?([^<>\n]{0,12})\Z")
_BETWEEN_TAGS = re.compile(r"[\s*.]{0,40}")
_LEAD_IN = re.compile(r"\n\s*(?:-{1,3}\s*)?\*{0,2}\Z")
_LEAD_IN_CHARS = 24
_SET_APART = re.compile(r"(?:\A|[\n.!?。！？>])[ *\"”]{0,4}\Z")
_CODE_OR_QUOTATION = re.compile(r"(?:\A|\n)(?: {4}|\t| {0,3}>)[^\n]*\Z")
_MOST_LINE_CHARS = 2000


class TaggedReply(NamedTuple):
    text: str
    position: str = ""
    because: str = ""
    has_reached_its_tags: bool = False
    """Whether the answer was finished, even if the reply was then cut off."""


def split_reply(reply: str) -> TaggedReply:
    """Takes the ending tags out of a reply. Of two that are alike the last counts, and one that is cut off is lost."""
    tags, start = _ending(reply, is_whole=True)
    if start == len(reply) or ends_inside_a_fence(reply[: start + 1]):
        return TaggedReply(reply)
    said = {}
    for tag in tags:
        if tag["closing"] or (tag is not tags[-1] and tag["name"] != tags[-1]["name"]):
            said[tag["name"].lower() in _POSITION] = tag["words"]
    position = _tidied(said.get(True, ""), MOST_POSITION_CHARS)
    because = _tidied(said.get(False, ""), MOST_BECAUSE_CHARS)
    return TaggedReply(
        reply[: _before_lead_in(reply, start)].rstrip(), position, because, has_reached_its_tags=bool(tags)
    )


class TagFilter:
    """Passes on a streamed reply, but holds back whatever may turn out to be its ending tags."""

    def __init__(self) -> None:
        self.passed_chars = 0
        self._held = ""
        self._earlier_tags: list[str] = []
        """The held text before the last tag, which need not be searched again."""

    def feed(self, piece: str) -> str:
        """Takes the next piece, and returns the text that can now be shown."""
        text = self._held + piece
        tags, start = _ending(text, is_whole=False)
        start = _before_lead_in(text, start)
        shown = ""
        if start:
            shown = "".join([*self._earlier_tags, text[:start]])
            self._earlier_tags.clear()
        if len(tags) > 1:
            self._earlier_tags.append(text[start : tags[-1].start()])
            start = tags[-1].start()
        self._held = text[start:]
        self.passed_chars += len(shown)
        return shown


def _ending(text: str, is_whole: bool) -> tuple[list[re.Match[str]], int]:
    """Finds the tags that end a text, and where they begin. Unless it `is_whole`, any tag may yet be closed."""
    start = len(text)
    half = _HALF_A_TAG.search(text, max(0, start - _LEAD_IN_CHARS))
    may_be_ours = half and any(name.startswith(half[1].lower().rstrip()) for name in _POSITION + _BECAUSE)
    if half and may_be_ours and (not is_whole or _is_set_apart(text, half.start())):
        start = half.start()
    tags: list[re.Match[str]] = []
    for tag in reversed(list(_TAG.finditer(text, 0, start))):
        if not _BETWEEN_TAGS.fullmatch(text, tag.end(), start) or (is_whole and not _counts(text, tag)):
            break
        tags.append(tag)
        start = tag.start()
    return tags[::-1], start


def _counts(text: str, tag: re.Match[str]) -> bool:
    """Whether a tag is meant as one. An unclosed one in mid-sentence is a word, as in "the <position> element"."""
    if _CODE_OR_QUOTATION.search(text, max(0, tag.start() - _MOST_LINE_CHARS), tag.start()):
        return False
    return bool(tag["closing"]) or _is_set_apart(text, tag.start())


def _is_set_apart(text: str, at: int) -> bool:
    return bool(_SET_APART.search(text, max(0, at - _LEAD_IN_CHARS), at))


def _before_lead_in(text: str, start: int) -> int:
    """Steps back over the empty lines, the rule or the bold marks that lead up to the tags."""
    lead_in = _LEAD_IN.search(text, max(0, start - _LEAD_IN_CHARS), start)
    return lead_in.start() if lead_in else start


def _tidied(words: str, most_chars: int) -> str:
    """Puts a tag's words on one line, without marks around them. A copy of the request says nothing."""
    line = " ".join(words.split())
    if wrapped := re.fullmatch(r'\*\*([^*]+)\*\*|["“]([^"“”]+)["”]\.?', line):
        line = wrapped[1] or wrapped[2]
    is_a_copy = line in (POSITION_HINT, BECAUSE_HINT) or not line.strip(" .…")
    return "" if is_a_copy or len(line) > most_chars else line
