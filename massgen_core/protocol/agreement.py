"""Which agents give the same answer, where that can be told with no model."""

from massgen_core.grading.stated import grouped, stated
from massgen_core.protocol.state import RunState


def largest_agreeing_group(state: RunState) -> list[str]:
    """The largest group of authors whose answers state the same number, letter, name, or yes or no."""
    question, answers = state.start.prompt, [state.standing[agent] for agent in sorted(state.standing)]
    found = [stated(question, each.text, each.hit_length_limit, each.position) for each in answers]
    _, positions = grouped(question, found)
    groups: dict[int, list[str]] = {}
    for answer, position in zip(answers, positions, strict=True):
        if position:
            groups.setdefault(position[0], []).append(answer.agent)
    return max(groups.values(), key=len, default=[])
