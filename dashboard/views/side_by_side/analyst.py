"""Side by side's analyst: it starts with a comparison or on request, and can be stopped."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from dashboard import services
from dashboard.elements import aside, explained, notice
from dashboard.navigation import redraw_when_done
from dashboard.views.common import tab_keys
from dashboard.views.team import team_picker
from massgen_core.analysis.contrast import obstacle_to_reading
from massgen_core.analyst.contrast_orders import contrast_after, lender_of_analyst, prepare_contrast, reads_unasked
from massgen_core.analyst.orders import analyst_of, as_analyst, model_of
from massgen_core.config.loading import Config
from massgen_core.config.schema import Agent, Team
from massgen_core.errors import MassGenError
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import Launch, config_of, downloads_ahead
from massgen_core.store.contrasts import ContrastShelf
from massgen_core.studies.mixes import Mix


def read_when_done(launches: Sequence[Launch], beside: Sequence[RunState]) -> None:
    """For runs that have just been started. They go on whatever becomes of this, and the page then offers it."""
    teams = [launch.start.team for launch in launches if launch.start]
    if not reads_unasked([*teams, *(state.team for state in beside)]):
        return
    with suppress(MassGenError):
        if beside:
            _read_with_the_baseline(launches, beside)
        else:
            services.ENGINE.contrast(contrast_after(launches))


def _read_with_the_baseline(launches: Sequence[Launch], beside: Sequence[RunState]) -> None:
    """Stored runs may never have been meant for each other's providers, so only a model that has read them does."""
    run_ids = [state.start.run_id for state in beside]
    earlier = ContrastShelf(services.store(), run_ids).notes()
    analyst = _usual_analyst(beside)
    if earlier and earlier.status != "stopped" and earlier.analyst == model_of(analyst):
        order = prepare_contrast([*run_ids, *(launch.run_id for launch in launches)], analyst, tab_keys.typed_keys())
        services.ENGINE.contrast(order.model_copy(update={"is_asked_for": False}))


def _usual_analyst(states: Sequence[RunState]) -> Agent:
    lender = lender_of_analyst(states)
    return analyst_of(lender, config_of(services.store(), lender).team)


def offer(states: Sequence[RunState]) -> None:
    if obstacle_to_reading(states) or services.store().is_read_only:
        return
    run_ids = [state.start.run_id for state in states]
    notes = ContrastShelf(services.store(), run_ids).notes()
    if notes and notes.is_under_way:
        with st.container(width="content"):
            _offer_to_stop(run_ids)
        return
    label = "Compare them again…" if notes and notes.status == "done" else "Have a model compare them…"
    with st.popover(label), explained():
        _request(states, run_ids)


@st.fragment(run_every=1)
def _offer_to_stop(run_ids: list[str]) -> None:
    with explained():
        shelf = ContrastShelf(services.store(), run_ids)
        notes = shelf.notes()
        if not (notes and notes.is_under_way):
            st.rerun()
        st.button("Stop the analyst", on_click=shelf.stop)


def _request(states: Sequence[RunState], run_ids: list[str]) -> None:
    usual = Mix.of(Config(Team(agents=(_usual_analyst(states),))))
    own_mixes = [usual, *(Mix.of(config_of(services.store(), state)) for state in states)]
    chosen = team_picker.pick_model("Analyst", own_mixes)
    is_stored = chosen.name in team_picker.models_of(own_mixes)
    analyst = chosen.team.agents[0]
    if analyst.backend != usual.team.agents[0].backend:
        analyst = as_analyst(analyst)
    aside(f"The prompt and the final answers are sent to {chosen.name}, without the mixes' names.")
    if downloads := downloads_ahead([chosen.team]):
        notice("warning", "\n".join(downloads))
    tab_keys.key_fields([analyst.backend], stored=is_stored, place="analyst-")
    if is_stored:
        tab_keys.other_key_fields([analyst.backend], "analyst")
    if st.button("Compare the answers", key="once-compare-answers", type="primary"):
        keys = tab_keys.typed_keys() if is_stored else tab_keys.keys_with(chosen.team)
        services.ENGINE.contrast(prepare_contrast(run_ids, analyst, keys))
        redraw_when_done()
