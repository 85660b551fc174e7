"""Mends markdown-it's tables, which split a row at every bar and drop the cells that the header has no room for."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_block.table import getLine
from markdown_it.token import Token

from massgen_core.text.markdown.formulas import FormulaSpan, code_and_formulas

_HIDDEN = "\0"
"""The placeholder for a character that must not be read as a mark. markdown-it removes any from the text."""
_BAR = re.compile(r"(?<!\\)\|")
_SPACED_BAR = re.compile(r"(?<![^ \t])\|(?![^ \t])")
_RULE = re.compile(r"[-:| \t]+")
_LINE_BREAK = re.compile(r"(?<!\\)<br ?/?>", re.IGNORECASE)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    header = getLine(state, start)
    if "|" not in header or start + 1 >= end or not _RULE.fullmatch(getLine(state, start + 1)):
        return False
    source = state.src
    count = len(state.tokens)
    disguised = _hidden_in_spans("|", header)
    if disguised != header and not table(state, start, end, True):
        line_end = state.eMarks[start]
        state.src = source[: line_end - len(header)] + disguised + source[line_end:]
    found = table(state, start, end, silent)
    state.src = source
    for line, cells in _rows(state.tokens[count:]).items():
        for cell, text in zip(cells, _split(getLine(state, line).strip(), len(cells)), strict=False):
            cell.content = _cell_text(text.strip())
    return found


def _rows(tokens: list[Token]) -> dict[int, list[Token]]:
    """The cells on each line."""
    rows: dict[int, list[Token]] = {}
    for token in tokens:
        if token.type == "inline" and token.map:
            rows.setdefault(token.map[0], []).append(token)
    return rows


def _split(row: str, columns: int) -> list[str]:
    """Splits a row into its columns. Surplus bars belong to formulas and code, or else stay in the last cell."""
    cells = _cells(row, _BAR)
    if len(cells) > columns:
        row = _hidden_in_spans("|", row)
        cells = _cells(row, _BAR)
    if len(cells) > columns and len(spaced := _cells(row, _SPACED_BAR)) == columns:
        cells = spaced  # | P(A|B) | 0.5 |
    cells[columns - 1 :] = ["|".join(cells[columns - 1 :])]
    cells += [""] * (columns - len(cells))
    return [cell.replace(_HIDDEN, "|") for cell in cells]


def _cells(row: str, bar: re.Pattern[str]) -> list[str]:
    cells = bar.split(row)
    if not cells[0]:
        del cells[0]
    if cells and not cells[-1]:
        del cells[-1]
    return cells


def _cell_text(cell: str) -> str:
    if "\\|" in cell:
        cell = _with_spans(cell, _unescape_bars)
    if "<" in cell and not _LINE_BREAK.fullmatch(cell):  # a tag alone is being talked about
        cell = _LINE_BREAK.sub("\n", _hidden_in_spans("<", cell)).replace(_HIDDEN, "<")
    return cell


def _unescape_bars(span: str) -> str:
    r"""Turns \| back into a bar in code or a formula. In a formula a pair of them is a norm, and stays."""
    if span.startswith("`") or span.count("\\|") % 2:
        return span.replace("\\|", "|")
    return span


def _hidden_in_spans(character: str, text: str) -> str:
    return _with_spans(text, lambda span: span.replace(character, _HIDDEN))


def _with_spans(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to each piece of code and each formula in `text`."""
    parts = []
    at = 0
    for found in code_and_formulas(text):
        start, end = (found.start, found.end) if isinstance(found, FormulaSpan) else found.span()
        parts += [text[at:start], change(text[start:end])]
        at = end
    return "".join(parts) + text[at:]


def _render_open(self: RendererHTML, tokens: Sequence[Token], i: int, *rest: Any) -> str:
    """Lets the keyboard reach a table, which scrolls if it is wide."""
    return self.renderToken(tokens, i, *rest).replace(">", ' tabindex="0">', 1)


def tables_plugin(markdown: MarkdownIt) -> None:
    markdown.block.ruler.at("table", _table, {"alt": ["paragraph"]})
    markdown.enable("table")
    markdown.add_render_rule("table_open", _render_open)
