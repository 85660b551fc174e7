"""A document as Markdown for GitHub. The same text without its pictures can be pasted into an issue."""

from collections.abc import Collection, Sequence
from typing import assert_never
from urllib.parse import quote

from massgen_core.findings.finding import Line, Quotation, Strong
from massgen_core.render.charts.style import LIGHT
from massgen_core.reports import document as doc
from massgen_core.reports.markdown_text import escaped, fenced, indented, rewritten, table

RECORDING = "demo.gif"

_BOXES = {True: "[x]", False: "[ ]"}


def to_markdown(document: doc.Document, folder: str = "", pictures: Collection[str] = ()) -> str:
    """Writes a document as Markdown. `pictures` names the files that lie in `folder`, beside the text."""
    writer = _Writer(document, folder, pictures)
    return f"# {escaped(document.title)}\n\n*{escaped(document.subtitle)}*\n\n{writer.blocks(document.blocks)}\n"


class _Writer:
    def __init__(self, document: doc.Document, folder: str, pictures: Collection[str]) -> None:
        self._charts = document.charts(LIGHT)
        self._folder = folder
        self._pictures = pictures

    def blocks(self, blocks: Sequence[doc.Block]) -> str:
        return "\n\n".join(filter(None, map(self._block, blocks)))

    def _block(self, block: doc.Block) -> str:
        match block:
            case doc.Heading():
                return f"{'#' * block.level} {escaped(block.text)}"
            case doc.Statement():
                return _line(block.line)
            case doc.Prose():
                byline = f"\n\n*{escaped(block.byline)}*" if block.byline else ""
                return rewritten(block.markdown, block.is_the_authors) + byline
            case doc.Quoted():
                return _folded(block.label, _quoted(block.markdown))
            case doc.Citations():
                return "\n".join(map(_citation, block.items))
            case doc.Code():
                return _folded(block.label, fenced(block.text, block.language))
            case doc.Items() if block.ticks:
                ticked = zip(block.ticks, block.lines, strict=True)
                return "\n".join(f"- {_BOXES[tick]} {_line(line)}" for tick, line in ticked)
            case doc.Items():
                return "\n".join(f"- {_line(line)}" for line in block.lines)
            case doc.Table():
                return table([[_line([cell]) for cell in row] for row in block.rows])
            case doc.Picture():
                caption = f"*{escaped(block.title)}.* {escaped(self._charts[block.chart].caption)}"
                return self._image(f"{block.chart}.png", block.title) + caption
            case doc.Demo():
                return self._image(RECORDING, "A recording of the run") + self._block(doc.Items(block.steps))
            case doc.SideBySide():
                return self._columns(block)
            case doc.PageEnd():
                return ""
            case _:
                assert_never(block)

    def _image(self, name: str, title: str) -> str:
        if name not in self._pictures:
            return ""
        return f"![{escaped(title)}]({quote(self._folder, safe='')}/{name})\n\n"

    def _columns(self, block: doc.SideBySide) -> str:
        if not block.titles:
            return self.blocks([*block.left, *block.right])
        # Markdown's own tables cannot hold lists or paragraphs.
        header = "".join(f'<th width="50%">{title}</th>' for title in block.titles)
        cells = "".join(f'<td valign="top">\n\n{self.blocks(side)}\n\n</td>' for side in (block.left, block.right))
        return f"<table><tr>{header}</tr><tr>{cells}</tr></table>"


def _quoted(markdown: str) -> str:
    return indented(rewritten(markdown), "> ", "> ")


def _folded(label: str, markdown: str) -> str:
    return f"<details><summary>{label}</summary>\n\n{markdown}\n\n</details>" if label else markdown


def _citation(citation: Quotation) -> str:
    lines = [_line(citation.source)]
    if citation.text:
        lines.append(_quoted(citation.text))
    return indented("\n".join(lines), "- ", "  ")


def _line(line: Line) -> str:
    return "".join(map(_part, line)).strip()


def _part(part: str | Strong) -> str:
    if isinstance(part, Strong):
        return f"**{escaped(part.text)}**"
    if part.isspace():
        return " "
    # Escaping trims the spaces that separate a part from its neighbours.
    text = escaped(part)
    if part[:1].isspace():
        text = " " + text
    if part[-1:].isspace():
        text += " "
    return text
