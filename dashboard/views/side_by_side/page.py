"""One prompt, several teams: the runs side by side, with a baseline to add and a blind pick."""

import random
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st

from dashboard import components, services
from dashboard.elements import aside, explained, macros, notice, present_button
from dashboard.live.columns import MOST_COLUMNS, column_titles, compared, status_of
from dashboard.session import per_tab
from dashboard.views.common import collecting, corrections, launcher, side_by_side, tab_keys
from dashboard.views.team import analyst, team_picker
from massgen_core.errors import InputError
from massgen_core.findings.finding import plain
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.findings.runs_compared.picks import on_offer, picks_so_far
from massgen_core.protocol.state import RunState
from massgen_core.reports.library.collection import ComparisonItem
from massgen_core.store.choices import picks_between, record_pick
from massgen_core.studies.mixes import Mix
from massgen_core.teams.keys import config_of


def _new_ballot() -> str:
    return secrets.token_hex(8)


@dataclass
class _BlindPick:
    ballot: str = field(default_factory=_new_ballot)
    """The seed of the answers' order. A pick uses it up, so that a late click finds no button with its key."""
    last: tuple[Sequence[str], str, int] = ((), "", 0)
    """The runs that were shown at this tab's latest pick, the one picked, and the number that it had."""


_pick = per_tab(_BlindPick)


def show() -> None:
    run_ids = st.query_params.get_all("id")
    if not 2 <= len(run_ids) <= MOST_COLUMNS:
        raise InputError("Two to four runs can be compared. Select them in Runs.")
    states = [services.run(run_id) for run_id in run_ids]
    if "pick" in st.query_params:
        _blind_pick(states)
        return
    with st.container(horizontal=True, vertical_alignment="center", key="teams-head"):
        st.html(macros("compare").title(states))
        with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"), explained():
            _actions(states)
    with st.container(key="picks"), explained():
        _picked_so_far(states)
    components.live("/live/compare", run_ids, status_of(states))


def _actions(states: list[RunState]) -> None:
    run_ids = [state.start.run_id for state in states]
    with explained():
        analyst.offer_comparison(states)
        corrections.offer_for_comparison(compared(states))
    if len(states) < MOST_COLUMNS and len({state.start.prompt for state in states}) == 1:
        _offer_baseline(states)
    tip = "Shows the final answers unnamed and shuffled."
    if st.button("Pick blind", key="once-blind", disabled=not on_offer(compared(states)).facts, help=tip):
        side_by_side.open_runs(run_ids, blind=True)
    if len(states) == 2 and st.button("Make a case study", help="With A as the baseline, and B as the new run."):
        launcher.open_case(run_ids[1], baseline=run_ids[0])
    with st.popover("Add to a collection"):
        collecting.offer(ComparisonItem(runs=tuple(run_ids)))
    present_button(run_ids)


def _offer_baseline(states: list[RunState]) -> None:
    alone = team_picker.baselines_for([Mix.without_people(config_of(services.store(), state)) for state in states])
    if not alone:
        return
    button = side_by_side.button_for(states)
    # Its key changes with the runs, so that it is closed once the baseline has joined them.
    with st.popover("Add a baseline", key=f"baseline-{button}"), st.container(width=380):
        aside("One model answers the same prompt alone, to show what the teams add.")
        model = st.selectbox("Baseline model", alone)
        tab_keys.key_fields([alone[model].team.agents[0].backend], stored=True)
        clicked = st.button("Add a single model as a baseline", key=f"once-{button}", type="primary")
        if launcher.pressed(button, clicked):
            with explained():
                side_by_side.start(states[0].start.prompt, [alone[model]], beside=states)


def _blind_pick(states: list[RunState]) -> None:
    run_ids = [state.start.run_id for state in states]
    components.sheet("prompt", macros("words").heading(states[0].start.prompt))
    if status_of(states) == "running":
        _wait_for(run_ids)
    else:
        _unnamed_answers(states)
    if st.button("Show the names without picking", type="tertiary"):
        side_by_side.open_runs(run_ids)


def _unnamed_answers(states: list[RunState]) -> None:
    run_ids, offer = [state.start.run_id for state in states], on_offer(compared(states))
    if not offer.facts:
        notice("info", plain(offer.text))
        return
    aside(plain(offer.text))
    answers, pick = list(offer.facts.items()), _pick()
    random.Random(pick.ballot).shuffle(answers)
    columns = st.columns(len(answers))
    for number, (run_id, text) in enumerate(answers, 1):
        with columns[number - 1], explained():
            if st.button(f"Pick answer {number}", key=f"once-pick-{pick.ballot}-{number}", type="primary"):
                record_pick(services.store(), offer.facts, run_id)
                pick.ballot, pick.last = _new_ballot(), (run_ids, run_id, number)
                side_by_side.open_runs(run_ids)
            components.sheet(f"unnamed-{number}", macros("compare").unnamed(number, text))


@st.fragment(run_every=1)
def _wait_for(run_ids: list[str]) -> None:
    with explained():
        going = sum(map(services.store().is_live, run_ids))
        if not going:
            st.rerun()
        waiting = f"Still working: {going} of {len(run_ids)}."
        notice("info", f"The answers appear together, unnamed, once all are in. {waiting}")


def _picked_so_far(states: list[RunState]) -> None:
    run_ids = [state.start.run_id for state in states]
    titles = dict(zip(run_ids, column_titles(states), strict=True))
    sentences = picks_so_far(ComparedRuns(states, titles), picks_between(services.store(), run_ids))
    shown_then, run_id, number = _pick().last
    if shown_then == run_ids:
        sentences.insert(0, f"You picked answer {number}, which came from {titles[run_id]}.")
    if sentences:
        notice("info", " ".join(sentences))
