"""Text from people and models as Markdown that is safe to publish: no HTML, image, link, diagram or mention."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from markdown_it.tree import SyntaxTreeNode

from massgen_core.text.markdown import parse

_ADDRESS = re.compile(r"((?:\b[a-z][a-z+]{1,10}://|\bwww\.)[^\s<>`|]*[^\s<>`|.,;:!?)”\"'])", re.IGNORECASE)
_ACTIVE = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=\s)#+$|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )")
_REFERENCE = re.compile(r"://|\bwww(?=\.)|(?<!\w)@(?=\w)|(?<![\w&])#(?=\d)")
_OPENS_ON_A_SIGN = re.compile(r"[*~]++\W")
_CLOSES_ON_A_SIGN = re.compile(r"[^\w\\*~][*~]+$")
_DRAWN_BY_GITHUB = ("mermaid", "math", "geojson", "topojson", "stl")
_BOXES: dict[object, str] = {True: "[x] ", False: "[ ] "}
_MARKS = {"strong": "**", "em": "*", "s": "~~"}


def escaped(text: str) -> str:
    """Escapes plain text, on one line, so that it shows as it is."""
    return _escaped(" ".join(text.split()))


def fenced(text: str, language: str = "") -> str:
    longest_ticks = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_ticks + 1)
    if not _is_language(language):
        language = ""
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def rewritten(markdown: str, is_the_authors: bool = False) -> str:
    """Rewrites Markdown with its paragraphs, lists, emphasis, code and tables, and nothing else that is active.

    Whoever publishes it vouches for their own headings and links, so those stay too.
    """
    tree = parse(markdown)
    for node in tree.walk(include_self=False) if is_the_authors else ():
        if node.type in ("heading", "link"):
            node.meta["stays"] = True
    return _blocks(tree.children)


def indented(text: str, first: str, rest: str) -> str:
    opening, *others = text.split("\n")
    lines = [first + opening, *(rest + line for line in others)]
    return "\n".join(line.rstrip() for line in lines)


def table(rows: list[list[str]]) -> str:
    """Writes a table from cells that are Markdown already."""
    header, *body = rows
    rule = ["---"] * len(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))


def _blocks(nodes: Iterable[SyntaxTreeNode]) -> str:
    return "\n\n".join(filter(None, map(_block, nodes)))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading" if node.meta.get("stays"):
            return f"{'#' * int(node.tag[1])} {_inline(node)}".replace("\\\n", " ")
        case "heading":
            text = _inline(node, marks={})
            return f"**{text}**" if text else ""
        case "fence" | "code_block":
            return _fence(node.content, node.info.strip())
        case "lines" if formula := _lone_formula(node):
            return fenced(formula, "latex")
        case "blockquote":
            return indented(_blocks(node.children), "> ", "> ")
        case "bullet_list" | "ordered_list":
            return "\n".join(map(_item, node.children))
        case "table":
            rows = (row for part in node.children for row in part.children)
            return table([[_table_cell(cell) for cell in row.children] for row in rows])
        case "hr":
            return "***"
        case _:
            return _inline(node)


def _fence(code: str, label: str) -> str:
    """Writes a block of code. A label that is not a language's name goes above it, where it shows."""
    if _is_language(label):
        return fenced(code, label)
    return f"{_code(label)}\n\n{fenced(code)}"


def _lone_formula(lines: SyntaxTreeNode) -> str:
    first, *others = (node for inline in lines.children for node in inline.children)
    return first.markup if first.type == "maths" and not others else ""


def _item(item: SyntaxTreeNode) -> str:
    if item.info:
        mark = f"{item.info}. "
    else:
        mark = "+ " if item.markup == "+" else "- "
    box = _BOXES.get(item.meta.get("checked"), "")
    return indented(box + _blocks(item.children), mark, " " * len(mark))


def _table_cell(cell: SyntaxTreeNode) -> str:
    return re.sub(r"(?<!\\)\|", r"\|", _inline(cell)).replace("\\\n", "<br>")


def _inline(node: SyntaxTreeNode, marks: Mapping[str, str] = _MARKS) -> str:
    inside = _joined(node.children, marks)
    match node.type:
        case "text":
            return _escaped(node.content)
        case "softbreak" | "hardbreak":
            return "\\\n"
        case "code_inline":
            return _code(node.content)
        case "maths":
            return _code(node.markup)
        case "link" if node.meta.get("stays"):
            address = quote(str(node.attrs["href"]), safe="%/:?#@!$&'*+,;=~")
            return f"[{inside or _code(address)}]({address}){_title(node)}"
        case "link":
            address = _code(str(node.attrs["href"]))
            if inside == address:
                return inside
            return f"{inside} ({address}{_title(node)})"
        case "image":
            label = f"{inside}, " if inside else ""
            return f"(image: {label}{_code(str(node.attrs['src']))}{_title(node)})"
        case _:
            mark = marks.get(node.type, "")
            return mark + inside + mark


def _title(link: SyntaxTreeNode) -> str:
    return f" “{escaped(str(link.attrs['title']))}”" if "title" in link.attrs else ""


def _joined(nodes: list[SyntaxTreeNode], marks: Mapping[str, str]) -> str:
    parts = [""]
    for node in nodes:
        part = _inline(node, marks)
        before = parts[-1]
        if before.endswith("`") and part.startswith("`"):
            parts.append(" ")  # or two code spans would become one
        elif (before[-1:].isalnum() and _OPENS_ON_A_SIGN.match(part)) or (
            part[:1].isalnum() and _CLOSES_ON_A_SIGN.search(before[-4:])
        ):
            parts.append("&#8203;")  # or GitHub would show the stars in 是**「this」**的
        if part:
            parts.append(part)
    return "".join(parts)


def _escaped(text: str) -> str:
    parts = _ADDRESS.split(text)  # plain text and addresses, by turns
    parts[::2] = map(_plain, parts[::2])
    parts[1::2] = map(_code, parts[1::2])
    return "".join(parts)


def _code(text: str) -> str:
    """Writes a code span or, for one with a tag or a link, plain text, which stays inert even if it is misread."""
    text = " ".join(text.split()) or " "
    if re.search(r"`|<[A-Za-z/!?]|\]\(", text):
        return _plain(text)
    return f"`{text}`"


def _plain(text: str) -> str:
    safe = re.sub(r"&(?=#?\w+;)", "&amp;", text)
    safe = _ACTIVE.sub(r"\\\g<0>", safe)
    safe = safe.replace("<", "&lt;").replace(">", "&gt;")
    # In an issue, @name would notify someone and #12 or an address would become a link.
    return _REFERENCE.sub(r"\g<0>&#8203;", safe)


def _is_language(label: str) -> bool:
    return bool(re.fullmatch(r"[\w+#-]*", label)) and label.lower() not in _DRAWN_BY_GITHUB
