"""Run: one run, live or stored. Everything down to the final answer is drawn by `live/`."""

import streamlit as st

from dashboard import components, services
from dashboard.elements import aside, explained, notice
from dashboard.live.followers import cue, follower
from dashboard.live.lent_keys import lend
from dashboard.navigation import link_to, redraw_when_done
from dashboard.views.common import corrections, launcher, tab_keys
from dashboard.views.run import again, conversation, details, seat, share, thread
from dashboard.views.team import analyst, tools_consent
from massgen_core.analysis.tool_use import lost_writes
from massgen_core.errors import InputError
from massgen_core.protocol.inbox import Item
from massgen_core.protocol.seat import open_seats
from massgen_core.protocol.state import RunState
from massgen_core.protocol.writes import writes_notice
from massgen_core.render.charts.style import DARK, LIGHT
from massgen_core.runtime.launch import prepare_resume
from massgen_core.store.inbox import inbox_of
from massgen_core.teams.keys import config_of


def show() -> None:
    run_id = st.query_params.get("id", "")
    try:
        state = _followed(run_id)
    except InputError:
        st.title("This run is not here", anchor=False)
        st.write("It may have been deleted, or be stored in another data folder. Or the link is incomplete.")
        link_to("runs", "See all runs")
        return
    launcher.arrived(run_id)
    lend(run_id, tab_keys.typed_keys())
    inbox = inbox_of(services.store(), run_id)
    with st.container(key="run-page"):
        main, beside = st.container(), st.container(key="conversation", gap="xsmall")
    with main:
        before = st.container(key="before-run", gap="xsmall")
        with before, explained():
            _before(state, inbox)
        pressed = components.live("/live/run", [run_id], cue(state, inbox))
        with st.container(key="after-run"):
            panel = st.expander("Details", key="details", on_change="rerun")
            if panel.open:
                with panel, explained():
                    details.show(state)
    with beside:
        conversation.show(state, pressed.ask)
    with before:
        again.respond(state, pressed.again == run_id)
        if pressed.read == run_id:
            analyst.offer_reading(state)
        elif pressed.correct == run_id:
            corrections.offer_for_run(state)
        elif pressed.share == run_id:
            share.offer(run_id)


def _before(state: RunState, inbox: list[Item]) -> None:
    with explained():
        thread.show_earlier(state)
    title = services.store().title(state.start.run_id)
    if title:
        aside(title)
    if state.status == "interrupted":
        with explained():
            _offer_resume(state)
    for its_seat in open_seats(state, inbox)[:1]:
        seat.show(its_seat)


def _followed(run_id: str) -> RunState:
    """Returns the run as it is now, and starts rendering it, so that it is ready when the browser asks for it."""
    run = follower(run_id)
    state = None
    if services.store().exists(run_id):  # a follower outlives a deleted run
        state = run.now(afresh=True)
    if state is None:
        state = services.run(run_id)  # adds a recorded run, or says that there is none
    if state.status != "running":
        run.prepare(DARK if st.context.theme.type == "dark" else LIGHT)
    return state


def _offer_resume(state: RunState) -> None:
    fault = services.ENGINE.faults.get(state.start.run_id)
    cause = fault or "The program running it was closed or crashed, or could not reach its models."
    notice("warning", f"{cause}\nResuming finishes the run without repeating a finished call.")
    repeats = False
    if lost_writes(state):
        notice("warning", writes_notice(state))
        repeats = st.checkbox("Call it again when resuming")
    team = config_of(services.store(), state).team
    tab_keys.key_fields(tab_keys.backends_of(team), stored=True)
    tools_consent.ask_before_going_on(state, team, "resume-", has_failed=bool(fault))
    with st.container(horizontal=True, vertical_alignment="center"):
        resumed = st.button("Resume", type="primary")
        is_stuck = bool(fault) or tools_consent.lack_anything(state, team)
        leaving_out = is_stuck and st.button("Go on without those out of reach")
        tab_keys.other_key_fields(tab_keys.backends_of(team))
    if resumed or leaving_out:
        keys = tab_keys.typed_keys()
        services.ENGINE.launch(
            prepare_resume(services.store(), state, keys, waits_for_all=resumed, repeats_writes=repeats)
        )
        redraw_when_done()
