"""Tells apart what came before a what-if's change, or a note, and what came after it."""

from massgen_core.analysis.notes import AnswerId
from massgen_core.protocol.state import RunState


def swapped_models(state: RunState) -> dict[str, str]:
    """Gives the earlier model of each agent that a what-if gave another."""
    pairs = zip(state.start.team.agents, state.team.agents, strict=True)
    return {old.id: old.backend.model for old, new in pairs if old.backend.model != new.backend.model}


def reused_answers(state: RunState) -> set[AnswerId]:
    """Gives the answers that were written before the change."""
    return {(answer.agent, answer.version) for step in state.steps[: state.reused_steps] for answer in step.answers}


def answers_before_outside_help(state: RunState) -> set[AnswerId]:
    """Gives the answers that were written before any note, and before a what-if changed a model."""
    changes = [note.step for note in state.notes] + [state.reused_steps] * bool(swapped_models(state))
    steps = state.steps[: min(changes, default=len(state.steps))]
    return {(answer.agent, answer.version) for step in steps for answer in step.answers}
