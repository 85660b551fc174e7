"""Reads a study's questions from whatever a Python program has them in."""

import json
import os
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from massgen_core.errors import InputError
from massgen_core.questions.columns import roles_of
from massgen_core.questions.sets import Question, QuestionSet, question_set, read_questions
from massgen_core.questions.tables import SUFFIXES, read_table
from massgen_core.questions.values import check_count
from massgen_core.text.formats import count, listed, storable

QuestionSource = str | Path | Iterable[str | Path | Question | Mapping[str, Any]]
"""A file, a folder or `@examples/starter`; a list of those; a list of texts, `Question`s or rows; or a DataFrame."""


class GivenQuestions(NamedTuple):
    questions: list[Question]
    source: str
    """Where they came from, for the study's title."""
    sets: list[QuestionSet]
    """How each file, or each run of rows, was read."""

    @property
    def notes(self) -> list[str]:
        notes = []
        for each in self.sets:
            asked, key = count(len(each.questions), "question"), each.columns.key
            keys = f"keys from “{key}”" if key else "no keys"
            notes += [f"Read {asked} from the column “{each.columns.question}”, with {keys}.", *each.notes]
        return notes

    @property
    def warnings(self) -> list[str]:
        unused = dict.fromkeys(f"“{name}”" for each in self.sets for name in each.unused)
        return [f"Unused columns, which no model will see: {listed(list(unused))}."] if unused else []


def questions_in(given: QuestionSource, **columns: Any) -> GivenQuestions:
    """Reads the questions. Rows are read as those of a JSON file are, and `columns` are as for `read_questions`."""
    questions: list[Question] = []
    sets, names = [], []
    for kind, group in groupby(_items(given), _kind_of):
        if kind == "questions":
            questions += map(_question, group)
            names.append("a list")
        elif kind == "rows":
            table = read_table(json.dumps(list(map(dict, group)), default=str).encode(), "questions.json")
            sets.append(question_set(table, roles_of(table, **columns)))
            questions += sets[-1].questions
            names.append("a list")
        else:
            for path in group:
                sets.append(read_questions(path, **columns))
                questions += sets[-1].questions
                names.append(Path(path).name)
    check_count(len(questions), "The list of questions")
    return GivenQuestions(questions, listed(list(dict.fromkeys(names))), sets)


def _items(given: Any) -> list[Any]:
    if isinstance(given, str | Path):
        return [Path(given)]
    if hasattr(given, "columns") and hasattr(given, "to_json"):  # a DataFrame, which would give its columns' names
        return list(json.loads(given.to_json(orient="records", date_format="iso", double_precision=15)))
    if isinstance(given, Mapping | Question | bytes) or not isinstance(given, Iterable):
        raise InputError(f"The questions must be a path or a list, and not {type(given).__name__}.")
    return list(given)


def _kind_of(item: object) -> str:
    """Tells files, rows and questions apart. A mistyped path is still a path, so that no call is spent on it."""
    if isinstance(item, Mapping):
        return "rows"
    if not isinstance(item, str):
        return "files" if isinstance(item, Path) else "questions"
    is_named_so = item.lower().endswith(SUFFIXES) or item.startswith("@examples/")
    is_there = os.path.exists(item)  # noqa: PTH110  (Path's own way raises on a very long text)
    is_a_path = (is_named_so and (is_there or " " not in item)) or (is_there and os.sep in item)
    return "files" if is_a_path else "questions"


def _question(item: object) -> Question:
    question = Question(text=item) if isinstance(item, str) else item
    if not isinstance(question, Question):
        raise InputError(
            f'A question is a text, a Question or like {{"question": …, "answer": …}}, and not {item!r:.80}.'
        )
    if not question.text.strip():
        raise InputError("One of the questions is empty. Leave it out.")
    return question.model_copy(update={"text": storable(question.text)})
