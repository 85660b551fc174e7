"""The button that saves a search's pick as a team, and opens it on the first page."""

from itertools import count

import streamlit as st

from dashboard import navigation, tray
from dashboard.views.common import tab_keys
from dashboard.views.team.draft import draft
from massgen_core.config.loading import Config
from massgen_core.config.saved import MAX_NAME_CHARS, NameTakenError
from massgen_core.config.schema import Team
from massgen_core.findings.overview import Findings
from massgen_core.studies.recording import RECORDED_ID
from massgen_core.teams.saved import save_team, saved_teams

_ROOM_FOR_A_NUMBER = 5


def offer(found: Findings) -> None:
    pick = found.recommendation.pick if found.recommendation else None
    is_finished = found.progress.done == found.progress.total
    if pick and is_finished and st.button("Use this team", type="primary", key="once-use-team"):
        team = pick.mix.team
        if found.id == RECORDED_ID:  # its prices were assumed, and are not the user's
            team = team.without_prices()
        saved = _saved(team, pick.name)
        draft().load(saved, saved.team.name)
        tray.tell("ok", f"Saved as “{saved.team.name}”. It is also offered by massgen serve, under that name.")
        navigation.go_to("new_run")


def _saved(team: Team, title: str) -> Config:
    """Saves a team under a name that is free, unless the same team is saved already."""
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
