"""What the agents did with their tools, in plain words. Only `sources_of` draws on a tool's result."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json, to_json

from massgen_core import events as ev
from massgen_core.config.schema import Team
from massgen_core.protocol.state import RunState, ToolUse
from massgen_core.text.formats import basename, clipped, listed

LIST_FILES, READ_FILE, SEARCH_FILES, RUN_PYTHON = "list_files", "read_file", "search_files", "run_python"

_MOST_CHARS = 40


def arguments_of(request: ev.ToolRequest) -> dict[str, Any] | None:
    """`None` if they are no JSON object."""
    try:
        arguments = from_json(request.arguments.strip() or "{}", allow_inf_nan=False)
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def arguments_in_lines(request: ev.ToolRequest) -> str:
    """For people, so that code keeps its lines."""
    arguments = arguments_of(request)
    if not arguments:
        return request.arguments
    lines = [
        f"{name}: {value if isinstance(value, str) else to_json(value).decode()}" for name, value in arguments.items()
    ]
    return "\n".join(lines)


def doing(request: ev.ToolRequest) -> str:
    """For example "Reading prices.csv"."""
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
    """For example "Reading prices.csv; Running Python (2 times)"."""
    phrases = []
    for (what, how), times in Counter((doing(use.request), outcome(use)) for use in uses).items():
        remarks = ", ".join(filter(None, [f"{times} times" if times > 1 else "", how]))
        phrases.append(f"{what} ({remarks})" if remarks else what)
    return "; ".join(phrases)


def sources_of(uses: Iterable[ToolUse]) -> list[ev.Source]:
    return list(dict.fromkeys(source for use in uses if use.result for source in use.result.sources))


def tools_in_words(team: Team) -> str:
    """What a team that has tools is given."""
    sentences = []
    if paths := [each.path for each in team.orchestrator.context_paths]:
        sentences.append(f"The agents can read {listed(paths)}.")
    if coders := [agent.name for agent in team.agents if agent.backend.tools]:
        sentences.append(f"{listed(coders)} can run Python.")
    if servers := list(dict.fromkeys(server.name for server in team.mcp_servers)):
        sentences.append(f"MCP servers: {listed(servers)}.")
    return " ".join(sentences)


def lost_writes(state: RunState) -> list[ToolUse]:
    """Gives the writes that were under way when the run was interrupted, which a resume can make again."""
    return [use for step in state.steps[-1:] for use in step.tool_uses if use.is_open and use.may_write]
