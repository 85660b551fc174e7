"""The buttons above a study: add to it, run it again, present it, share it, rename it, copy it or delete it."""

from functools import partial

import streamlit as st

from dashboard import navigation, services, tray
from dashboard.elements import aside, explained, present_button
from dashboard.views.common import collecting, studies, study_form, tab_keys
from dashboard.views.common.downloads import download_button, offer_downloads
from dashboard.views.team import team_picker
from dashboard.views.team.prices import with_own_prices
from massgen_core.findings.overview import Findings
from massgen_core.reports.case_study import report_of
from massgen_core.reports.library.collection import StudyItem
from massgen_core.store.studies import Studies
from massgen_core.studies.editions import latest_edition, next_edition, with_added
from massgen_core.studies.mixes import Mix, model_label
from massgen_core.studies.orders import save_plan, stored_plan
from massgen_core.studies.plan import MAX_NAME_CHARS
from massgen_core.studies.recording import RECORDED_ID, is_a_recording

_MOST_SUGGESTED = 12


def show(found: Findings, can_grow: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
        if can_grow and st.button("Add a model or team", key="once-add-to-study"):
            _add(found)
        if can_grow and found.is_finished and st.button("Run again", key="once-study-again"):
            _run_again(found.id)
        present_button([found.id])
        if st.button("Share", key="once-share-study"):
            _share(found)
        if found.progress.status != "running":
            with st.popover("More"), explained():
                _more(found)


@st.dialog("Add a model or team", width="medium")
def _add(found: Findings) -> None:
    with explained():
        if mix := _newcomer(found):
            [mix] = with_own_prices([mix], "added")
            plan = with_added(stored_plan(services.store(), found.id), [mix])
            studies.say_what_it_takes(plan)
            studies.ask_for_stored_keys(plan, "add-")
            if st.button("Add and run it", type="primary", key="once-run-added"):
                tab_keys.keys_with(mix.team)  # so that a key in its file serves a retry too
                studies.start(plan)
    tray.show("dialog")


def _newcomer(found: Findings) -> Mix | None:
    """Asks what to add. The teams' fair baselines and the user's own models are one click away."""
    mixes = list(found.plan.mixes)
    baselines = {each.mix.name: each.mix for each in found.baselines.values() if each.team is None}
    near = (
        team_picker.uploaded() | baselines | team_picker.baselines_for([*mixes, *team_picker.own_teams()], among=mixes)
    )
    taken = {mix.settings for mix in mixes}
    everything = {label: mix for label, mix in (near | team_picker.contestants()).items() if mix.settings not in taken}
    aside("It gets the same questions and the same judge. No finished run is made again.")
    key = f"newcomer-{found.id}-{len(mixes)}"
    with st.container(horizontal=True, gap="xsmall", key="suggestions"):
        for number, label in enumerate([each for each in near if each in everything][:_MOST_SUGGESTED]):
            choose = partial(st.session_state.update, {key: label})
            st.button(tab_keys.code(label), key=f"suggested-{number}", on_click=choose)
    chosen = st.selectbox("Model or team", everything, None, key=key, placeholder="Choose one, or type its name")
    with st.expander("Or from a team's file"):
        team_picker.offer_upload("YAML or JSON. It is then offered above.")
    team_picker.show_upload_faults()
    return everything.get(chosen or "")


@st.dialog("Run this study again")
def _run_again(study_id: str) -> None:
    with explained():
        plan = next_edition(services.store(), latest_edition(services.store(), study_id))
        aside(f"Every team answers every question anew, as edition {plan.edition}. You then see what has changed.")
        studies.say_what_it_takes(plan)
        studies.ask_for_stored_keys(plan, "again-")
        if st.button("Start the new edition", type="primary", key="once-new-edition"):
            studies.start(plan)
    tray.show("dialog")


@st.dialog("Share this study")
def _share(found: Findings) -> None:
    stem = f"study-{found.id}"
    with explained("sharing this study"):
        aside("A report to send or publish:")
        offer_downloads(partial(report_of, services.store(), found), stem)
        aside("Every run, as a table:")
        with st.container(horizontal=True):
            for label in ("CSV", "XLSX"):
                download_button(label, partial(_spreadsheet, found, label), f"{stem}.{label.lower()}")
    tray.show("dialog")


def _spreadsheet(found: Findings, kind: str) -> bytes:
    from massgen_core.findings.study.spreadsheets import to_csv, to_xlsx  # pandas is slow to import

    write = to_csv if kind == "CSV" else to_xlsx
    return write(services.store(), found)


def _more(found: Findings) -> None:
    plan, is_own = found.plan, not is_a_recording(found.id)
    if is_own:
        key = f"study-name-{found.id}-{plan.name}"
        st.text_input("Name", plan.name, max_chars=MAX_NAME_CHARS, key=key, on_change=_rename, args=(found.id, key))
    if st.button("Set up another like it", help="Fills the form with all that this study was given."):
        if not is_own:  # its prices and its judge were another's
            plan = plan.changed(
                mixes=[Mix(name=mix.name, team=mix.team.without_prices()) for mix in plan.mixes], judge=None
            )
        study_form.fill_from(plan, model_label(plan.judge.team.agents[0]) if plan.judge and plan.judge_is_named else "")
        navigation.go_to("compare", on="Study")
    with st.expander("Add to a collection…"):
        collecting.offer(StudyItem(study=found.id))
    if found.id != RECORDED_ID:
        with st.expander("Delete…"):
            st.write("This edition is removed, with those of its runs that no other study uses. This cannot be undone.")
            if st.button("Delete for good", type="primary"):
                Studies(services.store()).delete(found.id)
                navigation.go_to("compare", on="Study")


def _rename(study_id: str, widget: str) -> None:
    store = services.store()
    plan = stored_plan(store, study_id)
    renamed = plan.named(tab_keys.without_own_keys(st.session_state.get(widget, plan.name)))
    if renamed.name != plan.name and not store.is_live(study_id):
        save_plan(store, renamed, study_id)
