"""The team's editor on the first page: a card for each agent, and ways to load and keep a team."""

from contextlib import suppress
from functools import partial
from itertools import islice

import streamlit as st
from pydantic import ValidationError

from dashboard import tray
from dashboard.elements import aside, macros, notice
from dashboard.navigation import redraw_when_done
from dashboard.session import seeded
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
from massgen_core.text.formats import listed

_PER_ROW = 3
_WHERE_A_MODEL_IS = ("type", "model", "base_url", "api_key", "api_key_env")
_OWN_MODEL = "@another model"


def edit_team() -> bool:
    """Shows the editor of the draft, and returns whether "Test this team" was pressed."""
    team = draft()
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        _choose(team)
    way_of_working = st.container(horizontal=True, vertical_alignment="top", gap="medium")
    in_force = st.container()
    places = iter(enumerate(list(team.agents)))
    while row := list(islice(places, _PER_ROW)):
        for column, (position, number) in zip(st.columns(_PER_ROW), row, strict=False):
            with column.container(border=True, key=f"agent-{number}", gap="xsmall"):
                _edit_agent(team, position, number)
    with st.expander("Tools: files, Python and MCP servers", expanded=team.source.team.has_tools):
        tools_editor.edit_tools(team)
    with way_of_working:  # only now is it known what the agents are called
        _pick_protocol(team)
        _pick_analyst(team)
    config = None
    with suppress(ConfigError):  # the page shows it, beside Run
        config = team.config()
    if config and (others := settings.of_team(config.team)):
        with in_force:
            aside(f"Also in force · {others}")
    with toolbar:
        # `st.download_button` would send the team as it was before the edit that the same click ended.
        if st.button("Export YAML", disabled=not config) and config:
            _download(config.team)
        tested = st.button("Test this team", disabled=not config)
        saving.offer_to_save(config)
        saving.manage()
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
        format_func=lambda name: protocols[name].label,
        captions=[protocol.description for protocol in protocols.values()],
        key=seeded(f"protocol-{team.generation}", team.protocol),
        width="content",
    )
    its_settings = protocols[team.protocol].settings
    if "max_rounds" in its_settings:
        key = seeded(f"rounds-{team.generation}", team.max_rounds)
        team.max_rounds = st.number_input("Rounds, at most", 1, MAX_ROUNDS, key=key, width=140)
    if "chair" in its_settings:
        chairs = {"": "Whoever is ranked first", **team.model_names}
        # The box knows its choice by what it shows, so it is made anew when a name changes.
        key = seeded(f"chair-{team.generation}-{hash(tuple(chairs.items()))}", team.chair or "")
        team.chair = st.selectbox("Chair", chairs, format_func=chairs.__getitem__, key=key, width=240) or None


def _pick_analyst(team: TeamDraft) -> None:
    choices = {"": "One of the team's models"}
    choices |= {agent: f"{name}'s model" for agent, name in team.model_names.items()}
    choices |= {_OWN_MODEL: "Another model", NO_ANALYST: "Off"}
    own = team.analyst if isinstance(team.analyst, dict) else None
    key = seeded(f"analyst-{team.generation}-{hash(tuple(choices.items()))}", _OWN_MODEL if own else team.analyst or "")
    with st.container(width=240, gap="xsmall"):
        chosen = st.selectbox(
            "Analyst",
            choices,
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


def _choose(team: TeamDraft) -> None:
    st.button("Add agent", on_click=team.add_agent, disabled=len(team.agents) >= MAX_AGENTS)
    st.button(
        "Take a seat",
        on_click=team.add_person,
        disabled=len(team.agents) >= MAX_AGENTS or any(map(is_person, team.agents.values())),
        help="Adds a person, who answers and votes among the agents. Nobody is told which until the end.",
    )
    with st.popover("Connect a server"):
        connect_server()
    with st.popover("Load YAML"):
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


def _edit_agent(team: TeamDraft, position: int, number: int) -> None:
    agent = team.agents[number]
    st.html(macros("pages").colour_bar(position))
    agent["name"] = st.text_input("Name", key=seeded(f"name-{number}", agent["name"]), max_chars=200)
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
        key=seeded(f"role-{number}", agent.get("system_message", "")),
        height=68,
        placeholder="For example: You check every claim.",
    )
    in_force = st.container()
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        with st.popover("More settings", type="tertiary"):
            settings.more_settings(agent, number)
        remove()
    with in_force, suppress(ValidationError):  # the page shows what is wrong with it
        if others := settings.of_agent(Agent.model_validate(agent | {"name": agent["id"]})):
            aside(others)
