"""One prompt, several mixes: the runs side by side, with a baseline to add and a blind pick."""

import random
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from string import ascii_uppercase

import streamlit as st

from dashboard import components, services
from dashboard.elements import aside, explained, macros, notice, present_button
from dashboard.live.columns import MOST_COLUMNS, column_titles, status_of
from dashboard.views.common import launcher, tab_keys
from dashboard.views.side_by_side import analyst
from dashboard.views.team import team_picker
from massgen_core.errors import InputError, StoreError
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import config_of, prepare
from massgen_core.store.choices import picks_between, record_comparison, record_pick
from massgen_core.studies.mixes import Mix
from massgen_core.text.formats import count, listed


def open_runs(run_ids: Sequence[str], blind: bool = False) -> None:
    query: dict[str, str | list[str]] = {"id": list(run_ids)}
    if blind:
        query["pick"] = "1"
    with suppress(StoreError):  # runs in a folder that cannot be written to can still be compared
        record_comparison(services.store(), run_ids, blind)
    st.switch_page(st.session_state["pages"]["mixes"], query_params=query)


def start(prompt: str, mixes: Sequence[Mix], blind: bool = False, beside: Sequence[RunState] = ()) -> None:
    """Every mix is checked before any starts."""
    store = services.store()
    stem = launcher.id_for(button_for(beside))[:-1]
    launches = []
    for number, mix in enumerate(mixes):
        config = replace(mix.config, team=mix.team.model_copy(update={"name": mix.name}))
        keys = tab_keys.typed_keys() if beside else tab_keys.keys_with(mix.team)  # a baseline comes from a stored run
        launch = prepare(store, prompt, config, typed_keys=keys, run_id=f"{stem}{number}")
        if beside and launch.start:  # it is given what the others were
            given = {name: getattr(beside[0].start, name) for name in ("follows", "history", "attachments")}
            launch.start = launch.start.model_copy(update=given)
        launches.append(launch)
    for launch in launches:
        services.ENGINE.launch(launch)
    analyst.read_when_done(launches, beside)
    open_runs([*(state.start.run_id for state in beside), *(launch.run_id for launch in launches)], blind)


def button_for(beside: Sequence[RunState]) -> str:
    return " ".join(["beside", *(state.start.run_id for state in beside)])


def show() -> None:
    run_ids = st.query_params.get_all("id")
    if not 2 <= len(run_ids) <= MOST_COLUMNS:
        raise InputError("Two to four runs can be compared. Select them in Runs.")
    states = [services.run(run_id) for run_id in run_ids]
    if "pick" in st.query_params:
        _blind_pick(states)
        return
    with explained():
        _picked_so_far(states)
    with st.container(horizontal=True, vertical_alignment="center"), explained():
        present_button(run_ids)
        answered = sum(state.final is not None for state in states)
        if st.button(
            "Pick blind", key="once-blind", disabled=answered < 2, help="Shows the final answers unnamed and shuffled."
        ):
            open_runs(run_ids, blind=True)
        if len(states) == 2 and st.button("Make a case study", help="With A as the baseline, and B as the new run."):
            launcher.open_case(run_ids[1], baseline=run_ids[0])
        with explained():
            analyst.offer(states)
        if len(states) < MOST_COLUMNS and len({state.start.prompt for state in states}) == 1:
            _offer_baseline(states)
    components.live("/live/compare", run_ids, status_of(states))


def _offer_baseline(states: list[RunState]) -> None:
    alone = team_picker.baselines_for([Mix.of(config_of(services.store(), state)) for state in states])
    if not alone:
        return
    button = button_for(states)
    clicked = launcher.pressed(button, st.button("Add a single model as a baseline", key=f"once-{button}"))
    model = st.selectbox(
        "Baseline model", alone, format_func="Baseline: {}".format, label_visibility="collapsed", width=360
    )
    tab_keys.key_fields([alone[model].team.agents[0].backend], stored=True)
    if clicked:
        with explained():
            start(states[0].start.prompt, [alone[model]], beside=states)


def _blind_pick(states: list[RunState]) -> None:
    run_ids = [state.start.run_id for state in states]
    components.sheet("prompt", macros("words").heading(states[0].start.prompt))
    if status_of(states) == "running":
        _wait_for(run_ids)
    else:
        _unnamed_answers(states)
    if st.button("Show the names without picking", type="tertiary"):
        open_runs(run_ids)


def _unnamed_answers(states: list[RunState]) -> None:
    run_ids = [state.start.run_id for state in states]
    answers = [(state.start.run_id, state.final.text) for state in states if state.final]
    if not answers:
        aside("No run gave a final answer.")
        return
    # A pick uses up its ballot, so a late click finds no button with that key.
    ballot = st.session_state.setdefault("ballot", secrets.token_hex(8))
    random.Random(ballot).shuffle(answers)
    aside("Which answer is best? They are unnamed and shuffled.")
    columns = st.columns(len(answers))
    for number, (run_id, text) in enumerate(answers, 1):
        with columns[number - 1], explained():
            if st.button(f"Pick answer {number}", key=f"once-pick-{ballot}-{number}", type="primary"):
                record_pick(services.store(), run_ids, run_id)
                del st.session_state["ballot"]
                st.session_state["picked"] = (run_ids, run_id, number)
                open_runs(run_ids)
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
    """Picks among different sets of runs are not added up, since a run that joined later could not be picked."""
    run_ids = [state.start.run_id for state in states]
    titles = dict(zip(run_ids, column_titles(states), strict=True))
    sentences = []
    picked_among, run_id, number = st.session_state.get("picked", (None, "", 0))
    if picked_among == run_ids:
        sentences.append(f"You picked answer {number}, which came from {titles[run_id]}.")
    for among, chosen in picks_between(services.store(), run_ids).items():
        tally = [
            f"{count(times, 'pick')} for {titles.get(each, 'a run that is not shown')}"
            for each, times in chosen.most_common()
        ]
        sentences.append(f"Blind picks {_among(among, run_ids)}: {listed(tally)}.")
    if sentences:
        notice("ok", " ".join(sentences))


def _among(among: frozenset[str], shown: list[str]) -> str:
    if among == set(shown):
        return "so far"
    offered = [letter for letter, run_id in zip(ascii_uppercase, shown, strict=False) if run_id in among]
    if others := among - set(shown):
        offered.append(count(len(others), "other run"))
    return f"among {listed(offered)}"
