"""What if? The form that branches a finished run, and the list of its branches."""

import streamlit as st

from dashboard import services
from dashboard.elements import explained, notices
from dashboard.views.common import launcher, tab_keys
from dashboard.views.common.model_picker import offer, pick_model
from dashboard.views.common.run_rows import cards_of, run_row
from dashboard.views.team import tools_consent
from massgen_core.analysis.captions import has_chair, step_title
from massgen_core.config.schema import Backend, Team
from massgen_core.protocol.state import RunState
from massgen_core.runtime.what_if import WhatIf, agents_at
from massgen_core.store.index import Filter
from massgen_core.teams.keys import config_of
from massgen_core.teams.requirements import downloads_ahead

_SWAP, _REMOVE, _NOTE = "Swap an agent's model", "Remove an agent", "Add a note"
_CHAIR = "Choose another chair"


def show(state: RunState) -> None:
    run_id = state.start.run_id
    branches = services.store().summaries(wanted=Filter(branch_of=run_id))
    if branches:
        st.subheader("What-ifs of this run", anchor=False)
        cards = cards_of(branches, most_s=None)
        for branch in branches:
            st.html(run_row(branch, cards[branch.id]))
    panel = st.expander("What if?", key=f"what-if-{run_id}", on_change="rerun")
    if panel.open:
        with panel, explained():
            _form(state)


def _form(state: RunState) -> None:
    st.caption(
        "Run it again from any step with one thing changed. Earlier steps are reused, and this run stays as it is."
    )
    titles = [f"{step.index + 1} {step_title(step)}" for step in state.steps]
    step = st.radio("From which step on?", range(len(titles)), format_func=titles.__getitem__, horizontal=True)
    changes = [_NOTE, _SWAP, _REMOVE]
    if has_chair(state):
        changes.append(_CHAIR)
    change = st.radio("What is different?", changes, horizontal=True)
    if change == _NOTE:
        what_if = WhatIf(step, note=st.text_input("Note to the team", placeholder="For example: Give it a sad ending."))
    else:
        agent = st.selectbox("Agent", agents_at(state, step), format_func=state.names.__getitem__, width=330)
        what_if = WhatIf(step, chair=agent) if change == _CHAIR else WhatIf(step, remove=agent)
        if change == _SWAP:
            offer([each.backend for each in state.team.agents if each.backend.base_url])
            current = state.team.agent(agent).backend.model_dump(exclude_defaults=True)
            backend = Backend.model_validate(pick_model(current, f"swap-{state.start.run_id}-{agent}"))
            what_if = WhatIf(step, swap=(agent, backend))
    team = _team(state, what_if)
    notices("info", downloads_ahead([team]))
    tab_keys.key_fields([agent.backend for agent in team.agents], stored=True, place="what-if-")
    tools_consent.ask_before_going_on(state, team, "what-if-")
    button = f"what-if {state.start.run_id}"
    if launcher.pressed(button, st.button("Run the what-if", key=button, type="primary")):
        launcher.branch(state, what_if)


def _team(state: RunState, what_if: WhatIf) -> Team:
    """Returns the team that the what-if would call."""
    team = config_of(services.store(), state).team
    swapped = dict([what_if.swap] if what_if.swap else [])
    agents = [
        agent.model_copy(update={"backend": swapped.get(agent.id, agent.backend)})
        for agent in team.agents
        if agent.id != what_if.remove
    ]
    return team.model_copy(update={"agents": tuple(agents)})
