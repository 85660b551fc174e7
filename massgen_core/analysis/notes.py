"""What an analyst found in each text of a run. It is stored as it is, so a new field needs a default.

Notes only point into the texts, and say nothing of credit. `reading.py` works that out from who had seen what.
"""

from typing import Literal, NamedTuple

from pydantic import Field

from massgen_core.events import Fact
from massgen_core.protocol.state import RunState

FINAL = 0
"""The version under which the final answer is noted."""

NotesStatus = Literal["waiting", "reading", "done", "stopped", "failed", "interrupted", "declined"]
Span = tuple[int, int]
AnswerId = tuple[str, int]
"""An answer's author and its version."""


class Text(NamedTuple):
    """One version of an agent's answer, or the final answer."""

    agent: str
    version: int
    text: str
    step: int
    """The index of the step that it was written in. That of the final answer lies after every step."""
    is_cut_off: bool = False
    line: str = ""
    """Its author's own line on what it concludes, if it gave one."""

    @property
    def key(self) -> AnswerId:
        return self.agent, self.version


class Point(Fact):
    """A text's stance on the idea with that index. An idea that it surely leaves alone has none."""

    idea: int
    stance: Literal["for", "against", "unsure"]
    span: Span = (0, 0)


class Note(Fact):
    """What the analyst found in one text, which it has read to its end."""

    agent: str
    version: int
    position: int | None = None
    """The index of its position, or `None` if the analyst could not tell."""
    span: Span = (0, 0)
    points: tuple[Point, ...] = ()


class Given(Fact):
    """Where the idea with that index was stated to the agents, so that it is none of theirs."""

    idea: int
    source: Literal["prompt", "note", "tool"]
    """A file and an earlier exchange count as the prompt."""
    name: str = ""
    """The file's or the tool's name."""
    sentence: str
    agent: str | None = None
    """The one agent that it reached, as a tool's result does, or `None` for all."""
    step: int = 0
    """The index of the first step in which it could be used."""


class AnalystUsage(Fact):
    calls: int = Field(default=0, ge=0)
    input_tokens: int = Field(default=0, ge=0)
    output_tokens: int = Field(default=0, ge=0)
    cost_usd: float | None = Field(default=0.0, ge=0, allow_inf_nan=False)
    """The cost, or `None` when the price is unknown."""

    def plus(self, more: "AnalystUsage") -> "AnalystUsage":
        cost_usd = None
        if self.cost_usd is not None and more.cost_usd is not None:
            cost_usd = self.cost_usd + more.cost_usd
        return AnalystUsage(
            calls=self.calls + more.calls,
            input_tokens=self.input_tokens + more.input_tokens,
            output_tokens=self.output_tokens + more.output_tokens,
            cost_usd=cost_usd,
        )


class Notes(Fact):
    analyst: str
    """The model that read the run."""
    earlier_analysts: tuple[str, ...] = ()
    """In a what-if, any other models whose notes on the reused steps were taken over."""
    status: NotesStatus = "waiting"
    trouble: str = ""
    """Why it failed or declined, and what to do."""
    positions: tuple[str, ...] = ()
    ideas: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    givens: tuple[Given, ...] = ()
    usage: AnalystUsage = AnalystUsage()

    @property
    def is_under_way(self) -> bool:
        return self.status in ("waiting", "reading")

    @property
    def by_text(self) -> dict[AnswerId, Note]:
        return {(note.agent, note.version): note for note in self.notes}

    def with_note(self, note: Note) -> "Notes":
        """Adds a note, in place of any earlier one on the same text."""
        notes = self.by_text | {(note.agent, note.version): note}
        return self.model_copy(update={"notes": tuple(notes.values())})


def texts_of(state: RunState) -> list[Text]:
    """Lists a run's texts step by step, and within a step in the team's order, so that arrival cannot matter."""
    texts = []
    for step in state.steps:
        written = {answer.agent: answer for answer in step.answers}
        for agent in filter(written.__contains__, state.names):
            answer = written[agent]
            texts.append(Text(agent, answer.version, answer.text, step.index, answer.hit_length_limit, answer.position))
    if state.final and state.final_author:
        texts.append(Text(state.final_author, FINAL, state.final.text, len(state.steps), line=state.final_position))
    return texts
