"""Finds how long a provider asks us to wait, in an error's headers, its details or its words."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_NUMBER = r"\d{1,9}(?:\.\d+)?"
_SPAN = rf"({_NUMBER}) ?(milliseconds?|ms|hours?|h|minutes?|mins?|m|seconds?|secs?|s)(?![a-z])"
# "Please try again in 1m3.5s", "retry after 7 seconds", and Google's detail `"retryDelay": "37s"`.
_IN_WORDS = re.compile(rf"(?:(?:try again|retry) (?:in|after) |retry_?delay\W+)((?:{_SPAN} ?)+)", re.I)


def stated_wait_s(headers: Mapping[str, str], text: str) -> float | None:
    """The longest wait that is stated, since a provider may round one down. `headers` has lower-case names."""
    waits = [_seconds_in(stated[1]) for stated in _IN_WORDS.finditer(text)]
    in_ms = headers.get("retry-after-ms", "").strip()
    if re.fullmatch(_NUMBER, in_ms):
        waits.append(float(in_ms) / 1000)
    retry_after_s = _retry_after_s(headers.get("retry-after", "").strip())
    if retry_after_s is not None:
        waits.append(retry_after_s)
    return max(waits, default=None)


def _seconds_in(spans: str) -> float:
    seconds = 0.0
    for number, unit in re.findall(_SPAN, spans.lower()):
        if unit.startswith(("ms", "milli")):
            seconds += float(number) / 1000
        else:
            seconds += float(number) * {"h": 3600, "m": 60, "s": 1}[unit[0]]
    return seconds


def _retry_after_s(value: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        wait = parsedate_to_datetime(value) - datetime.now(UTC)
    except (ValueError, TypeError, OverflowError):
        return None
    return max(0.0, wait.total_seconds())
