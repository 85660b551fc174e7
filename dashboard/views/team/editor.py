"""The team's editor on the first page: a card for each agent, and ways to load and keep a team.

Each field is given its value, and not `seeded`. A field whose script is still loading when the page is drawn again
misses a seeded value, and would send back an empty one.
"""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st
from pydantic import ValidationError

from dashboard import tray
from dashboard.elements import aside, macros, notice
from dashboard.navigation import redraw_when_done
from dashboard.views.common.model_picker import connect_server, pick_model
from dashboard.views.common.tab_keys import backends_of
from dashboard.views.team import saving, settings, tools_editor
from dashboard.views.team.draft import TeamDraft, draft, is_person
from massgen_core.config.limits import MAX_AGENTS, MAX_ROUNDS
from massgen_core.config.loading import parse_config, to_yaml
from massgen_core.config.schema import NO_ANALYST, PROTOCOLS, Agent, Team
from massgen_core.errors import ConfigError
from massgen_core.models.routing import route
from massgen_core.protocol.interface import protocol_named
from massgen_core.teams.keys import team_to_store
from massgen_core.teams.roles import ROLE_SETS
from massgen_core.text.formats import listed

_WHERE_A_MODEL_IS = ("type", "model", "base_url", "api_key", "api_key_env")
_OWN_MODEL = "@another model"


def edit_team() -> bool:
    """Shows the editor of the draft, and returns whether "Test this team" was pressed."""
    team = draft()
    with st.container(key="agents"):
        marks = [_edit_agent(team, number) for number in list(team.agents)]
    # What follows comes after the cards, so that it knows of an edit that the same click ended.
    for position, mark in enumerate(marks):
        mark.html(macros("first_page").agent_mark(list(team.agents.values()), position), width="content")
    _change_agents(team)
    with st.container(key="way-of-working", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="top", gap="medium"):
            _pick_protocol(team)
            _pick_analyst(team)
        aside(protocol_named(team.protocol).description)
        in_force = st.container(key="in-force")
    with st.expander("Tools: files, Python and MCP servers", expanded=team.source.team.has_tools):
        tools_editor.edit_tools(team)
    config = None
    with suppress(ConfigError):  # the page shows it, beside Run
        config = team.config()
    if config and (others := settings.of_team(config.team)):
        with in_force:
            aside(f"Also in force · {others}")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="keeping"):
        saving.offer_to_save(config)
        tested = st.button("Test this team", disabled=not config)
        st.space("stretch")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            saving.manage()
            _offer_loading(team)
            # `st.download_button` would send the team as it was before the edit that the same click ended.
            if st.button("Export YAML", type="tertiary", disabled=not config) and config:
                _download(config.team)
    return tested


def _download(team: Team) -> None:
    keyless = team_to_store(team)
    tray.send_file("team.yaml", partial(to_yaml, keyless))
    variables: dict[str, None] = {}
    for backend, saved in zip(backends_of(team), backends_of(keyless), strict=True):
        if backend.api_key or saved.api_key_env:
            with suppress(ConfigError):
                variables |= dict.fromkeys(route(saved).key_variables[:1])
    if variables:
        where = "in the environment or in a .env file"
        tray.tell("info", f"No key is written to team.yaml. To run it, set {listed(list(variables))} {where}.")


def _pick_protocol(team: TeamDraft) -> None:
    if team.protocol not in PROTOCOLS:  # a stored run's
        team.protocol = PROTOCOLS[0]
    protocols = {name: protocol_named(name) for name in PROTOCOLS}
    team.protocol = st.radio(
        "How they work together",
        protocols,
        PROTOCOLS.index(team.protocol),
        format_func=lambda name: protocols[name].label,
        horizontal=True,
        key=f"protocol-{team.generation}",
        width="content",
    )
    its_settings = protocols[team.protocol].settings
    if "max_rounds" in its_settings:
        key = f"rounds-{team.generation}"
        team.max_rounds = st.number_input("Rounds, at most", 1, MAX_ROUNDS, team.max_rounds, key=key, width=130)
    if "chair" in its_settings:
        chairs = {"": "Whoever is ranked first", **team.model_names}
        # The box knows its choice by what it shows, so it is made anew when a name changes.
        key = f"chair-{team.generation}-{hash(tuple(chairs.items()))}"
        team.chair = (
            st.selectbox("Chair", chairs, _index(chairs, team.chair), chairs.__getitem__, key, width=240) or None
        )


def _pick_analyst(team: TeamDraft) -> None:
    choices = {"": "One of the team's models"}
    choices |= {agent: f"{name}'s model" for agent, name in team.model_names.items()}
    choices |= {_OWN_MODEL: "Another model", NO_ANALYST: "Off"}
    own = team.analyst if isinstance(team.analyst, dict) else None
    key = f"analyst-{team.generation}-{hash(tuple(choices.items()))}"
    with st.container(width=240, gap="xsmall"):
        chosen = st.selectbox(
            "Analyst",
            choices,
            _index(choices, _OWN_MODEL if own else team.analyst),
            format_func=choices.__getitem__,
            key=key,
            help="It reads the answers for their positions and ideas. It never delays the team or reaches an agent.",
        )
        if chosen == _OWN_MODEL:
            first = next(iter(team.agents.values()))["backend"]
            where = {name: first[name] for name in _WHERE_A_MODEL_IS if first.get(name)}
            team.analyst = pick_model(own or where, f"analysts-model-{team.generation}")
        else:
            team.analyst = chosen or None


def _index(choices: dict[str, str], chosen: object) -> int:
    return next((at for at, choice in enumerate(choices) if choice == chosen), 0)


def _change_agents(team: TeamDraft) -> None:
    is_full = len(team.agents) >= MAX_AGENTS
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.html(macros("pages").aside("Give them roles for:"), width="content")
        for purpose, roles in ROLE_SETS.items():
            if st.button(purpose, key=f"once-roles-{purpose}"):
                team.give_roles(roles)
                redraw_when_done()
        if team.earlier_roles and st.button("Undo", key="once-undo-roles", type="tertiary"):
            team.take_back_roles()
            redraw_when_done()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Add agent", on_click=team.add_agent, disabled=is_full)
        st.button(
            "Take a seat",
            on_click=team.add_person,
            disabled=is_full or any(map(is_person, team.agents.values())),
            help="Adds a person, who answers and votes among the agents. Nobody is told which until the end.",
        )
        if st.button("Use the first model for all", key="once-one-model", disabled=len(team.model_names) < 2):
            team.share_first_model()
            redraw_when_done()
        with st.popover("Connect a server"):
            connect_server()


def _offer_loading(team: TeamDraft) -> None:
    with st.popover("Load YAML", type="tertiary"):
        upload = st.file_uploader(
            "A team in our format or MassGen's",
            ["yaml", "yml", "json"],
            key=f"file-{team.generation}",
            max_upload_size=1,
        )
        if upload:
            try:
                team.load(parse_config(upload.getvalue(), upload.name))
                redraw_when_done()
            except ConfigError as error:
                notice("error", str(error))


def _edit_agent(team: TeamDraft, number: int) -> Any:
    """Shows an agent's card, and returns the place for its initial, which depends on all the names."""
    agent = team.agents[number]
    with st.container(key=f"agent-{number}", gap="xsmall"):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            mark = st.container(width=26)
            agent["name"] = st.text_input("Name", agent["name"], 200, f"name-{number}", label_visibility="collapsed")
        _edit_settings(team, number)
    return mark


def _edit_settings(team: TeamDraft, number: int) -> None:
    agent = team.agents[number]
    remove = partial(
        st.button,
        "Remove",
        key=f"once-remove-{number}",
        type="tertiary",
        disabled=len(team.agents) == 1,
        on_click=team.remove_agent,
        args=(number,),
    )
    if is_person(agent):
        aside("A person, who takes each turn on the run's page.")
        remove()
        return
    agent["backend"] = pick_model(agent["backend"], f"model-{number}")
    agent["system_message"] = st.text_area(
        "Role",
        agent.get("system_message", ""),
        key=f"role-{number}",
        height=92,
        placeholder="For example: You check every claim.",
    )
    in_force = st.container()
    more = st.expander("More settings", type="compact", key=f"more-{number}", on_change="rerun")
    with more:
        settings.more_settings(agent, number, is_unseen=not more.open)
    remove()
    with in_force, suppress(ValidationError):  # the page shows what is wrong with it
        if others := settings.of_agent(Agent.model_validate(agent | {"name": agent["id"]})):
            aside(others)
