"""Reads several files as one table, for sets that have a file for each subject or for each question."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath

from massgen_core.config.limits import MAX_QUESTIONS, MAX_UPLOAD_BYTES
from massgen_core.errors import InputError
from massgen_core.questions.names import is_named
from massgen_core.questions.tables import SUFFIXES, FileRow, FileTable, quoted, read_table
from massgen_core.questions.values import check_count


def table_at(path: Path) -> FileTable:
    """A file's table, or that of all the files in and below a folder."""
    if not path.is_dir():
        with path.open("rb") as opened:
            return read_table(opened.read(MAX_UPLOAD_BYTES + 1), path.name)
    name = path.resolve().name
    files = sorted(_files_below(path, name))
    readable = [file for file in files if file.suffix.lower() in SUFFIXES]
    others = [file.name for file in files if file.suffix.lower() not in SUFFIXES]
    if not readable:
        raise InputError(f"{path} is a folder with no CSV, XLSX, JSON, JSONL or Parquet file. Give the path of one.")
    _check_bytes(sum(file.stat().st_size for file in readable), name)
    table = joined_table(((file.relative_to(path).as_posix(), file.read_bytes()) for file in readable), name)
    if others:
        return replace(table, notes=(*table.notes, f"Files of other kinds are not read: {quoted(others)}."))
    return table


def joined_table(files: Iterable[tuple[str, bytes]], name: str) -> FileTable:
    """Reads `files`, which are names and contents, as one table. A file's name is its category if no column is."""
    tables: list[FileTable] = []
    size = rows = 0
    for file_name, content in files:
        size += len(content)
        _check_bytes(size, name)
        tables.append(read_table(content, file_name))
        rows += len(tables[-1].rows)
        check_count(rows, name)
    widest = max(tables, key=lambda table: len(table.columns))
    for table in tables:
        if not set(table.columns) <= set(widest.columns):
            raise InputError(f"{name}: {widest.name} and {table.name} have different columns. Use them one at a time.")
    columns = widest.columns
    by_name = not any(is_named(column, "category") for column in columns)
    if by_name:
        columns += ("category",)
    marks = {table.decimal_mark for table in tables}
    return FileTable(
        name,
        columns,
        tuple(row for table in tables for row in _rows(table, by_name)),
        marks.pop() if len(marks) == 1 else "unknown",
        tuple(dict.fromkeys(note for table in tables for note in table.notes)),
    )


def _rows(table: FileTable, with_category: bool) -> Iterator[FileRow]:
    path = PurePath(table.name)
    category = path.parent.name if len(table.rows) == 1 else path.stem
    for row in table.rows:
        cells = row.cells
        if with_category and category:
            cells = cells | {"category": category}
        yield FileRow(f"{table.name}, {row.place}", cells)


def _files_below(folder: Path, name: str) -> Iterator[Path]:
    for number, path in enumerate(folder.rglob("*")):
        if number > 2 * MAX_QUESTIONS:
            raise InputError(f"{name} holds too many files. Give the folder that has only the questions.")
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and not hidden:
            yield path


def _check_bytes(size: int, name: str) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise InputError(f"{name} holds more than the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB. Use fewer files.")
