"""Run: one run, live or stored. Everything down to the final answer is drawn by `live/` and `assets/run.js`."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from dashboard import services
from dashboard.rendering import ASSETS, macros, notice
from dashboard.views import starting, what_if
from massgen_core.analysis.wording import step_title
from massgen_core.errors import ConfigError, MassGenError
from massgen_core.models.routing import missing_key
from massgen_core.protocol.state import RunState
from massgen_core.recordings import recordings
from massgen_core.runtime.launch import config_of, prepare_resume


def _assets(*names: str) -> str:
    return "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names)


_live_run = st.components.v2.component(
    "live_run",
    html=_assets("stage.html"),
    css=_assets("run.css", "replay.css"),
    js=_assets("replay.js", "run.js"),
    isolate_styles=False,  # Plotly needs the page's own styles
)


def show() -> None:
    store, run_id = services.store(), st.query_params.get("id", "")
    if not store.exists(run_id) and run_id in recordings():
        store.add(recordings()[run_id])
    if not store.exists(run_id):
        st.title("This run is not here", anchor=False)
        st.write("It may have been deleted, or be stored in another data folder. Or the link is incomplete.")
        st.page_link(st.session_state["pages"]["runs"], label="See all runs")
        return
    starting.arrived(run_id)
    state = store.state(run_id)
    with st.container(key="before-run"):
        if state.status == "interrupted":
            _explained(_offer_resume, state)
        what_if.compare(state)
    _live_run(data={"run": run_id, "status": state.status}, key="live", on_status_change=lambda: None)
    with st.container(key="after-run"):
        if state.final and state.status != "interrupted":
            _explained(_follow_up, state)
        if state.steps and state.status not in ("running", "interrupted"):
            what_if.show(state)
        details = st.expander("Details", key="details", on_change="rerun")
        if details.open:
            with details:
                _details(state)


def _explained(part: Callable[[RunState], None], state: RunState) -> None:
    """A fault in one part of the page is shown there, and leaves the rest."""
    try:
        part(state)
    except MassGenError as error:
        notice("error", str(error))


def _ask_for_keys(state: RunState) -> None:
    backends = [agent.backend for agent in config_of(services.store(), state).team.agents]
    # An imported run can name a model that cannot be reached from here; that is reported when a run is asked for.
    with suppress(ConfigError):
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
    if state.start.imported_from and not spending.input_tokens:
        tokens = "tokens unknown"
    st.html(html.aside(f"Run {state.start.run_id}, seed {state.start.seed}: {tokens}."))
    if any(step.calls for step in state.steps):
        titles = [step_title(step) for step in state.steps]
        index = st.radio(
            "Prompts and raw replies in", range(len(titles)), format_func=titles.__getitem__, horizontal=True
        )
        st.html(html.calls(state, state.steps[index]))
