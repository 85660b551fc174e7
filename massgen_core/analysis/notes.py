"""What an analyst found in each text of a run. It is stored as it is, so a new field needs a default.

Notes only point into the texts, and say nothing of credit. `reading.py` works that out from who had seen what.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from massgen_core.analysis.corrections import AnswerId as AnswerId
from massgen_core.analysis.corrections import Correction, Stance
from massgen_core.analysis.corrections import Span as Span
from massgen_core.events import Fact, TotalUsage
from massgen_core.protocol.state import RunState

FINAL = 0
"""The version under which the final answer is noted."""
MODEL_LABELLED = "model-labelled"
"""Stands for the analyst of notes that a capable model made outside the product, through the product's prompts."""

NotesStatus = Literal["waiting", "reading", "done", "stopped", "failed", "interrupted", "declined"]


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
    stance: Stance
    span: Span = (0, 0)


class Note(Fact):
    """What the analyst found in one text, which it has read to its end."""

    agent: str
    version: int
    position: int | None = None
    """The index of its position, or `None` if the analyst could not tell."""
    span: Span = (0, 0)
    points: tuple[Point, ...] = ()


class Input(Fact):
    """Something that agents were given, other than each other's answers."""

    source: Literal["prompt", "note", "tool"]
    """A file and an earlier exchange count as the prompt."""
    name: str = ""
    """The file's or the tool's name."""
    agent: str | None = None
    """The one agent that it reached, as a tool's result does, or `None` for all."""
    step: int = 0
    """The index of the first step in which it could be used."""

    def has_reached(self, text: Text) -> bool:
        return self.agent in (None, text.agent) and self.step <= text.step


class Given(Input):
    """Where the idea with that index was stated to the agents, so that it is none of theirs."""

    idea: int
    sentence: str


class Unseen(Input):
    """Something that agents were given and the analyst was not wholly shown, so that any idea may come from it."""


class Notes(Fact):
    analyst: str
    """The model that read the run."""
    failed_exam: bool = False
    """Whether it had failed the exam, and read only because the user named it."""
    earlier_analysts: tuple[str, ...] = ()
    """In a what-if, any other models whose notes on the reused steps were taken over."""
    status: NotesStatus = "waiting"
    trouble: str = ""
    """Why it failed or why no model could be its analyst, which is "declined", and what to do."""
    positions: tuple[str, ...] = ()
    ideas: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    givens: tuple[Given, ...] = ()
    unseen: tuple[Unseen, ...] | None = None
    """What the analyst could not be shown, or `None` in notes from before analysts looked for sources."""
    usage: TotalUsage = TotalUsage()
    corrections: tuple[Correction, ...] = Field(default=(), exclude=True)
    """What people have corrected. It is stored apart, where no analyst writes."""
    is_read: bool = Field(default=True, exclude=True)
    """Whether there is an analyst at all. If not, these notes only carry `corrections`."""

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


def with_corrections(notes: Notes | None, corrections: Sequence[Correction]) -> Notes | None:
    """Joins an analyst's notes, if there are any, and people's corrections into the one thing that is passed around."""
    if notes is None and not corrections:
        return None
    notes = notes or Notes(analyst="", status="stopped", is_read=False)
    return notes.model_copy(update={"corrections": tuple(corrections)})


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
