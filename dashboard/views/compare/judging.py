"""What a study is given beside its questions: a judge, a rubric and documents."""

import streamlit as st

from dashboard.elements import notices
from dashboard.views.common import attachments, tab_keys
from dashboard.views.team import team_picker
from massgen_core.events import Attachment
from massgen_core.questions.sets import Question
from massgen_core.runtime.attachments import as_documents, unread_warnings
from massgen_core.studies.mixes import Mix
from massgen_core.studies.rubric import FULL_MARKS, criteria_in

_NO_JUDGE = "None"
_EXAMPLE = "It answers the question that was asked.\nEvery claim is backed by the documents.\nIt is brief."


def pick_judge(mixes: list[Mix], questions: list[Question]) -> Mix | None:
    """Offers a judge, if there is work for one. Each label names its server, so the one shown is the one called."""
    if not mixes:
        return None
    models = team_picker.models_of([*mixes, *team_picker.known_teams().values()])
    has_work = len(mixes) > 1 or st.session_state.get("rubric")
    if has_work and not all(each.key for each in questions):
        return models[st.selectbox("Judge, for questions without a key", models, key="judge", width=340)]
    if any(each.key for each in questions):
        about = "If the rules cannot tell what a reply answers, this model is asked. It never sees the key."
        options = [_NO_JUDGE, *models]
        return models.get(st.selectbox("Judge, to read unclear replies", options, key="reader", width=340, help=about))
    return None


def write_rubric(questions: list[Question], is_needed: bool = False) -> tuple[str, ...]:
    if all(each.key for each in questions):
        return ()
    label = f"Rubric: one criterion to a line, each scored from 0 to {FULL_MARKS}."
    if not is_needed:
        label += " Without one, the judge says which answer it prefers."
    text = st.text_area(label, key="rubric", placeholder=_EXAMPLE, persist_state="session")
    return criteria_in(tab_keys.without_own_keys(text or ""))


def attach_documents() -> tuple[Attachment, ...] | None:
    """The documents for every question, or `None` while one of them is being read."""
    attachments.attach_button(
        "study",
        label="Attach documents for every question",
        kinds="Text, PDF, Word, Excel or PowerPoint",
        read=lambda file, reader: as_documents([file], reader),
    )
    files = attachments.attached_files("study")
    if attachments.is_reading("study"):
        return None
    documents = as_documents(files)
    notices("warning", unread_warnings(documents))
    texts = tab_keys.all_without_keys([each.text for each in documents])
    return tuple(each.model_copy(update={"text": text}) for each, text in zip(documents, texts, strict=True))
