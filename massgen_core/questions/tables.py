"""Finds the table in a file of questions: its sheet, its header and its rows, without titles or notes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from string import ascii_uppercase
from typing import Literal

from massgen_core.config.limits import MAX_UPLOAD_BYTES
from massgen_core.errors import InputError
from massgen_core.questions.names import CONTEXT, NAMES, plain_name
from massgen_core.questions.shapes import FileValue
from massgen_core.questions.values import (
    HEAD_ROWS,
    MAX_COLUMNS,
    FileLine,
    FileRecord,
    check_count,
    csv_lines,
    json_file,
)

SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")

_KNOWN = {name for tiers in NAMES.values() for tier in tiers for name in tier.split() if len(name) > 1}
_NOTE = re.compile(r"[#*]|(notes?|sources?|totals?)\s*(:|$)|(exported|generated|last updated|end of)\b", re.IGNORECASE)


@dataclass(frozen=True)
class FileRow:
    place: str
    """Where the row is in its file, such as `line 7`."""
    cells: dict[str, FileValue]
    """The cells that are not empty, by column."""


@dataclass(frozen=True)
class FileTable:
    name: str
    columns: tuple[str, ...]
    rows: tuple[FileRow, ...] = ()
    decimal_mark: Literal["point", "likely point", "unknown"] = "likely point"
    """What the format implies: JSON has points, and semicolons are written where decimals may have commas."""
    notes: tuple[str, ...] = ()
    """What the file holds beside the table, in whole sentences."""


def read_table(content: bytes, name: str) -> FileTable:
    """Parses `content` as the extension of `name` says."""
    suffix = PurePath(name).suffix.lower()
    if len(content) > MAX_UPLOAD_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB. Split it.")
    if not content.strip():
        raise InputError(f"{name} is empty. Add one question per row.")
    if content.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is only a Git LFS pointer to the questions. Fetch them with `git lfs pull`.")
    if suffix in (".csv", ".tsv"):
        lines, delimiter = csv_lines(content, name, _known_names)
        table = _below_header(lines, name, "line")
        if delimiter == ";":
            table = replace(table, decimal_mark="unknown")
    elif suffix == ".xlsx":
        from massgen_core.questions.xlsx import xlsx_sheets  # openpyxl is slow to import

        table = _from_workbook(xlsx_sheets(content, name), name)
    elif suffix in (".json", ".jsonl"):
        table = _from_records(name, *json_file(content, name))
    elif suffix == ".parquet":
        from massgen_core.questions.parquet import parquet_records  # PyArrow is slow to import

        table = _from_records(name, parquet_records(content, name), {})
    else:
        kind = "is an old Excel workbook" if suffix == ".xls" else "is not a kind of file that can be read"
        raise InputError(f"{name} {kind}. Save it as .xlsx, .csv, .tsv, .json, .jsonl or .parquet.")
    if not table.rows:
        raise InputError(f"{name} has no questions. Add one per row, below the header.")
    check_count(len(table.rows), name)
    return table


def _from_records(name: str, records: list[FileRecord], about: dict[str, FileValue]) -> FileTable:
    """Makes a table of records. `about` holds the fields beside their list, whose context goes to every question."""
    context = [field for field, cell in about.items() if cell and plain_name(field) in CONTEXT]
    shared = {field: about[field] for field in context[: len(CONTEXT)]}
    columns = tuple(dict.fromkeys([*shared, *(column for _, fields in records for column in fields)]))
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} different fields. Keep only those that are needed.")
    if all(re.fullmatch(r"(f|column_?)?\d+", column) for column in columns):  # made from a file with no header
        lines = [(n, [fields.get(column, "") for column in columns]) for n, (_, fields) in enumerate(records, 1)]
        if unheaded := _unheaded_choices([line for line in lines if any(line[1])], name, "row"):
            return unheaded
    filled = ((place, {column: cell for column, cell in fields.items() if cell}) for place, fields in records)
    rows = tuple(FileRow(place, shared | cells) for place, cells in filled if cells)
    beside = [field for field in about if field not in shared]
    notes = (f"The fields beside the list of questions are not used: {quoted(beside)}.",) if beside else ()
    return FileTable(name, columns, rows, "point", notes)


def quoted(texts: list[str]) -> str:
    shown = ", ".join(f"“{text[:60]}”" for text in texts[:20])
    return shown if len(texts) <= 20 else f"{shown} and {len(texts) - 20:,} more"


def _known_names(cells: Iterable[FileValue]) -> int:
    return sum(isinstance(cell, str) and len(cell) < 40 and plain_name(cell) in _KNOWN for cell in cells)


def _filled(line: FileLine) -> list[str]:
    return [str(cell) for cell in line[1] if cell]


def _from_workbook(sheets: dict[str, list[FileLine]], name: str) -> FileTable:
    """Reads the one sheet with the most column names in its header."""
    merit = {title: _merit(lines) for title, lines in sheets.items() if lines}
    best = [title for title in merit if merit[title] == max(merit.values())]
    if len(best) > 1:
        found = ", ".join(f"“{title}”" for title in best)
        raise InputError(f"{name} has several sheets that could hold the questions: {found}. Hide or delete the rest.")
    if not best:
        return FileTable(name, ())
    table = _below_header(sheets[best[0]], name, "row")
    if others := [title for title in merit if title != best[0]]:
        return replace(table, notes=(f"Only the sheet “{best[0]}” is read, and not {quoted(others)}.", *table.notes))
    return table


def _merit(lines: list[FileLine]) -> tuple[int, bool]:
    names = max(_known_names(cells) for _, cells in lines[:HEAD_ROWS])
    with suppress(InputError):
        if _unheaded_choices(lines[:HEAD_ROWS], "", "row"):
            names = 2
    return min(2, names), len(lines) > 1


def _below_header(lines: list[FileLine], name: str, unit: str) -> FileTable:
    if not lines:
        return FileTable(name, ())
    if unheaded := _unheaded_choices(lines, name, unit):
        return unheaded
    at = _header_index(lines, name, unit)
    _, header = lines[max(at, 0)]
    if at < 0:  # a plain list, whose first row shows which column holds the questions
        header = ["question" if cell else "" for cell in header]
    body = [line for line in lines[at + 1 :] if not _repeats_header(line[1], header)]
    notes = _left_out([*lines[: max(at, 0)], *_drop_notes(body, name, unit)])
    seen: Counter[str] = Counter()
    columns: dict[int, str] = {}
    for index, cell in enumerate(header):
        if cell and isinstance(cell, str):
            seen[cell] += 1
            columns[index] = cell if seen[cell] == 1 else f"{cell} ({seen[cell]})"
    must_be_empty_from = len(header)
    if 2 * sum(len(cells) <= len(header) for _, cells in body) > len(body):
        must_be_empty_from -= 1  # where most lines fit, a stray separator may have pushed out an empty last cell
    rows = []
    unnamed: set[int] = set()
    for number, cells in body:
        if unit == "line" and len(cells) > len(header) and any(cells[must_be_empty_from:]):
            raise InputError(
                f"{name}, line {number} has {len(cells)} cells, but the header has {len(header)}. "
                'Put quotes around a cell that holds the separator, as in "1,200", or name the extra column.'
            )
        if named := {columns[index]: cell for index, cell in enumerate(cells) if cell and index in columns}:
            rows.append(FileRow(f"{unit} {number}", named))
        unnamed.update(index for index, cell in enumerate(cells) if cell and index not in columns)
    if unnamed:
        numbers = ", ".join(str(index + 1) for index in sorted(unnamed)[:20])
        notes += (f"A column without a name is not used. Counted from the left, that is number {numbers}.",)
    return FileTable(name, tuple(columns.values()), tuple(rows), notes=notes)


def _left_out(lines: list[FileLine]) -> tuple[str, ...]:
    if not lines:
        return ()
    return (f"Left out as a title or a note: {quoted([', '.join(_filled(line)) for line in lines])}.",)


def _unheaded_choices(lines: list[FileLine], name: str, unit: str) -> FileTable | None:
    """The table of a file with no header, if its rows are a question, its choices and the right one's letter."""
    at = next((index for index, line in enumerate(lines[:HEAD_ROWS]) if len(_filled(line)) > 2), None)
    if at is None:
        return None
    filled = [index for index, cell in enumerate(lines[at][1]) if cell]
    first, last = filled[0], filled[-1]
    letters = list(ascii_uppercase[: last - first - 1])

    def fits(line: FileLine) -> bool:
        cells = line[1]
        return len(cells) > last and str(cells[last]).upper() in letters and not any(cells[last + 1 :])

    def opens_with_question(line: FileLine) -> bool:
        """Whether the row's first cell is a question, and not an id or a subject."""
        opening, second = str(line[1][first]), str(line[1][first + 1])
        return "?" in opening or not (re.fullmatch(r"[\w./-]*", opening, re.ASCII) or second.endswith("?"))

    body = lines[at:]
    if len(letters) < 2 or not fits(body[0]) or _known_names(body[0][1][first : first + 1]):
        return None
    if 2 * sum(fits(line) and opens_with_question(line) for line in body) <= len(body):
        return None
    notes = _left_out([*lines[:at], *_drop_notes(body, name, unit)])
    columns = ("question", *(f"option {letter}" for letter in letters), "answer")
    rows = []
    for line in body:
        if not fits(line):
            raise InputError(
                f"{name}, {unit} {line[0]} is not a question, {len(letters)} choices and a letter, as the other "
                f"{unit}s are. Correct it, or add a header."
            )
        cells = zip(columns, line[1][first:], strict=False)
        rows.append(FileRow(f"{unit} {line[0]}", {column: cell for column, cell in cells if cell}))
    said = f"There is no header, so each {unit} is read as a question, {len(letters)} choices and the right letter."
    return FileTable(name, columns, tuple(rows), notes=(said, *notes))


def _repeats_header(cells: Sequence[FileValue], header: Sequence[FileValue]) -> bool:
    """Whether a row repeats the header, as in files that were joined. Letter case and a byte order mark can differ."""
    return len(cells) == len(header) and all(
        str(cell).strip('\ufeff"').casefold() == str(name).casefold() for cell, name in zip(cells, header, strict=True)
    )


def _header_index(lines: list[FileLine], name: str, unit: str) -> int:
    """Where the header is, or -1 for a plain list of questions."""
    head = lines[:HEAD_ROWS]
    names = [_known_names(cells) for _, cells in head]
    widths = [len(_filled(line)) for line in head]
    at = max(range(len(head)), key=lambda index: (names[index], widths[index]))
    if at + 1 < len(head) and 1 < names[at] == names[at + 1] == widths[at + 1]:
        at += 1  # the first was a title, such as "Questions, answers"
    # One known word could be a key in a file with no header, so what is above it has to look like a title.
    titled = all(widths[i] < max(2, widths[at]) and not _filled(head[i])[0].endswith("?") for i in range(at))
    if names[at] > 1 or (names[at] and titled and (widths[at] > 1 or 2 * widths.count(1) > len(head))):
        return at
    at = next((index for index, width in enumerate(widths) if width > 1), 0)
    first = _filled(head[at])
    sentence = any(re.search(r"[?？。]|\w\s.*[.!]$", cell[-300:], re.DOTALL) for cell in first)
    set_apart = len(head) > 2 and _follows_gap(head, 1, unit) and not _follows_gap(head, 2, unit)
    if len(first) == 1 and sentence and not set_apart:
        return -1
    if not sentence and (len(first) > 1 or first[0].isidentifier()):
        return at
    if len(first) == 1:
        problem, example = f"“{first[0][:60]}” could be a title or a question", "question"
    else:
        problem, example = "there is no header", "question, answer, category; or question, A, B, C, D, answer"
    raise InputError(f"{name}, {unit} {head[at][0]}: {problem}. Add a header ({example}) above the first question.")


def _drop_notes(body: list[FileLine], name: str, unit: str) -> list[FileLine]:
    """Takes the remarks from below the table, and refuses a last row that may be one or a question with no key."""
    widths = [len(_filled(line)) for line in body]
    end = len(body)
    while end > 1:
        first, *rest = _filled(body[end - 1])
        is_note = _NOTE.fullmatch(first) if rest else _NOTE.match(first)
        if "?" in first or not is_note:
            break
        end -= 1
    remarks = []
    if end < len(body) and (min(widths[:end]) > 1 or _follows_gap(body, end, unit)):
        remarks = body[end:]
        del body[end:], widths[end:]
    lone = widths.index(1) if 1 in widths else 0
    if not (lone and max(widths[lone:]) == 1 and _follows_gap(body, lone, unit)):
        return remarks
    text = _filled(body[lone])[0]
    if "?" not in text:
        raise InputError(
            f"{name}, {unit} {body[lone][0]}: “{text[:60]}” could be a note or a question without a key. "
            f"Delete it if it is a note, or else the empty {unit} above it."
        )
    return remarks


def _follows_gap(lines: list[FileLine], index: int, unit: str) -> bool:
    """Whether an empty row comes before this one."""
    breaks = sum(cell.count("\n") for cell in _filled(lines[index - 1])) if unit == "line" else 0
    return lines[index][0] > lines[index - 1][0] + breaks + 1
