"""Reads a Parquet file as records, after measuring what it would unpack to."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from massgen_core.errors import InputError
from massgen_core.questions.shapes import Unusable, cells_of, plain_text
from massgen_core.questions.values import MAX_UNPACKED_BYTES, FileRecord, check_count

_MAX_VALUES = 10_000_000  # a run of equal values takes no room in the file


def parquet_records(content: bytes, name: str) -> list[FileRecord]:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        check_count(file.metadata.num_rows, name)
        _check_size(content, file.metadata, name)
        table = file.read(use_threads=False)
        classes = _class_names(table.schema)
        columns = {
            field: _values(column, classes.get(field, {}))
            for field, column in zip(table.column_names, table.columns, strict=True)
        }
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise InputError(
            f"{name} cannot be opened: it is damaged, encrypted or not a Parquet file. Download or export it again."
        ) from None
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [(f"row {number}", cells_of(row)) for number, row in enumerate(rows, 1)]


def _check_size(content: bytes, metadata: Any, name: str) -> None:
    too_large = InputError(f"{name} is over {MAX_UNPACKED_BYTES // 10**6} MB unpacked. Keep fewer rows or columns.")
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(metadata.num_columns)]
    if sum(chunk.total_uncompressed_size for chunk in chunks) > MAX_UNPACKED_BYTES:
        raise too_large
    if sum(chunk.num_values for chunk in chunks) > _MAX_VALUES:
        raise InputError(f"{name} holds more than {_MAX_VALUES:,} values. Keep fewer rows or columns.")
    total = 0
    for size in _unpacked_sizes(content, metadata):
        total += size
        if total > MAX_UNPACKED_BYTES:
            raise too_large


def _unpacked_sizes(content: bytes, metadata: Any) -> Iterator[int]:
    """Measures each column chunk as unpacked. The stated sizes fall short, as one stored text can fill every row."""
    plain = pq.ParquetFile(pa.BufferReader(content)).reader
    coded = pq.ParquetFile(pa.BufferReader(content), read_dictionary=range(metadata.num_columns)).reader
    for group in range(metadata.num_row_groups):
        for index in range(metadata.num_columns):
            chunk, column = metadata.row_group(group).column(index), metadata.schema.column(index)
            if chunk.physical_type != "BYTE_ARRAY":
                yield chunk.num_values * max(column.length, 0)
            elif not any(encoding.startswith("DELTA") for encoding in chunk.encodings):
                yield sum(map(_text_bytes, coded.read_row_group(group, [index]).column(0).chunks))
            elif "DELTA_BYTE_ARRAY" not in chunk.encodings and not chunk.has_dictionary_page:
                yield chunk.total_uncompressed_size
            elif column.max_repetition_level:
                yield chunk.num_values * chunk.total_uncompressed_size  # the worst case, as no less than a row is read
            else:
                # Arrow cannot keep these coded. No text is longer than its chunk, so this many rows are safe to unpack.
                rows = max(1, MAX_UNPACKED_BYTES // max(chunk.total_uncompressed_size, 1) // 4)
                yield from (batch.nbytes for batch in plain.iter_batches(rows, [group], [index]))


def _text_bytes(array: Any) -> int:
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices), min_count=0).as_py())
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    if pa.types.is_nested(array.type):
        return _text_bytes(array.values)
    return int(array.nbytes)


def _class_names(schema: Any) -> dict[str, dict[str, str]]:
    """The names of each Hugging Face label column's classes. The table itself holds only their numbers."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            field: {"-1": "", **{str(number): str(label) for number, label in enumerate(feature["names"])}}
            for field, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    return {}


def _values(column: Any, classes: dict[str, str]) -> list[Any]:
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # a direct cast would make 0.1 into 0.10000000149
    values = [_as_json(value) for value in column.to_pylist(maps_as_pydicts="lossy")]
    if classes and pa.types.is_integer(column.type):
        return [classes.get(value, value) for value in values]
    return values


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if isinstance(value, dict):
        return {str(field): _as_json(item) for field, item in value.items()}
    if isinstance(value, bytes):
        return Unusable("holds binary data, such as an image. Only text can be sent.")
    if isinstance(value, float) and math.isnan(value):
        return None
    return plain_text(value)
