"""Reads each row of a table as a question: what is sent, its choices and what its key cell says."""

import ast
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_uppercase

from massgen_core.errors import InputError
from massgen_core.questions.columns import ColumnRoles
from massgen_core.questions.names import ALTERNATIVES, holds_wrong_answers, own_name
from massgen_core.questions.shapes import ChatCell, ChoiceList, Unusable, tidy
from massgen_core.questions.tables import FileRow, FileTable
from massgen_core.text.formats import count

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_WRITTEN_ITEM = re.compile(rf"{_QUOTED}|-?[\d.]++")
_WRITTEN_LIST = re.compile(rf"\[\s*+(?:(?:{_WRITTEN_ITEM.pattern})[,\s]*+)++\]")


@dataclass
class DraftQuestion:
    """A question as read from its row, before its choices are lettered and its key is written out."""

    place: str
    parts: list[str]
    """The context and the question."""
    choices: ChoiceList
    keys: tuple[str, ...]
    category: str
    needs_every_key: bool = False
    """Whether several keys are a set of choices, and not alternatives."""


class ReadingNotes:
    """What a person should know of how a file was read. Each thing is said once, with where it first occurs."""

    def __init__(self) -> None:
        self._places: dict[str, list[str]] = {}

    def add(self, sentence: str, place: str = "") -> None:
        self._places.setdefault(sentence, []).append(place)

    def sentences(self) -> tuple[str, ...]:
        return tuple(sentence + _where(places) for sentence, places in self._places.items())


def _where(places: list[str]) -> str:
    if not places[0]:
        return ""
    if len(places) == 1:
        return f" See {places[0]}."
    return f" See {places[0]} and {count(len(places) - 1, 'other')}."


def entries_of(table: FileTable, roles: ColumnRoles, notes: ReadingNotes) -> list[DraftQuestion]:
    entries = []
    for row in table.rows:
        try:
            entry = _entry(row, roles, notes)
        except InputError as error:
            raise InputError(f"{table.name}, {row.place}: {error}") from None
        if entry:
            entries.append(entry)
        else:
            notes.add("A row without a question is left out.", row.place)
    if not entries:
        raise InputError(f"{table.name}: the column “{roles.main.question}” is empty. Fill it in, or choose another.")
    return entries


def _entry(row: FileRow, roles: ColumnRoles, notes: ReadingNotes) -> DraftQuestion | None:
    question = _question(row, roles.main.question, notes)
    key_column = roles.main.key or ""
    key_cell = _cell(row, key_column)
    choices: ChoiceList | str
    if isinstance(key_cell, ChoiceList) and key_cell.right is not None:
        keys, choices = key_cell.right, key_cell
    else:
        keys, choices = _items(row, key_column), _choices(row, roles.choices)
    if not question:
        if keys:
            raise InputError(f"the key “{keys[0][:60]}” has no question. Add it, or delete it.")
        return None
    if isinstance(choices, str):
        question, choices = f"{question}\n{choices}", ChoiceList(())
    needs_every_key = len(keys) > 1 and choices.right is None and own_name(key_column) not in ALTERNATIVES
    if needs_every_key and not choices.texts:
        raise InputError(
            f"“{key_column}” is a list of {len(keys)} values, of which one or all could be needed. "
            "If any one of them is right, name the column “answers”; if not, write them as one text."
        )
    if any(map(holds_wrong_answers, roles.choices)):
        choices = ChoiceList(tuple(filter(None, (*keys, *choices.texts))), right=keys)
    elif choices.right is not None and choices is not key_cell and keys:
        choices = ChoiceList(choices.texts)
    keys += tuple(key for column in roles.more_keys for key in _items(row, column))
    context = [part for column in roles.context for part in _items(row, column) if not question.startswith(part)]
    category = ", ".join(_items(row, roles.main.category or ""))
    return DraftQuestion(
        row.place, [*context, question], choices, tuple(dict.fromkeys(keys)), category, needs_every_key
    )


def _cell(row: FileRow, column: str) -> str | tuple[str, ...] | ChoiceList | ChatCell:
    cell = row.cells.get(column, "") if column else ""
    if isinstance(cell, Unusable):
        raise InputError(f"“{column}” {cell.cause_and_fix}")
    return cell


def _items(row: FileRow, column: str) -> tuple[str, ...]:
    cell = _cell(row, column)
    if isinstance(cell, ChoiceList | ChatCell):
        raise InputError(f"“{column}” holds nested JSON. Replace it with plain text, or choose another column.")
    if isinstance(cell, tuple):
        return tuple(filter(None, cell))
    if own_name(column).endswith("correctanswers"):
        return tuple(filter(None, map(str.strip, cell.split(";"))))
    return (cell,) if cell else ()


def _question(row: FileRow, column: str, notes: ReadingNotes) -> str:
    cell = _cell(row, column)
    if isinstance(cell, ChatCell):
        return _chat_as_text(cell, row.place, notes)
    first, *later = _items(row, column) or ("",)
    if later and own_name(column) != "turns":
        raise InputError(f"“{column}” is a list of {len(later) + 1} values. Keep one.")
    if later:
        notes.add("Only the first of a question's turns is asked.", row.place)
    return first


def _chat_as_text(chat: ChatCell, place: str, notes: ReadingNotes) -> str:
    turns = [(role, text) for role, text in chat.turns if text]
    while turns and turns[-1][0] == "assistant":
        turns.pop()
        notes.add("The assistant's reply that ends a chat is not sent, since it gives away the answer.", place)
    if len(turns) > 1:
        notes.add("The messages of a chat are sent as one prompt, in their order.")
    if all(role != "assistant" for role, _ in turns):
        return "\n\n".join(text for _, text in turns)
    speakers = {"system": "", "user": "User: ", "assistant": "Assistant: "}
    return "\n\n".join(speakers[role] + text for role, text in turns)


def _choices(row: FileRow, columns: tuple[str, ...]) -> ChoiceList | str:
    """A row's choices, or the text of a cell that holds them in a layout of its own."""
    if len(columns) != 1 or holds_wrong_answers(columns[0]):
        return ChoiceList(tuple(text for column in columns for text in _items(row, column) or ("",)))
    cell = _cell(row, columns[0])
    if isinstance(cell, ChoiceList):
        return cell
    if isinstance(cell, str) and cell:
        return _written_list(cell) or cell
    return ChoiceList(cell if isinstance(cell, tuple) else _items(row, columns[0]))


def _written_list(text: str) -> ChoiceList | None:
    """A list as it is written into a CSV file: as JSON, by Python, or by NumPy, which leaves out the commas."""
    if not _WRITTEN_LIST.fullmatch(text):
        return None
    items = _WRITTEN_ITEM.findall(text)[: len(ascii_uppercase) + 1]
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):  # about TeX's backslashes
        return ChoiceList(tuple(tidy(ast.literal_eval(item)) if item[0] in "'\"" else item for item in items))
    return None
