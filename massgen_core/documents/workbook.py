"""Reads the cells of an XLSX workbook, for attachments and for files of questions alike.

No library gives all that is needed in one pass. python-calamine has no number formats. openpyxl's public reader needs a
second pass to see formulas, does not say which rows are hidden, and takes several times as long.
"""

from collections.abc import Iterator
from datetime import date, time, timedelta
from io import BytesIO
from typing import Literal, NamedTuple
from xml.etree.ElementTree import iterparse

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_ISO8601
from openpyxl.utils.escape import unescape

from massgen_core.documents.office import OFFICE, TRUE, Element, Package
from massgen_core.documents.symbols import raised

_S = f"{{{OFFICE}/spreadsheetml/2006/main}}"
_VALUE, _FORMULA, _TEXT, _RUN = (_S + name for name in ("v", "f", "t", "r"))
_EAST_ASIAN_DATES = dict.fromkeys([*range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd")

CellValue = str | float | bool | date | time | timedelta
CellFault = Literal["", "error", "picture", "uncalculated formula"]


class CellStyle(NamedTuple):
    number_format: str = "General"
    is_struck: bool = False


_NO_STYLE = CellStyle()


class SheetCell(NamedTuple):
    """A cell that holds something. A date is usually a number, which only its style shows to be a date."""

    column: int
    value: CellValue
    style: CellStyle
    fault: CellFault
    """Why the cell has no usable value, if it has none. `value` is then the error or the formula."""


class SheetRow(NamedTuple):
    number: int
    is_hidden: bool
    cells: list[SheetCell]


class Workbook:
    """A workbook's sheets, and the texts and styles that they share."""

    def __init__(self, package: Package) -> None:
        root = package.xml(package.main)
        self.counts_from_1904 = any(each.get("date1904") in TRUE for each in root.iter("{*}workbookPr"))
        self.sheets: dict[str, str | None] = {
            each.get("name"): package.target(package.main, each) if each.get("state", "visible") == "visible" else None
            for each in root.iterfind("{*}sheets/{*}sheet")
        }
        """Each sheet's part by the sheet's name, or `None` for a hidden sheet."""
        self._package = package
        self._was_calculated = not any(each.get("fullCalcOnLoad") in TRUE for each in root.iter("{*}calcPr"))
        self._texts = [
            _rich_text(item)
            for part in package.xml("[Content_Types].xml")
            if part.get("ContentType", "").endswith(".sharedStrings+xml")
            for item in _streamed(package.parts.get(part.get("PartName", "").lstrip("/"), b"<sst/>"), "si")
        ]
        self._styles = {
            str(index): style
            for part in package.related(package.main, "styles")
            for index, style in enumerate(_cell_styles(package.xml(part)))
        }

    def rows(self, part: str) -> Iterator[SheetRow]:
        """Reads one sheet row by row. Rows and cells need not state where they are."""
        number = 0
        for row in _streamed(self._package.parts[part], "row"):
            number = int(float(row.get("r", number + 1)))
            cells, column = [], 0
            for element in row:
                letters = element.get("r", "").rstrip("0123456789")
                column = column_index_from_string(letters) if letters else column + 1
                value, fault = self._content(element)
                if value != "" or fault:
                    cells.append(SheetCell(column, value, self._styles.get(element.get("s", "0"), _NO_STYLE), fault))
            yield SheetRow(number, row.get("hidden") in TRUE, cells)

    def _content(self, cell: Element) -> tuple[CellValue, CellFault]:
        kind, stored = cell.get("t", "n"), cell.findtext(_VALUE)
        if kind == "e" and cell.get("vm"):  # a picture in a cell is stored as an error
            return "", "picture"
        value = "".join(map(_rich_text, cell)) if kind == "inlineStr" else stored and self._parsed(kind, stored)
        formula = cell.findtext(_FORMULA)
        if formula is not None and self._lacks_its_result(kind, value):
            return formula and f"={formula}", "uncalculated formula"
        return "" if value is None else value, "error" if kind == "e" and value else ""

    def _parsed(self, kind: str, stored: str) -> CellValue:
        match kind:
            case "n":
                return int(stored) if stored.lstrip("-").isdigit() else float(stored)
            case "s":
                return self._texts[int(stored)]
            case "b":
                return stored in TRUE
            case "d":
                return from_ISO8601(stored) or ""
        return unescape(stored)

    def _lacks_its_result(self, kind: str, value: CellValue | None) -> bool:
        """Whether a formula was never calculated. Its program then stores nothing or 0, and asks Excel to do so."""
        if value is None or (value == "" and kind != "str"):
            return True
        return value in ("", 0) and not self._was_calculated


def _streamed(source: bytes, name: str) -> Iterator[Element]:
    """Yields each element of that name, and then empties it, so that a long sheet is never a whole tree in memory."""
    tag = _S + name
    for _, element in iterparse(BytesIO(source)):
        if element.tag == tag:
            yield element
            element.clear()


def _cell_styles(styles: Element) -> Iterator[CellStyle]:
    own = {int(each.get("numFmtId")): each.get("formatCode") for each in styles.iterfind("{*}numFmts/*")}
    formats = _EAST_ASIAN_DATES | dict(BUILTIN_FORMATS) | own
    struck_fonts = {index for index, font in enumerate(styles.iterfind("{*}fonts/*")) if _is_struck(font)}
    for style in styles.iterfind("{*}cellXfs/*"):
        number_format = formats.get(int(style.get("numFmtId", 0)), "General")
        yield CellStyle(number_format, int(style.get("fontId", 0)) in struck_fonts)


def _rich_text(item: Element) -> str:
    """A cell's text, in which raised and struck parts are marked so that 10⁶ does not become 106."""
    text = item.findtext(_TEXT, "") + "".join(map(_run_text, item.findall(_RUN)))
    return unescape(text) if "_x" in text else text  # the test is much faster, and few texts have an escape


def _run_text(run: Element) -> str:
    text, font = run.findtext(_TEXT, ""), run.find(f"{_S}rPr")
    if font is None or not text.strip():
        return str(text)
    if font.find(f"{_S}vertAlign[@val='superscript']") is not None:
        text = raised(text)
    return f"~~{text}~~" if _is_struck(font) else text


def _is_struck(font: Element) -> bool:
    return any(each.get("val", "1") in TRUE for each in font.findall(f"{_S}strike"))
