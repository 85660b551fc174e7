"""What the panel of previews shows: for each version, what each agent had built by then."""

from typing import NamedTuple

from massgen_core.analysis.captions import step_title
from massgen_core.protocol.state import RunState
from massgen_core.text.built import Built, built_in


class Exhibit(NamedTuple):
    agent: str
    label: str
    answer: str
    number: int
    """Its place among the things that the answer holds."""
    built: Built


def exhibits(state: RunState) -> dict[str, list[Exhibit]]:
    """By the title of a step. One in which nothing new was built is left out."""
    shelves = {}
    for step in state.steps:
        if any(built_in(answer.text) for answer in step.answers):
            latest = step.standing | {answer.agent: answer for answer in step.answers}
            answers = [latest[agent] for agent in state.names if agent in latest]
            shelves[step_title(step)] = [
                each for answer in answers for each in _of(answer.agent, f"version {answer.version}", answer.text)
            ]
    is_a_repeat = len(state.names) == 1 and state.final is not None and not state.final.presented
    if state.final and state.final_author and built_in(state.final.text) and not is_a_repeat:
        shelves["Final answer"] = _of(state.final_author, "final answer", state.final.text)
    return shelves


def _of(agent: str, label: str, answer: str) -> list[Exhibit]:
    return [Exhibit(agent, label, answer, number, built) for number, built in enumerate(built_in(answer))]
