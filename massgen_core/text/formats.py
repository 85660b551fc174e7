"""Numbers, lists, names, times and money as people write them, and small conversions of text."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""Matches the characters that XML cannot hold, and the control characters that a terminal would obey."""

MOST_LABEL_CHARS = 120

_ORDINALS = ("First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth", "Tenth")
_NUMBERS = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def in_words(number: int) -> str:
    """Spells out a number up to ten, and gives a larger one in digits."""
    return _NUMBERS[number] if number < len(_NUMBERS) else str(number)


def ordinal(number: int) -> str:
    if number > len(_ORDINALS):
        return f"No. {number}"
    return _ORDINALS[number - 1]


def basename(model: str) -> str:
    """A model's name without its publisher or folder."""
    return model.replace("\\", "/").rpartition("/")[2]


def clipped(text: str, most: int) -> str:
    """Puts `text` on one line and, if it has more than `most` characters, cuts it after a word and adds "…"."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[:most].rsplit(' ', 1)[0].rstrip(',;:')}…"


def storable(text: str) -> str:
    """Replaces each surrogate with "?". JSON and file names can hold one, but UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def with_surrogates_joined(text: str) -> str:
    """Joins the surrogate pairs in a model's reply into characters, and replaces a lone half with U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def parsed_json(text: str, otherwise: object = None) -> Any:
    """The value that `text` holds, or `otherwise` if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return otherwise


def as_label(words: str) -> str:
    """Tidies a model's name for a position or an idea, so that it can be shown on one line."""
    label = " ".join(words.replace("**", "").split()).strip(' ."“”')
    if len(label) > MOST_LABEL_CHARS:
        label = clipped(label, MOST_LABEL_CHARS - 1)
    first_word = label.partition(" ")[0]
    if first_word.isalpha() and first_word.islower() and len(first_word) > 1:
        return label[0].upper() + label[1:]
    return label


def plural(number: float, one: str, many: str = "") -> str:
    """Chooses the words that agree with `number`, such as "was" or "were". By default `many` is `one` with an s."""
    return one if number == 1 else many or f"{one}s"


def count(number: int, one: str, many: str = "") -> str:
    """Gives a number with its noun, such as "1 agent" or "1,200 replies"."""
    return f"{number:,} {plural(number, one, many)}"


def count_in_words(number: int, one: str, many: str = "") -> str:
    """Gives a number in words with its noun, such as "one agent" or "three agents"."""
    return f"{in_words(number)} {plural(number, one, many)}"


def points(earned: float) -> str:
    """Formats the points earned in a ranking, which can include a half."""
    return f"{earned:g} {plural(earned, 'point')}"


def listed(items: Sequence[str]) -> str:
    all_but_last = ", ".join(items[:-1])
    return " and ".join(part for part in (all_but_last, *items[-1:]) if part)


def score(votes: Iterable[int]) -> str:
    """Formats vote counts as a score, such as 2–1 or 3–0."""
    ranked = sorted(votes, reverse=True)
    if len(ranked) < 2:
        ranked.append(0)
    return "–".join(map(str, ranked))


def duration(seconds: float) -> str:
    whole = round(seconds)
    if whole >= 3600:
        return f"{whole // 3600} h {whole % 3600 // 60} min"
    if whole >= 60:
        return f"{whole // 60} min {whole % 60} s"
    if seconds >= 9.95:
        return f"{whole} s"
    return f"{seconds:.1f} s"


def dollars(cost_usd: float | None) -> str:
    if cost_usd is None:
        return "cost unknown"
    if cost_usd == 0:
        return "no cost"
    if cost_usd < 0.001:
        return "under $0.001"
    if cost_usd < 1:
        return f"${cost_usd:.3f}"
    return f"${cost_usd:,.2f}"
