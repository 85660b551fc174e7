"""Paragraphs and tables in PowerPoint's own form, in type that is small enough for their box."""

from collections.abc import Sequence
from typing import Any

from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.util import Pt

from massgen_core.render.charts.style import LIGHT
from massgen_core.render.palette import LIGHT_COLOURS
from massgen_core.reports.talks.layout import Box
from massgen_core.reports.talks.paragraphs import (
    SMALLER,
    Paragraph,
    Piece,
    TextRun,
    TextTable,
    column_needs,
    lines_of,
    longest_word_in,
    room_for,
    row_lines,
)
from massgen_core.reports.talks.powerpoint.layouts import SERIF, XML, describe, emu, in_emu, rgb
from massgen_core.reports.talks.slides import LONGEST_WORD
from massgen_core.text.formats import UNPRINTABLE

_SMALLEST_PX = 8
_INDENT_EM, _GAP_EM = 1.4, 0.4
_LETTER_EM, _LINE_EM = 0.52, 1.22
_HEADER_FILL, _ROW_FILLS = LIGHT_COLOURS["soft"], (LIGHT.surface, LIGHT_COLOURS["page"])
_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def points(px: float) -> Pt:
    return Pt(round(1.5 * px) / 2)


def needed_px(pieces: Sequence[Piece], box: Box, font_px: float) -> float:
    return lines_of(pieces, _columns(box, font_px)) * font_px * _LINE_EM


def _columns(box: Box, font_px: float) -> int:
    return int(box.width / (font_px * _LETTER_EM))


def fitting_px(pieces: Sequence[Piece], box: Box, largest_px: int) -> int:
    """Finds the largest type in which the pieces fit, with no word broken that is of a usual length."""
    words = [(piece, longest_word_in(piece.text)) for piece in pieces if isinstance(piece, Paragraph)]

    def fits(size: int) -> bool:
        breaks = any(room_for(piece, _columns(box, size)) < longest <= LONGEST_WORD for piece, longest in words)
        return not breaks and needed_px(pieces, box, size) <= box.height

    return next(filter(fits, range(largest_px, _SMALLEST_PX, -1)), _SMALLEST_PX)


def write(frame: Any, paragraphs: Sequence[Paragraph], font_px: float) -> None:
    frame.word_wrap = True
    for number, paragraph in enumerate(paragraphs):
        written = frame.add_paragraph() if number else frame.paragraphs[0]
        written.space_before = points(_GAP_EM * font_px if number else 0)
        _place(written, paragraph, font_px)
        if paragraph.marker.isdigit():  # left to count for themselves, programs differ on where a list starts again
            _add(written, TextRun(f"{paragraph.marker}.\t"), font_px)
        size_px = font_px * (SMALLER if paragraph.kind == "code" else paragraph.scale)
        for text_run in paragraph.text_runs:
            _add(written, text_run, size_px)


def _place(written: Any, paragraph: Paragraph, font_px: float) -> None:
    written.level = min(max(paragraph.level - 1, 0), 8)
    written.alignment = PP_ALIGN.RIGHT if paragraph.is_right_to_left else PP_ALIGN.LEFT
    properties = written._p.get_or_add_pPr()
    properties.set("rtl", str(int(paragraph.is_right_to_left)))
    properties.set("marL", str(emu(_INDENT_EM * font_px * min(paragraph.level, 6))))
    properties.set("indent", str(-emu(_INDENT_EM * font_px) if paragraph.marker else 0))
    properties.append(parse_xml(str(XML.bullet(paragraph.marker == "•"))))


def _add(written: Any, text_run: TextRun, font_px: float) -> None:
    for number, line in enumerate(printable(text_run.text).split("\n")):
        if number:
            written.add_line_break()
            written._p[-1].get_or_add_rPr().set("sz", str(points(font_px).centipoints))
        if not line:
            continue
        run = written.add_run()
        run.text = line
        run.font.size = points(font_px)
        run.font.bold = "bold" in text_run.styles or None
        run.font.italic = "italic" in text_run.styles or None
        if "struck" in text_run.styles:
            run._r.get_or_add_rPr().set("strike", "sngStrike")
        if text_run.styles & {"code", "serif"}:
            run.font.name = "Courier New" if "code" in text_run.styles else SERIF
        if ink := next((style for style in text_run.styles if style.startswith("#")), None):
            run.font.color.rgb = rgb(ink)


def fill_table(frame: Any, table: TextTable, box: Box, font_px: float) -> None:
    """Writes a table into its frame. `font_px` is the size of the text around it."""
    heights_px = [lines * font_px * _LINE_EM for lines in row_lines(table, _columns(box, font_px))]
    needs = column_needs(table)
    native = frame.table
    has_header = table.rows[0][-1].kind == "heading"
    native.first_row = has_header
    native._tbl.tblPr[0].text = _NO_STYLE
    for column, need in zip(native.columns, needs, strict=True):
        column.width = emu(box.width * need / sum(needs))
    for number, (row, cells) in enumerate(zip(native.rows, table.rows, strict=True)):
        row.height = emu(heights_px[number])
        for cell, paragraph in zip(row.cells, cells, strict=True):
            cell.fill.solid()
            cell.fill.fore_color.rgb = rgb(_HEADER_FILL if has_header and not number else _ROW_FILLS[number % 2])
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            cell.margin_left = cell.margin_right = emu(0.35 * font_px)
            cell.margin_top = cell.margin_bottom = emu(0.15 * font_px)
            write(cell.text_frame, [paragraph if paragraph.text else Paragraph((TextRun(" "),))], SMALLER * font_px)
    frame.left, frame.top = in_emu(box)[:2]
    names = [cell.text for cell in table.rows[0]] if has_header else [row[0].text for row in table.rows]
    describe(frame, printable(f"A table of {len(table.rows) - has_header} rows: {', '.join(names)}."))
