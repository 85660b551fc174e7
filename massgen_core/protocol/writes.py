"""Decides and words what a run has changed in the world, where its final answer cannot be relied on to say so."""

from typing import TYPE_CHECKING

from massgen_core.text.formats import clipped

if TYPE_CHECKING:
    from massgen_core.protocol.state import RunState, ToolUse

_MOST_ARGUMENT_CHARS = 140


def writes_notice(state: "RunState") -> str:
    """Tells of each write that was made, or may have been. It is empty while the presenter can still tell of them.

    A presenter that finished has seen its tools' results, so then only a write with no result is told of.
    """
    if state.status == "running" and not state.final:
        return ""
    is_presented = state.final is not None and state.final.presented
    sentences = [
        _told(state.names[use.agent], use)
        for step in state.steps[state.reused_steps :]
        for use in step.tool_uses
        if use.may_have_written or (use.has_written and not is_presented)
    ]
    if sentences and state.final and not is_presented:
        sentences.append("The final answer was written before that.")
    return " ".join(sentences)


def _told(name: str, use: "ToolUse") -> str:
    arguments = clipped(use.request.arguments, _MOST_ARGUMENT_CHARS)
    call = use.request.short_name + ("" if arguments in ("", "{}") else f" with {arguments}")
    if use.has_written:
        return f"Already done: {name} called {call}, and it was carried out."
    unknown = "No reply came, so it is not known whether it did anything."
    return f"Possibly done: {name} called {call}, and it may have been carried out. {unknown}"
