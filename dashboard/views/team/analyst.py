"""The dialog that chooses an analyst for a run or for several, and asks for what it needs before any call is made."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import streamlit as st

from dashboard import services, tray
from dashboard.elements import aside, explained, notice, notices
from dashboard.views.common import tab_keys
from dashboard.views.team.team_picker import known_teams
from massgen_core.analysis.contrast import obstacle_to_reading
from massgen_core.analysis.notes import MODEL_LABELLED
from massgen_core.analyst.exam_results import has_passed
from massgen_core.analyst.orders import as_analyst, prepare_reading, stored_candidates
from massgen_core.config.schema import Agent, Backend, Team
from massgen_core.errors import ConfigError
from massgen_core.models.routing import route
from massgen_core.protocol.state import RunState
from massgen_core.store.readings import StoredReading
from massgen_core.teams.keys import config_of
from massgen_core.teams.offered import offered_teams
from massgen_core.teams.requirements import downloads_ahead
from massgen_core.text.formats import basename

_PLACE = "reading-"


class _Candidate(NamedTuple):
    analyst: Agent
    is_stored: bool
    """Whether it is one of the runs' own models, which may use any key that this tab knows."""
    has_passed: bool | None


def offer_reading(*states: RunState) -> None:
    """Opens the dialog."""
    title = "Read this run" if len(states) == 1 else "Compare the final answers"
    st.dialog(title, width="medium", on_dismiss="rerun")(_dialog)(states)


def offer_comparison(states: Sequence[RunState]) -> None:
    """Draws the button that opens the dialog for runs that are side by side, or the one that stops their analyst."""
    if obstacle_to_reading(states) or services.store().is_read_only:
        return
    reading = _reading_of(states)
    notes = reading.notes()
    if notes and notes.is_under_way:
        with st.container(width="content"):
            _offer_to_stop(reading)
    elif st.button("Compare them again…" if notes and notes.status == "done" else "Have a model compare them…"):
        offer_reading(*states)


@st.fragment(run_every=1)
def _offer_to_stop(reading: StoredReading) -> None:
    with explained():
        if not reading.is_under_way():
            st.rerun()
        if st.button("Stop the analyst"):
            with tray.reported("stopping the analyst"):
                reading.stop()
    tray.show("analyst")


def _reading_of(states: Sequence[RunState]) -> StoredReading:
    return StoredReading(services.store(), *(state.start.run_id for state in states))


def _dialog(states: Sequence[RunState]) -> None:
    has_begun = False
    with explained("starting the reading"):
        has_begun = _form(states)
    tray.show("dialog")
    if has_begun:
        st.rerun()  # it closes the dialog


def _form(states: Sequence[RunState]) -> bool:
    """Draws the dialog's fields, and says whether a reading is now under way."""
    reading, answers = _reading_of(states), "answers" if len(states) == 1 else "final answers"
    aside(f"One model reads the {answers}, without their authors' names, and points out each one's position and ideas.")
    candidates = _candidates(states)
    widget = " ".join(["analyst", *(state.start.run_id for state in states)])
    analyst, is_stored, has_passed_exam = candidates[st.selectbox("Analyst", list(candidates), key=widget)]
    team, backend = Team(agents=(analyst,)), analyst.backend
    if backend.type == "local":
        aside(f"{basename(backend.model)} reads on this computer, for free. It can take a few minutes.")
    else:
        sent = f"the {answers} and what the agents were given, such as the prompt and files, go to {_place_of(backend)}"
        aside(f"{basename(backend.model)} reads, so {sent}. Any cost is shown apart.")
    if has_passed_exam is None:
        aside("It first sits a short exam, once. It reads even if it fails, and the page then says so.")
    elif not has_passed_exam:
        notice(
            "warning", "This model failed the analyst's exam, so expect false labels and marks. Choose a larger one."
        )
    if (earlier := reading.notes()) and earlier.status == "done":
        which = (
            "model-labelled reading" if earlier.analyst == MODEL_LABELLED else f"reading by {basename(earlier.analyst)}"
        )
        aside(f"The {which} is replaced if this one finishes, and stays if it does not.")
    if reading.corrections():
        aside("Your corrections are kept. One about something that the new reading lacks is set aside, and listed.")
    notices("info", downloads_ahead([team]))
    tab_keys.key_fields([backend], stored=is_stored, place=_PLACE)
    if obstacle := tab_keys.obstacle(team):
        notice("error", obstacle)
    with st.container(horizontal=True, vertical_alignment="center"):
        started = st.button("Start reading", type="primary", key="once-read", disabled=bool(obstacle))
        if is_stored:
            tab_keys.other_key_fields([backend], place=_PLACE)
    if started and not reading.is_under_way():
        keys = tab_keys.typed_keys() if is_stored else tab_keys.keys_with(team)
        with st.spinner("Starting…"):
            services.ENGINE.read(prepare_reading(services.store(), states, keys, analyst))
    return started


def _candidates(states: Sequence[RunState]) -> dict[str, _Candidate]:
    """Lists each model once, by its label: the runs' own analyst, their other models, then those of other teams.

    Those that have failed the exam come last.
    """
    store = services.store()
    usual, own = ("this team's analyst", "in this team") if len(states) == 1 else ("their analyst", "in one of them")
    models = [(each.analyst, usual) for each in stored_candidates(store, states)[:1]]
    models += [(as_analyst(agent), own) for state in states for agent in config_of(store, state).team.agents]
    others = [*(offer.config.team for offer in offered_teams().values()), *(mix.team for mix in known_teams().values())]
    models += [(as_analyst(agent), "") for team in others for agent in team.agents]
    labelled: dict[str, tuple[str, _Candidate]] = {}
    for agent, note in models:
        model = f"{basename(agent.backend.model)} · {_place_of(agent.backend)}"
        if model not in labelled:
            named = agent.model_copy(update={"name": "the analyst"})
            candidate = _Candidate(named, bool(note), has_passed(store, agent.backend))
            label = " · ".join(filter(None, [model, note, "failed the exam" * (candidate.has_passed is False)]))
            labelled[model] = label, candidate
    return dict(sorted(labelled.values(), key=lambda pair: pair[1].has_passed is False))


def _place_of(backend: Backend) -> str:
    if backend.type == "local":
        return "on this computer"
    if backend.base_url:
        return backend.base_url.partition("://")[2].rpartition("@")[2]
    with suppress(ConfigError):
        return route(backend).label
    return "an unknown provider"
