"""Decides and words what a run has changed in the world, where its final answer cannot be relied on to say so."""

from massgen_core.protocol.state import RunState, ToolUse
from massgen_core.text.formats import clipped, listed

_MOST_ARGUMENT_CHARS = 140


def writes_notice(state: RunState) -> str:
    """Reports each write that was made or may have been, or else that none was. It is empty until the run ends.

    A presenter that finished has seen its tools' results, so then only a write with no result is reported.
    """
    if state.status == "running" and not state.final:
        return ""
    is_presented = state.final is not None and state.final.presented
    sentences = [
        _write_sentence(state.names[use.agent], use)
        for step in state.steps[state.reused_steps :]
        for use in step.tool_uses
        if use.may_have_written or (use.has_written and not is_presented)
    ]
    if sentences and state.final and not is_presented:
        sentences.append("The final answer was written before that.")
    return " ".join(sentences) or _nothing_done(state, is_presented)


def answer_with_notice(state: RunState) -> str:
    """Gives the final answer with `writes_notice` above it, for wherever only one text is passed on."""
    return "\n\n".join(filter(None, [writes_notice(state), state.final.text if state.final else ""]))


def _nothing_done(state: RunState, is_presented: bool) -> str:
    """The notice for a run in which every write failed or none could be made. Its answer may present a plan as done."""
    if state.status == "interrupted":  # a resume can still make the writes
        return ""
    if writes := [use for use in state.tool_uses if use.may_write]:
        if any(use.has_written or use.may_have_written for use in writes):
            return ""
        failed = listed(list(dict.fromkeys(use.request.short_name for use in writes)))
        return f"Not done: every call of {failed} failed."
    steps = state.steps[-1:] if is_presented else state.steps
    if not any(call.writers_held_back for step in steps for call in step.calls.values()):
        return ""
    if is_presented:
        why = "the presenter had none"
    elif state.presenter:
        why = "the presenter did not finish"
    else:
        why = "this run had no presentation"
    return f"Nothing was carried out. Tools that may change things go only to the presenter, and {why}."


def _write_sentence(name: str, use: ToolUse) -> str:
    arguments = clipped(use.request.arguments, _MOST_ARGUMENT_CHARS)
    call = use.request.short_name + ("" if arguments in ("", "{}") else f" with {arguments}")
    if use.has_written:
        return f"Already done: {name} called {call}, and it was carried out."
    return f"Possibly done: {name} called {call}, and it may have been carried out. No result confirmed it."
