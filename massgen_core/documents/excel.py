"""An Excel workbook, sheet by sheet and row by row, with each value as its cell shows it."""

import re
from collections.abc import Iterator
from typing import Any

from openpyxl.utils import get_column_letter, range_boundaries

from massgen_core.documents import drawings
from massgen_core.documents.cell_formats import shown
from massgen_core.documents.document import Gaps, repeated
from massgen_core.documents.office import TRUE, Package, choose_forms, text_in
from massgen_core.documents.workbook import SheetCell, Workbook

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_COLUMNS = re.compile(rb"<(?:\w+:)?col\s[^<>]*>")
_ATTRIBUTE = re.compile(r"""(\w+)=["'](\w+)""")
_MOST_BLANKS = 10


def lines(package: Package, gaps: Gaps) -> Iterator[str]:
    workbook = Workbook(package)
    for name, part in workbook.sheets.items():
        yield f"[Sheet “{name}”]"
        if part is None:
            yield gaps.mark("hidden sheet", name)
            continue
        yield from _SheetWriter(workbook, name, package.parts[part], gaps).lines(part)
        yield from _comments(package, part)
        for _ in range(package.parts[part].count(b"<objectPr ")):
            yield gaps.mark("embedded object", f"sheet {name}")
        for drawing in package.related(part, "drawing"):
            yield from _drawn(package, drawing, gaps, f"sheet {name}")


class _SheetWriter:
    """Writes one sheet's rows as lines, with a mark for whatever is hidden."""

    def __init__(self, workbook: Workbook, name: str, source: bytes, gaps: Gaps) -> None:
        self._workbook, self._name, self._gaps = workbook, name, gaps
        self._merged_down_to = {(top, left): bottom for left, top, _, bottom in _merged_ranges(source)}
        self._hidden_columns = set(_hidden_columns(source))
        self._hidden_with_values: set[int] = set()

    def lines(self, part: str) -> Iterator[str]:
        carried: dict[int, tuple[int, str]] = {}  # by column, the last row and the text of a merged cell
        hidden_rows = 0
        for number, is_hidden, cells in self._workbook.rows(part):
            texts = {column: text for column, (bottom, text) in carried.items() if number <= bottom}
            for cell in cells:
                if text := self._text(cell, number):
                    if cell.style.is_struck and "~~" not in text:
                        text = f"~~{text}~~"
                    texts[cell.column] = text
                    if bottom := self._merged_down_to.get((number, cell.column)):
                        carried[cell.column] = (bottom, repeated(text))
            if texts and is_hidden:
                hidden_rows += 1
                self._gaps.mark("hidden row", f"sheet {self._name}")
            elif texts:
                yield f"Row {number}: {self._joined(texts)}"
        if hidden_rows:
            yield f"[Not read: hidden or filtered rows, {hidden_rows:,} in all]"
        for column in sorted(self._hidden_with_values):
            yield self._gaps.mark("hidden column", f"sheet {self._name}", get_column_letter(column))

    def _text(self, cell: SheetCell, row: int) -> str:
        value = cell.value
        if cell.fault not in ("", "error"):
            return self._gaps.mark(cell.fault, f"{self._name}!{get_column_letter(cell.column)}{row}", str(value))
        if isinstance(value, str):
            return " ".join(value.split())
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, int | float):
            return shown(value, cell.style.number_format, self._workbook.counts_from_1904)
        return str(value).removesuffix(" 00:00:00")  # Strict Open XML stores dates and times as such

    def _joined(self, texts: dict[int, str]) -> str:
        """The row from column A on. A cell that lies far out is named by its column."""
        cells: list[str] = []
        last = 0
        for column in sorted(texts):
            text = texts[column]
            if column in self._hidden_columns:
                self._hidden_with_values.add(column)
                text = "(hidden)"
            if column - last > _MOST_BLANKS:
                cells.append(f"(column {get_column_letter(column)}) {text}")
            else:
                cells += [""] * (column - last - 1) + [text]
            last = column
        return " | ".join(cells)


def _merged_ranges(source: bytes) -> Iterator[Any]:
    """Finds a sheet's merged ranges ahead of its rows, after which the file lists them."""
    return (range_boundaries(match[1].decode()) for match in _MERGED.finditer(source))


def _hidden_columns(source: bytes) -> Iterator[int]:
    for tag in _COLUMNS.finditer(source, 0, source.find(b"sheetData")):
        columns = dict(_ATTRIBUTE.findall(tag[0].decode()))
        if columns.get("hidden") in TRUE:
            yield from range(int(columns["min"]), int(columns["max"]) + 1)


def _comments(package: Package, sheet: str) -> Iterator[str]:
    """A sheet's comments. Threaded ones need no reading of their own, since each is also stored as a plain one."""
    for part in package.related(sheet, "comments"):
        for comment in package.xml(part).iter("{*}comment"):
            yield f"[Comment on {comment.get('ref')}: {text_in(comment)}]"


def _drawn(package: Package, part: str, gaps: Gaps, place: str) -> Iterator[str]:
    drawing = package.xml(part)
    choose_forms(drawing)
    yield from (f"[Text box] {text}" for box in drawing.iter("{*}txBody") if (text := text_in(box)))
    for graphic in drawing.iter("{*}graphicData"):
        yield drawings.graphic_lines(package, part, graphic, Gaps(), place)[0]  # a chart's values are in the cells
    for picture in drawing.iter("{*}pic"):
        yield drawings.picture_mark(picture.find(".//{*}cNvPr"), gaps, place)
