"""Letters each question's choices, and works out which of them its key names."""

import hashlib
import re
from collections.abc import Callable
from string import ascii_uppercase

from massgen_core.errors import InputError
from massgen_core.questions.entries import DraftQuestion, ReadingNotes
from massgen_core.questions.names import own_name
from massgen_core.questions.shapes import ChoiceList
from massgen_core.questions.tables import FileTable

_LETTER = re.compile(r"\(([A-Z])\)|([A-Z])\)?")
_LABELLED = re.compile(r"(?:\(([A-Za-z])\)|([A-Za-z]) ?(?:\)|[.:](?=\s)))\s*(.*)", re.DOTALL)
_SELF_EVIDENT = re.compile(r"yes|no|true|false|\(?[A-Z]\)?", re.IGNORECASE)
_MMLU = {"question", "subject", "choices", "answer"}

_KeyRule = Callable[[str, ChoiceList], int | None]
"""A way to read keys, which gives the position of the choice that a key names."""


def letter_choices(table: FileTable, entries: list[DraftQuestion], notes: ReadingNotes) -> None:
    """Settles the choices that each question shows, and rewrites its keys as letters such as `(B)` where it can."""
    for entry in entries:
        if len(entry.choices.texts) > len(ascii_uppercase):
            raise InputError(f"{table.name}, {entry.place} has more choices than the letters A to Z. Remove some.")
    _letter_scored([entry for entry in entries if entry.choices.right is not None], notes)
    listed = [entry for entry in entries if entry.choices.right is None and entry.choices.texts]
    for entry in listed:
        entry.choices = ChoiceList(_without_letters(entry.choices.texts), entry.choices.labels)
        if "" in entry.choices.texts[: len(tuple(filter(None, entry.choices.texts)))]:
            notes.add("A question has an empty choice among its others.", entry.place)
    keyed = [entry for entry in listed if entry.keys]
    if rule := _key_rule_for(table, keyed, notes):
        for entry in keyed:
            _letter_keys(entry, [rule(key, entry.choices) or 0 for key in entry.keys])
    else:
        _check_each(table, [entry for entry in keyed if any(entry.choices.texts)], notes)


def _letter_keys(entry: DraftQuestion, positions: list[int]) -> None:
    letters = [ascii_uppercase[position] for position in sorted(set(positions))]
    if entry.needs_every_key and len(letters) > 1:
        entry.keys = (", ".join(letters),)
    else:
        entry.keys = tuple(f"({letter})" for letter in letters)


def _letter_scored(entries: list[DraftQuestion], notes: ReadingNotes) -> None:
    lettered = []
    for entry in entries:
        if all(_SELF_EVIDENT.fullmatch(text) for text in entry.choices.texts):
            entry.choices = ChoiceList((), right=())  # the question asks for yes or no, or has lettered them itself
        else:
            lettered.append(entry)
    marked = [entry.choices for entry in lettered if entry.choices.right]
    gives_away = bool(marked) and all(choices.texts[0] in (choices.right or ()) for choices in marked)
    if gives_away:
        notes.add(
            "The right choice always comes first in the file, so the choices are shuffled, the same way each time."
        )
    for entry in lettered:
        texts = entry.choices.texts
        if gives_away:
            texts = _shuffled(texts, entry.parts[-1])
        entry.choices = ChoiceList(texts, right=entry.choices.right)
        _letter_keys(entry, [position for position, text in enumerate(texts) if text in entry.keys])
        if len(entry.keys) > 1:
            notes.add("Where several choices are right, any one of them counts.", entry.place)


def _shuffled(texts: tuple[str, ...], question: str) -> tuple[str, ...]:
    """Shuffles choices in an order that follows from the question alone, so a study finds its finished runs again."""
    return tuple(sorted(texts, key=lambda text: hashlib.sha256(f"{question}\n{text}".encode()).digest()))


def _without_letters(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Removes the file's own letters, as in `A) red`. `A)red` and `A. Lincoln` count only if every choice has one."""
    for _ in range(2):  # some files letter their choices twice
        letters, rests = zip(*map(_labelled, texts), strict=True)
        if len(texts) > 1 and "".join(letters) == ascii_uppercase[: len(texts)] and any(rests):
            texts = rests
    return tuple(re.sub(rf"^\(?{letter}\)\s+", "", text) for letter, text in zip(ascii_uppercase, texts, strict=False))


def _labelled(text: str) -> tuple[str, str]:
    """The letter that a text opens with, and the rest."""
    if match := _LABELLED.fullmatch(text):
        return (match[1] or match[2]).upper(), match[3]
    return "", text


def _by_label(key: str, choices: ChoiceList) -> int | None:
    if key in choices.labels:
        return choices.labels.index(key)
    if match := _LETTER.fullmatch(key.upper()):
        return _within(ascii_uppercase.index(match[1] or match[2]), choices)
    return None


def _by_text(key: str, choices: ChoiceList) -> int | None:
    return choices.texts.index(key) if key in choices.texts else None


def _from_zero(key: str, choices: ChoiceList, first: int = 0) -> int | None:
    if match := re.fullmatch(r"(\d\d?)(\.0)?", key):
        return _within(int(match[1]) - first, choices)
    return None


def _from_one(key: str, choices: ChoiceList) -> int | None:
    return _from_zero(key, choices, first=1)


def _within(position: int, choices: ChoiceList) -> int | None:
    return position if 0 <= position < len(choices.texts) else None


def _key_rule_for(table: FileTable, entries: list[DraftQuestion], notes: ReadingNotes) -> _KeyRule | None:
    """The one way to read the keys that fits the whole file. Two that fit and disagree are an error."""
    keys = [(key, entry) for entry in entries for key in entry.keys]
    fitting: dict[_KeyRule, list[int | None]] = {}
    for rule in (_by_label, _by_text, _from_zero, _from_one):
        positions = [rule(key, entry.choices) for key, entry in keys]
        if None not in positions and positions not in fitting.values():
            fitting[rule] = positions
    if _by_label in fitting:
        return _by_label
    if _from_zero in fitting and set(map(own_name, table.columns)) == _MMLU:
        fitting = {_from_zero: fitting[_from_zero]}
    if len(fitting) > 1:
        differing = (len(set(each)) > 1 for each in zip(*fitting.values(), strict=True))
        key, entry = next(pair for pair, differs in zip(keys, differing, strict=True) if differs)
        problem = "be a choice's text or its position" if _by_text in fitting else "count the choices from 0 or from 1"
        raise InputError(f"{table.name}, {entry.place}: the key “{key}” could {problem}. Write the keys as letters.")
    if _from_zero in fitting:
        notes.add("The keys count the choices from 0, so 0 is (A).")
    if _from_one in fitting:
        notes.add("The keys count the choices from 1, so 1 is (A).")
    return next(iter(fitting), None)


def _check_each(table: FileTable, entries: list[DraftQuestion], notes: ReadingNotes) -> None:
    """Checks keys that follow no one rule. Positions are refused, since they would be graded as numbers."""
    for rule in (_from_zero, _from_one):
        misfits = [entry for entry in entries if any(rule(key, entry.choices) is None for key in entry.keys)]
        strays = [entry for entry in entries if not _names_choices(entry)]
        if strays and 2 * len(misfits) < len(entries):
            entry = (misfits or strays)[0]
            raise InputError(
                f"{table.name}, {entry.place}: the key “{entry.keys[0][:60]}” does not count its choices as the other "
                "keys do. Correct it, or write the keys as letters."
            )
    for entry in entries:
        letter, text = _labelled(entry.keys[0])
        if entry.needs_every_key:
            raise InputError(f"{table.name}, {entry.place}: the key is a list that names no choices. Use letters.")
        if not _names_choices(entry):
            notes.add("A key names none of its question's choices, so no choice may count as right.", entry.place)
        elif letter and not re.match(r"\(?[A-Z]\) ", entry.keys[0]) and text in entry.choices.texts:
            entry.keys = (f"({letter})",)


def _names_choices(entry: DraftQuestion) -> bool:
    texts = {text.casefold() for text in entry.choices.texts}

    def names_one(key: str) -> bool:
        letter, text = _labelled(key)
        by_letter = _by_label(letter or key, entry.choices) is not None
        return by_letter or text.casefold().removesuffix(".0") in texts

    return all(names_one(key) or all(map(names_one, re.split(r", ?| \| ", key))) for key in entry.keys)
