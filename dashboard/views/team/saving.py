"""Saves the team under a name, and lists what is saved, to be renamed or deleted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from dashboard import tray
from dashboard.elements import aside, explained, macros, notice
from dashboard.navigation import redraw_when_done
from dashboard.session import per_tab
from dashboard.views.common import tab_keys
from dashboard.views.team.draft import draft
from massgen_core.config import keychain
from massgen_core.config.keys import REMOVED, KeyRemover
from massgen_core.config.loading import Config
from massgen_core.config.saved import MAX_NAME_CHARS, SERVERS, TEAMS, NameTakenError, saved_servers
from massgen_core.errors import MassGenError
from massgen_core.teams.keys import team_to_store
from massgen_core.teams.saved import name_without_keys, rename_team, save_team, saved_teams
from massgen_core.text.formats import count, listed


@dataclass
class _Questions:
    """What the person is being asked about a saved team or server."""

    name_taken: tuple[str, str] | None = None
    """A name under which saving failed, and the sentence that says why."""
    by_row: dict[str, str] = field(default_factory=dict)
    """The action that a row in the list is waiting to have confirmed."""


_questions = per_tab(_Questions)


def offer_to_save(config: Config | None) -> None:
    team = draft()
    with st.popover("Save team", disabled=not config):
        with st.form("save team", border=False):
            known = team.preset if team.preset in TEAMS.files() else ""
            name = st.text_input("Save it as", known, max_chars=MAX_NAME_CHARS, key=f"save-as-{known}") or ""
            asked = st.form_submit_button("Save", type="primary")
        if config is None:
            return
        with explained("saving this team"):
            if asked:
                _save(name, config, replace=_is_its_own_file(name))
            if name_taken := _questions().name_taken:
                _offer_to_replace(config, *name_taken)
        aside("It will be here after a restart, in Compare, and for massgen --config. No key is saved with it.")


def _is_its_own_file(name: str) -> bool:
    """Says whether the draft came from that saved team, and no other tab has changed it since."""
    teams, _ = saved_teams()
    return name == draft().preset and name in teams and teams[name].team == draft().source.team


def _save(name: str, config: Config, replace: bool) -> None:
    _questions().name_taken = None
    try:
        saved = save_team(name, config.team, tab_keys.typed_keys().values(), replace)
    except NameTakenError as error:
        _questions().name_taken = (name, str(error))
        return
    team = draft()
    if saved.team.agents == team_to_store(config.team).agents:
        team.source, team.preset = saved, saved.team.name  # its agents keep any key that an uploaded file gave them
    else:
        team.load(saved, saved.team.name)
        if REMOVED in saved.team.model_dump_json():
            tray.tell("warning", f"The team's text held a key. Keys are never saved, so {REMOVED} stands in its place.")
    team.last_unsaved = None
    tray.tell("ok", f"Saved as “{saved.team.name}”.")
    redraw_when_done()


def _offer_to_replace(config: Config, name: str, clash: str) -> None:
    notice("warning", f"{clash} Replace it, or choose another name.")
    if st.button("Replace it", key="once-replace"):
        _save(name, config, replace=True)


def mention_damage() -> None:
    """Names the saved teams and servers that cannot be read, since they are missing from the lists."""
    _, team_faults = saved_teams()
    _, server_faults = saved_servers()
    if names := [f"“{name}”" for name in (*team_faults, *server_faults)]:
        aside(f"Saved, but cannot be read: {listed(names)}. For the cause, press Edit team, then Saved.")


def manage() -> None:
    saved_list = st.popover("Saved", type="tertiary", key="list-of-saved", on_change="rerun")
    if not saved_list.open:
        return
    teams, team_faults = saved_teams()
    servers, server_faults = saved_servers()
    with saved_list, st.container(width=460):
        st.subheader("Teams", anchor=False)
        about = {name: ", ".join(agent.name for agent in config.team.agents) for name, config in teams.items()}
        _rows("team", about | team_faults, _rename_team, TEAMS.delete)
        st.subheader("Servers", anchor=False)
        about = {name: f"{each.base_url} · {count(len(each.models), 'model')}" for name, each in servers.items()}
        _rows("server", about | server_faults, _rename_server, SERVERS.delete)
        st.subheader("Keys in your keychain", anchor=False)
        slots = keychain.remembered()
        for slot in slots:
            tab_keys.remembered_key(slot, "listed")
        if not slots:
            aside("None yet.")


def _rows(kind: str, about: dict[str, str], rename: Callable[[str, str], None], delete: Callable[[str], None]) -> None:
    """Lists what is saved. A row shows its two buttons or, once one is pressed, what that one asks."""
    if not about:
        aside("None yet.")
    for name, detail in sorted(about.items(), key=lambda item: item[0].casefold()):
        row = f"{kind}-{name.encode(errors='replace').hex()}"
        asking = _questions().by_row.get(row)
        with st.container(horizontal=True, vertical_alignment="center", key=f"saved-{row}"):
            st.html(macros("pages").saved(name, detail))
            if asking is None:
                for action in ("Rename", "Delete"):
                    st.button(action, f"once-{action}-{row}", on_click=_ask, args=({row: action},), type="tertiary")
            else:
                st.button("Cancel", f"once-cancel-{row}", on_click=_ask, args=({},), type="tertiary")
            if asking == "Delete":
                st.button("Delete for good", f"once-really-{row}", on_click=_do, args=(partial(delete, name),))
        if asking == "Rename":
            _ask_for_a_name(row, name, rename)


def _ask_for_a_name(row: str, name: str, rename: Callable[[str, str], None]) -> None:
    def use_it() -> None:
        _do(partial(rename, name, st.session_state[f"new-name-{row}"]))

    with st.form(f"rename-{row}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("New name", name, max_chars=MAX_NAME_CHARS, key=f"new-name-{row}")
        st.form_submit_button("Use this name", on_click=use_it)


def _ask(asking: dict[str, str]) -> None:
    _questions().by_row = asking


def _do(action: Callable[[], None]) -> None:
    try:
        action()
    except MassGenError as error:
        tray.tell("error", str(error))
    else:
        _ask({})


def _rename_team(name: str, new_name: str) -> None:
    renamed = rename_team(name, new_name, tab_keys.typed_keys().values())
    if renamed and draft().preset == name:
        draft().rename(renamed.team.name, renamed.path)


def _rename_server(name: str, new_name: str) -> None:
    SERVERS.rename(name, name_without_keys(new_name, KeyRemover(tab_keys.typed_keys().values())))
