"""Renders a model's text as HTML, as written: Markdown, code and maths show; HTML is inert; images are links.

No word or sign of the text is missing from the result, whether the text is whole or still arriving. Wherever
markdown-it would drop something, a rule in this package shows it instead.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from massgen_core.text.markdown.formulas import LEFT_OPEN
from massgen_core.text.markdown.parser import MARKDOWN as _MARKDOWN

_SECTION_CHARS = 2000
_GAP = re.compile(r"\n\n(?=\S)")
_LIST_ITEM = re.compile(r"^ {0,3}(?:[-*+]|\d{1,9}[.)])(?!\S)", re.MULTILINE)


class _BadCutError(Exception):
    """The text was cut into blocks inside a formula, or inside a fence that counting backticks missed."""


@lru_cache(maxsize=256)
def render(text: str) -> Markup:
    return render_growing(text)


def parse(text: str) -> SyntaxTreeNode:
    """Parses Markdown into the same tree that `render` draws."""
    return SyntaxTreeNode(_MARKDOWN.parse(text))


def render_growing(text: str) -> Markup:
    """Renders text that is still arriving. It caches only the blocks that are finished.

    So a new word costs only its own block, and a finished answer or a revision only the blocks that are new.
    """
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    *finished, last = _blocks(text)
    try:
        return Markup(_render_finished(finished) + _MARKDOWN.render(last))
    except _BadCutError:
        return Markup(_MARKDOWN.render(text))


def _blocks(text: str) -> Iterator[str]:
    """Cuts `text` wherever that makes no difference to how it looks: after an empty line, outside lists and code."""
    block: list[str] = []
    fences = 0
    for paragraph in _GAP.split(text):
        if block and fences % 2 == 0 and not _continues_a_list(paragraph, block):
            yield "\n\n".join(block) + "\n\n"
            block = []
        block.append(paragraph)
        fences += paragraph.count("```")
    yield "\n\n".join(block)


def _continues_a_list(paragraph: str, block: list[str]) -> bool:
    return bool(_LIST_ITEM.match(paragraph)) and any(map(_LIST_ITEM.search, reversed(block)))


def _render_finished(blocks: list[str]) -> str:
    rendered = []
    section: list[str] = []
    size = 0
    for block in blocks:
        section.append(block)
        size += len(block)
        if size >= _SECTION_CHARS:
            rendered.append(_render_section(tuple(section)))
            section = []
            size = 0
    rendered += map(_render_block, section)
    return "".join(rendered)


@lru_cache(maxsize=2048)
def _render_section(blocks: tuple[str, ...]) -> str:
    """Renders several blocks as one cached section, since a few long answers would overflow the cache of blocks."""
    return "".join(map(_render_block, blocks))


@lru_cache(maxsize=2048)
def _render_block(block: str) -> str:
    env: dict[str, bool] = {}
    tokens = _MARKDOWN.parse(block, env)
    # The block ends with an empty line, which a fence takes in only if it is still open.
    in_code = any(token.type == "fence" and token.map and token.map[1] >= block.count("\n") for token in tokens)
    if in_code or LEFT_OPEN in env:
        raise _BadCutError
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
