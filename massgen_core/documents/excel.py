"""An Excel workbook, sheet by sheet and row by row, with each value as its cell shows it."""

import re
from collections.abc import Iterator
from datetime import date, time, timedelta
from io import BytesIO
from typing import Any

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from massgen_core.documents import drawings
from massgen_core.documents.cell_formats import shown
from massgen_core.documents.document import Gaps, repeated
from massgen_core.documents.office import TRUE, Element, Package, choose_forms, text_in
from massgen_core.documents.symbols import raised

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_EAST_ASIAN_DATES = dict.fromkeys([*range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd")
_MOST_BLANKS = 10


def lines(package: Package, gaps: Gaps) -> Iterator[str]:
    workbook = _Workbook(package)
    for entry in package.xml(package.main).iterfind("{*}sheets/{*}sheet"):
        name, part = entry.get("name"), package.target(package.main, entry)
        yield f"[Sheet “{name}”]"
        if entry.get("state", "visible") != "visible":
            yield gaps.mark("hidden sheet", name)
            continue
        yield from _Sheet(workbook, name, package.parts[part], gaps).lines()
        yield from _comments(package, part)
        yield from (
            gaps.mark("embedded object", f"sheet {name}") for _ in range(package.parts[part].count(b"<objectPr "))
        )
        for drawing in package.related(part, "drawing"):
            yield from _drawn(package, drawing, gaps, f"sheet {name}")


class _Workbook:
    """What all its sheets share."""

    def __init__(self, package: Package) -> None:
        root = package.xml(package.main)
        self.counts_from_1904 = any(each.get("date1904") in TRUE for each in root.iter("{*}workbookPr"))
        self.was_calculated = not any(each.get("fullCalcOnLoad") in TRUE for each in root.iter("{*}calcPr"))
        self.strings: list[str] = []
        for part in package.related(package.main, "sharedStrings"):
            self.strings = list(_strings(package.parts[part]))
        self.struck_styles: set[int] = set()
        self.formats: dict[int, str] = {}
        for styles in map(package.xml, package.related(package.main, "styles")):
            own = {int(each.get("numFmtId")): each.get("formatCode") for each in styles.iterfind("{*}numFmts/*")}
            known = _EAST_ASIAN_DATES | dict(BUILTIN_FORMATS) | own
            struck_fonts = {index for index, font in enumerate(styles.iterfind("{*}fonts/*")) if _is_struck(font)}
            for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
                self.formats[index] = known.get(int(style.get("numFmtId", 0)), "General")
                if int(style.get("fontId", 0)) in struck_fonts:
                    self.struck_styles.add(index)


class _Sheet(WorkSheetParser):
    """openpyxl's own parser of a sheet. Its public reader needs a second pass for formulas, and shows hidden rows."""

    def __init__(self, workbook: _Workbook, name: str, source: bytes, gaps: Gaps) -> None:
        super().__init__(BytesIO(source), workbook.strings, data_only=True)
        self._workbook, self._name, self._gaps = workbook, name, gaps
        self._merged_down_to = {(top, left): bottom for left, top, _, bottom in _merged_ranges(source)}
        self._hidden_columns: set[int] = set()
        self._hidden_with_values: set[int] = set()

    def lines(self) -> Iterator[str]:
        carried: dict[int, tuple[int, str]] = {}  # by column, the last row and the text of a merged cell
        hidden_rows = 0
        for number, cells in self.parse():
            texts = {column: text for column, (bottom, text) in carried.items() if number <= bottom}
            for cell in cells:
                if cell["value"] is not None and (text := self._text(cell)):
                    if cell["style_id"] in self._workbook.struck_styles and "~~" not in text:
                        text = f"~~{text}~~"
                    texts[cell["column"]] = text
                    if bottom := self._merged_down_to.get((number, cell["column"])):
                        carried[cell["column"]] = (bottom, repeated(text))
            if self.row_dimensions.pop(str(number), {}).get("hidden") in TRUE:
                if texts:
                    hidden_rows += 1
                    self._gaps.mark("hidden row", f"sheet {self._name}")
            elif row := self._joined(texts):
                yield f"Row {number}: {row}"
        if hidden_rows:
            yield f"[Not read: hidden or filtered rows, {hidden_rows:,} in all]"
        for column in sorted(self._hidden_with_values):
            yield self._gaps.mark("hidden column", f"sheet {self._name}", get_column_letter(column))

    def parse_cell(self, element: Element) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        if element.get("vm") and cell["data_type"] == "e":  # a picture in a cell is stored as an error
            cell |= {"gap": "picture", "value": ""}
        elif (formula := element.find(FORMULA_TAG)) is not None and self._lacks_its_result(cell, element):
            cell |= {"gap": "uncalculated formula", "value": f"={formula.text}" if formula.text else ""}
        return cell

    def _lacks_its_result(self, cell: dict[str, Any], element: Element) -> bool:
        """A program that cannot calculate stores nothing or 0, and asks Excel to calculate when the file is opened."""
        if cell["value"] is None:
            gave_no_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
            return not (gave_no_text and self._workbook.was_calculated)
        return cell["value"] == 0 and not self._workbook.was_calculated

    def _text(self, cell: dict[str, Any]) -> str:
        value = cell["value"]
        if "gap" in cell:
            place = f"{self._name}!{get_column_letter(cell['column'])}{cell['row']}"
            return self._gaps.mark(cell["gap"], place, value)
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, date | time | timedelta):  # the strict form of the format spells them out
            return str(value).removesuffix(" 00:00:00")
        if isinstance(value, str):
            return " ".join(unescape(value).split())
        number_format = self._workbook.formats.get(cell["style_id"] or 0, "General")
        return shown(value, number_format, self._workbook.counts_from_1904)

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

    def parse_column_dimensions(self, columns: Element) -> None:
        if columns.get("hidden") in TRUE:
            self._hidden_columns.update(range(int(columns.get("min")), int(columns.get("max")) + 1))


def _strings(source: bytes) -> Iterator[str]:
    """The texts that cells share. openpyxl would drop what is raised or struck within one."""
    for _, string in etree.iterparse(BytesIO(source), tag="{*}si", resolve_entities=False):
        yield string.findtext("{*}t", "") + "".join(map(_run_text, string.iterfind("{*}r")))
        string.clear()


def _run_text(run: Element) -> str:
    text, font = run.findtext("{*}t", ""), run.find("{*}rPr")
    if font is None or not text.strip():
        return str(text)
    if font.find("{*}vertAlign[@val='superscript']") is not None:
        text = raised(text)
    return f"~~{text}~~" if _is_struck(font) else text


def _is_struck(font: Element) -> bool:
    return any(each.get("val", "1") in TRUE for each in font.iterfind("{*}strike"))


def _merged_ranges(source: bytes) -> Iterator[Any]:
    """The merged ranges, which a sheet lists only after its rows."""
    return (range_boundaries(match[1].decode()) for match in _MERGED.finditer(source))


def _comments(package: Package, sheet: str) -> Iterator[str]:
    """A threaded comment is also stored as a plain one."""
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
