"""The banner of a study, whose buttons save a team and open it on the first page."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from dashboard import components, navigation, tray
from dashboard.elements import macros
from dashboard.session import per_tab
from dashboard.views.common import tab_keys
from dashboard.views.team.draft import draft
from massgen_core.config.loading import Config
from massgen_core.config.saved import MAX_NAME_CHARS, NameTakenError
from massgen_core.config.schema import Team
from massgen_core.findings.overview import Findings
from massgen_core.findings.study.decision import name_of
from massgen_core.studies.recording import is_packaged
from massgen_core.studies.subsets import Members
from massgen_core.teams.saved import save_team, saved_teams

_ROOM_FOR_A_NUMBER = 5


@dataclass
class _Pressed:
    team: Members = ()


_pressed = per_tab(_Pressed)


def show(found: Findings) -> None:
    def press(act: dict[str, Any]) -> None:
        _pressed().team = tuple(act["use"])

    components.sheet("verdict", banner_html(found), on_act=press)
    team, _pressed().team = _pressed().team, ()
    if team:
        _use(found, team)


def banner_html(found: Findings) -> str:
    offers, cheaper = [], found.recommendation.cheaper
    if found.pick and found.is_finished:
        offers.append((found.pick.members, "Use this team"))
        if cheaper:
            offers.append((cheaper.members, f"Use {name_of(found, cheaper)} instead"))
    return str(macros("study").banner(found, offers))


def _use(found: Findings, members: Members) -> None:
    plan = found.plan
    mix = plan.for_use(members)
    team = mix.team.without_prices() if is_packaged(found.id) else mix.team  # its prices were assumed
    saved = _saved(team, f"{plan.name}: {mix.name}" if plan.name else mix.name)
    draft().load(saved, saved.team.name)
    kept = " Its agents' roles hold the study's instruction and documents." * bool(plan.shared_chars)
    tray.tell("ok", f"Saved as “{saved.team.name}”.{kept}")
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
