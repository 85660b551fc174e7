"""Fenced code: coloured by Pygments if its fence names a language, which is never guessed."""

import html
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Some of Pygments' patterns take time out of proportion to the text, so longer code stays plain.
_LONGEST_CHARS = 20_000
_LONGEST_LINE_CHARS = 400

_OTHER_NAMES = {"yml": "yaml", "jsonc": "json", "cxx": "cpp", "h": "c", "svg": "xml", "env": "bash"}
_COLOURS = {
    "Token.Comment.Preproc": "keyword",
    "Token.Comment": "comment",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "number",
    "Token.Name.Function": "name",
    "Token.Name.Class": "name",
    "Token.Name.Builtin": "name",
    "Token.Name.Decorator": "name",
    "Token.Name.Tag": "name",
    "Token.Name.Attribute": "number",
    "Token.Generic.Inserted": "string",
    "Token.Generic.Deleted": "deleted",
}
"""The colour for each kind of Pygments token, by the start of its name. `run.css` has each for both themes."""


def _render_fence(self: RendererHTML, tokens: Sequence[Token], i: int, *_: Any) -> str:
    """Renders fenced code. All that follows the opening fence is shown as a label, since it may be a file's name."""
    token = tokens[i]
    label = token.info.strip()
    if not label:
        return f'<pre><code tabindex="0">{html.escape(token.content, quote=False)}</code></pre>\n'
    # Code that is still arriving would be read again for each new word.
    language = label.replace(":", " ").partition(" ")[0].lower() if _is_closed(token) else ""
    code = _highlighted(token.content, language)
    return f'<pre><small class="mg-language">{html.escape(label)}\n</small><code tabindex="0">{code}</code></pre>\n'


def _is_closed(fence: Token) -> bool:
    assert fence.map
    first, after_last = fence.map
    return fence.content.endswith("\n") and after_last - first == fence.content.count("\n") + 2


@lru_cache(maxsize=512)
def _highlighted(code: str, language: str) -> str:
    is_short = len(code) <= _LONGEST_CHARS and max(map(len, code.split("\n"))) <= _LONGEST_LINE_CHARS
    lexer = _lexer(language) if language and is_short else None
    if lexer:
        pieces = [(_colour(kind), text) for _, kind, text in lexer.get_tokens_unprocessed(code)]
        if "".join(text for _, text in pieces) == code:  # a few lexers drop or add text
            return "".join(_spans(pieces))
    return html.escape(code, quote=False)


def _spans(pieces: list[tuple[str, str]]) -> Iterator[str]:
    """Wraps coloured text in spans. None holds a line break, so a span can be credited or compared like a word."""
    for colour, same in groupby(pieces, key=lambda piece: piece[0]):
        text = html.escape("".join(text for _, text in same), quote=False)
        if colour:
            text = "\n".join(line and f'<span class="mg-hl-{colour}">{line}</span>' for line in text.split("\n"))
        yield text


@cache
def _colour(kind: object) -> str:
    return next((colour for start, colour in _COLOURS.items() if str(kind).startswith(start)), "")


@lru_cache(maxsize=64)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name

    name = _OTHER_NAMES.get(language, language)
    # PHP is otherwise taken for text until "<?php". An unknown name would start a search of every installed package.
    return get_lexer_by_name(name, startinline=True) if name in _known_names() else None


@cache
def _known_names() -> set[str]:
    from pygments.lexers import get_all_lexers

    return {name for _, names, _, _ in get_all_lexers(plugins=False) for name in names}


def code_plugin(markdown: MarkdownIt) -> None:
    markdown.add_render_rule("fence", _render_fence)
