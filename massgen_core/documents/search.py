"""Finds a phrase in a file's text, however the file breaks its lines and curls its quotation marks."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator

from massgen_core.documents.document import PLACE

_AROUND_CHARS = 100
_STRETCH_CHARS, _OVERLAP_CHARS = 200_000, 10_000
_ALIKE = ("'‘’", '"“”', "-‐‑–−")


def matches_in(text: str, phrase: str) -> Iterator[str]:
    """Yields each passage that holds the phrase, with its page or line, its offset and the words around it."""
    places: list[re.Match[str]] | None = None
    line, counted_to, shown_to = 1, 0, 0
    for match in _found(_pattern(phrase), text):
        if match.end() <= shown_to:
            continue
        if places is None:
            places = list(PLACE.finditer(text))
        line, counted_to = line + text.count("\n", counted_to, match.start()), match.start()
        index = bisect_right(places, match.start(), key=re.Match.start)
        place = places[index - 1][1] if index else f"line {line}"
        earliest, latest = max(0, match.start() - _AROUND_CHARS), match.end() + _AROUND_CHARS
        start = max(earliest, text.rfind("\n", earliest, match.start()) + 1)
        passage = text[start : match.end()] + text[match.end() : latest].partition("\n")[0]
        shown_to = start + len(passage)
        yield f"{place[0].lower()}{place[1:]}: {' '.join(passage.split())} [start={start}]"


def _pattern(phrase: str) -> re.Pattern[str]:
    """A pattern for the phrase that allows any space between words, and a hyphen inside one, as in a PDF."""
    words = unicodedata.normalize("NFC", phrase).split() or [phrase]
    spelt = (r"[-\xad]?".join(map(_letter, word)) for word in words)
    return re.compile(r"\s+".join(spelt), re.IGNORECASE)


def _letter(letter: str) -> str:
    return next((f"[{alike}]" for alike in _ALIKE if letter in alike), re.escape(letter))


def _found(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Searches the text a part at a time, since no other thread runs during one search."""
    for start in range(0, len(text), _STRETCH_CHARS):
        end = start + _STRETCH_CHARS
        yield from (match for match in pattern.finditer(text, start, end + _OVERLAP_CHARS) if match.start() < end)
