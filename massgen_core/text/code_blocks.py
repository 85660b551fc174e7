"""Finds an answer's code blocks. A page or a picture is kept whole even if it has no fence, or a fence inside it."""

import re
from collections import Counter
from typing import NamedTuple

from markdown_it.token import Token

from massgen_core.text.markdown.parser import MARKDOWN

MARKUP_LANGUAGES = ("", "html", "svg", "xml")

_MOST_REPAIRS = 6
_LOOKAHEAD_LINES = 100
"""How far past the last fence the text is parsed, since later lines can decide whether a formula takes it in."""
_UNFENCED = re.compile(
    r"^(?:<\?xml[^<>]*>\s*)?(?:<!doctype svg[^<>]*>\s*)?<(?:!doctype )?(html|svg)\b[^<>]*>\s*<",
    re.IGNORECASE | re.MULTILINE,
)
_MARK = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | <(?P<raw>script|style|textarea)\b[^<>]*(?<!/)>.*?(?:</(?P=raw)\s*>|(?P<endless>\Z))
    | <(?P<closes>/?)(?P<name>html|svg|pre|code|template)\b[^<>]*(?<!/)>
    | (?P<another>^[ ]*(?:```|~~~)[ ]*(?:html|svg|xml)\b)""",
    re.IGNORECASE | re.DOTALL | re.MULTILINE | re.VERBOSE,
)


class CodeBlock(NamedTuple):
    language: str
    code: str
    info: str
    """All that follows its opening fence."""
    lead_in: str
    """The last line of text before the block."""
    is_closed: bool


def code_blocks(answer: str) -> list[CodeBlock]:
    lines = re.split(r"\r\n?|\n", answer)
    fence = "~" * (3 + max(map(len, re.findall("~+", answer)), default=0))
    fences, start = _fences(lines), 0
    for _ in range(_MOST_REPAIRS):
        repair = _fence_in_markup(lines, fences, start, fence) or _unfenced(lines, fences, start, fence)
        if repair is None:
            break
        lines, start = repair
        fences = _fences(lines)
    return [_block(lines, token) for token in fences]


def ends_inside_a_fence(text: str) -> bool:
    """Whether a text's last line is fenced code.

    A bare fence just above it is taken to close a block, as it does where a model has put one block inside another.
    """
    lines = re.split(r"\r\n?|\n", text)
    fences = _fences(lines)
    if not fences or _span(fences[-1])[1] < len(lines):
        return False
    return bool(fences[-1].info or "\n" in fences[-1].content.strip())


def _fences(lines: list[str]) -> list[Token]:
    """Finds the fenced blocks. Unfenced markup is slow to parse, so what follows the last fence is skipped."""
    end = max((number for number, line in enumerate(lines, 1) if "```" in line or "~~~" in line), default=0)
    fences = _parsed_fences(lines[: end + _LOOKAHEAD_LINES])
    return fences if not fences or _block(lines, fences[-1]).is_closed else _parsed_fences(lines)


def _parsed_fences(lines: list[str]) -> list[Token]:
    tokens: list[Token] = []  # from the block rules alone, since the inline ones cannot make a fence
    MARKDOWN.block.parse("\n".join(lines).replace("\0", "\ufffd") + "\n", MARKDOWN, {}, tokens)
    return [token for token in tokens if token.type == "fence"]


def _span(token: Token) -> tuple[int, int]:
    """The numbers of a block's first line, and of the line after its last."""
    assert token.map
    return token.map[0], token.map[1]


def _block(lines: list[str], token: Token) -> CodeBlock:
    first, end = _span(token)
    lead_in = next((line for line in reversed(lines[max(first - 3, 0) : first]) if line.strip()), "")
    language = re.split(r"[\s:]", token.info.strip().lower())[0]
    return CodeBlock(language, token.content, token.info, lead_in, token.content.count("\n") < end - first - 1)


def _fence_in_markup(lines: list[str], fences: list[Token], start: int, fence: str) -> tuple[list[str], int] | None:
    """Gives a longer fence to the first block from `start` that a fence closed in the middle of an element."""
    markup = [
        token for token in fences if _span(token)[0] >= start and _block(lines, token).language in MARKUP_LANGUAGES
    ]
    for token in markup[: 2 * _MOST_REPAIRS]:
        first, end = _span(token)
        if not token.content.lstrip().startswith("<"):
            continue
        last = _last_line_of_markup(lines, first + 1, end - 2)
        if last is None or last < end:
            continue
        closing = next((at for at in range(last, len(lines)) if lines[at].strip() == token.markup), len(lines))
        opening = lines[first].replace(token.markup, fence, 1)
        ending = [line.replace(token.markup, fence) for line in lines[closing : closing + 1]]
        return [*lines[:first], opening, *lines[first + 1 : closing], *ending, *lines[closing + 1 :]], closing + 1
    return None


def _unfenced(lines: list[str], fences: list[Token], start: int, fence: str) -> tuple[list[str], int] | None:
    """Puts a fence round the first page or picture that has none."""
    fenced = {number for token in fences for number in range(*_span(token))}
    text = "\n".join("" if number in fenced else line for number, line in enumerate(lines))
    opening = _UNFENCED.search(text)
    if opening is None:
        return None
    first = text.count("\n", 0, opening.start())
    closing = next((at for at in range(first, len(lines)) if f"</{opening[1].lower()}>" in lines[at].lower()), None)
    last = None if closing is None else _last_line_of_markup(lines, first, closing)
    if last is None:
        return [*lines[:first], fence, *lines[first:]], start
    return [*lines[:first], fence, *lines[first : last + 1], fence, *lines[last + 1 :]], start


def _last_line_of_markup(lines: list[str], first: int, earliest: int) -> int | None:
    """The first line from `earliest` that leaves nothing open, in the markup that begins at the line `first`."""
    text = "\n".join(lines[first:])
    at_least = len("\n".join(lines[first : earliest + 1]))
    depth, end = Counter[str](), 0
    for mark in _MARK.finditer(text):
        if mark.start() >= at_least and not +depth:
            break
        if mark["endless"] is not None or (mark["another"] and not (depth["pre"] or depth["code"])):
            return None
        if mark["name"]:
            depth[mark["name"].lower()] += -1 if mark["closes"] else 1
        end = mark.end()
    return None if +depth else max(earliest, first + text.count("\n", 0, end))
