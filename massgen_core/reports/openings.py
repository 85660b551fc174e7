"""The beginning of a long text, for a page with little room. A table, a formula or a block of code is never cut."""

from functools import lru_cache

from markdown_it.tree import SyntaxTreeNode

from massgen_core.reports.paper import height_of_markdown_px
from massgen_core.text.markdown import parse
from massgen_core.text.sentences import excerpt

_PX_PER_CHAR, _SPARE_PX = 0.32, 55
_MOST_COLUMNS = 7
_FEWEST_CHARS_OF_A_PARAGRAPH = 120
_MOST_CHARS_READ = 20_000


@lru_cache(maxsize=32)
def opening_of(markdown: str, most_chars: int) -> str:
    """Gives a text whole if it is hardly longer than `most_chars`, and else its first blocks and "…".

    It is empty if the text begins with something large that cannot be cut.
    """
    start = markdown[:_MOST_CHARS_READ].replace("\r\n", "\n").replace("\r", "\n")
    lines, nodes = start.split("\n"), [node for node in parse(start).children if node.map]
    if not any(map(_is_too_wide, nodes)) and _fits(markdown, int(1.3 * most_chars)):
        return markdown
    kept = ""
    for node in (part for each in nodes for part in (each.children if each.type.endswith("_list") else [each])):
        assert node.map
        longer = "\n".join(lines[: node.map[1]]).rstrip()
        if _is_too_wide(node) or not _fits(longer, most_chars):
            is_prose = not any(each.type in ("table", "fence", "code_block", "maths") for each in node.walk())
            before, own = ("\n".join(part) for part in (lines[: node.map[0]], lines[node.map[0] : node.map[1]]))
            room = most_chars - len(before)
            if is_prose and room >= _FEWEST_CHARS_OF_A_PARAGRAPH and len(own) > room:
                cut = f"{before}\n{excerpt(own, room)}".lstrip("\n")
                if _fits(cut, most_chars + 3):
                    return cut
            break
        if node.type not in ("heading", "hr"):
            kept = longer
    return f"{kept}\n\n…" if kept else ""


def _fits(markdown: str, most_chars: int) -> bool:
    return len(markdown) <= most_chars and height_of_markdown_px(markdown) <= most_chars * _PX_PER_CHAR + _SPARE_PX


def _is_too_wide(node: SyntaxTreeNode) -> bool:
    return any(each.type == "tr" and len(each.children) > _MOST_COLUMNS for each in node.walk())
