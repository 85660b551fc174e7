"""The box on the first page that switches between teams."""

from dataclasses import replace

import streamlit as st

from dashboard.views.team.draft import NOT_SAVED, draft
from massgen_core.config.loading import Config
from massgen_core.errors import ConfigError
from massgen_core.teams.keys import team_to_store
from massgen_core.teams.offered import OfferedTeam, offered_teams

_BOX = "team"


def pick_team(config: Config | None) -> str | None:
    """Shows the box, and returns the team's name if it is packaged or saved. `config` is the draft, if it is usable."""
    offers = offered_teams()
    name = _name_among(offers, config)
    if name is None:
        draft().last_unsaved = config
    unsaved = draft().last_unsaved
    if unsaved or name is None:
        own = unsaved or replace(draft().source, team=draft().source.team.model_copy(update={"name": ""}))
        offers = {NOT_SAVED: OfferedTeam(own, "not saved"), **offers}
    labels = {each: _label(offer) for each, offer in offers.items()}

    def switch() -> None:
        for each, label in labels.items():
            if label == st.session_state.get(_BOX) and each != (name or NOT_SAVED):
                draft().load(offers[each].config, each)

    if st.session_state.get(_BOX) != labels[name or NOT_SAVED]:
        st.session_state[_BOX] = labels[name or NOT_SAVED]
    st.selectbox("Team", list(labels.values()), key=_BOX, on_change=switch, label_visibility="collapsed")
    return name


def name_of(config: Config) -> str | None:
    """Returns the name of the packaged or saved team that is the same as this one."""
    return next((name for name, offer in offered_teams().items() if _is_the_same(offer.config, config)), None)


def _name_among(offers: dict[str, OfferedTeam], config: Config | None) -> str | None:
    """Returns the name of the team that the draft came from, unless either has been changed or deleted since."""
    name = draft().preset
    if config and name in offers and _is_the_same(offers[name].config, config):
        return name
    return None


def _is_the_same(offered: Config, config: Config) -> bool:
    try:
        return team_to_store(offered.team) == team_to_store(config.team)
    except ConfigError:
        return False


def _label(offer: OfferedTeam) -> str:
    title = offer.config.team.name or "Your own team"
    return f"{title} · {offer.note}" if offer.note else title
