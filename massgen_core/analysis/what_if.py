"""Tells apart what came before a what-if's change and what came after it."""

from massgen_core.analysis.notes import AnswerId
from massgen_core.protocol.state import RunState


def swapped_models(state: RunState) -> dict[str, str]:
    """Gives the earlier model of each agent that a what-if gave another."""
    pairs = zip(state.start.team.agents, state.team.agents, strict=True)
    return {old.id: old.backend.model for old, new in pairs if old.backend.model != new.backend.model}


def reused_answers(state: RunState) -> set[AnswerId]:
    """Gives the answers that were written before the change."""
    return {(answer.agent, answer.version) for step in state.steps[: state.reused_steps] for answer in step.answers}
