"""Counts the words of blocks, and works out the room that they take on A4, without drawing them.

The sizes are those that `article.css` and `page.css` give on paper, rounded up.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import ceil
from unicodedata import east_asian_width

from markdown_it.tree import SyntaxTreeNode

from massgen_core.analysis.excerpts import unformatted
from massgen_core.findings.finding import plain
from massgen_core.reports import document as doc
from massgen_core.text.markdown import parse
from massgen_core.text.sentences import length_in_words

MOST_WORDS, MOST_PAGES = 900, 2

_PAGE_PX, _LINE_PX, _GAP_PX, _LINE_CHARS = 985, 19.4, 8.3, 117
_HEADING_PX, _FRAME_PX, _FORMULA_PX, _CAPTION_WORDS = 42, 20, 60, 40
_CHARS_BY_TONE = {"foremost": 76, "voice": 94, "result": 110, "aside": 128}
_LEDE_CHARS, _LEDE_PX, _SERIF_CHARS, _TITLE_CHARS = 98, 22, 102, 45


def words_in(blocks: Iterable[doc.Block]) -> int:
    """Counts the words before the appendix. A chart counts for its caption and labels."""
    total = 0
    for block in blocks:
        if isinstance(block, doc.PageEnd):
            break
        total += _CAPTION_WORDS * isinstance(block, doc.Picture)
        total += sum(max(length_in_words(text), len(text.split())) for text in _texts(block))
    return total


def _texts(block: doc.Block) -> Iterator[str]:
    match block:
        case doc.Heading() | doc.Code():
            yield block.text
        case doc.Statement():
            yield plain(block.line)
        case doc.Prose():
            yield unformatted(block.markdown)
        case doc.Quoted():
            yield block.markdown
        case doc.Citations():
            yield from (f"{plain(each.source)} {each.text}" for each in block.items)
        case doc.Items():
            yield from map(plain, block.lines)
        case doc.Table():
            yield from (plain([cell]) for row in block.rows for cell in row)
        case doc.SideBySide():
            yield from (text for each in (*block.left, *block.right) for text in _texts(each))


def pages_of(title: str, blocks: Iterable[doc.Block]) -> float:
    """Gives the pages that a title and blocks fill. No block is split, nor parted from its heading."""
    pages, filled_px, heading_px = 0, 36.0 + 32 * _lines(title, _TITLE_CHARS), 0
    for block in (part for each in blocks for part in _unbroken_parts(each)):
        if isinstance(block, doc.Heading):
            heading_px += _HEADING_PX
            continue
        height_px, heading_px = heading_px + _height_px(block), 0
        if filled_px + height_px > _PAGE_PX:
            pages, filled_px = pages + 1, 0
        filled_px += height_px
    return pages + filled_px / _PAGE_PX


def _unbroken_parts(block: doc.Block) -> list[doc.Block]:
    if isinstance(block, doc.Citations):
        return [doc.Citations([each]) for each in block.items]
    return [doc.Items([each]) for each in block.lines] if isinstance(block, doc.Items) else [block]


def _height_px(block: doc.Block) -> float:
    match block:
        case doc.Statement():
            lines = _lines(plain(block.line), _CHARS_BY_TONE.get(block.tone, _LINE_CHARS))
            if block.tone == "voice":
                lines = max(lines, _lines(plain(block.line[:1]), 14))
            frame_px = _FRAME_PX * (block.tone in ("foremost", "result", "warning"))
            return lines * (_LEDE_PX if block.tone == "foremost" else _LINE_PX) + frame_px + _GAP_PX
        case doc.Prose() if block.look in ("lede", "lesson"):
            return _LEDE_PX * _lines(block.markdown, _LEDE_CHARS) + _GAP_PX
        case doc.Prose():
            chars = _CHARS_BY_TONE["voice"] if block.look == "approach" else _LINE_CHARS
            return _LINE_PX * _lines(block.markdown, chars) + _GAP_PX
        case doc.Quoted():
            return height_of_markdown_px(block.markdown) + _FRAME_PX + _GAP_PX
        case doc.Citations():
            lines = sum(
                _lines(plain(each.source), _LINE_CHARS) + _lines(each.text, _SERIF_CHARS) for each in block.items
            )
            return _LINE_PX * lines + (_GAP_PX + 3) * len(block.items)
        case doc.Items():
            return sum(_LINE_PX * _lines(plain(line), _LINE_CHARS - 4) + 5 for line in block.lines)
        case doc.Picture():
            return block.height_px + 2 * _LINE_PX + _FRAME_PX + _GAP_PX
    return sum(_LINE_PX * _lines(text, _LINE_CHARS) for text in _texts(block))


@lru_cache(maxsize=256)
def height_of_markdown_px(markdown: str) -> float:
    return sum(map(_node_px, parse(markdown).children))


def _node_px(node: SyntaxTreeNode, chars: int = _SERIF_CHARS) -> float:
    if node.type == "tr":
        return max(_node_px(cell, max(4, chars // len(node.children) - 4)) for cell in node.children) + _GAP_PX
    if node.type in ("inline", "fence", "code_block"):
        formulas = sum(each.type == "maths" and each.markup.startswith(("$$", "\\[")) for each in node.walk())
        frame_px = 6 if node.type == "inline" else _FRAME_PX + _GAP_PX
        lines = sum(_lines(line, chars) or 1 for line in node.content.splitlines())
        return _LINE_PX * lines + _FORMULA_PX * formulas + frame_px
    indent = 4 * (node.type in ("list_item", "blockquote"))
    return sum(_node_px(child, max(4, chars - indent)) for child in node.children) or _LINE_PX


def _lines(text: str, chars: int) -> int:
    """Counts the lines that a text wraps to. Capitals and the letters of other scripts are wider than ours."""
    width = sum(
        2.3 if east_asian_width(each) in "WF" else 1.3 if each.isupper() or "\u036f" < each < "\u2000" else 1
        for each in text
    )
    return ceil(width / chars)
