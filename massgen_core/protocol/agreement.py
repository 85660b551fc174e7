"""Which agents give the same answer, where that can be told with no model."""

from massgen_core.grading.stated import grouped, stated
from massgen_core.protocol.state import RunState


def largest_camp(state: RunState) -> list[str]:
    """The most authors whose standing answers state one result, or are the same text."""
    question, answers = state.start.prompt, [state.standing[agent] for agent in sorted(state.standing)]
    _, positions = grouped(question, [stated(question, each.text, each.hit_length_limit) for each in answers])
    camps: dict[int | str, list[str]] = {}
    for answer, position in zip(answers, positions, strict=True):
        camps.setdefault(position[0] if position else " ".join(answer.text.split()), []).append(answer.agent)
    return max(camps.values(), key=len, default=[])
