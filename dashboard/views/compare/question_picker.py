"""Chooses a study's questions: the starter set, files with their columns, or typed lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st
from streamlit.typing import UploadedFile

from dashboard.elements import aside, macros, notice, notices
from dashboard.session import per_tab
from dashboard.views.common import tab_keys
from dashboard.views.common.study_form import A_FILE, SOURCES, STARTER_SET, TYPED, form
from massgen_core.errors import InputError
from massgen_core.grading.marks import short_key
from massgen_core.questions.columns import ColumnChoice, ColumnRoles, guess_choices, guess_context, roles_of
from massgen_core.questions.folders import joined_table
from massgen_core.questions.sets import STARTER, Question, QuestionSet, load_questions, question_set, typed_questions
from massgen_core.questions.tables import SUFFIXES, FileTable, quoted, read_table

_PREVIEWED = 4
_KINDS = "CSV, XLSX, JSON, JSONL or Parquet"


@dataclass
class _QuestionFile:
    """A file of questions, as it has been read."""

    table: FileTable
    guess: ColumnRoles
    questions: dict[ColumnRoles, QuestionSet] = field(default_factory=dict)
    """Its questions under the latest choice of columns."""


_latest_upload = per_tab(dict[tuple[str, ...], _QuestionFile])


def pick_questions() -> tuple[list[Question], str]:
    """Asks for the questions, and returns them with their source. Raises `InputError` if they cannot be read."""
    entries, kept = form().entries, form().files
    source = entries.source = st.radio("Questions", SOURCES, horizontal=True, key=form().key("source"))
    if source == STARTER_SET:
        return load_questions(STARTER)[0], "the starter set"
    if source == TYPED:
        entries.typed_questions = st.text_area(
            "One question on each line. To have it graded, put the answer after =>",
            placeholder="What is 17 × 3? => 51\nSuggest a name for a bakery.",
            key=form().key("typed_questions"),
        )
        return typed_questions(entries.typed_questions or ""), "a typed list"
    if source == A_FILE:
        upload = st.file_uploader(_KINDS, SUFFIXES, key=f"questions-{form().generation}")
        uploads = [upload] if upload else []
    else:
        label, key = f"{_KINDS}, all with the same columns", f"several-{form().generation}"
        uploads = st.file_uploader(label, SUFFIXES, accept_multiple_files=True, key=key)
    if uploads:
        kept.questions = []  # in case the new ones cannot be read
        kept.questions, kept.source = _from_files(uploads)
    elif kept.questions:
        aside(f"These are kept from {kept.source}. Upload another file to replace them.")
    return kept.questions, kept.source


def preview(questions: list[Question]) -> None:
    shown = [(each.text, short_key(each.key), each.category) for each in questions[:_PREVIEWED]]
    st.html(macros("compare").preview(shown, len(questions)))


def without_api_keys(questions: list[Question]) -> list[Question]:
    texts = tab_keys.all_without_keys([question.text for question in questions])
    return [question.model_copy(update={"text": text}) for question, text in zip(questions, texts, strict=True)]


def _from_files(uploads: Sequence[UploadedFile]) -> tuple[list[Question], str]:
    """Returns the questions in the uploaded files, which are read only once, since a large one takes seconds."""
    ids, latest = tuple(upload.file_id for upload in uploads), _latest_upload()
    if ids not in latest:
        table = _table_of(uploads)
        latest.clear()
        latest[ids] = _QuestionFile(table, _guess(table))
    table, guess, read = latest[ids].table, latest[ids].guess, latest[ids].questions
    roles = _pick_columns(table, guess, f"{ids[0]}-{len(ids)}")
    if roles is None:
        notice(
            "info",
            "The names do not settle which column is which. Choose the one with the questions and, if there is "
            "one, the one with their keys: the right answers.",
        )
        return [], ""
    if roles not in read:
        read.clear()
        read[roles] = question_set(table, roles)
    found = read[roles]
    said = list(found.notes)
    if found.unused:
        said.append(f"Unused columns: {quoted(list(found.unused))}.")
    notices("info", said)
    return list(found.questions), table.name


def _table_of(uploads: Sequence[UploadedFile]) -> FileTable:
    if len(uploads) == 1:
        return read_table(uploads[0].getvalue(), uploads[0].name)
    by_name = sorted(uploads, key=lambda upload: upload.name)
    return joined_table(((upload.name, upload.getvalue()) for upload in by_name), f"{len(uploads)} files")


def _guess(table: FileTable) -> ColumnRoles:
    try:
        return roles_of(table)
    except InputError:  # the person chooses instead
        return ColumnRoles(ColumnChoice(""), guess_context(table), guess_choices(table))


def _pick_columns(table: FileTable, guess: ColumnRoles, widget: str) -> ColumnRoles | None:
    chosen = []
    with st.container(horizontal=True):
        for role, guessed in vars(guess.main).items():
            options = list(table.columns) if role == "question" else [None, *table.columns]
            index = options.index(guessed) if guessed in options else None
            label = f"{role.title()} column"
            chosen.append(st.selectbox(label, options, index, lambda name: name or "(none)", f"{role}-{widget}"))
    with st.container(horizontal=True):
        context = st.multiselect(
            "Sent before the question", table.columns, guess.context, key=f"context-{widget}", placeholder="Nothing"
        )
        choices = st.multiselect(
            "Choices, added after it", table.columns, guess.choices, key=f"choices-{widget}", placeholder="None"
        )
    question, key, category = chosen
    if not question:
        return None
    return roles_of(table, question=question, key=key or "", category=category or "", context=context, choices=choices)
