"""A study's questions, typed or taken from the columns of a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from pydantic import BaseModel, ConfigDict

from massgen_core.config.examples import FOLDER
from massgen_core.config.limits import MAX_PROMPT_CHARS
from massgen_core.errors import InputError
from massgen_core.questions.choices import letter_choices
from massgen_core.questions.columns import ColumnChoice, ColumnRoles, roles_of
from massgen_core.questions.entries import DraftQuestion, ReadingNotes, entries_of
from massgen_core.questions.folders import table_at
from massgen_core.questions.keys import read_checks, written_keys
from massgen_core.questions.names import SPOILERS, holds_wrong_answers, own_name
from massgen_core.questions.tables import FileRow, FileTable
from massgen_core.questions.values import MAX_UNPACKED_BYTES, check_count
from massgen_core.text.formats import storable

STARTER = "@examples/starter"


class Question(BaseModel):
    """One question of a study. It is stored with the study, so a new field needs a default."""

    model_config = ConfigDict(frozen=True)

    text: str
    key: str = ""
    """The right answer as the file gives it, or empty if there is none."""
    category: str = ""


@dataclass(frozen=True)
class QuestionSet:
    """A file's questions, and all that a person should know of how it was read."""

    questions: list[Question]
    columns: ColumnChoice
    unused: tuple[str, ...] = ()
    """The columns that are neither sent nor used as the key or the category."""
    notes: tuple[str, ...] = ()
    """Whole sentences about what was changed, assumed or left out."""


def load_questions(
    source: str | Path, *, question: str | None = None, key: str | None = None, category: str | None = None
) -> tuple[list[Question], ColumnChoice]:
    """Reads questions as `read_questions` does, and returns only them and their columns."""
    found = read_questions(source, question=question, key=key, category=category)
    return found.questions, found.columns


def read_questions(
    source: str | Path,
    *,
    question: str | None = None,
    key: str | None = None,
    category: str | None = None,
    context: Sequence[str] | None = None,
    choices: Sequence[str] | None = None,
) -> QuestionSet:
    """Reads a file, a folder or `@examples/starter`. A column not named is guessed; an empty name means none."""
    path = FOLDER / "questions" / "starter.csv" if str(source).lower() == STARTER else Path(source)
    if path.parts[:1] == ("@examples",):
        raise InputError(f"{source} is not an example set of questions. Use {STARTER}.")
    try:
        table = table_at(path.expanduser())
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(
            f"{source} cannot be read ({cause}). Give the path of a CSV, XLSX, JSON, JSONL or Parquet file."
        ) from None
    roles = roles_of(table, question=question, key=key, category=category, context=context, choices=choices)
    return question_set(table, roles)


def typed_questions(text: str) -> list[Question]:
    """Reads typed questions, one on each line, with an optional key after ` => `."""
    name, rows = "The typed list", []
    for number, line in enumerate(re.split(r"\r\n?|\n", storable(text)), 1):
        if line.strip():
            question, arrow, key = f" {line} ".rpartition(" => ")
            if not arrow:
                question, key = line, ""
            rows.append(FileRow(f"line {number}", {"question": question.strip(), "key": key.strip()}))
            check_count(len(rows), name)
    if not rows:
        return []
    table = FileTable(name, ("question", "key"), tuple(rows))
    return question_set(table, ColumnRoles(ColumnChoice("question", "key"))).questions


def question_set(table: FileTable, roles: ColumnRoles) -> QuestionSet:
    notes = ReadingNotes()
    unused = tuple(column for column in table.columns if column not in roles.used)
    _note_columns(roles, unused, notes)
    entries = entries_of(table, roles, notes)
    if sum(len(part) for entry in entries for part in entry.parts) > MAX_UNPACKED_BYTES:
        raise InputError(f"{table.name}: its prompts come to over {MAX_UNPACKED_BYTES // 10**6} MB. Split it.")
    read_checks(table, roles.main.key or "", entries, notes)
    letter_choices(table, entries, notes)
    keys = written_keys(table, entries, notes)
    spelling = {entry.category.casefold(): entry.category for entry in reversed(entries)}  # the first one is kept
    questions = [
        Question(text=_prompt(table, entry, roles), key=key, category=spelling[entry.category.casefold()])
        for entry, key in zip(entries, keys, strict=True)
    ]
    return QuestionSet(questions, roles.main, unused, (*table.notes, *notes.sentences()))


def _note_columns(roles: ColumnRoles, unused: tuple[str, ...], notes: ReadingNotes) -> None:
    for column in roles.context:
        if own_name(column) in SPOILERS:
            notes.add(f"“{column}” is sent before the question, although it is likely to give away the answer.")
        else:
            notes.add(f"“{column}” is sent before the question.")
    for column in roles.more_keys:
        notes.add(f"Each answer in “{column}” also counts as right.")
    wrong = next(filter(holds_wrong_answers, unused), None)
    if wrong and roles.main.key and not roles.choices:
        notes.add(f"To ask these as multiple choice, which is graded surely, take the choices from “{wrong}”.")


def _prompt(table: FileTable, entry: DraftQuestion, roles: ColumnRoles) -> str:
    text = "\n\n".join(entry.parts)
    for letter, choice in zip(ascii_uppercase, entry.choices.texts, strict=False):
        if choice or len(roles.choices) == 1:  # with a column for each choice, a question can have fewer
            text += f"\n({letter}) {choice}"
    if len(text) > MAX_PROMPT_CHARS:
        raise InputError(
            f"{table.name}, {entry.place}: the question has {len(text):,} characters; "
            f"the limit is {MAX_PROMPT_CHARS:,}. Shorten it."
        )
    return text
