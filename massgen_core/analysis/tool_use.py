"""Facts about the agents' use of tools: its arguments, its sources, and the writes that were cut off."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json, to_json

from massgen_core import events as ev
from massgen_core.protocol.state import RunState, ToolUse

LIST_FILES, READ_FILE, SEARCH_FILES, RUN_PYTHON = "list_files", "read_file", "search_files", "run_python"


def arguments_of(request: ev.ToolRequest) -> dict[str, Any] | None:
    """Parses a request's arguments, or gives `None` if they are no JSON object."""
    try:
        arguments = from_json(request.arguments.strip() or "{}", allow_inf_nan=False)
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def arguments_in_lines(request: ev.ToolRequest) -> str:
    """Lays out a request's arguments for people, so that code keeps its lines."""
    arguments = arguments_of(request)
    if not arguments:
        return request.arguments
    lines = [
        f"{name}: {value if isinstance(value, str) else to_json(value).decode()}" for name, value in arguments.items()
    ]
    return "\n".join(lines)


def sources_of(uses: Iterable[ToolUse]) -> list[ev.Source]:
    return list(dict.fromkeys(source for use in uses if use.result for source in use.result.sources))


def lost_writes(state: RunState) -> list[ToolUse]:
    """Gives the writes that were under way when the run was interrupted, which a resume can make again."""
    return [use for step in state.steps[-1:] for use in step.tool_uses if use.is_open and use.may_write]
