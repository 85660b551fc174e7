"""The head of a search's page: the verdict, the way to use its pick, and the evidence."""

from functools import partial
from itertools import count

import streamlit as st

from dashboard import components, tray
from dashboard.elements import macros
from dashboard.views.common import tab_keys
from dashboard.views.team.draft import draft
from massgen_core.config.loading import Config
from massgen_core.config.saved import MAX_NAME_CHARS, NameTakenError
from massgen_core.config.schema import Team
from massgen_core.findings import summaries
from massgen_core.findings.overview import Findings
from massgen_core.findings.recommendation import Recommendation
from massgen_core.findings.teamwork import EFFECTS
from massgen_core.render.charts.study import study_charts
from massgen_core.runtime.saved_teams import save_team, saved_teams
from massgen_core.studies.recording import RECORDED_ID

_ROOM_FOR_A_NUMBER = 5


def show(found: Findings, recommendation: Recommendation) -> None:
    html = macros("search")
    components.sheet("verdict", html.verdict(found))
    is_finished = found.progress.done == found.progress.total
    if recommendation.pick and is_finished and st.button("Use this team", type="primary", key="once-use-team"):
        team = recommendation.pick.mix.team
        if found.id == RECORDED_ID:  # its prices were assumed, and are not the user's
            team = team.without_prices()
        saved = _saved(team, recommendation.pick.name)
        draft().load(saved, saved.team.name)
        tray.tell("ok", f"Saved as “{saved.team.name}”. It is also offered by massgen serve, under that name.")
        st.switch_page(st.session_state["pages"]["new"])
    components.sheet("findings", html.evidence(found, summaries, EFFECTS), partial(study_charts, found))


def _saved(team: Team, title: str) -> Config:
    """It replaces no other team, and is not saved twice."""
    room, others = MAX_NAME_CHARS - _ROOM_FOR_A_NUMBER, len(team.agents) - 1
    if len(title) > room and others:
        more = f" + {others} more"
        title = team.agents[0].name[: room - len(more)] + more
    usual = title[:room].lstrip("@")
    teams, _ = saved_teams()
    for config in teams.values():
        if config.team.model_copy(update={"name": ""}) == team:
            return config
    numbers = count(2)
    name = usual
    while True:
        try:
            return save_team(name, team, tab_keys.typed_keys().values())
        except NameTakenError:
            name = f"{usual} ({next(numbers)})"
