"""The part of the team's editor that gives the agents tools."""

import streamlit as st

from dashboard import tray
from dashboard.elements import macros, notice
from dashboard.navigation import redraw_when_done
from dashboard.session import per_tab
from dashboard.views.team import tools_consent
from dashboard.views.team.draft import TeamDraft
from dashboard.views.team.tools_draft import GivenServer
from massgen_core.config import consent
from massgen_core.config.loading import parse_servers
from massgen_core.errors import ConfigError

_EXAMPLE = '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}'

_pasting_faults = per_tab(list[str])


def edit_tools(team: TeamDraft) -> None:
    tools, generation = team.tools, team.tools_generation
    own, served = st.columns([2, 3], gap="medium")
    with own:
        tools.python = _pick_agents("Agents that can check things in Python", team, tools.python, "python")
        paths = st.text_area(
            "Files and folders that all agents can read, one to a line",
            "\n".join(tools.paths),
            key=f"paths-{generation}",
            help="They are on the computer that runs the dashboard. What an agent reads goes to its model's provider.",
        )
        tools.paths = [line.strip().strip("\"'") for line in paths.splitlines() if line.strip()]
        tools.plans_first = st.toggle(
            "Plan first",
            tools.plans_first,
            key=f"plans-{generation}",
            help="Until the vote, agents are told to say what they would do, and to change nothing.",
        )
    with served:
        for given in list(tools.servers):
            with st.container(border=True, gap="xsmall"):
                _edit_server(team, given)
        _offer_to_add(team)


def _pick_agents(label: str, team: TeamDraft, chosen: list[str], which: str) -> list[str]:
    names = team.names
    # The box knows its choices by what it shows, so it is made anew when a name changes.
    key = f"{which}-{team.tools_generation}-{hash(tuple(names.items()))}"
    known = [each for each in chosen if each in names]
    return st.multiselect(label, names, known, names.__getitem__, key, placeholder="None of them")


def _edit_server(team: TeamDraft, given: GivenServer) -> None:
    server, which = given.server, f"server-{id(given)}"
    st.html(macros("tools").server(server))
    given.agents = _pick_agents("Agents that have it", team, given.agents, which)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Allow it, and list its tools" if consent.to_ask_about([server]) else "List its tools"
        if st.button(label, key=f"once-list-{which}"):
            consent.agree_to([server])
            tools_consent.list_tools(server)
        if st.button("Remove this server", key=f"once-remove-{which}", type="tertiary"):
            team.tools.servers.remove(given)
            redraw_when_done()
    tools_consent.show_tools(server, which)


def _offer_to_add(team: TeamDraft) -> None:
    def add() -> None:
        """Adds the pasted servers and empties the box, since it can hold a key."""
        try:
            servers, notes = parse_servers(st.session_state["pasted_servers"])
        except ConfigError as error:
            _pasting_faults().append(str(error))
            return
        for server in servers:
            team.tools.add(server, list(team.names))
        for note in notes:
            tray.tell("warning", note)
        st.session_state["pasted_servers"] = ""

    st.text_area("Add an MCP server: paste its JSON", key="pasted_servers", placeholder=_EXAMPLE)
    st.button("Add the server", key="once-add-server", on_click=add)
    while _pasting_faults():
        notice("error", _pasting_faults().pop())
