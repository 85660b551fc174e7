"""Compare: several teams on one prompt, or in a study of many questions."""

from urllib.parse import urlencode

import streamlit as st

from dashboard import services
from dashboard.elements import day_and_time, explained, macros, notices
from dashboard.live.columns import MOST_COLUMNS
from dashboard.views.common import launcher, side_by_side, tab_keys
from dashboard.views.compare import new_study
from dashboard.views.team import team_picker
from massgen_core.errors import InputError
from massgen_core.store.choices import comparisons
from massgen_core.studies.orders import mix_warnings
from massgen_core.studies.recording import RECORDED_ID
from massgen_core.teams.requirements import downloads_ahead
from massgen_core.text.formats import clipped, count, plural

_MOST_LISTED = 50


def show() -> None:
    st.title("Compare teams", anchor=False)
    kind = st.segmented_control(
        "What to compare on",
        ["One prompt", "Study"],
        default="One prompt",
        required=True,
        key="on",
        bind="query-params",
    )
    st.html(macros("pages").recorded_study(RECORDED_ID))
    if kind == "Study":
        st.caption(
            "Put some models or teams to your own questions. You learn which to use, and where and why each fails."
        )
        new_study.show()
    else:
        with explained():
            _one_prompt()
        _earlier_comparisons()


def _one_prompt() -> None:
    st.caption(
        "Two to four teams answer at once, side by side. To compare runs that you already have, select them in Runs."
    )
    mixes = team_picker.pick_teams(MOST_COLUMNS)
    prompt = st.text_area(
        "Prompt",
        key="compare_prompt",
        placeholder="Ask a question or set a task",
        on_change=_take_keys_out,
        persist_state="session",
    )
    teams = [mix.team for mix in mixes]
    notices("warning", mix_warnings(mixes) + downloads_ahead(teams))
    tab_keys.ask_for_keys(teams)
    with st.container(horizontal=True, vertical_alignment="center"):
        clicked = launcher.pressed(side_by_side.button_for([]), st.button("Run side by side", type="primary"))
        blind = st.checkbox("Let me pick blind before I see who wrote what")
    if clicked:
        with explained():
            if not 2 <= len(mixes) <= MOST_COLUMNS:
                raise InputError(f"Choose two to four teams; {len(mixes)} {plural(len(mixes), 'is', 'are')} chosen.")
            side_by_side.start(prompt or "", mixes, blind=blind)


def _take_keys_out() -> None:
    tab_keys.text_without_keys("compare_prompt")


def _earlier_comparisons() -> None:
    earlier = comparisons(services.store(), _MOST_LISTED)
    if not earlier:
        return
    st.header("Your comparisons", anchor=False)
    with st.container(gap="xsmall"):
        for runs, blind, picks in earlier:
            query = [("id", run.id) for run in runs]
            detail = " vs ".join(clipped(", ".join(run.agent_names), 30) for run in runs)
            if blind:
                query.append(("pick", "1"))
                detail = f"Waiting for a blind pick · {detail}"
            elif picks:
                detail = f"{count(picks, 'blind pick')} · {detail}"
            when = day_and_time(max(run.started_at for run in runs))
            st.html(macros("pages").link_row(f"teams?{urlencode(query)}", clipped(runs[0].prompt, 120), detail, when))
