"""A finding is one thing that we tell people, decided and worded once.

A page, a command, a case study or a slide chooses among findings and lays them out. None of them words one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Facts = TypeVar("Facts", covariant=True)


@dataclass(frozen=True)
class Strong:
    """Words that stand out from their line, such as a name."""

    text: str
    colour: int | None = None
    """The index of the agent or the team that is named, which gives its colour."""


Line = Sequence[str | Strong]
"""Plain text, parts of which may stand out. It is never Markdown or HTML."""


@dataclass(frozen=True)
class Quotation:
    """A model's own words, as evidence for a finding."""

    text: str
    """The words, as Markdown. Only a whole reply has more than one line."""
    source: Line
    """Who wrote them, and what they show."""


@dataclass(frozen=True)
class Finding(Generic[Facts]):
    kind: str
    title: str
    """A few words for a heading, which are the same for every finding of the kind."""
    facts: Facts
    """What the sentences rest on, for a surface that draws it as a chart or a table."""
    headline: Line
    """One sentence that can stand alone, as a slide's title does."""
    detail: Line = ()
    quotations: Sequence[Quotation] = ()

    @property
    def text(self) -> Line:
        """The headline and the detail as one paragraph."""
        return joined([self.headline, self.detail])


def plain(line: Line) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in line)


def joined(lines: Iterable[Line], between: str = " ", before_last: str = "") -> Line:
    """Joins the lines that are not empty. A list is joined by ", " with " and " `before_last`."""
    filled = [line for line in lines if any(line)]
    whole: list[str | Strong] = []
    for number, line in enumerate(filled, 1):
        if whole:
            whole.append(before_last if before_last and number == len(filled) else between)
        whole += line
    return whole


def sentence_of(clauses: Iterable[Line]) -> Line:
    """Makes one sentence of the clauses that are not empty, or nothing if all are."""
    whole = joined(clauses, "; ")
    return [*whole, "."] if whole else []
