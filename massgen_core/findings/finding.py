"""A finding: one thing that we tell people, decided and worded once.

A page, a command, a case study or a slide chooses among findings and lays them out. None of them words one.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

from massgen_core.events import Phrase

Line = list[Phrase]
"""Text in which each agent's name is a phrase of its own, so that a page can colour it."""

Facts = TypeVar("Facts", covariant=True)


@dataclass(frozen=True)
class Quotation:
    """Words that a model wrote, with who wrote them and where."""

    text: str
    source: Line


@dataclass(frozen=True)
class Finding(Generic[Facts]):
    kind: str
    title: str
    """A few words for a heading, which are the same for every finding of the kind."""
    facts: Facts
    """What the sentences rest on, for a surface that draws it as a chart or a table."""
    headline: Line
    detail: Line
    quotations: tuple[Quotation, ...] = ()


def plain(line: Line) -> str:
    return "".join(phrase.text for phrase in line)
