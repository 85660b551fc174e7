"""Which agents give the same answer, where that can be told with no model."""

from massgen_core.grading.stated import grouped, stated
from massgen_core.protocol.state import RunState


def largest_camp(state: RunState) -> list[str]:
    """The most authors whose standing answers state one closed answer: a number, a letter, a name or a yes or no."""
    question, answers = state.start.prompt, [state.standing[agent] for agent in sorted(state.standing)]
    _, positions = grouped(question, [stated(question, each.text, each.hit_length_limit) for each in answers])
    camps: dict[int, list[str]] = {}
    for answer, position in zip(answers, positions, strict=True):
        if position:
            camps.setdefault(position[0], []).append(answer.agent)
    return max(camps.values(), key=len, default=[])
