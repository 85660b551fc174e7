"""The form for a study: what to try, on what, and what counts as good."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard import services
from dashboard.elements import explained, macros, notice
from dashboard.views.common import attachments, studies, tab_keys
from dashboard.views.common.study_form import Entries, Files, form
from dashboard.views.compare import judging, study_list
from dashboard.views.compare.question_picker import pick_questions, preview, without_api_keys
from dashboard.views.team import team_picker
from dashboard.views.team.prices import with_own_prices
from massgen_core.events import Attachment
from massgen_core.questions.sets import Question
from massgen_core.studies.mixes import Mix
from massgen_core.studies.orders import as_planned
from massgen_core.studies.plan import MAX_MIXES, MAX_NAME_CHARS, MAX_REPEATS, Plan, make_plan
from massgen_core.studies.preview import BEGUN_WITHOUT_THE_LINE, first_prompt
from massgen_core.studies.prices import with_remembered_prices
from massgen_core.studies.rubric import criteria_in
from massgen_core.studies.search import plan_search


def show() -> None:
    if form().is_new:
        form().is_new = False
        team_picker.choose(form().entries.teams, unless_chosen=not form().generation)
        attachments.replace_all(judging.DOCUMENTS, form().files.documents)
    with st.container(key="study-form"):
        _form()
    study_list.show()


def _form() -> None:
    """Shows every part even if one has a fault, and keeps what was entered before anything is started."""
    mixes: list[Mix] = []
    questions: list[Question] = []
    source, documents, judge = "", None, None
    with st.container(border=True), explained():
        st.subheader("What to try", anchor=False)
        mixes = _contestants()
    with st.container(border=True):
        st.subheader("On what", anchor=False)
        with explained():
            questions, source = pick_questions()
            if questions:
                preview(questions)
        judging.write_instruction()
        with explained():
            documents = judging.attach_documents()
    questions = questions[: st.session_state[form().key("limit")]]
    if is_judged := not all(each.key for each in questions):
        with st.container(border=True):
            st.subheader("What counts as good", anchor=False)
            judging.write_rubric()
            judge = judging.pick_judge(mixes, questions)
    with st.expander("More settings"):
        _more_settings(is_judged, any(each.key for each in questions))
        if not is_judged:
            judge = judging.pick_judge(mixes, questions)
    form().save()
    with explained():
        if not (mixes and questions):
            notice(
                "info", f"{'Give some questions' if mixes else 'Choose what to try'} to see the calls and their cost."
            )
        elif documents is not None:
            _offer_to_start(_planner(mixes, source, documents, judge, is_judged), questions)
    st.button(
        "Clear the form", type="tertiary", key="once-clear-study", on_click=lambda: form().fill(Entries(), Files())
    )


def _contestants() -> list[Mix]:
    entries = form().entries
    mixes = entries.teams = team_picker.pick_teams(MAX_MIXES)
    has_models = sum(len(mix.team.agents) == 1 for mix in mixes) > 1
    entries.tries_teams = st.checkbox(
        "Also find the best team of these models",
        key=form().key("tries_teams"),
        disabled=not has_models,
        help="Every team of two or more single models is estimated from their answers, and the likeliest are run.",
    )
    return with_own_prices(mixes, "study") if mixes else []


def _more_settings(is_judged: bool, has_keys: bool) -> None:
    entries, key = form().entries, form().key
    entries.name = st.text_input(
        "Name", max_chars=MAX_NAME_CHARS, key=key("name"), placeholder="Made from the teams and the questions"
    )
    with st.container(horizontal=True):
        entries.limit = st.number_input(
            "Use only the first", 1, value=None, placeholder="All questions", key=key("limit"), width=180
        )
        about = "How often each team answers each question."
        entries.repeats = st.number_input("Repeats", 1, MAX_REPEATS, key=key("repeats"), width=150, help=about)
        entries.budget_usd = studies.budget_field(key("budget_usd"))
        about = "A cheaper team is picked if it is probably no more than this far behind the best."
        entries.margin_points = st.number_input(
            "Margin, in points", 0.0, 100.0, step=1.0, format="%g", key=key("margin_points"), width=180, help=about
        )
        if is_judged:
            entries.pass_percent = st.number_input(
                "Pass mark, in per cent", 0.0, 100.0, step=5.0, format="%g", key=key("pass_percent"), width=180
            )
    if has_keys:
        about = "It makes grading far surer. It names the form of the answer, and never hints at the key."
        entries.answer_line = st.checkbox(
            "Ask each writer to end with an ANSWER line", key=key("answer_line"), help=about
        )


def _planner(
    mixes: list[Mix], source: str, documents: tuple[Attachment, ...], judge: Mix | None, is_judged: bool
) -> Callable[..., Plan]:
    """Returns what makes the plan from the questions and the choice of an ANSWER line."""
    entries = form().entries
    is_a_search = entries.tries_teams and sum(len(mix.team.agents) == 1 for mix in mixes) > 1
    return partial(
        partial(plan_search, mixes, None) if is_a_search else partial(make_plan, mixes),
        source=source,
        name=entries.name,
        repeats=entries.repeats,
        judge=judge and with_remembered_prices(services.store().home, [judge])[0],
        budget_usd=entries.budget_usd,
        rubric=criteria_in(entries.criteria) if is_judged else (),
        musts=criteria_in(entries.musts) if is_judged else (),
        pass_percent=entries.pass_percent,
        margin_points=entries.margin_points,
        instruction=entries.instruction,
        documents=documents,
    )


def _offer_to_start(plan_for: Callable[..., Plan], questions: list[Question]) -> None:
    line_choice = None if form().entries.answer_line else False
    plan = plan_for(questions, answer_line=line_choice)
    if as_planned(services.store(), plan).answer_line != plan.answer_line:
        notice("info", BEGUN_WITHOUT_THE_LINE)
        if st.checkbox("Start a new study that asks for it"):
            line_choice = True
        plan = as_planned(services.store(), plan_for(questions, answer_line=line_choice))
    with st.expander("The first prompt"):
        st.html(macros("study").first_prompt(first_prompt(plan, tab_keys.typed_keys().values())))
    studies.say_what_it_takes(plan)
    teams = [mix.team for at, mix in enumerate(plan.teams) if at not in plan.made]
    tab_keys.ask_for_keys(teams)
    if st.button("Start the study", type="primary"):
        keys = tab_keys.keys_with(*teams)  # first, so that a file's key is known for one
        studies.start(
            plan_for(without_api_keys(questions), answer_line=line_choice), keys=keys, when_started=form().forget
        )
