"""The parts of a study's form that say what the task is and what counts as good."""

import streamlit as st

from dashboard.elements import aside, notices
from dashboard.views.common import attachments, tab_keys
from dashboard.views.common.study_form import form
from dashboard.views.team import team_picker
from massgen_core.events import Attachment
from massgen_core.questions.sets import Question
from massgen_core.runtime.attachments import as_documents, unread_warnings
from massgen_core.studies.mixes import Mix
from massgen_core.studies.rubric import FULL_MARKS, MET

DOCUMENTS = "study"

_INSTRUCTION = "Reply to the customer in under 100 words, and keep to the attached policy."
_MUSTS = "It keeps to the policy."
_CRITERIA = "It says what happens next.\nIt is warm and brief."
_JUDGES_HELP = "Chosen for you, it is a model that has passed an exam, and never the one that wrote the reply."
_READERS_HELP = "If the rules cannot tell what a reply answers, this model is asked. It never sees the key."


def write_instruction() -> None:
    label = "Instruction, for every question"
    form().entries.instruction = _text_box(label, "instruction", _INSTRUCTION)


def attach_documents() -> tuple[Attachment, ...] | None:
    """The documents for every question, or `None` while one of them is being read."""
    attachments.attach_button(
        DOCUMENTS,
        label="Attach documents for every question",
        kinds="Text, PDF, Word, Excel or PowerPoint",
        read=lambda file, reader: as_documents([file], reader),
    )
    files = attachments.attached_files(DOCUMENTS)
    if attachments.is_reading(DOCUMENTS):
        return None
    documents = as_documents(files)
    notices("warning", unread_warnings(documents))
    texts = tab_keys.all_without_keys([each.text for each in documents])
    form().files.documents = [
        each.model_copy(update={"text": text}) for each, text in zip(documents, texts, strict=True)
    ]
    return tuple(form().files.documents)


def write_rubric() -> None:
    entries = form().entries
    left, right = st.columns(2)
    with left:
        entries.musts = _text_box("Musts: a reply that breaks one fails", "musts", _MUSTS)
    with right:
        entries.criteria = _text_box("Other criteria", "criteria", _CRITERIA)
    aside(
        f"One to a line. A judge scores each from 0 to {FULL_MARKS}. A reply passes with {MET} or more for every "
        f"must, and {entries.pass_percent:g}% of all the marks. With no criteria, the judge only says which reply it "
        "prefers."
    )


def pick_judge(mixes: list[Mix], questions: list[Question]) -> Mix | None:
    """Offers a judge. Each label names its server, so the one shown is the one called."""
    models, entries = team_picker.single_models(mixes), form().entries
    is_a_reader = all(each.key for each in questions)
    key = form().key("judge")
    if st.session_state[key] not in models:
        st.session_state[key] = ""
    entries.judge = st.selectbox(
        "Judge, to read unclear replies" if is_a_reader else "Judge",
        ["", *models],
        format_func=lambda label: label or ("None" if is_a_reader else "Choose one for me"),
        key=key,
        width=360,
        help=_READERS_HELP if is_a_reader else _JUDGES_HELP,
    )
    return models.get(entries.judge)


def _text_box(label: str, name: str, example: str) -> str:
    key = form().key(name)

    def take_keys_out() -> None:
        if key in st.session_state:
            tab_keys.text_without_keys(key)

    return st.text_area(label, key=key, placeholder=f"For example: {example}", on_change=take_keys_out, height=84) or ""
