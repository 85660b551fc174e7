"""Finds what an answer has built: a web page, an SVG or a Mermaid diagram."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from massgen_core.text.markdown import parse

Kind = Literal["page", "picture", "diagram"]

MOST_IN_AN_ANSWER = 6

_MAY_HOLD_ONE = re.compile(r"<(?:!doctype html|html|svg)\b|(?:```|~~~) *(?:html|mermaid)", re.IGNORECASE)
_PAGE = re.compile(r"\s*(?:<!--.*?-->\s*)?<(?:!doctype html|html)\b", re.IGNORECASE | re.DOTALL)
_PICTURE = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<svg\b", re.IGNORECASE | re.DOTALL)
_UNFENCED = re.compile(r"^(?:<!doctype html|<html\b|<svg\b)", re.IGNORECASE | re.MULTILINE)
_OWN_FILE = r"""(?:href|src)=["'](?!https?:|//)[^"']*\.{}["']"""


class Built(NamedTuple):
    kind: Kind
    source: str


@lru_cache(maxsize=256)
def built_in(answer: str) -> tuple[Built, ...]:
    if not _MAY_HOLD_ONE.search(answer):
        return ()
    fences = [node for node in parse(answer).walk() if node.type == "fence"]
    blocks = [(re.split(r"[\s:]", fence.info.strip().lower())[0], fence.content) for fence in fences]
    found = []
    for language, code in blocks or [("", _unfenced(answer))]:
        if language == "mermaid":
            found.append(Built("diagram", code))
        elif language in ("", "svg", "xml", "html") and _PICTURE.match(code) and code.rstrip().endswith("</svg>"):
            found.append(Built("picture", code))
        elif language == "html" or (not language and _PAGE.match(code)):
            found.append(Built("page", _with_its_files(code, blocks)))
    # Beside a whole page, a piece of HTML is there to explain it.
    has_whole_page = any(_PAGE.match(each.source) for each in found)
    found = [each for each in found if each.kind != "page" or not has_whole_page or _PAGE.match(each.source)]
    return tuple(found[:MOST_IN_AN_ANSWER])


def _unfenced(answer: str) -> str:
    opening = _UNFENCED.search(answer)
    if opening is None:
        return ""
    closing = "</svg>" if opening[0].lower() == "<svg" else "</html>"
    code, found, _ = answer[opening.start() :].rpartition(closing)
    return code + found


def _with_its_files(page: str, blocks: list[tuple[str, str]]) -> str:
    """Models often give a page's style sheet and its script as files of their own."""
    is_a_piece = not _PAGE.match(page)
    if is_a_piece or re.search(_OWN_FILE.format("css"), page):
        page += "".join(f"<style>\n{code}</style>\n" for language, code in blocks if language == "css")
    if is_a_piece or re.search(_OWN_FILE.format("js"), page):
        page += "".join(f"<script>\n{code}</script>\n" for language, code in blocks if language in ("js", "javascript"))
    return page
