"""Reads the cells of an XLSX file of questions as text.

A key keeps every digit even if its cell shows fewer. Only the formats that change its meaning are applied: dates,
percentages and leading zeros.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from massgen_core.documents.office import Package, TooLargeError
from massgen_core.documents.workbook import SheetCell, Workbook
from massgen_core.errors import InputError
from massgen_core.questions import values
from massgen_core.questions.shapes import FileValue, Unusable, plain_text, tidy
from massgen_core.questions.values import HEAD_ROWS, MAX_COLUMNS, FileLine, check_count

_is_date_format = lru_cache(maxsize=256)(is_date_format)


def xlsx_sheets(content: bytes, name: str) -> dict[str, list[FileLine]]:
    """The rows that hold anything, for each visible sheet."""
    most_bytes = values.MAX_UNPACKED_BYTES
    try:
        package = Package(content, most_bytes)
        if package.kind != "workbook":
            raise ValueError(package.kind)
        workbook = Workbook(package)
        return {title: list(_lines(workbook, part, name)) for title, part in workbook.sheets.items() if part}
    except TooLargeError:
        raise InputError(f"{name} is over {most_bytes // 10**6} MB unzipped. Save the questions as CSV.") from None
    except InputError:
        raise
    except Exception as error:  # the zip and XML readers meet a damaged file with errors of every kind
        raise InputError(
            f"{name} cannot be opened: it is damaged, password-protected or not an XLSX workbook. "
            "Save it again as .xlsx without a password, or as CSV."
        ) from error


def _lines(workbook: Workbook, part: str, name: str) -> Iterator[FileLine]:
    count = 0
    for row in workbook.rows(part):
        cells: list[FileValue] = []
        for cell in row.cells:
            if cell.column <= MAX_COLUMNS and (text := _text(cell, workbook)):
                cells += [""] * (cell.column - 1 - len(cells)) + [text]
        if cells:
            count += 1
            check_count(count, name, 2 * HEAD_ROWS)
            yield row.number, cells


def _text(cell: SheetCell, workbook: Workbook) -> FileValue:
    value = cell.value
    match cell.fault:
        case "uncalculated formula":
            return Unusable("is a formula with no saved value. Open the file in Excel and save it.")
        case "picture":
            return Unusable("holds a picture. Only text can be sent.")
        case "error":
            return Unusable(f"shows the error {value}. Correct that cell.")
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number_text(value, cell.style.number_format, workbook)
    return plain_text(value)


def _number_text(number: float, number_format: str, workbook: Workbook) -> FileValue:
    if _is_date_format(number_format):
        epoch = MAC_EPOCH if workbook.counts_from_1904 else WINDOWS_EPOCH
        try:
            moment = from_excel(number, epoch, timedelta=is_timedelta_format(number_format))
        except (OverflowError, ValueError):
            return Unusable("is formatted as a date, but its number is not one. Correct that cell.")
        return plain_text(moment)
    if "%" in number_format and "%" in re.sub(r'"[^"]*"|\\.', "", number_format):  # a quoted % does not scale it
        return f"{number * 100:.15g}%"
    digits = str(number) if isinstance(number, int) else f"{number:.15g}"
    return digits.zfill(len(number_format)) if set(number_format) == {"0"} else digits
