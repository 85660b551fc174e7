"""Run: one run, live or stored. Everything down to the final answer is drawn by `live/`."""

import streamlit as st

from dashboard import components, services
from dashboard.elements import aside, explained, macros, notice, notices
from dashboard.live.followers import follower
from dashboard.navigation import link_to, redraw_when_done
from dashboard.views.common import attachments, corrections, launcher, tab_keys
from dashboard.views.run import again, thread, what_if
from dashboard.views.team import analyst, tools_consent
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.summary import RunSummary
from massgen_core.analysis.tool_use import lost_writes
from massgen_core.errors import InputError
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.style import DARK, LIGHT
from massgen_core.runtime.attachments import attachment_warnings
from massgen_core.runtime.launch import prepare_resume
from massgen_core.store.conversations import later_runs
from massgen_core.teams.keys import config_of
from massgen_core.teams.requirements import downloads_ahead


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
    before = st.container(key="before-run", gap="xsmall")
    later: list[RunSummary] = []
    with before, explained():
        later = later_runs(services.store(), run_id)
    with before, explained():
        _before(state, later)
    pressed = components.live("/live/run", [run_id], state.status)
    with st.container(key="after-run"):
        _after(state, later)
    with before:
        again.respond(state, pressed.again == run_id)
        if pressed.read == run_id:
            analyst.offer_reading(state)
        elif pressed.correct == run_id:
            corrections.offer_for_run(state)


def _before(state: RunState, later: list[RunSummary]) -> None:
    with explained():
        thread.show_earlier(state)
    title = services.store().title(state.start.run_id)
    if title:
        aside(title)
    thread.point_to_later(later)
    if state.status == "interrupted":
        with explained():
            _offer_resume(state)


def _after(state: RunState, later: list[RunSummary]) -> None:
    with explained():
        thread.show_later(state.start.run_id, later)
    if state.final and state.status != "interrupted":
        if later:
            aside("A question asked here follows this page's answer. To go on from a follow-up, open that one.")
        with explained():
            _follow_up(state)
    if state.steps and state.status not in ("running", "interrupted"):
        with explained():
            if st.button("Make a case study"):
                launcher.open_case(state.start.run_id)
        with explained():
            what_if.show(state)
    details = st.expander("Details", key="details", on_change="rerun")
    if details.open:
        with details, explained():
            _details(state)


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
        notice("warning", state.writes_notice)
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


def _follow_up(state: RunState) -> None:
    button = f"follow-up {state.start.run_id}"
    with st.form(button, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        prompt = st.text_input(
            "Follow-up",
            placeholder="Ask a follow-up…",
            key=f"follow-{state.start.run_id}",
            label_visibility="collapsed",
        )
        asked = st.form_submit_button("Ask")
    clicked = launcher.pressed(button, asked)
    config = config_of(services.store(), state)
    notices("info", downloads_ahead([config.team]))
    tab_keys.key_fields(tab_keys.backends_of(config.team), stored=True)
    tools_consent.ask_before_going_on(state, config.team, "follow-up-")
    with st.container(horizontal=True, vertical_alignment="center"):
        attachments.attach_button(state.start.run_id)
        tab_keys.other_key_fields(tab_keys.backends_of(config.team))
    files = attachments.attached_files(state.start.run_id)
    notices("warning", attachment_warnings(config.team, attachments.read_so_far(state.start.run_id)))
    if clicked:
        run_id = launcher.launch(prompt, config, files, follows=state)
        attachments.replace_all(state.start.run_id)  # they have been sent
        launcher.open_run(run_id)


def _details(state: RunState) -> None:
    spending = state.spending
    tokens = f"{spending.input_tokens:,} tokens in and {spending.output_tokens:,} out"
    if spending.estimated:
        tokens += ", partly estimated"
    if state.start.imported_from and not spending.input_tokens:
        tokens = "tokens unknown"
    aside(f"Run {state.start.run_id}, seed {state.start.seed}: {tokens}.")
    if any(step.calls for step in state.steps):
        titles = [step_title(step) for step in state.steps]
        index = st.radio(
            "Prompts and raw replies in", range(len(titles)), format_func=titles.__getitem__, horizontal=True
        )
        st.html(macros("pages").calls(state, state.steps[index]))
