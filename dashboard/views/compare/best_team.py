"""Sets up a search for the best team, and shows what it will take."""

from collections import Counter
from functools import cache, partial

import streamlit as st

from dashboard.elements import aside, explained, notice
from dashboard.session import per_tab
from dashboard.views.common import studies
from dashboard.views.common.model_picker import listed_models
from dashboard.views.compare import judging, study_list
from dashboard.views.compare.question_picker import pick_questions, preview, without_api_keys
from dashboard.views.team import settings, team_picker
from massgen_core.config.loading import Config
from massgen_core.config.schema import Agent, Backend, Price, Team
from massgen_core.questions.sets import Question
from massgen_core.studies.mixes import Mix
from massgen_core.studies.plan import MAX_MIXES
from massgen_core.studies.search import DEFAULT_MARGIN_POINTS, make_search
from massgen_core.teams.warnings import is_unpriced
from massgen_core.text.formats import basename

_own_prices = per_tab(dict[str, dict[str, float] | None])


def show() -> None:
    st.caption("Choose some models and give questions. You learn which of them to use, alone or as a team.")
    with explained():
        agents = _pick_models()
        questions, source = pick_questions()
        if questions:
            preview(questions)
            _set_up(agents, questions, source)
    study_list.show()


def _pick_models() -> list[Agent]:
    known = team_picker.models_of([*team_picker.known_teams().values(), *_listed()])
    st.session_state["models"] = [label for label in st.session_state.get("models", []) if label in known]
    labels = st.multiselect(
        "Models to choose from",
        known,
        key="models",
        max_selections=MAX_MIXES,
        placeholder=f"Choose two to {MAX_MIXES}",
        persist_state="session",
    )
    backends = {label: known[label].team.agents[0].backend for label in labels}
    namesakes = Counter(basename(backend.model) for backend in backends.values())
    agents = []
    for label, backend in backends.items():
        name = (basename(backend.model) if namesakes[basename(backend.model)] == 1 else label)[:200]
        agents.append(Agent(id=name, name=name, backend=backend))
    return _with_own_prices(dict(zip(labels, agents, strict=True))) if agents else []


@cache
def _listed() -> list[Mix]:
    backends = [Backend.model_validate(backend) for backend in listed_models().values()]
    return [Mix(name="", team=Team(agents=(Agent(id="model", name="model", backend=each),))) for each in backends]


def _with_own_prices(agents: dict[str, Agent]) -> list[Agent]:
    """Asks for the user's own price for each agent, given by its label. A price is kept while the tab is open."""
    own = _own_prices()
    priced = []
    with st.expander("Your own prices", expanded=any(map(is_unpriced, agents.values()))):
        for label, agent in agents.items():
            given = agent.backend.price.model_dump() if agent.backend.price else None
            name, fields = st.columns([1, 2], vertical_alignment="center")
            with name:
                aside(f"{agent.name}: no price is listed" if is_unpriced(agent) else agent.name)
            with fields:
                own[label] = price = settings.price_fields(own.get(label, given), f"search-{label}")
            priced.append(agent.with_backend(price=Price(**price) if price else None))
    return priced


def _set_up(agents: list[Agent], questions: list[Question], source: str) -> None:
    with st.container(horizontal=True):
        limit = studies.limit_field(2)
        budget_usd = studies.budget_field(None)
        margin_points = st.number_input(
            "Margin, in points",
            0.0,
            100.0,
            DEFAULT_MARGIN_POINTS,
            1.0,
            "%g",
            width=180,
            key="margin",
            persist_state="session",
            help="The pick is the cheapest finalist that is no more than this far behind the best.",
        )
        questions = questions[:limit]
        singles = [Mix(name=agent.name, team=Team(agents=(agent,))) for agent in agents]
        judge = judging.pick_judge(singles, questions)
    rubric = judging.write_rubric(questions, is_needed=True)
    if (documents := judging.attach_documents()) is None:
        return
    if len(agents) < 2 or not (rubric or all(question.key for question in questions)):
        lacking = "Choose at least two models" if len(agents) < 2 else "Write a rubric"
        notice("info", f"{lacking} to see the number of calls and their cost.")
        return
    models = Config(Team(agents=tuple(agents)))
    search = partial(
        make_search,
        models,
        margin_points=margin_points,
        budget_usd=budget_usd,
        judge=judge,
        rubric=rubric,
        documents=documents,
    )
    studies.offer_to_start(
        "Start the search", search(questions, source), lambda: search(without_api_keys(questions), source)
    )
