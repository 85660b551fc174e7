"""Puts into a page the style sheets and scripts that it links to, which models give as blocks of their own."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from massgen_core.text.code_blocks import CodeBlock

_LANGUAGES = {"css": ("css",), "js": ("js", "javascript", "mjs")}
_MOST_LINKS = 40
_LABEL_WORDS = 3
_OWN_FILE = r"""\s*=\s*["']?(?![a-z]+:|//)(?:[^"'\s<>]*/)?(?P<{0}>[^"'\s<>/]+\.{1})(?![\w.])[^<>]*>"""
_LINK = re.compile(
    r"<!--.*?(?:-->|\Z)"
    rf"|<link\b(?=[^<>]*stylesheet)[^<>]*?\shref{_OWN_FILE.format('css', 'css')}"
    rf"|<script\b[^<>]*?\ssrc{_OWN_FILE.format('js', 'm?js')}\s*</script>"
    r"|<script\b.*?(?:</script>|\Z)",
    re.IGNORECASE | re.DOTALL,
)
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]{1,80}\.(?:css|m?js)\b")


class WholePage(NamedTuple):
    source: str
    blocks: list[CodeBlock]
    """The code blocks that were put into the page."""
    missing: tuple[str, ...]
    """The files that it links to, and that no block holds."""


def with_linked_files(page: str, blocks: Sequence[CodeBlock]) -> WholePage:
    """Replaces each link by one of `blocks`: the first that is labelled as that file, or else the first that can be."""
    links = [link for link in _LINK.finditer(page) if link.lastgroup][:_MOST_LINKS]
    names = {link[link.lastgroup or 0] for link in links}
    unused, used, missing = list(blocks), [], []
    source, deferred, done = "", "", 0
    for link in links:
        kind = link.lastgroup or ""
        block = _block_for(link[kind], names, [each for each in unused if each.language in _LANGUAGES[kind]])
        if block is None:
            missing.append(link[kind])
            continue
        unused.remove(block)
        used.append(block)
        source, done = source + page[done : link.start()], link.end()
        if re.search(r"\s(?:defer|async)\b", link[0]):
            deferred += _element(kind, block, link[0])
        else:
            source += _element(kind, block, link[0])
    return WholePage(source + page[done:] + deferred, used, tuple(missing))


def with_first_files(piece: str, blocks: Sequence[CodeBlock]) -> WholePage:
    """Adds to a piece of HTML, which has no head to link from, the first style sheet and script that it lacks."""
    page = with_linked_files(piece, blocks)
    for kind, tag in (("css", "<style"), ("js", "<script")):
        block = next((each for each in blocks if each.language in _LANGUAGES[kind]), None)
        if block and tag not in page.source.lower():
            page = page._replace(source=page.source + _element(kind, block), blocks=[*page.blocks, block])
    return page


def _block_for(name: str, linked: set[str], blocks: list[CodeBlock]) -> CodeBlock | None:
    unlabelled = []
    for block in blocks:
        labels, mentions = _labels(block), linked.intersection(_FILE_NAME.findall(block.lead_in))
        if name in labels:
            return block
        is_another_file = any(label in linked or label.islower() for label in labels)  # “Three.js” is no file
        if not is_another_file and (name in mentions or not mentions):
            unlabelled.append(block)
    return next(iter(unlabelled), None)


def _labels(block: CodeBlock) -> list[str]:
    """The names of files on its fence, or in a short heading or comment at its top."""
    first_line = block.code.lstrip().partition("\n")[0]
    lines = [block.lead_in, first_line if first_line.startswith(("//", "/*")) else ""]
    short = [line for line in lines if len(re.findall(r"[^\W\d][\w./-]*", line)) <= _LABEL_WORDS]
    return _FILE_NAME.findall(" ".join([block.info, *short]))


def _element(kind: str, block: CodeBlock, link: str = "") -> str:
    tag = "style" if kind == "css" else "script"
    kept = "".join(re.findall(r"""\s(?:type=["']?module["']?|media="[^"]*")""", link))
    code = re.sub(rf"</(?={tag})", r"<\\/", block.code, flags=re.IGNORECASE)
    return f"<{tag}{kept}>\n{code}</{tag}>"
