"""Asks for consent to a team's MCP servers and for their keys, and lets their tools be marked as read-only."""

from functools import partial

import streamlit as st

from dashboard import jobs, services
from dashboard.elements import aside, macros
from dashboard.navigation import redraw_when_done
from dashboard.session import per_tab
from dashboard.views.common import tab_keys
from dashboard.views.team.draft import draft
from massgen_core.config import consent
from massgen_core.config.schema import Team
from massgen_core.config.tools import McpServer
from massgen_core.protocol.state import RunState
from massgen_core.teams.server_needs import lacking_secrets, secrets_of, servers_kept_from
from massgen_core.teams.tool_listing import OfferedTool, ToolListing

_MOST_UNSCROLLED = 8
_SCROLLED_PX = 320

_allowed = per_tab(dict[str, bool])
"""Whether each server that was allowed under Run has been started since, by its reach. It may lack a key at first."""
_listed = per_tab(dict[str, list[OfferedTool]])
"""The tools that this tab has had listed, by each server's reach."""


def ask_before_a_new_run(team: Team) -> None:
    """Asks for consent under Run, so that a team from a file cannot start anything unseen."""
    allowed = _allowed()
    allowed |= {server.reach: False for server in _ask_to_agree(team.mcp_servers, "new-")}
    tab_keys.secret_fields(team.mcp_servers)
    for server in {server.reach: server for server in team.mcp_servers}.values():
        if allowed.get(server.reach) is False and not lacking_secrets([server], tab_keys.typed_keys()):
            allowed[server.reach] = True
            list_tools(server)
        if server.reach in allowed:
            show_tools(server, "new-")


def ask_before_going_on(state: RunState, team: Team, place: str, has_failed: bool = False) -> None:
    """Asks for what the servers of a stored run now lack. If a try `has_failed`, a known key can be replaced too."""
    servers = servers_kept_from(state, team)
    _ask_to_agree(servers, place)
    tab_keys.secret_fields(servers, stored=not has_failed, place=place)


def lack_anything(state: RunState, team: Team) -> bool:
    """Says whether one of the run's servers now lacks its key, or the user's consent."""
    servers = servers_kept_from(state, team)
    return bool(consent.not_agreed(servers) or lacking_secrets(servers, tab_keys.typed_keys()))


def list_tools(server: McpServer) -> None:
    """Starts a server that has been agreed to, so that `show_tools` has its list."""
    listing = ToolListing(server=server, keys=secrets_of([server], tab_keys.typed_keys()))
    jobs.start(_job(server), "listing a server's tools", partial(_list, listing, _listed()))
    redraw_when_done()


def show_tools(server: McpServer, place: str) -> None:
    """Shows a server's tools, once they have been listed, with a tick for each that it does not mark read-only."""
    if jobs.is_under_way(_job(server)):
        aside(f"Starting “{server.name}” to list its tools…")
    tools = _listed().get(server.reach)
    if tools is None:
        return
    others = [tool for tool in tools if tool.conduct != "reads"]
    st.html(macros("tools").listing(server, [tool for tool in tools if tool.conduct == "reads"], others))
    marked = consent.read_only(server)
    with st.container(height=_SCROLLED_PX if len(others) > _MOST_UNSCROLLED else "content", gap=None):
        for tool in others:
            key, is_marked = f"only-reads-{place}-{tool.name}-{hash(server.reach)}", tool.name in marked
            st.session_state[key] = is_marked
            with st.container(horizontal=True, vertical_alignment="center"):
                label = f"{tab_keys.code(tool.name)} only reads"
                st.checkbox(label, key=key, on_change=_mark, args=(server, tool.name, key, is_marked))
                st.html(macros("tools").about(tool))


def _ask_to_agree(servers: list[McpServer], place: str) -> list[McpServer]:
    """Asks for consent to the servers that lack it, and returns those that this click has agreed to."""
    if asked := consent.to_ask_about(servers):
        st.html(macros("tools").unagreed(asked, consent.not_agreed(asked)))
        shown = hash(tuple((each.reach, *each.marks) for each in asked))
        if st.button("Allow these servers", key=f"once-allow-{place}{shown}"):
            consent.agree_to(asked)
            redraw_when_done()
            return asked
    return []


def _mark(server: McpServer, tool: str, key: str, was_marked: bool) -> None:
    """Keeps a tick with the user's consent, and in the team, which may be saved."""
    is_marked = st.session_state[key]
    if is_marked == was_marked:
        return
    consent.mark(server, {tool: is_marked})
    for given in draft().tools.servers:
        if given.server.reach == server.reach:
            marks = [name for name in given.server.marks if name != tool] + ([tool] if is_marked else [])
            given.server = given.server.model_copy(update={"read_only_tools": tuple(marks)})


def _job(server: McpServer) -> str:
    return f"listing {server.reach}"


def _list(listing: ToolListing, listed: dict[str, list[OfferedTool]]) -> None:
    listed[listing.server.reach] = services.ENGINE.list_tools_of(listing)
