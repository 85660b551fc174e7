"""Finds the artifacts in an answer: the web pages, SVG pictures and Mermaid diagrams that can be previewed."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from massgen_core.text.code_blocks import MARKUP_LANGUAGES, CodeBlock, code_blocks
from massgen_core.text.linked_files import with_first_files, with_linked_files

Kind = Literal["page", "picture", "diagram"]

MOST_IN_AN_ANSWER = 6

PROLOGUE = re.compile(
    r"(?:\s+|<\?xml[^>]*>|<!--.*?-->|<!doctype svg[^>\[]*(?:\[.*?\])?\s*>)*+", re.IGNORECASE | re.DOTALL
)
"""Matches what may come before a document's first tag."""

_MAY_HOLD_ONE = re.compile(r"<(?:!doctype html|html|svg)\b|(?:```|~~~) *(?:html|mermaid)", re.IGNORECASE)
_PAGE = re.compile(rf"{PROLOGUE.pattern}<(?:!doctype html|html)\b", PROLOGUE.flags)
_PICTURE = re.compile(rf"{PROLOGUE.pattern}<svg\b", PROLOGUE.flags)
_ENDING = re.compile(r"</(?:html|svg)>\s*(?:<!--[^<>]*-->\s*)*\Z", re.IGNORECASE)


class Artifact(NamedTuple):
    kind: Kind
    source: str
    is_cut_off: bool = False
    """Whether the answer ends in the middle of it."""
    missing: tuple[str, ...] = ()
    """The style sheets and scripts that it links to, and that the answer does not hold."""


@lru_cache(maxsize=256)
def artifacts_in(answer: str) -> tuple[Artifact, ...]:
    if not _MAY_HOLD_ONE.search(answer):
        return ()
    blocks = code_blocks(answer)
    pages = [at for at, block in enumerate(blocks) if block.language in MARKUP_LANGUAGES and _PAGE.match(block.code)]
    found: list[Artifact] = []
    for at, block in enumerate(blocks):
        if block.language == "mermaid":
            found.append(Artifact("diagram", block.code, _is_cut_off(block)))
        elif _is_a_picture(block):
            found.append(Artifact("picture", block.code, _is_cut_off(block)))
        elif at in pages or (block.language == "html" and not pages):  # beside a whole page, a piece only explains it
            # The files of a second design follow it, and may have the same names as those of the first.
            own_first = blocks[at:] + blocks[:at] if any(each.kind == "page" for each in found) else blocks
            page = (with_linked_files if pages else with_first_files)(block.code, own_first)
            found.append(Artifact("page", page.source, any(map(_is_cut_off, [block, *page.blocks])), page.missing))
        if len(found) == MOST_IN_AN_ANSWER:
            break
    return tuple(found)


def _is_a_picture(block: CodeBlock) -> bool:
    if block.language not in MARKUP_LANGUAGES or not _PICTURE.match(block.code):
        return False
    return bool(_ENDING.search(block.code)) or (_is_cut_off(block) and "</svg>" not in block.code)


def _is_cut_off(block: CodeBlock) -> bool:
    return not block.is_closed and not _ENDING.search(block.code)
