"""A file's text, with labels for its pages and a mark wherever something could not be read."""

import re
from collections import defaultdict
from dataclasses import dataclass

from massgen_core.text.formats import clipped, count, listed

PLACE = re.compile(r"^\[((?:Page|Slide|Sheet) [^\n]*)\]$", re.MULTILINE)
"""Matches the line that opens a page, a slide or a sheet."""

_OUR_WORDS = re.compile(rf"{PLACE.pattern}|\[Not read: [^]]*\]|\[(Header|Footer)\]|Row \d+:", re.MULTILINE)
_MOST_PLACES = 8
_MOST_REPEATED_CHARS = 100
_MOST_DESCRIPTION_CHARS = 300


class UnreadableError(Exception):
    """A file gives no text. The message is what follows the file's name, as in "is locked"."""


@dataclass(frozen=True)
class DocumentText:
    text: str
    unread: str = ""
    """What the text lacks, such as "2 pictures and 1 scanned page (4)"."""
    is_cut: bool = False
    """Whether reading stopped at the length that was asked for."""


class Gaps:
    """Counts the parts of one file that cannot be read."""

    def __init__(self) -> None:
        self._places: defaultdict[str, list[str]] = defaultdict(list)

    def mark(self, noun: str, place: str = "", description: str = "") -> str:
        """Counts one part that cannot be read, and returns the mark that replaces it in the text."""
        self._places[noun].append(place)
        about = clipped(description, _MOST_DESCRIPTION_CHARS).replace("]", ")")
        return f"[Not read: {noun}, {about}]" if about else f"[Not read: {noun}]"

    def __str__(self) -> str:
        phrases = []
        for noun, places in self._places.items():
            named = list(dict.fromkeys(filter(None, places)))
            some = ", ".join(named[:_MOST_PLACES]) + (", …" if len(named) > _MOST_PLACES else "")
            phrases.append(count(len(places), noun) + (f" ({some})" if some else ""))
        return listed(phrases)


def unread_warning(name: str, unread: str, who: str = "The agents") -> str:
    return f"{who} are given {name} without {unread}."


def repeated(text: str) -> str:
    """What a cell that is merged downwards says in each later row, so that the row stands alone."""
    return text if len(text) <= _MOST_REPEATED_CHARS else "(as above)"


def has_words(text: str) -> bool:
    """Whether the text holds anything beside our own labels and marks."""
    return re.search(r"[^\s|]", _OUR_WORDS.sub("", text)) is not None
