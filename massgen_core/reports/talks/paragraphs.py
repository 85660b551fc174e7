"""Markdown as the paragraphs and tables that a slide can hold, and about how many words and lines they take."""

import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from markdown_it.tree import SyntaxTreeNode

from massgen_core.text.markdown import parse
from massgen_core.text.markdown.linear import on_one_line

SMALLER = 0.8
"""The size of code and of tables, beside other text."""

_GAP_LINES = 0.35
_LONG_WORD = 9
_SERIF_WIDTH = 1.3
"""How much wider bold Georgia is than Arial, with room for the still wider type that stands in for it on Linux."""
_INDENT_COLUMNS, _CELL_PADDING = 3, 2
_EMPHASIS = {"strong": "bold", "em": "italic", "s": "struck"}


@dataclass(frozen=True)
class TextRun:
    """Text in one style."""

    text: str
    styles: frozenset[str] = frozenset()
    """Any of "bold", "italic", "struck" and "code". PowerPoint adds "serif" and a colour such as "#636b7b"."""


@dataclass(frozen=True)
class Paragraph:
    text_runs: tuple[TextRun, ...]
    kind: Literal["text", "heading", "code", "formula"] = "text"
    level: int = 0
    """How many lists and block quotes it lies in."""
    marker: str = ""
    """The number or "•" of the list item that it opens, if any."""
    is_right_to_left: bool = False
    scale: float = 1
    """The size of its type, beside that of the text around it."""

    @property
    def text(self) -> str:
        return "".join(text_run.text for text_run in self.text_runs)


@dataclass(frozen=True)
class TextTable:
    rows: tuple[tuple[Paragraph, ...], ...]
    """Each row's cells. The first row is the header."""


Piece = Paragraph | TextTable


def pieces_in(markdown: str) -> list[Piece]:
    return list(_pieces(parse(markdown).children, 0))


def plain_paragraph(text: str, *styles: str, scale: float = 1) -> Paragraph:
    return Paragraph((TextRun(text, frozenset(styles)),), is_right_to_left=_opens_right_to_left(text), scale=scale)


def width_of(text: str) -> int:
    """Measures a text in Latin letters, of which a Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


@lru_cache(maxsize=2048)
def words_in(text: str) -> int:
    """Counts the words that have a letter. Figures, endless words and scripts with no spaces count by their width."""
    return max(sum(any(map(str.isalpha, word)) for word in text.split()), width_of(text) // _LONG_WORD)


def lines_of(pieces: Iterable[Piece], columns: int) -> float:
    return sum(_lines(piece, columns) + _GAP_LINES for piece in pieces) - _GAP_LINES


def column_needs(table: TextTable) -> list[float]:
    """Estimates each column's width in letters: its longest word, and more if it has a long cell, which will wrap."""
    needs = []
    for column in zip(*table.rows, strict=True):
        longest_word = max(longest_word_in(cell.text) for cell in column)
        longest_cell = max(width_of(cell.text) for cell in column)
        needs.append(max(1.15 * longest_word, 1.6 * longest_cell**0.7) + _CELL_PADDING)
    return needs


def longest_word_in(text: str) -> int:
    """Measures the longest word that cannot be broken. A script with no spaces can break anywhere."""
    return max((len(word) for word in text.split() if width_of(word) == len(word)), default=2)


def row_lines(table: TextTable, columns: int) -> list[float]:
    """Estimates each row's height in lines, with its padding."""
    needs = column_needs(table)
    rooms = [columns / SMALLER * need / sum(needs) - _CELL_PADDING for need in needs]
    lines = [max(_wrapped(cell.text, room) for cell, room in zip(row, rooms, strict=True)) for row in table.rows]
    return [SMALLER * (each + 0.5) for each in lines]


def room_for(paragraph: Paragraph, columns: int) -> float:
    """Estimates how many of a paragraph's letters go on a line."""
    widening = _SERIF_WIDTH if any("serif" in each.styles for each in paragraph.text_runs) else 1
    return columns / (paragraph.scale * widening) - _INDENT_COLUMNS * paragraph.level


def _lines(piece: Piece, columns: int) -> float:
    if isinstance(piece, TextTable):
        return sum(row_lines(piece, columns))
    lines = piece.scale * _wrapped(piece.text, room_for(piece, columns))
    if piece.kind == "code":
        return SMALLER * (lines + 1.5)
    if piece.kind == "formula":
        return 1.8 * lines
    return lines


def _wrapped(text: str, columns: float) -> int:
    lines = ("." * width_of(line) if width_of(line) > len(line) else line for line in text.split("\n"))
    return sum(len(textwrap.wrap(line, max(int(columns), 4))) or 1 for line in lines)


def _pieces(nodes: Iterable[SyntaxTreeNode], level: int) -> Iterator[Piece]:
    for node in nodes:
        if node.type in ("bullet_list", "ordered_list", "blockquote"):
            yield from _pieces(node.children, level + 1)
        elif node.type == "list_item":
            yield from _item(node, level)
        elif node.type in ("fence", "code_block"):
            yield Paragraph((TextRun(node.content.rstrip("\n"), frozenset({"code"})),), "code", level)
        elif node.type == "table":
            rows = [row for part in node.children for row in part.children]
            yield TextTable(tuple(tuple(_paragraph(cell, 0) for cell in row.children) for row in rows))
        elif node.type != "hr":
            yield _paragraph(node, level)


def _item(node: SyntaxTreeNode, level: int) -> Iterator[Piece]:
    first, *rest = list(_pieces(node.children, level)) or [Paragraph((), level=level)]
    if isinstance(first, Paragraph) and first.level == level:
        first = replace(first, marker=node.info or "•")
        if "checked" in node.meta:
            box = TextRun("☑ " if node.meta["checked"] else "☐ ")
            first = replace(first, text_runs=(box, *first.text_runs))
    yield first
    yield from rest


def _paragraph(node: SyntaxTreeNode, level: int) -> Paragraph:
    is_heading = node.type in ("heading", "th")
    text_runs = tuple(_text_runs(node.children, frozenset({"bold"} if is_heading else ())))
    paragraph = Paragraph(text_runs, "heading" if is_heading else "text", level)
    if any(each.type == "maths" and each.info == "block" for each in node.walk()):
        return replace(paragraph, kind="formula")
    return replace(paragraph, is_right_to_left=_opens_right_to_left(paragraph.text))


def _text_runs(nodes: Iterable[SyntaxTreeNode], styles: frozenset[str]) -> Iterator[TextRun]:
    for node in nodes:
        if node.type in _EMPHASIS:
            yield from _text_runs(node.children, styles | {_EMPHASIS[node.type]})
        elif node.type in ("softbreak", "hardbreak"):
            yield TextRun("\n")
        elif node.type == "code_inline":
            yield TextRun(node.content, styles | {"code"})
        elif node.type == "maths":
            linear = on_one_line(node.content)
            yield TextRun(linear, styles) if linear else TextRun(node.markup, styles | {"code"})
        elif node.type == "image":
            yield TextRun(f"[image: {node.content or node.attrs['src']}]", styles)
        elif node.type == "text":
            yield TextRun(node.content, styles)
        else:
            yield from _text_runs(node.children, styles)


def _opens_right_to_left(text: str) -> bool:
    directions = map(unicodedata.bidirectional, text)
    return next((each for each in directions if each in ("L", "R", "AL")), "L") != "L"
