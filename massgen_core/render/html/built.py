"""What the panel of previews shows: for each version, what each agent had built by then."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

from massgen_core.analysis.captions import step_title
from massgen_core.protocol.state import RunState
from massgen_core.render.html.answer_files import file_name
from massgen_core.text.artifacts import Artifact, Kind, artifacts_in

_EXTENSIONS = {"page": "html", "picture": "svg", "diagram": "mmd"}


class _Version(NamedTuple):
    agent: str
    label: str
    text: str
    hit_length_limit: bool = False


class Preview(NamedTuple):
    answer: _Version
    number: int
    """Its place among the things that the answer holds."""
    built: Artifact
    file_name: str


def previews(state: RunState) -> dict[str, list[list[Preview]]]:
    """Gives the rows of previews, by the title of a step. A step in which nothing new was built is left out."""
    rows = {}
    for step in state.steps:
        if any(artifacts_in(answer.text) for answer in step.answers):
            latest = step.standing | {answer.agent: answer for answer in step.answers}
            answers = [latest[agent] for agent in state.names if agent in latest]
            written = [_Version(a.agent, f"version {a.version}", a.text, a.hit_length_limit) for a in answers]
            rows[step_title(step)] = _rows(state, written)
    is_a_repeat = len(state.names) == 1 and state.final is not None and not state.final.presented
    if state.final and state.final_author and artifacts_in(state.final.text) and not is_a_repeat:
        rows["Final answer"] = _rows(state, [_Version(state.final_author, "final answer", state.final.text)])
    return rows


def _rows(state: RunState, answers: Sequence[_Version]) -> list[list[Preview]]:
    """Puts like beside like: every agent's first page in one row, their second pages in the next, and so on."""
    rows: dict[tuple[int, int], list[Preview]] = {}
    names = Counter[tuple[str, Kind]]()
    for answer in answers:
        kinds = Counter[Kind]()
        stem = file_name(state.start.prompt, state.names[answer.agent], answer.label).removesuffix(".md")
        for number, built in enumerate(artifacts_in(answer.text)):
            kinds[built.kind] += 1
            names[stem, built.kind] += 1
            suffix = f"-{built.kind}-{names[stem, built.kind]}" if names[stem, built.kind] > 1 else ""
            preview = Preview(answer, number, built, f"{stem}{suffix}.{_EXTENSIONS[built.kind]}")
            rows.setdefault((get_args(Kind).index(built.kind), kinds[built.kind]), []).append(preview)
    return [rows[place] for place in sorted(rows)]
