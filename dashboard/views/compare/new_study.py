"""Sets up a study, and shows what it will take."""

from functools import partial

import streamlit as st

from dashboard import services
from dashboard.elements import explained, macros, notice
from dashboard.views.common import studies, tab_keys
from dashboard.views.compare import judging, study_list
from dashboard.views.compare.question_picker import pick_questions, preview, without_api_keys
from massgen_core.questions.sets import Question
from massgen_core.studies.mixes import Mix
from massgen_core.studies.orders import as_planned
from massgen_core.studies.plan import MAX_REPEATS, make_plan
from massgen_core.studies.preview import BEGUN_WITHOUT_THE_LINE, first_prompt


def show(mixes: list[Mix]) -> None:
    with explained():
        questions, source = pick_questions()
        if questions:
            preview(questions)
            _set_up(mixes, questions, source)
    study_list.show()


def _set_up(mixes: list[Mix], questions: list[Question], source: str) -> None:
    with st.container(horizontal=True):
        limit = studies.limit_field(1)
        repeats = st.number_input(
            "Repeats",
            1,
            MAX_REPEATS,
            width=150,
            help="How often each team answers each question.",
            key="repeats",
            persist_state="session",
        )
        budget_usd = studies.budget_field(None)
        questions = questions[:limit]
        judge = judging.pick_judge(mixes, questions)
    rubric = judging.write_rubric(questions)
    if (documents := judging.attach_documents()) is None:
        return
    wants_line = _offer_answer_line(questions)
    if not mixes:
        notice("info", "Choose the teams above to see the first prompt, the number of calls and their cost.")
        return
    plan_for = partial(
        make_plan, mixes, repeats=repeats, judge=judge, budget_usd=budget_usd, rubric=rubric, documents=documents
    )
    line_choice = None if wants_line else False
    plan = plan_for(questions, source, answer_line=line_choice)
    if as_planned(services.store(), plan).answer_line != plan.answer_line:
        notice("info", BEGUN_WITHOUT_THE_LINE)
        if st.checkbox("Start a new study that asks for it"):
            line_choice = True
        plan = as_planned(services.store(), plan_for(questions, source, answer_line=line_choice))
    st.html(macros("study").first_prompt(first_prompt(plan, tab_keys.typed_keys().values())))
    studies.offer_to_start(
        "Start the study", plan, lambda: plan_for(without_api_keys(questions), source, answer_line=line_choice)
    )


def _offer_answer_line(questions: list[Question]) -> bool:
    if not any(each.key for each in questions):
        return True
    return st.checkbox(
        "Ask each writer to end with an ANSWER line",
        value=True,
        help="It makes grading far surer. It names the form of the answer, and never hints at the key.",
    )
