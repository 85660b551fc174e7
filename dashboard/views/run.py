"""Run: one run, live or stored. Everything down to the final answer is drawn by `live/` and `assets/run.js`."""

import streamlit as st

from dashboard import services
from dashboard.rendering import ASSETS, macros, notice
from dashboard.views import starting
from massgen_core.analysis.wording import step_title
from massgen_core.errors import MassGenError
from massgen_core.models.routing import missing_key
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import config_of, prepare_resume

_live_run = st.components.v2.component(
    "live_run",
    html='<div class="mg-run"></div>',
    css=(ASSETS / "run.css").read_text(encoding="utf-8"),
    js=(ASSETS / "run.js").read_text(encoding="utf-8"),
    isolate_styles=False,  # Plotly needs the page's own styles
)


def show() -> None:
    run_id = st.query_params.get("id", "")
    if not services.store().exists(run_id):
        st.title("This run is not here", anchor=False)
        st.write("The link may be incomplete, or the run may be stored in another data folder.")
        st.page_link(st.session_state["pages"]["runs"], label="See all runs")
        return
    starting.arrived(run_id)
    state = services.store().state(run_id)
    above = st.container()
    _live_run(data={"run": run_id, "status": state.status}, key="live", on_status_change=lambda: None)
    try:
        if state.status == "interrupted":
            with above:
                _offer_resume(state)
        elif state.final:
            _follow_up(state)
    except MassGenError as error:
        with above if state.status == "interrupted" else st.container():
            notice("error", str(error))
    details = st.expander("Details", key="details", on_change="rerun")
    if details.open:
        with details:
            _details(state)


def _ask_for_keys(state: RunState) -> None:
    backends = [agent.backend for agent in config_of(services.store(), state).team.agents]
    for variable, backend in {missing_key(backend, {}): backend for backend in backends}.items():
        starting.key_field(backend, str(variable))


def _offer_resume(state: RunState) -> None:
    cause = services.ENGINE.faults.get(state.start.run_id, "The program running it was closed or crashed.")
    notice("warning", f"{cause} Resuming finishes the run without repeating a finished call.")
    _ask_for_keys(state)
    if st.button("Resume", type="primary"):
        services.ENGINE.launch(prepare_resume(services.store(), state, starting.typed_keys()))
        st.rerun()


def _follow_up(state: RunState) -> None:
    with st.form("follow-up", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        prompt = st.text_input(
            "Follow-up",
            placeholder="Ask a follow-up…",
            key=f"follow-{state.start.run_id}",
            label_visibility="collapsed",
        )
        asked = st.form_submit_button("Ask")
    _ask_for_keys(state)
    if asked:
        starting.start(prompt, config_of(services.store(), state), follows=state)


def _details(state: RunState) -> None:
    spending, html = state.spending, macros("pages")
    tokens = f"{spending.input_tokens:,} tokens in and {spending.output_tokens:,} out"
    tokens += ", partly estimated" if spending.estimated else ""
    st.html(html.aside(f"Run {state.start.run_id}, seed {state.start.seed}: {tokens}."))
    if state.steps:
        titles = [step_title(step) for step in state.steps]
        index = st.radio(
            "Prompts and raw replies in", range(len(titles)), format_func=titles.__getitem__, horizontal=True
        )
        st.html(html.calls(state, state.steps[index]))
