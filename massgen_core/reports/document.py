"""A report as a list of blocks, which each format draws in its own way. Text is plain unless it is called Markdown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from massgen_core import events as ev
from massgen_core.analysis.borrowing import Tracer
from massgen_core.analysis.notes import Notes
from massgen_core.findings.finding import Finding, Line, Quotation
from massgen_core.render.charts.style import Chart, Theme


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    colour_index: int | None = None


@dataclass(frozen=True)
class Statement:
    """A paragraph that comes from the log and cannot be edited."""

    line: Line
    tone: str = ""
    """Its look: "aside" for small print, "result" for a finding, "foremost" for the main one, or "warning".

    A "voice" begins with an agent's name, which is set apart from what it said.
    """


@dataclass(frozen=True)
class Prose:
    """A passage that the author can edit."""

    key: str
    label: str
    markdown: str
    hint: str = ""
    """What to write, where the log has nothing to say."""
    byline: str = ""
    is_the_authors: bool = False
    """Whether the author wrote it or has worked on it, and so vouches for its links."""
    from_log: Line = ()
    """The same words with the names in their colours, as long as nobody has rewritten them."""

    @property
    def look(self) -> str:
        looks = {"summary": "lede", "conclusion": "lesson", "approach": "approach"}
        return looks.get(self.key.partition(":")[0], "plain")


@dataclass(frozen=True)
class Quoted:
    """A person's or a model's text."""

    markdown: str
    label: str = ""
    """A heading under which it is folded away, where the format allows."""


@dataclass(frozen=True)
class Citations:
    """Short statements, each with the sentence that shows it."""

    items: Sequence[Quotation]


@dataclass(frozen=True)
class PageEnd:
    """On paper, what follows begins a new page."""


@dataclass(frozen=True)
class Code:
    text: str
    language: str
    label: str = ""
    """A heading under which it is folded away, where the format allows."""


@dataclass(frozen=True)
class Items:
    lines: Sequence[Line]
    ticks: Sequence[bool] = ()


@dataclass(frozen=True)
class Table:
    rows: Sequence[Line]
    """Each row's cells. The first row is the header."""


@dataclass(frozen=True)
class Picture:
    chart: str
    title: str
    height_px: int = 0
    """About how high it is drawn, where that decides what else fits on the page."""


@dataclass(frozen=True)
class Demo:
    """The document's replay. Where nothing can move, `steps` stand in for it."""

    steps: Sequence[Line]


@dataclass(frozen=True)
class SideBySide:
    """Text with its charts, or, with `titles`, a before and an after."""

    left: Sequence["Block"]
    right: Sequence["Block"]
    titles: tuple[str, str] | None = None


Block = Heading | Statement | Prose | Quoted | Citations | Code | Items | Table | Picture | Demo | SideBySide | PageEnd


@dataclass(frozen=True)
class Section:
    key: str
    """What it is stored by, whatever it is called."""
    title: str
    blocks: Sequence[Block] = ()
    parts: Sequence["Section"] = ()
    own_title: str = ""
    is_hidden: bool = False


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
    """The tracer of the replayed run's wording, which the replay reuses."""
    notes: Notes | None = None
    """The analyst's notes on the replayed run."""
    summary: str = ""
    """What the case shows, as a sentence or two of plain text. It is the author's, if they have rewritten it."""
    sections: Sequence[Section] = ()
    """What `blocks` was made from, with the hidden sections and empty passages that only the editor shows."""


def charts_in(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Picture):
            yield block.chart
        elif isinstance(block, SideBySide):
            yield from charts_in([*block.left, *block.right])


def stated(found: Finding[Any]) -> list[Block]:
    """Lays out any finding, as a paragraph and its quotations."""
    return [Statement(found.text), *cited(found.quotations)]


def leading(found: Finding[Any] | None) -> list[Block]:
    """Lays out a finding that leads the story, if there is one."""
    if found is None:
        return []
    return [Statement(found.headline, "foremost"), *([Statement(found.detail)] if found.detail else [])]


def cited(quotations: Sequence[Quotation]) -> list[Block]:
    return [Citations(quotations)] if quotations else []
