"""A run's details: how it went in time, wording and fairness, and every prompt and raw reply."""

import streamlit as st

from dashboard import components
from dashboard.elements import aside, macros
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.replay import hides_a_person
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.style import LIGHT, Chart, Theme
from massgen_core.render.html.run_parts import RunView


def show(state: RunState) -> None:
    if hides_a_person(state):
        aside("These would show which member is the person. They are here once the run has ended.")
        return
    spending = state.spending
    tokens = f"{spending.input_tokens:,} tokens in and {spending.output_tokens:,} out"
    if spending.estimated:
        tokens += ", partly estimated"
    if state.start.imported_from and not spending.input_tokens:
        tokens = "tokens unknown"
    aside(f"Run {state.start.run_id}, seed {state.start.seed}: {tokens}.")

    def charts(theme: Theme) -> dict[str, Chart]:
        parts = RunView(theme).detail_parts(state).items()
        return {name.removeprefix("chart-"): Chart(**part) for name, part in parts if name.startswith("chart-")}

    audit = RunView(LIGHT, charts=False).detail_parts(state)["fairness"]
    components.sheet("detail-charts", macros("run").details(audit), charts)
    if any(step.calls for step in state.steps):
        titles = [step_title(step) for step in state.steps]
        index = st.radio(
            "Prompts and raw replies in", range(len(titles)), format_func=titles.__getitem__, horizontal=True
        )
        st.html(macros("pages").calls(state, state.steps[index]))
