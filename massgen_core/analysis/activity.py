"""What is under way in a run, or was when it ended: unfinished answers, and models that are not ready."""

from massgen_core import events as ev
from massgen_core.protocol.state import Call, RunState, Step


def draft(state: RunState, agent: str) -> Call | None:
    """Gives the answer or revision that the agent is writing, or was writing when the run ended."""
    if not state.steps:
        return None
    step = state.steps[-1]
    if not step.gives_answers or agent in step.outcomes:
        return None
    return step.writing.get(agent)


def unfinished(state: RunState, agent: str) -> list[tuple[Step, Call]]:
    """Gives what the agent had written each time that it was left out, failed, was stopped or was interrupted."""
    found = []
    for step in state.steps:
        call = step.writing.get(agent)
        if call is None:
            continue
        attempts = (attempt for each in step.calls.values() if each.agent == agent for attempt in each.interrupted)
        found += [(step, attempt) for attempt in attempts if attempt.text.strip()]
        # A whole reply can lack an outcome, if the run was interrupted while a local model was giving its line.
        is_dealt_with = call.reply and not call.reply.paused and (step.presents or agent in step.outcomes)
        if is_dealt_with or not (call.text.strip() or call.thinking or call.tool_uses):
            continue
        if step.presents:
            is_over = state.final is not None
        else:
            is_over = agent in step.outcomes or state.status != "running"
        if is_over and not isinstance(step.outcomes.get(agent), ev.AnswerSubmitted):
            found.append((step, call))
    return found


def models_in_progress(state: RunState) -> list[ev.ModelProgressed]:
    if state.status != "running":
        return []
    return [progress for progress in state.models.values() if progress.stage not in ("ready", "failed")]
