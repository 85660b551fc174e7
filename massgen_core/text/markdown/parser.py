"""markdown-it as we set it up, with the rules that keep it from dropping text, fetching any or taking long."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock, blockquote, lheading, paragraph
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from massgen_core.text.markdown.code import code_plugin
from massgen_core.text.markdown.formulas import formulas_plugin
from massgen_core.text.markdown.languages import languages_plugin
from massgen_core.text.markdown.tables import tables_plugin

_DEEPEST = 48
"""The deepest nesting that is formatted; a list takes two levels. Past its own limit, markdown-it drops text."""
_LONGEST_PARAGRAPH_CHARS = 8000
"""A longer paragraph is parsed in parts, since emphasis and links take more than linear time."""
_SHORTEST_UNDERLINE = 3
_LONGEST_PATH_CHARS = 100

_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
_LINK = re.compile(
    rf"""
    !? \[ (?: [^\[\]] | \[ [^\[\]]*+ \] )*+ \]
    \( \s*+ (?: < (?:{_ADDRESS.pattern}) | (?:{_ADDRESS.pattern}) (?: [^\s()]++ | \( [^\s()]*+ \) )*+ [\s)] )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SIGNS = re.compile(
    r"""
    (?<=[a-zA-Zα-ω\d²³)\]]) \* (?=[a-zA-Zα-ω\d(√])       # 2*3, (a+b)*c
    | (?<=[\d)]) \*\* (?=[\d(]|[a-z]\b)                  # 2**3, 2**n
    | (?<=[a-zA-Z]) \*\* (?=\d)                          # x**2
    | (?<![^\s/]) \*\*/\* (?=\.)                         # src/**/*.py
    | __ [a-z][a-z\d]*+ (?:_[a-z\d]++)*+ __              # __init__
    """,
    re.VERBOSE,
)
_GREATER = re.compile(r">(?:=|[$€£]?\d|>> )|(?<=[-*+.] )> [$€£]?\d")
_NO_ESCAPE = re.compile(r"(?<!\\)\\[A-Za-z]")
_WORD = re.compile(r"\S*")


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Reads a block that is nested too deeply as a paragraph, so its marks of lists and quotes show as written."""
    return state.level >= _DEEPEST and paragraph(state, start, end, silent)


def _underlined_heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Reads an underlined heading, unless the underline is a lone = or -, which is a sign in a sum."""
    count = len(state.tokens)
    if not lheading(state, start, end, silent):
        return False
    underline = state.getLines(state.line - 1, state.line, state.blkIndent, False)
    if len(underline.strip()) >= _SHORTEST_UNDERLINE:
        return True
    del state.tokens[count:]
    return paragraph(state, start, end, silent)


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Reads a block quotation, unless the line only begins with ">50%" or with Python's ">>> "."""
    if _GREATER.match(state.src, state.bMarks[start] + state.tShift[start]):
        return False
    return blockquote(state, start, end, silent)


def _keep_list_marks(state: StateCore) -> None:
    """Makes list items keep the numbers that they were written with, and a plus stay a plus."""
    next_numbers: dict[int, int] = {}  # by level
    for token in state.tokens:
        if token.type == "ordered_list_open":
            next_numbers[token.level + 1] = int(token.attrs.get("start", 1))
        elif token.type == "list_item_open" and token.info:
            number = int(token.info)
            if number != next_numbers[token.level]:
                token.attrs["value"] = number
            next_numbers[token.level] = number + 1
        elif token.type == "bullet_list_open" and token.markup == "+":
            token.attrJoin("class", "mg-plus")


def _split_endless_paragraphs(state: StateCore) -> None:
    """Parses a very long paragraph in parts. A mark that spans two parts is shown as it was written."""
    tokens: list[Token] = []
    for token in state.tokens:
        if token.type == "inline" and len(token.content) > _LONGEST_PARAGRAPH_CHARS:
            tokens[-1].attrJoin("class", "mg-endless")  # the paragraph, the heading or the cell that holds it
            tokens += [token.copy(content=part, children=[]) for part in _parts_of(token.content)]
        else:
            tokens.append(token)
    state.tokens[:] = tokens


def _parts_of(paragraph: str) -> Iterator[str]:
    """Cuts a paragraph into parts, after a line if one ends in the far half of a part, or else after a word."""
    start = 0
    while len(paragraph) - start > _LONGEST_PARAGRAPH_CHARS:
        limit = start + _LONGEST_PARAGRAPH_CHARS
        middle = start + _LONGEST_PARAGRAPH_CHARS // 2
        gaps = (paragraph.rfind(gap, middle, limit) for gap in "\n ")
        end = next((at + 1 for at in gaps if at >= 0), limit)
        yield paragraph[start:end]
        start = end
    yield paragraph[start:]


def _flatten_deep_emphasis(state: StateCore) -> None:
    """Turns emphasis that is nested too deeply into text, since walking the tree would overflow the stack."""
    for block in state.tokens:
        depth = 0
        for token in block.children or ():
            if not token.nesting or token.tag == "a":
                continue
            depth += token.nesting
            if max(depth, depth - token.nesting) > _DEEPEST:
                token.type, token.content, token.nesting = "text", token.markup, 0


def _as_text(state: StateInline, length: int, silent: bool) -> bool:
    end = min(state.pos + length, state.posMax)
    if not silent:
        state.append_pending(state.src[state.pos : end])
    state.pos = end
    return True


def _signs(state: StateInline, silent: bool) -> bool:
    """Keeps the stars and underscores of a sum or a name as text, so that they are not read as emphasis."""
    match = _SIGNS.match(state.src, state.pos, state.posMax)
    return match is not None and _as_text(state, len(match[0]), silent)


def _backslash(state: StateInline, silent: bool) -> bool:
    r"""Keeps the backslashes in a path or a pattern, such as C:\me\.ssh, where they escape nothing."""
    if state.src[state.pos] != "\\":
        return False
    before = _WORD.findall(state.src[max(0, state.pos - _LONGEST_PATH_CHARS) : state.pos][::-1])[0][::-1]
    rest = _WORD.findall(state.src[state.pos : state.pos + _LONGEST_PATH_CHARS])[0]
    if not _NO_ESCAPE.search(before + rest):
        return False
    return _as_text(state, len(rest[:2]), silent)


def _plain_bracket(state: StateInline, silent: bool) -> bool:
    """Keeps a bracket as text unless a whole address follows, so that handlers[0](event) is not read as a link."""
    if not state.src.startswith(("[", "!["), state.pos) or _LINK.match(state.src, state.pos, state.posMax):
        return False
    return _as_text(state, 1, silent)


def _anchor(address: object) -> str:
    return f'<a href="{html.escape(str(address))}" target="_blank" rel="noopener noreferrer">'


def _title(token: Token) -> str:
    """A link's title as visible text, since neither a phone nor paper has tooltips."""
    if "title" not in token.attrs:
        return ""
    return f" “{html.escape(str(token.attrs['title']))}”"


def _render_link_open(self: RendererHTML, tokens: Sequence[Token], i: int, *_: Any) -> str:
    return _anchor(tokens[i].attrs["href"])


def _render_link_close(self: RendererHTML, tokens: Sequence[Token], i: int, *_: Any) -> str:
    opened = next(at for at in range(i, -1, -1) if tokens[at].type == "link_open")
    link = tokens[opened]
    has_label = any(token.content.strip() or token.type == "image" for token in tokens[opened:i])
    address = "" if has_label else html.escape(str(link.attrs["href"]))
    return f"{address}</a>{_title(link)}"


def _render_image(self: RendererHTML, tokens: Sequence[Token], i: int, *_: Any) -> str:
    address = str(tokens[i].attrs["src"])
    return f"{_anchor(address)}[image: {html.escape(tokens[i].content or address)}]</a>{_title(tokens[i])}"


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _ADDRESS.match(url) is not None

    def normalizeLinkText(self, link: str) -> str:
        return link


MARKDOWN = _Markdown("commonmark", {"html": False, "breaks": True, "tasklists": True, "maxNesting": 2 * _DEEPEST})
MARKDOWN.enable("strikethrough")
MARKDOWN.disable("reference")  # a line such as "[1]: Smith" would vanish
MARKDOWN.block.ruler.before("table", "too_deep", _too_deep)
MARKDOWN.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
MARKDOWN.block.ruler.at("lheading", _underlined_heading)
MARKDOWN.core.ruler.before("inline", "list_marks", _keep_list_marks)
MARKDOWN.core.ruler.before("inline", "endless", _split_endless_paragraphs)
MARKDOWN.core.ruler.after("inline", "deep_emphasis", _flatten_deep_emphasis)
MARKDOWN.use(formulas_plugin).use(tables_plugin).use(code_plugin).use(languages_plugin)
MARKDOWN.inline.ruler.before("escape", "backslash", _backslash)
MARKDOWN.inline.ruler.before("unspaced_emphasis", "signs", _signs)
MARKDOWN.inline.ruler.before("link", "plain_bracket", _plain_bracket)
MARKDOWN.add_render_rule("link_open", _render_link_open)
MARKDOWN.add_render_rule("link_close", _render_link_close)
MARKDOWN.add_render_rule("image", _render_image)
