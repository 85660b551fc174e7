r"""Finds the formulas in a text, before Markdown takes their signs for lists, headings and emphasis.

The plugins dollarmath, texmath and amsmath do not serve. They make bullets of a formula that stands right under a
line of text, ends in "$$." or is still arriving, and they take $HOME/$USER for maths.
"""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from massgen_core.text.markdown.mathml import typeset

LEFT_OPEN = "formula_left_open"
"""The key that is set in the parser's `env` if what follows the text could be part of a formula."""

_LONGEST_CHARS = 6000
_OPENING = re.compile(r"(?<!\$)\$\$(?!\$)|\\[\[(]|\\begin\{[a-zA-Z]+\*?\}")
_ALONE_ON_A_LINE = re.compile(rf"^(?:{_OPENING.pattern})\n", re.MULTILINE)
_CLOSINGS = {"$$": "$$", r"\[": r"\]", r"\(": r"\)"}
_CODE_OR_MATHS = re.compile(r"(?P<code>(?<!`)(`++).{1,1000}?(?<!`)\2(?!`))|\\[\\$`]|[\\$]")
_BETWEEN_DOLLARS = re.compile(r"\$((?:[^$\\`\n]|\\.){1,500}+)(\$(?!\$)|$)")

# What tells a formula from prices, shell variables and escaped brackets.
_TEX = re.compile(r"\\[a-zA-Z{]|\^|_[{\d]")
_SIGN = re.compile(r"[\\^_={]")
_WORDS = re.compile(r"(?<![\\a-zA-Z])(?:[A-Z]?[a-z]{4}|[a-z]{2,3} +[a-z]{2}|(?:or|to|and|vs)\b)|[^\W\0-\u03ff]{2}")
_NO_FORMULA = re.compile(r"\A[),.;:]|(?<!\S)\*\*\w|\w[:.]?\*\*(?!\S)")
_NEW_PARAGRAPH = re.compile(r"#|.*(?:\$|\\[\[(])|(?:[a-zA-Z]+,? ){3}")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) ")
_PRICE = re.compile(r"[\d.,]+\s+[A-Za-z]{2}")
_ATTACHED_BEFORE = re.compile(r"(?<=[A-Za-z\d$])")
_ATTACHED_AFTER = re.compile(r"(?!th\b)[A-Za-z\d_{]")
_AMOUNT_BESIDE = re.compile(r"(?<=\d )\$|\$[^$]*\$ \d")


class FormulaSpan(NamedTuple):
    start: int
    end: int
    tex: str | None
    """The formula's TeX, or `None` while it has not been closed."""
    opening: str


def formula_at(text: str, start: int, limit: int) -> FormulaSpan | None:
    """The formula that opens at `start`. One that is not closed takes all up to `limit`."""
    match = _OPENING.match(text, start, limit)
    if match is None:
        return _between_dollars(text, start, limit)
    opening = match[0]
    closing = _closing_of(opening)
    closed_at = text.find(closing, match.end(), limit)
    is_certain = bool(_ALONE_ON_A_LINE.match(text, start))
    if closed_at < 0:
        rest = text[match.end() : limit]
        is_price = opening == "$$" and not rest.strip()
        if not is_certain and (is_price or _is_prose(rest)):
            return None
        return FormulaSpan(start, limit, None, opening)
    end = closed_at + len(closing)
    if opening not in _CLOSINGS:
        return FormulaSpan(start, end, text[start:end], opening)
    tex = text[match.end() : closed_at]
    if opening == "$$" and not is_certain and (_is_prose(tex) or text.startswith("$", end)):
        return None  # restaurants at $$ or $$$
    if opening == r"\[" and tex == tex.strip() and (tex.isdigit() or _is_prose(tex)):
        return None  # escaped brackets, as in \[1\]
    return FormulaSpan(start, end, tex, opening)


def code_and_formulas(line: str) -> Iterator[re.Match[str] | FormulaSpan]:
    """Finds a line's inline code and formulas, inside which Markdown's other marks have no meaning."""
    at = 0
    while match := _CODE_OR_MATHS.search(line, at):
        at = match.end()
        if match["code"]:
            yield match
        elif formula := formula_at(line, match.start(), min(len(line), match.start() + _LONGEST_CHARS)):
            at = formula.end
            yield formula


def _closing_of(opening: str) -> str:
    return _CLOSINGS.get(opening) or opening.replace("begin", "end", 1)


def _is_prose(text: str) -> bool:
    return bool(_NO_FORMULA.search(text) or (_WORDS.search(text) and not _SIGN.search(text)))


def _between_dollars(text: str, start: int, limit: int) -> FormulaSpan | None:
    """The formula between single dollars, if it is one. Most are prices, so what is unlike TeX must pass more tests."""
    match = _BETWEEN_DOLLARS.match(text, start, limit)
    if match is None or _PRICE.match(match[1]) or _NO_FORMULA.search(match[1]):
        return None
    tex = match[1]
    is_tex = bool(_TEX.search(tex))
    if not match[2]:
        is_arriving = is_tex and not (tex[0].isspace() or _WORDS.search(tex) or _OPENING.search(tex))
        return FormulaSpan(start, limit, None, "$") if is_arriving else None
    if tex[0].isspace() and tex[-1].isspace():  # $ x = 1 $
        has_letter = any(map(str.isalpha, tex))
        fits = is_tex or (has_letter and not _WORDS.search(tex) and not _AMOUNT_BESIDE.match(text, start))
    elif tex[0].isspace() or tex[-1] in ' \t(/"':
        fits = False
    elif tex[0] in "\\^_" and is_tex:  # H$_2$O, 5$\times$3
        fits = True
    else:
        is_attached = _ATTACHED_BEFORE.match(text, start) or _ATTACHED_AFTER.match(text, match.end())
        fits = not is_attached and (is_tex or tex[-1] != "-")
    return FormulaSpan(start, match.end(), tex, "$") if fits else None


def _open_at_end(line: str) -> tuple[str, str] | None:
    """The opening of a formula that goes on after this line, and what follows it on the line."""
    if not _OPENING.search(line):
        return None
    closed_at = 0
    for found in code_and_formulas(line):
        if isinstance(found, re.Match):
            closed_at = found.end()
        elif found.tex is None and found.opening != "$":
            return found.opening, line[found.start + len(found.opening) :]
        else:
            closed_at = found.end
    if line.endswith("$$") and len(line) - 2 >= closed_at and not line.endswith(("$$$", r"\$$")):
        return "$$", ""
    return None


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _last_line(state: StateBlock, start: int, end: int) -> int:
    """The first line from `start` on that leaves no formula open. One never closed ends where it seems to."""
    last = start
    opened = _open_at_end(_line(state, start))
    while opened:
        opening, tex = opened
        number, lines, after = _until_closed(state, last, end, _closing_of(opening))
        if _line(state, last) != opening and _is_prose(tex + lines):
            break
        last = number
        opened = _open_at_end(after)
    return last


def _until_closed(state: StateBlock, start: int, end: int, closing: str) -> tuple[int, str, str]:
    """A formula's last line, its text below line `start`, and what follows it on that line."""
    last = start
    lines = ""
    for number in range(start + 1, end):
        line = _line(state, number)
        if not line:
            continue
        inside, closed, after = line.partition(closing)
        if len(lines) > _LONGEST_CHARS or _is_outside(state, number, inside, after_gap=number > last + 1):
            return last, lines, ""
        lines += f"\n{inside}"
        last = number
        if closed:
            return last, lines, after
    if last < end - 1:
        state.env[LEFT_OPEN] = True
    return last, lines, ""


def _is_outside(state: StateBlock, number: int, line: str, after_gap: bool) -> bool:
    """Whether this line cannot be part of the formula above it, which was then never closed."""
    is_outdented = state.sCount[number] < state.blkIndent
    if line.startswith(("```", "~~~")) or (is_outdented and (after_gap or _LIST_ITEM.match(line))):
        return True
    return after_gap and bool(_is_prose(line) or _NEW_PARAGRAPH.match(line))


def _lines_of_formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Makes one paragraph of the lines that a formula spans, in which `_formula` then finds it."""
    last = _last_line(state, start, end)
    if last == start:
        return False
    if not silent:
        # Not a paragraph_open, which in a tight list is hidden and would join the text before it.
        state.push("lines_open", "p", 1).map = [start, last + 1]
        inline = state.push("inline", "", 0)
        inline.content = "\n".join(_line(state, number) for number in range(start, last + 1))
        inline.children = []
        state.push("lines_close", "p", -1)
        state.line = last + 1
    return True


def _formula(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "\\$":
        return False
    formula = formula_at(state.src, state.pos, state.posMax)
    if formula is None:
        return False
    if not silent:
        token = state.push("maths", "", 0)
        token.content = formula.tex or ""
        token.markup = state.src[formula.start : formula.end]
        token.info = "inline" if formula.opening in ("$", r"\(") else "block"
    state.pos = formula.end
    return True


def _render(self: RendererHTML, tokens: Sequence[Token], i: int, *_: Any) -> str:
    token = tokens[i]
    if len(token.content) <= _LONGEST_CHARS and (mathml := typeset(token.content, token.info)):
        return mathml.replace(' display="block"', ' display="block" tabindex="0"', 1)  # it scrolls if it is wide
    return f'<code class="mg-tex">{html.escape(token.markup)}</code>'


def formulas_plugin(markdown: MarkdownIt) -> None:
    markdown.block.ruler.before("lheading", "formula", _lines_of_formula, {"alt": ["paragraph"]})
    markdown.inline.ruler.before("escape", "maths", _formula)
    markdown.add_render_rule("maths", _render)
