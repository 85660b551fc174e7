"""Reads the cells of a CSV or JSON file as text, remembering where each row was."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from massgen_core.config.limits import MAX_QUESTIONS, MAX_UPLOAD_BYTES
from massgen_core.errors import InputError
from massgen_core.questions.names import is_named
from massgen_core.questions.shapes import FileValue, cells_of, is_chat, tidy

HEAD_ROWS = 30  # how far down a header is looked for
MAX_UNPACKED_BYTES = 4 * MAX_UPLOAD_BYTES  # most of a sheet's XML is markup
MAX_COLUMNS = 1_000  # a cell formatted at the far edge of a sheet makes its row 16,384 wide
_NO_DELIMITER = "\x1f"
_JSON_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{[^\r\n]*\}[ \t]*+[\r\n]\s*+\{")  # often published as .json
_OPENS_A_LIST = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\[[ \t]*+[\r\n]")
_JSON_SLIPS = {
    "```": "Remove the ``` lines, which came with the copied text.",
    "//|#|/\\*": "JSON has no comments. Remove it.",
    "[]}]": "Remove the comma after the last item, or add the missing value.",
}

FileLine = tuple[int, list[FileValue]]
FileRecord = tuple[str, dict[str, FileValue]]


def check_count(count: int, name: str, allowance: int = 0) -> None:
    if count > MAX_QUESTIONS + allowance:
        raise InputError(f"{name} has more than the limit of {MAX_QUESTIONS:,} questions. Split it into smaller sets.")


def csv_lines(
    content: bytes, name: str, known_names: Callable[[Iterable[FileValue]], int]
) -> tuple[list[FileLine], str]:
    """The rows that hold anything, and their delimiter. `known_names` counts the column names in a row."""
    text = _decoded(content, name)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_UPLOAD_BYTES))
    if declared := re.match(r'"?sep=([,;|\t])"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE):
        text = text[declared.end() :]
        delimiter = declared[1]
    else:
        delimiter = _delimiter(text, known_names)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    lines: list[FileLine] = []
    start = 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row) and not re.fullmatch(r"```\w*", "".join(row)):
                lines.append((start, [tidy(cell) for cell in row]))
                check_count(len(lines), name, 2 * HEAD_ROWS)
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {start}: a quote opens a cell and does not close at its end. "
            'Put the whole cell in quotes, and write a quote inside it twice ("").'
        ) from None
    return lines, delimiter


def _delimiter(text: str, known_names: Callable[[Iterable[FileValue]], int]) -> str:
    """The delimiter that uncovers a header, or else splits most rows. csv.Sniffer is misled by commas in prose."""

    def merit(delimiter: str) -> tuple[int, bool, float]:
        reader = csv.reader(io.StringIO(text[:1_000_000], newline=""), delimiter=delimiter)
        rows = list(islice((row for row in reader if "".join(row).strip()), HEAD_ROWS))
        names, wide = max(((known_names(row), len(row) > 1) for row in rows), default=(0, False))
        split = sum(any(not cell.startswith(" ") for cell in row[1:]) for row in rows) / max(len(rows), 1)
        return names, wide and names > 0, 0.5 if delimiter == _NO_DELIMITER else split

    return max(f"\t;,|{_NO_DELIMITER}", key=merit)


def json_file(content: bytes, name: str) -> tuple[list[FileRecord], dict[str, FileValue]]:
    """The items of a JSON list, of an object that holds one, or of JSON Lines; and that object's other fields."""
    items: Iterable[tuple[str, Any]]
    about: dict[str, Any] = {}
    is_one_value = name.lower().endswith(".json") or _OPENS_A_LIST.match(content)
    if is_one_value and not _JSON_LINES.match(content):
        listed, about = _list_in(_parsed(content, name, 1), name)
        check_count(len(listed), name)
        items = ((f"item {number}", item) for number, item in enumerate(listed, 1))
    else:
        lines = enumerate(io.StringIO(_decoded(content, name), newline=None), 1)
        items = ((f"line {number}", _parsed(line.rstrip(), name, number)) for number, line in lines if line.strip())
    records = []
    for count, (place, item) in enumerate(items, 1):
        check_count(count, name)
        if isinstance(item, list):
            raise InputError(f'{name}, {place} is a list. Write each question as text or as {{"question": "…"}}.')
        records.append((place, cells_of(item if isinstance(item, dict) else {"question": item})))
    return records, cells_of(about)


def _list_in(data: Any, name: str) -> tuple[list[Any], dict[str, Any]]:
    if isinstance(data, list):
        return data, {}
    fields = data if isinstance(data, dict) else {}
    lists = {key: value for key, value in fields.items() if isinstance(value, list) and value}
    found = [key for key in lists if key.lower() in ("questions", "examples", "data", "items", "rows")]
    objects = [key for key in lists if isinstance(lists[key][0], dict)]
    found = found or [key for key in objects if not is_named(key, "choices") and not is_chat(lists[key])]
    if not found and any(is_named(key, "question") for key in fields):
        return [fields], {}  # one question, perhaps with its choices or its messages
    if len(found) != 1:
        raise InputError(f'{name} does not hold one list of questions. Write [{{"question": "…"}}, …].')
    return lists[found[0]], {key: value for key, value in fields.items() if key != found[0]}


def _parsed(source: str | bytes, name: str, first_line: int) -> Any:
    try:
        # Numbers stay as written, so that a long key is not rounded. NaN is how pandas writes an empty cell.
        return json.loads(source, parse_int=str, parse_float=str, parse_constant=lambda c: None if c == "NaN" else c)
    except json.JSONDecodeError as error:
        advice = "Correct that line. A .json file holds one list, and a .jsonl file one whole question on each line."
        fix = next((fix for slip, fix in _JSON_SLIPS.items() if re.match(slip, error.doc[error.pos :])), advice)
        raise InputError(f"{name}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg}). {fix}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{name}, line {first_line}: nested too deeply. Use a flat list of questions.") from None


def _decoded(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text. Save it as UTF-8 (in Excel, “CSV UTF-8”).") from None
