"""Read this run: the dialog that chooses an analyst, and asks for whatever it needs, before any call is made."""

from contextlib import suppress

import streamlit as st

from dashboard import services, tray
from dashboard.elements import aside, explained, notice
from dashboard.views.common import tab_keys
from massgen_core.analyst.orders import analyst_of, as_analyst, prepare_reading
from massgen_core.config.schema import Agent, Backend, Team
from massgen_core.errors import ConfigError
from massgen_core.models.routing import route
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import config_of, downloads_ahead
from massgen_core.runtime.offered_teams import offered_teams
from massgen_core.store.readings import is_being_read, notes_on
from massgen_core.text.formats import basename

_PLACE = "reading-"


@st.dialog("Read this run", width="medium", on_dismiss="rerun")
def offer_reading(state: RunState) -> None:
    has_begun = False
    with explained("starting the reading"):
        has_begun = _form(state)
    tray.show("dialog")
    if has_begun:
        st.rerun()  # it closes the dialog


def _form(state: RunState) -> bool:
    """Returns whether a reading is now under way."""
    store, run_id = services.store(), state.start.run_id
    aside("One model reads the answers, without their authors' names, and points out each one's position and ideas.")
    choices = _choices(state)
    analyst = choices[st.selectbox("Analyst", list(choices), key=f"analyst-{run_id}")]
    team = Team(agents=(analyst,))
    aside(_what_it_takes(analyst.backend))
    earlier = notes_on(store, run_id)
    if earlier and earlier.status == "done":
        aside(f"The reading by {basename(earlier.analyst)} is replaced if this one finishes, and stays if it does not.")
    if downloads := downloads_ahead([team]):
        notice("info", "\n".join(downloads))
    tab_keys.key_fields([analyst.backend], stored=True, place=_PLACE)
    obstacle = tab_keys.obstacle(team)
    if obstacle:
        notice("error", obstacle)
    with st.container(horizontal=True, vertical_alignment="center"):
        started = st.button("Start reading", type="primary", key="once-read", disabled=bool(obstacle))
        tab_keys.other_key_fields([analyst.backend], place=_PLACE)
    if started and not is_being_read(store, run_id):
        with st.spinner("Starting…"):
            services.ENGINE.read(prepare_reading(store, state, tab_keys.typed_keys(), analyst))
    return started


def _choices(state: RunState) -> dict[str, Agent]:
    """By their labels, with each model once: the team's own analyst, its other models, then those of other teams."""
    team = config_of(services.store(), state).team
    candidates = [(analyst_of(state, team), "this team's analyst")]
    candidates += [(as_analyst(agent), "in this team") for agent in team.agents]
    for offer in offered_teams().values():
        candidates += [(as_analyst(agent), "") for agent in offer.config.team.agents]
    choices = {}
    listed = set()
    for agent, note in candidates:
        model = f"{basename(agent.backend.model)} · {_place_of(agent.backend)}"
        if model not in listed:
            listed.add(model)
            choices[f"{model} · {note}" if note else model] = agent.model_copy(update={"name": "the analyst"})
    return choices


def _place_of(backend: Backend) -> str:
    if backend.type == "local":
        return "on this computer"
    if backend.base_url:
        return backend.base_url.partition("://")[2]
    with suppress(ConfigError):
        return route(backend).label
    return "an unknown provider"


def _what_it_takes(backend: Backend) -> str:
    model = basename(backend.model)
    if backend.type == "local":
        return f"{model} reads on this computer, for free. It can take a few minutes."
    return f"{model} reads, so the prompt and the answers go to {_place_of(backend)}. Any cost is shown apart."
