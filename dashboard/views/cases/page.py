"""Case studies: start one from a run or from a baseline, or go on with a draft."""

import streamlit as st

from dashboard import services
from dashboard.elements import day_and_time, explained, macros, notice
from dashboard.views.common.launcher import open_case
from dashboard.views.common.run_picker import pick_run
from massgen_core.errors import InputError
from massgen_core.reports.drafts import Draft, drafts
from massgen_core.text.formats import clipped


def show() -> None:
    st.title("Case studies", anchor=False)
    st.caption("A run as an article to email, project or publish. Its facts, counts and quotes come from the log.")
    one, change = st.columns(2, border=True)
    with one, explained():
        st.subheader("Of one run", anchor=False)
        run = pick_run("Run", "case-run")
        if st.button("Write it up", type="primary", disabled=not run):
            open_case(run)
    with change, explained():
        st.subheader("Of a change", anchor=False)
        baseline = pick_run("Baseline run", "case-baseline")
        new = pick_run("New run", "case-new", placeholder="It can be added later")
        if baseline and new and services.run(baseline).start.prompt != services.run(new).start.prompt:
            notice("warning", "These runs had different prompts, so a difference says little about the change.")
        if st.button("Compare them" if new else "Start the plan", type="primary", disabled=not baseline):
            open_case(new, baseline)
    saved = drafts(services.store())
    if saved:
        st.header("Your drafts", anchor=False)
        with st.container(gap="xsmall"):
            for draft in saved:
                with explained():
                    st.html(_row(draft))


def _row(draft: Draft) -> str:
    if not draft.baseline:
        kind = "One run"
    elif draft.run:
        kind = "Baseline and new run"
    else:
        kind = "Plan: the new run is to come"
    try:
        state = services.run(draft.baseline or draft.run or "")
        title = clipped(state.start.prompt, 120)
        when = day_and_time(state.started_at)
    except InputError:
        title = "Its run was deleted"
        when = ""
    return str(macros("pages").link_row(f"case?id={draft.id}", draft.title or title, kind, when))
