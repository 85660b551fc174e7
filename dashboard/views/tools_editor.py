"""Giving the team tools, and agreeing to its MCP servers."""

from functools import partial

import streamlit as st

from dashboard import jobs, services, tray
from dashboard.elements import aside, macros, notice
from dashboard.navigation import redraw_when_done
from dashboard.views import tab_keys
from dashboard.views.team_draft import TeamDraft, kept
from dashboard.views.tools_draft import GivenServer
from massgen_core import consent
from massgen_core.config.loading import parse_servers
from massgen_core.config.schema import Team
from massgen_core.errors import ConfigError
from massgen_core.runtime.launch import secrets_of
from massgen_core.runtime.server_trial import OfferedTool, ServerTrial

_EXAMPLE = '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}'


def edit_tools(team: TeamDraft) -> None:
    tools, edition = team.tools, team.tools_edition
    own, served = st.columns([2, 3], gap="medium")
    with own:
        tools.python = _pick_agents("Agents that can check things in Python", team, tools.python, "python")
        paths = st.text_area(
            "Files and folders that all agents can read, one to a line",
            key=kept(f"paths-{edition}", "\n".join(tools.paths)),
            help="They are on the computer that runs the dashboard. What an agent reads goes to its model's provider.",
        )
        tools.paths = [line.strip().strip("\"'") for line in paths.splitlines() if line.strip()]
        tools.plans_first = st.toggle(
            "Plan first",
            key=kept(f"plans-{edition}", tools.plans_first),
            help="Until the vote, agents get only the tools that are marked as read-only.",
        )
    with served:
        for given in list(tools.servers):
            with st.container(border=True, gap="xsmall"):
                _edit_server(team, given)
        _offer_to_add(team)


def ask_for_consent(team: Team) -> None:
    """Under Run, so that a team from a file cannot start anything unseen."""
    if servers := consent.lacking(team.mcp_servers):
        st.html(macros("tools").unagreed(servers))
        if st.button("Allow these servers", key=f"once-allow-{hash(tuple(each.reach for each in servers))}"):
            consent.agree_to(servers)
            redraw_when_done()
    for server in team.mcp_servers:
        for variable in set(server.secret_variables) - {name[2:-1] for name in secrets_of([server], {})}:
            tab_keys.secret_field(variable, f"For the MCP server “{server.name}”")


def _pick_agents(label: str, team: TeamDraft, chosen: list[str], which: str) -> list[str]:
    names = team.names
    # The box knows its choices by what it shows, so it is made anew when a name changes.
    key = kept(f"{which}-{team.tools_edition}-{hash(tuple(names.items()))}", [each for each in chosen if each in names])
    return st.multiselect(label, names, format_func=names.__getitem__, key=key, placeholder="None of them")


def _edit_server(team: TeamDraft, given: GivenServer) -> None:
    server, which = given.server, f"server-{id(given)}"
    job = f"listing {server.reach}"
    st.html(macros("tools").server(server, _listed().get(server.reach)))
    given.agents = _pick_agents("Agents that have it", team, given.agents, which)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Allow it, and list its tools" if consent.lacking([server]) else "List its tools"
        if st.button(label, key=f"once-list-{which}"):
            consent.agree_to([server])
            trial = ServerTrial(server=server, keys=secrets_of([server], tab_keys.typed_keys()))
            jobs.start(job, "listing a server's tools", partial(_list_tools, trial, _listed()))
            redraw_when_done()
        if st.button("Remove this server", key=f"once-remove-{which}", type="tertiary"):
            team.tools.servers.remove(given)
            redraw_when_done()
        if jobs.is_under_way(job):
            aside("Starting it…")


def _listed() -> dict[str, list[OfferedTool]]:
    """By each server's reach."""
    listed: dict[str, list[OfferedTool]] = st.session_state.setdefault("tools_listed", {})
    return listed


def _list_tools(trial: ServerTrial, listed: dict[str, list[OfferedTool]]) -> jobs.Message:
    listed[trial.server.reach] = services.ENGINE.try_server(trial)
    return "ok", f"“{trial.server.name}” works, and its tools are listed."


def _offer_to_add(team: TeamDraft) -> None:
    def add() -> None:
        """The box is emptied once it has been read, since it can hold a key."""
        try:
            servers, notes = parse_servers(st.session_state["pasted_servers"])
        except ConfigError as error:
            st.session_state["pasting_fault"] = str(error)
            return
        for server in servers:
            team.tools.add(server, list(team.names))
        for note in notes:
            tray.tell("warning", note)
        st.session_state["pasted_servers"] = ""

    st.text_area("Add an MCP server: paste its JSON", key="pasted_servers", placeholder=_EXAMPLE)
    st.button("Add the server", key="once-add-server", on_click=add)
    if fault := st.session_state.pop("pasting_fault", ""):
        notice("error", fault)
