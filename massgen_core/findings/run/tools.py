"""What the agents did with their tools, in plain words. Nothing here draws on a tool's result."""

from collections import Counter
from collections.abc import Iterable

from massgen_core import events as ev
from massgen_core.analysis.reading import Reading
from massgen_core.analysis.tool_use import LIST_FILES, READ_FILE, RUN_PYTHON, SEARCH_FILES, arguments_of
from massgen_core.config.schema import Team
from massgen_core.findings.finding import Finding
from massgen_core.findings.run.phrases import names
from massgen_core.protocol.state import RunState, ToolUse
from massgen_core.text.formats import basename, clipped, count, listed

_MOST_CHARS = 40


def tools(state: RunState, _: Reading) -> Finding[dict[str, str]] | None:
    """Counts the uses of tools. Its facts are a `summary` for each agent that used any."""
    uses = state.tool_uses
    if not uses:
        return None
    deeds = {agent: summary(use for use in uses if use.agent == agent) for agent in state.names}
    deeds = {agent: done for agent, done in deeds.items() if done}
    headline = [*names(state, deeds), f" used tools {'once' if len(uses) == 1 else count(len(uses), 'time')}."]
    failed = sum(bool(outcome(use)) and not use.may_have_written for use in uses)
    return Finding(
        "tools", "What they did with their tools", deeds, headline, [f"{failed:,} did not succeed."] * bool(failed)
    )


def doing(request: ev.ToolRequest) -> str:
    """Says what a request does, such as "Reading prices.csv"."""
    arguments = arguments_of(request) or {}
    file = clipped(basename(str(arguments.get("path", "")).rstrip("/")), _MOST_CHARS)
    query = clipped(str(arguments.get("query", "")), _MOST_CHARS)
    if request.tool == READ_FILE:
        return f"Reading {file or 'a file'}"
    if request.tool == LIST_FILES:
        return f"Looking in {file}" if file.strip(".") else "Listing the files"
    if request.tool == SEARCH_FILES:
        return f"Searching the files for “{query}”"
    if request.tool == RUN_PYTHON:
        return "Running Python"
    name = clipped(request.short_name.replace("_", " "), _MOST_CHARS)
    return f"Using {name} for “{query}”" if query else f"Using {name or 'a tool'}"


def outcome(use: ToolUse) -> str:
    """Says what came of a use, or nothing if it worked."""
    if use.result is None:
        return "no result so far"
    if use.may_have_written:
        return "outcome not known"
    if use.started_at is None:
        return "not called"
    return "" if use.result.ok else "failed"


def summary(uses: Iterable[ToolUse]) -> str:
    """Lists the uses, such as "Reading prices.csv; Running Python (2 times)"."""
    phrases = []
    for (what, how), times in Counter((doing(use.request), outcome(use)) for use in uses).items():
        remarks = ", ".join(filter(None, [f"{times} times" if times > 1 else "", how]))
        phrases.append(f"{what} ({remarks})" if remarks else what)
    return "; ".join(phrases)


def tools_in_words(team: Team) -> str:
    """Says which tools a team is given."""
    sentences = []
    if paths := [each.path for each in team.orchestrator.context_paths]:
        sentences.append(f"The agents can read {listed(paths)}.")
    if coders := [agent.name for agent in team.agents if agent.backend.tools]:
        sentences.append(f"{listed(coders)} can run Python.")
    if servers := list(dict.fromkeys(server.name for server in team.mcp_servers)):
        sentences.append(f"MCP servers: {listed(servers)}.")
    return " ".join(sentences)
