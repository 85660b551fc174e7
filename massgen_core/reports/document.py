"""A report as a list of blocks, which each format draws in its own way. Text is plain unless it is called Markdown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from massgen_core import events as ev
from massgen_core.analysis.borrowing import Tracer
from massgen_core.analysis.notes import Notes
from massgen_core.render.charts.style import Chart, Theme


@dataclass(frozen=True)
class Strong:
    text: str
    colour_index: int | None = None
    """For a name, the position that gives its colour."""


RichText = Sequence[str | Strong]


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    colour_index: int | None = None


@dataclass(frozen=True)
class Statement:
    """A paragraph that comes from the log and cannot be edited."""

    line: RichText
    tone: str = ""
    """"aside" for small print, "result" for a finding, "foremost" for the main one, "warning" for a doubt."""


@dataclass(frozen=True)
class Prose:
    """A passage that the author can edit."""

    key: str
    label: str
    markdown: str
    hint: str = ""
    """What to write, where the log has nothing to say."""
    byline: str = ""


@dataclass(frozen=True)
class Quoted:
    """A person's or a model's text."""

    markdown: str
    html: str = ""
    """The same text, already marked up."""
    label: str = ""
    """With one, it is folded away where the format allows."""


@dataclass(frozen=True)
class Citation:
    """A finding, with the sentence that shows it."""

    line: RichText
    markdown: str = ""


@dataclass(frozen=True)
class Citations:
    items: Sequence[Citation]


@dataclass(frozen=True)
class PageEnd:
    """On paper, what follows begins a new page."""


@dataclass(frozen=True)
class Code:
    text: str
    language: str
    label: str = ""
    """With one, it is folded away where the format allows."""


@dataclass(frozen=True)
class Items:
    lines: Sequence[RichText]
    ticks: Sequence[bool] = ()


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[str | Strong]]
    """The first is the header."""


@dataclass(frozen=True)
class Picture:
    chart: str
    title: str


@dataclass(frozen=True)
class Demo:
    """The document's replay. Where nothing can move, `steps` stand in for it."""

    steps: Sequence[RichText]


@dataclass(frozen=True)
class SideBySide:
    """Text with its charts, or, with `titles`, a before and an after."""

    left: Sequence["Block"]
    right: Sequence["Block"]
    titles: tuple[str, str] | None = None


Block = Heading | Statement | Prose | Quoted | Citations | Code | Items | Table | Picture | Demo | SideBySide | PageEnd


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: Sequence[Block]
    charts: Callable[[Theme], dict[str, Chart]]
    replayed: Sequence[ev.Entry] = ()
    """The run that `Demo` plays."""
    passages: Sequence[Prose] = ()
    """Everything editable, in order, as the log has it and including what is left out for being empty."""
    tracer: Tracer | None = None
    """The one that traced the replayed run."""
    notes: Notes | None = None
    """The analyst's, on the replayed run."""
