"""Finds the JSON in a model's reply, with or without words or a code fence around it.

Trailing commas, comments, single quotes and bare keys are accepted, as in JSON5. Nothing is completed or repaired, so
an object that breaks off is not read.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import json5

from massgen_core.text.formats import with_surrogates_joined

_OPENING = re.compile(r"""\{(?=\s*(?:["']|/[/*]|\w+\s*:))""")
_LENIENT_CHARS = 30_000
"""How much of one reply json5 may read, since it is several hundred times slower than `json`."""
_LEAST_CHARGE = 500
_DECODER = json.JSONDecoder(strict=False)


class JsonObject(NamedTuple):
    fields: dict[str, Any]
    """The object's fields, with the keys in lower case at every depth."""
    start: int
    end: int


def json_objects(reply: str) -> Iterator[JsonObject]:
    """Yields a reply's outermost JSON objects, in order."""
    at, allowance = 0, _LENIENT_CHARS
    while allowance > 0 and (opening := _OPENING.search(reply, at)):
        start = opening.start()
        try:
            try:
                value, at = _DECODER.raw_decode(reply, start)
            except ValueError:
                value, _, length = json5.parse(reply[start : start + allowance], strict=False, consume_trailing=False)
                at, allowance = start + max(length, 1), allowance - max(length, _LEAST_CHARGE)
            if value:
                yield JsonObject(_folded(value), start, at)
        except RecursionError:
            return


def objects_with(value: Any, *keys: str) -> Iterator[dict[str, Any]]:
    """The outermost objects in `value` that have one of `keys`, since a model can wrap what was asked for."""
    pending = [value]
    while pending:
        each = pending.pop()
        if isinstance(each, dict) and not each.keys().isdisjoint(keys):
            yield each
        elif isinstance(each, dict | list):
            pending += reversed(each.values() if isinstance(each, dict) else each)


def field(fields: dict[str, Any], *keys: str) -> Any:
    """The value of the first of `keys` that has one, or `None`."""
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def reason_in(fields: dict[str, Any]) -> str:
    """The reason that an object gives, under any of the names that models use for it."""
    reason = field(fields, "reason", "reasoning", "reasons", "rationale", "explanation", "justification")
    return " ".join(each for each in (reason if isinstance(reason, list) else [reason]) if isinstance(each, str))


def _folded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.strip().lower(): _folded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_folded(each) for each in value]
    if isinstance(value, str):  # an escape can spell half a character, which cannot be stored
        return with_surrogates_joined(value)
    return value
