"""The Run again button, which starts the run at one click unless there is something to say or to ask for first."""

import streamlit as st

from dashboard import services, tray
from dashboard.elements import explained, macros, notice, notices
from dashboard.live.lent_keys import lend
from dashboard.live.talk_slot import run_again
from dashboard.views.common import launcher, tab_keys
from dashboard.views.team import tools_consent
from massgen_core.analysis.duration import expected_duration
from massgen_core.errors import ConfigError
from massgen_core.protocol.state import RunState
from massgen_core.runtime.again import cautions_before
from massgen_core.teams.keys import config_of, keys_for
from massgen_core.teams.requirements import downloads_ahead
from massgen_core.text.formats import listed


def respond(state: RunState, clicked: bool) -> None:
    """Acts on the button if it was `clicked`. Every drawing of a run's page calls this."""
    if not launcher.pressed(_button(state), clicked):
        return
    with tray.reported("running this again"):  # the tray can be seen during a replay too
        if _needs_confirming(state):
            _confirm(state)
        else:
            with st.spinner("Starting…"):
                _start(state)


def _button(state: RunState) -> str:
    return f"again {state.start.run_id}"


def _start(state: RunState) -> None:
    run_id = launcher.id_for(_button(state))
    if not services.store().exists(run_id):
        run_again(state, tab_keys.typed_keys(), run_id)
    launcher.open_run(run_id)


def _needs_confirming(state: RunState) -> bool:
    team = config_of(services.store(), state).team
    try:
        keys_for(team, tab_keys.typed_keys())
    except ConfigError:
        return True
    return bool(_cautions(state) or downloads_ahead([team]) or tools_consent.lack_anything(state, team))


def _cautions(state: RunState) -> list[str]:
    cautions = cautions_before(state)
    refused = [state.names[agent] for agent, failure in state.dropped.items() if failure.kind == "key"]
    if refused:
        cautions.append(f"Last time, the key was rejected for {listed(refused)}. You can give another one below.")
    return cautions


@st.dialog("Run again", width="medium", on_dismiss="rerun")
def _confirm(state: RunState) -> None:
    lend(state.start.run_id, tab_keys.typed_keys())  # a live slot sends people here to paste one
    with explained("running this again"):
        team = config_of(services.store(), state).team
        backends = tab_keys.backends_of(team)
        for caution in _cautions(state):
            notice("warning", caution)
        notices("info", downloads_ahead([team]))
        if duration := expected_duration(team):
            st.html(macros("again").duration(duration, is_what_if=bool(state.start.branch)))
        tab_keys.key_fields(backends, stored=True, place="again-")
        tools_consent.ask_before_going_on(state, team, "again-")
        obstacle = tab_keys.obstacle(team)
        if obstacle:
            notice("error", obstacle)
        with st.container(horizontal=True, vertical_alignment="center"):
            started = st.button("Start the run", type="primary", key="once-again", disabled=bool(obstacle))
            st.html(macros("again").edit_link(state.start.run_id), width="content")
            tab_keys.other_key_fields(backends, place="again-")
        if started:
            _start(state)
    tray.show("dialog")
